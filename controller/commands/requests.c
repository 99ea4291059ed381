/* holdfast requests */
#include "base/quote.h"
#include "commands/commands.h"
#include "commands/requests_input.h"
#include "commands/requests_output.h"
#include "commands/requests_rules.h"

enum { SKIPPED_FILES_SHOWN = 3 };

struct paths {
    struct array items; /* of struct span, terminated */
    struct arena arena;
};

struct options {
    struct paths files, base, kinds;
    bool recursive, strict;
    const char *namespace;
    struct selector_flag selector;
    struct output output;
    struct rules_options rules;
};

static bool read_path(const char *text, void *target, struct error *err)
{
    struct paths *paths = target;

    if (!read_text(text, &text, err))
        return false;
    ARRAY_ADD(struct span, &paths->items, &paths->arena) = span_of(text);
    return true;
}

#define AT(member) offsetof(struct options, member)

static const struct flag flags[] = {
    {"filename", "FILE", read_path, AT(files),
     "A YAML or JSON file, a directory of them, or - for stdin; may be repeated", 'f'},
    {"recursive", NULL, read_switch, AT(recursive), "Read the directories within a directory too",
     'R'},
    {"namespace", "NS", read_namespace, AT(namespace),
     "For the objects that name none (default: default)", 'n'},
    {"selector", "SELECTOR", read_selector, AT(selector), "Only the workloads with these labels",
     'l'},
    {"base", "FILE", read_path, AT(base),
     "Manifests to compare with, named as for -f: shows what -f adds or saves", 0},
    {"kinds", "FILE", read_path, AT(kinds),
     "Rows that say where more custom kinds keep their pod templates; may be repeated", 0},
    {"strict", NULL, read_switch, AT(strict),
     "Exit with 1 if a figure is known to be too low, as when an object is not counted", 0},
    {0},
};

const struct usage requests_usage = {
    .command = "requests",
    .summary = "Adds up what the workloads in manifests would request, with the defaults and the "
               "overhead that the API server would add. It needs no cluster: LimitRanges, "
               "RuntimeClasses, autoscalers, Karpenter NodePools and node classes count if they "
               "are in the input.",
    .examples = "Examples:\n"
                "  helm template shop ./chart | holdfast requests -n shop -f -\n"
                "  holdfast requests -f daemonsets/ -f nodepools.yaml -o json\n"
                "  holdfast requests -R -f deploy --base ../main/deploy --strict\n"
                "  holdfast requests -f app.yaml --kube-version 1.28,1.34",
    .groups = {{flags, 0}, {list_output_flags, AT(output)}, {rules_flags, AT(rules)}},
};

/* Prints the warnings, and returns how many of them are about figures that are too low. */
static size_t print_warnings(const struct warnings *warnings)
{
    struct span rest = buffer_span(&warnings->lines), line;

    while (rest.length > 0 && span_take_piece(&rest, '\n', &line))
        notice("warning: %.*s", SPAN_ARGS(line));
    return warnings->short_figures;
}

static void print_skipped_files(struct array files)
{
    SCOPED(buffer_free) struct buffer names = {0};

    for (size_t i = 0; i < MIN(files.count, SKIPPED_FILES_SHOWN); i++)
        buffer_printf(&names, "%s%s", i > 0 ? ", " : "", QUOTED(ARRAY_AT(struct span, files, i)));
    if (files.count > 0)
        notice("files skipped because they hold no manifest: %zu (%s%s)", files.count,
               buffer_text(&names), files.count > SKIPPED_FILES_SHOWN ? ", ..." : "");
}

/* Says on stderr what was left out of the estimate. Returns as print_warnings does. */
static size_t print_remarks(const struct estimate *estimate)
{
    size_t short_figures = print_warnings(&estimate->manifests->warnings);

    short_figures += print_warnings(&estimate->warnings);
    print_skipped_files(estimate->manifests->skipped_files);
    if (estimate->owned > 0)
        notice("objects left out because their owners are counted: %zu", estimate->owned);
    return short_figures;
}

static MUST_USE bool write_comparison(struct output *output, const struct estimate *before,
                                      const struct estimate *after, struct error *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct comparison comparison = compare_estimates(before, after, &arena);

    if (!requests_output_comparison(output, &comparison, err))
        return false;
    if (output->text.length > 0 || output_is_document(output) || output->format == OUTPUT_NAME ||
        after->workloads.count == 0)
        return true;
    if (comparison_is_of_versions(&comparison))
        notice("every workload requests the same in 1.%u and 1.%u", before->rules.minor,
               after->rules.minor);
    else
        notice("everything requests the same as in the base");
    return true;
}

/* `before` is zeroed if there is nothing to compare with. */
static int print_all(struct options *options, const struct estimate *before,
                     const struct estimate *estimate)
{
    size_t short_figures = options->base.items.count > 0 ? print_remarks(before) : 0;

    short_figures += print_remarks(estimate);
    if (estimate->workloads.count == 0)
        notice("the input has no workloads%s",
               options->selector.parsed ? " with those labels" : "");

    struct error err;
    bool is_written = before->manifests
                          ? write_comparison(&options->output, before, estimate, &err)
                          : requests_output_estimate(&options->output, estimate, &err);

    if (!is_written)
        return fail(EXIT_USAGE, "%s", err.text);

    int status = output_print(&options->output);

    if (options->strict && short_figures > 0)
        return fail(EXIT_FAILED, "--strict: warnings of figures that are too low: %zu",
                    short_figures);
    return status;
}

static MUST_USE bool estimate_version(const struct options *options, size_t version,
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
    SCOPED(kind_table_free) struct kind_table kinds = {0};
    SCOPED(manifests_free)
    struct manifests manifests = {options->namespace, .custom_kinds = &kinds,
                                  .selector = options->selector.parsed};
    SCOPED(manifests_free) struct manifests base = manifests;
    SCOPED(estimate_free) struct estimate before = {0};
    SCOPED(estimate_free) struct estimate estimate = {0};
    bool two_versions = options->rules.count > 1;
    struct error err;

    if (!requests_read_kinds(&kinds, options->kinds.items, &err) ||
        !requests_read_manifests(&manifests, options->files.items, options->recursive, &err) ||
        (two_versions && !estimate_version(options, 0, &manifests, &before, &err)) ||
        !estimate_version(options, two_versions ? 1 : 0, &manifests, &estimate, &err))
        return fail(EXIT_FAILED, "%s", err.text);
    if (options->base.items.count > 0 &&
        (!requests_read_manifests(&base, options->base.items, options->recursive, &err) ||
         !estimate_make(&before, &base, &estimate.rules, &err)))
        return fail(EXIT_FAILED, "--base: %s", err.text);
    print_warnings(&kinds.warnings);
    return print_all(options, &before, &estimate);
}

static bool names_stdin(const struct paths *paths)
{
    ARRAY_EACH (const struct span, path, paths->items) {
        if (span_is(*path, "-"))
            return true;
    }
    return false;
}

static int run(struct options *options)
{
    if (options->files.items.count == 0)
        return fail(EXIT_USAGE, "manifests are needed: -f FILE, -f DIRECTORY, or -f - for stdin");
    if (options->base.items.count > 0 && options->rules.count > 1)
        return fail(EXIT_USAGE, "compare either with --base or two versions; give one version");
    if (names_stdin(&options->files) + names_stdin(&options->base) + names_stdin(&options->kinds) >
        1)
        return fail(EXIT_USAGE, "only one of -f, --base and --kinds can be - for stdin");
    return read_and_print(options);
}

int command_requests(int argc, char **argv)
{
    struct options options = {.namespace = "default"};
    int status;

    if (flags_parse(&requests_usage, argc, argv, &options, &status))
        status = run(&options);
    arena_free(&options.files.arena);
    arena_free(&options.base.arena);
    arena_free(&options.kinds.arena);
    holdfast_selector_free(options.selector.parsed);
    return status;
}
