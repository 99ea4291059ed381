#include "cli/flags.h"

#include <argp.h>

#include "base/arena.h"
#include "base/quote.h"
#include "cli/command.h"

enum { KEY_HELP = 'h', KEY_VERSION = 256, KEY_FIRST_FLAG };

struct parse {
    const struct usage *usage;
    struct array flags;    /* of struct flag, from all groups, with offsets into `options` */
    struct flag arguments; /* zeroed if the command takes none */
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
    return end_with(parse, fail(EXIT_USAGE, "%s%s%s%s: %s", *flag->name ? "--" : "", flag->name,
                                *flag->name ? " " : "", QUOTED(span_of(text)), err.text));
}

/* getopt's own message would take two lines and repeat the argument unescaped. */
static error_t reject(struct parse *parse, const char *argument)
{
    struct span rest = span_of(argument), name = {0};

    span_take_piece(&rest, '=', &name);
    ARRAY_EACH (const struct flag, flag, parse->flags) {
        rest = name;
        if (span_take_prefix(&rest, "--")
                ? span_is(rest, flag->name)
                : span_is(rest, (char[]){'-', flag->letter, 0}) && flag->letter)
            return end_with(parse, fail(EXIT_USAGE, "--%s needs a value: --%s=%s", flag->name,
                                        flag->name, flag->value_name));
    }
    return end_with(parse, fail(EXIT_USAGE, "%s is not a flag; see `holdfast %s --help`",
                                QUOTED(name), parse->usage->command));
}

/* getopt takes any unique prefix, so "--namespace" would pass for "--namespaces", and a script
 * that abbreviates would break on the day that a flag is added. */
static bool is_spelled_out(const char *argument, const struct flag *flag)
{
    struct span rest = span_of(argument);

    return !span_take_prefix(&rest, "--") || span_take_prefix(&rest, flag->name);
}

static int key_of(const struct parse *parse, const struct flag *flag)
{
    return flag->letter ? flag->letter
                        : KEY_FIRST_FLAG + (int)(flag - (const struct flag *)parse->flags.items);
}

static error_t on_key(int key, char *text, struct argp_state *state)
{
    struct parse *parse = state->input;
    const char *argument = state->argv[MIN(parse->understood, state->argc - 1)];

    if (key == KEY_HELP)
        return print_help(parse, state->root_argp);
    if (key == KEY_VERSION)
        return end_with(parse, print_version());
    if (key == ARGP_KEY_ARG && parse->arguments.read) {
        parse->understood = state->next;
        return read_flag(parse, &parse->arguments, text);
    }
    if (key == ARGP_KEY_ARG || (key == ARGP_KEY_ERROR && !parse->ended))
        return reject(parse, key == ARGP_KEY_ARG ? text : argument);
    ARRAY_EACH (const struct flag, flag, parse->flags) {
        if (key != key_of(parse, flag))
            continue;
        parse->understood = state->next;
        if (!is_spelled_out(argument, flag))
            return reject(parse, argument);

        if (!text || text != argument + 2)
            return read_flag(parse, flag, text);
        if (*text == '=' || flag->value_name)
            return read_flag(parse, flag, text + (*text == '=')); /* kubectl takes -o=json too */

        /* What follows a switch, as in -Rf, is more flags. It is read again as "-f". */
        text[-1] = '-';
        parse->understood = --state->next;
        state->argv[state->next] = text - 1;
        return read_flag(parse, flag, NULL);
    }
    return ARGP_ERR_UNKNOWN;
}

static void gather(struct parse *parse, struct arena *arena)
{
    const struct usage *usage = parse->usage;

    for (size_t i = 0; i < COUNT_OF(usage->groups); i++) {
        for (const struct flag *flag = usage->groups[i].flags; flag && flag->name; flag++) {
            struct flag *copy =
                *flag->name ? array_push(&parse->flags, arena, sizeof *copy) : &parse->arguments;

            *copy = *flag;
            copy->offset += usage->groups[i].offset;
        }
    }
}

static struct argp_option *options_of(const struct parse *parse, struct arena *arena)
{
    struct argp_option *options = arena_alloc(arena, (parse->flags.count + 3) * sizeof *options);
    struct argp_option *next = options;

    ARRAY_EACH (const struct flag, flag, parse->flags)
        *next++ = (struct argp_option){
            .name = flag->name,
            .key = key_of(parse, flag),
            .arg = flag->value_name ? flag->value_name : "BOOL",
            .flags = flag->value_name ? 0 : OPTION_ARG_OPTIONAL,
            .doc = flag->help,
        };
    next[0] = (struct argp_option){"help", KEY_HELP, .doc = "Show this help", .group = -1};
    next[1] = (struct argp_option){"version", KEY_VERSION, .doc = "Show the version"};
    return options;
}

bool flags_parse(const struct usage *usage, int argc, char **argv, void *options, int *status)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buffer_free) struct buffer text = {0};
    struct parse parse = {usage, .options = options, .understood = 1};

    gather(&parse, &arena);
    buffer_printf(&text, "%s\v%s", usage->summary, usage->examples);
    argp_parse(&(struct argp){options_of(&parse, &arena), on_key, parse.arguments.value_name,
                              .doc = buffer_text(&text)},
               argc, argv, ARGP_SILENT | ARGP_IN_ORDER, NULL, &parse);
    *status = parse.status;
    return !parse.ended;
}
