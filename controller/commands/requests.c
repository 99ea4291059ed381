/* holdfast requests */
#include "cli/output.h"
#include "commands/commands.h"
#include "commands/requests_input.h"
#include "commands/requests_rules.h"
#include "manifests/estimate.h"

struct paths {
    struct array items; /* of struct span, terminated */
    struct arena arena;
};

struct options {
    struct paths paths;
    bool recursive;
    const char *namespace;
    struct output output;
    struct rules_options rules;
};

static bool read_path(const char *text, void *target, struct error *err)
{
    struct paths *paths = target;

    if (!read_text(text, &text, err))
        return false;
    *(struct span *)array_push(&paths->items, &paths->arena, sizeof(struct span)) = span_of(text);
    return true;
}

#define AT(member) offsetof(struct options, member)

static const struct flag flags[] = {
    {"filename", "FILE", read_path, AT(paths),
     "A YAML or JSON file, a directory of them, or - for stdin; may be repeated", 'f'},
    {"recursive", NULL, read_switch, AT(recursive), "Read the directories within a directory too",
     'R'},
    {"namespace", "NS", read_namespace, AT(namespace),
     "For the objects that name none (default: default)", 'n'},
    {0},
};

const struct usage requests_usage = {
    .command = "requests",
    .summary = "Adds up what the workloads in manifests would request, with the defaults and the "
               "overhead that the API server would add. It needs no cluster: LimitRanges, "
               "RuntimeClasses and Karpenter NodePools count if they are in the input.",
    .examples = "Examples:\n"
                "  helm template shop ./chart | holdfast requests -n shop -f -\n"
                "  holdfast requests -f daemonsets/ -f nodepools.yaml -o json\n"
                "  holdfast requests -f app.yaml --kube-version 1.28,1.34",
    .groups = {{flags, 0}, {table_output_flags, AT(output)}, {rules_flags, AT(rules)}},
};

static void print_warnings(const struct warnings *warnings)
{
    struct span rest = buffer_span(&warnings->lines), line;

    while (rest.length > 0 && span_take_piece(&rest, '\n', &line))
        notice("warning: %.*s", SPAN_ARGS(line));
}

static int print_estimate(struct output *output, const struct estimate *before,
                          const struct estimate *estimate)
{
    struct writer *document = output_document(output);

    print_warnings(&estimate->warnings);
    if (estimate->owned > 0)
        notice("objects left out because their owners are counted: %zu", estimate->owned);
    if (document)
        estimate_write_json(document, before, estimate);
    else
        estimate_write_tables(&output->text, before, estimate);
    if (estimate->workloads.count == 0)
        notice("the input has no workloads");
    else if (before && output->text.length == 0)
        notice("every workload requests the same in 1.%u and 1.%u", before->rules.minor,
               estimate->rules.minor);
    return output_print(output);
}

static MUST_USE bool make_estimate(const struct options *options, size_t version,
                                   const struct manifests *manifests, struct estimate *estimate,
                                   struct error *err)
{
    struct cluster_rules rules = rules_of(&options->rules, version);

    if (estimate_make(estimate, manifests, &rules, err))
        return true;
    if (options->rules.count > 1)
        error_append(err, ", in Kubernetes 1.%u", rules.minor);
    return false;
}

static int read_and_print(struct options *options)
{
    SCOPED(manifests_free) struct manifests manifests = {.namespace = options->namespace};
    SCOPED(estimate_free) struct estimate before = {0};
    SCOPED(estimate_free) struct estimate estimate = {0};
    bool comparing = options->rules.count > 1;
    struct error err;

    if (options->paths.items.count == 0)
        return fail(EXIT_USAGE, "manifests are needed: -f FILE, -f DIRECTORY, or -f - for stdin");
    ARRAY_EACH (const struct span, path, options->paths.items) {
        if (!requests_read_input(&manifests, path->data, options->recursive, &err))
            return fail(EXIT_FAILED, "%s", err.text);
    }
    if ((comparing && !make_estimate(options, 0, &manifests, &before, &err)) ||
        !make_estimate(options, comparing ? 1 : 0, &manifests, &estimate, &err))
        return fail(EXIT_FAILED, "%s", err.text);
    print_warnings(&manifests.warnings);
    return print_estimate(&options->output, comparing ? &before : NULL, &estimate);
}

int command_requests(int argc, char **argv)
{
    struct options options = {.namespace = "default"};
    int status;

    if (flags_parse(&requests_usage, argc, argv, &options, &status))
        status = read_and_print(&options);
    arena_free(&options.paths.arena);
    return status;
}
