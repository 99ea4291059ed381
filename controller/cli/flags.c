#include "controller/cli/flags.h"

#include <argp.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/quote.h"
#include "controller/cli/command.h"

enum { KEY_HELP = 'h', KEY_VERSION = 256, KEY_FIRST_FLAG };

struct parse {
    const struct usage *usage;
    void *options;
    int status;
    bool ended;
    int understood; /* the arguments before this one */
};

static error_t end_with(struct parse *parse, int status)
{
    parse->status = status;
    parse->ended = true;
    return EINVAL;
}

static error_t print_help(struct parse *parse, const struct argp *argp)
{
    SCOPED(buffer_free) struct buffer name = {0};

    buffer_printf(&name, "holdfast %s", parse->usage->command);
    argp_help(argp, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG, name.data);
    return end_with(parse, EXIT_DONE);
}

static error_t read_flag(struct parse *parse, const struct flag *flag, const char *text)
{
    struct error err;

    if (flag->read(text ? text : "true", (char *)parse->options + flag->offset, &err))
        return 0;
    return end_with(parse,
                    fail(EXIT_USAGE, "--%s %s: %s", flag->name, QUOTED(span_of(text)), err.text));
}

/* getopt's own message would take two lines and repeat the argument unescaped. */
static error_t reject(struct parse *parse, const char *argument)
{
    struct span rest = span_of(argument), name = {0};

    span_take_piece(&rest, '=', &name);
    rest = name;
    if (span_take_prefix(&rest, "--")) {
        for (const struct flag *flag = parse->usage->flags; flag->name; flag++) {
            if (span_is(rest, flag->name))
                return end_with(parse, fail(EXIT_USAGE, "--%s needs a value: --%s=%s", flag->name,
                                            flag->name, flag->value_name));
        }
    }
    return end_with(parse, fail(EXIT_USAGE, "%s is not a flag; see `holdfast %s --help`",
                                QUOTED(name), parse->usage->command));
}

/* getopt takes any unique prefix, so "--namespace" would pass for "--namespaces", and a script
 * that abbreviates would break on the day that a flag is added. */
static bool is_spelled_out(const char *argument, const struct flag *flag)
{
    struct span rest = span_of(argument);

    return span_take_prefix(&rest, "--") && span_take_prefix(&rest, flag->name);
}

static error_t on_key(int key, char *text, struct argp_state *state)
{
    struct parse *parse = state->input;
    const char *argument = state->argv[MIN(parse->understood, state->argc - 1)];

    if (key == KEY_HELP)
        return print_help(parse, state->root_argp);
    if (key == KEY_VERSION)
        return end_with(parse, print_version());
    if (key == ARGP_KEY_ARG || (key == ARGP_KEY_ERROR && !parse->ended))
        return reject(parse, key == ARGP_KEY_ARG ? text : argument);
    if (key < KEY_FIRST_FLAG || key >= ARGP_KEY_END)
        return ARGP_ERR_UNKNOWN;

    const struct flag *flag = &parse->usage->flags[key - KEY_FIRST_FLAG];

    parse->understood = state->next;
    return is_spelled_out(argument, flag) ? read_flag(parse, flag, text) : reject(parse, argument);
}

static struct argp_option *options_of(const struct flag *flags)
{
    size_t count = 0;

    while (flags[count].name)
        count++;

    struct argp_option *options = must_alloc((count + 3) * sizeof *options);

    for (size_t i = 0; i < count; i++)
        options[i] = (struct argp_option){
            .name = flags[i].name,
            .key = KEY_FIRST_FLAG + (int)i,
            .arg = flags[i].value_name ? flags[i].value_name : "BOOL",
            .flags = flags[i].value_name ? 0 : OPTION_ARG_OPTIONAL,
            .doc = flags[i].help,
        };
    options[count] = (struct argp_option){"help", KEY_HELP, .doc = "Show this help", .group = -1};
    options[count + 1] = (struct argp_option){"version", KEY_VERSION, .doc = "Show the version"};
    return options;
}

bool flags_parse(const struct usage *usage, int argc, char **argv, void *options, int *status)
{
    struct parse parse = {.usage = usage, .options = options, .understood = 1};
    struct argp_option *table = options_of(usage->flags);
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%s\v%s", usage->summary, usage->examples);
    argp_parse(&(struct argp){table, on_key, .doc = buffer_text(&text)}, argc, argv,
               ARGP_SILENT | ARGP_IN_ORDER, NULL, &parse);
    free(table);
    *status = parse.status;
    return !parse.ended;
}
