/* argp parses the flags and lays out --help. The code around it does what kubectl's users expect
 * and argp does not: it takes -o=json and -A=false, refuses abbreviations, and reports a mistake in
 * one line. */
#include "cli/flags.h"

#include <argp.h>

#include "base/quote.h"
#include "cli/command.h"

/* A flag's short form has its letter as its key. Its long form has KEY_FIRST_FLAG + its index. */
enum { KEY_HELP = 'h', KEY_EQUALS = '=', KEY_VERSION = 256, KEY_FIRST_FLAG };

struct parse {
    const struct usage *usage;
    struct array flags; /* of struct flag */
    void *options;
    struct arena arena;
    bool ended;
    int status;

    /* argp does not say where it met a mistake, so we follow its progress: the argument that it is
     * reading, and how many switches it has taken from the front of that, as in -Ao. */
    int position, switches;
};

struct array usage_flags(const struct usage *usage, struct arena *arena)
{
    struct array flags = {0};

    for (size_t i = 0; i < COUNT_OF(usage->groups); i++) {
        for (const struct flag *flag = usage->groups[i].flags; flag && flag->name; flag++) {
            struct flag *copy = array_push(&flags, arena, sizeof *copy);

            *copy = *flag;
            copy->offset += usage->groups[i].offset;
        }
    }
    return flags;
}

static error_t end_with(struct parse *parse, int status)
{
    parse->status = status;
    parse->ended = true;
    return EINVAL;
}

static error_t read_flag(struct parse *parse, const struct flag *flag, const char *text)
{
    struct error err;

    if (flag->read(text, (char *)parse->options + flag->offset, &err))
        return 0;
    if (*flag->name)
        notice("--%s %s: %s", flag->name, QUOTED(span_of(text)), err.text);
    else
        notice("%s: %s", QUOTED(span_of(text)), err.text);
    return end_with(parse, EXIT_USAGE);
}

/* argp's own message would take two lines and repeat the argument unescaped. */
static error_t reject(struct parse *parse, const char *argument)
{
    SCOPED(buffer_free) struct buffer unread = {0};

    buffer_printf(&unread, "%.1s%s", argument, *argument ? argument + 1 + parse->switches : "");

    struct span name = {buffer_text(&unread), strcspn(buffer_text(&unread), "=")};

    ARRAY_EACH (const struct flag, flag, parse->flags) {
        struct span rest = name;
        bool is_long = span_take_prefix(&rest, "--") && *flag->name && span_is(rest, flag->name);

        if (is_long || (flag->letter && span_is(name, (char[]){'-', flag->letter, 0})))
            return end_with(parse, fail(EXIT_USAGE, "--%s needs a value: --%s=%s", flag->name,
                                        flag->name, flag->value_name));
    }
    return end_with(parse, fail(EXIT_USAGE, "%s is not a flag; see `holdfast %s --help`",
                                QUOTED(name), parse->usage->command));
}

/* With letter 0, finds the row for the arguments that are not flags. */
static const struct flag *find_flag(const struct parse *parse, int letter)
{
    ARRAY_EACH (const struct flag, flag, parse->flags) {
        if (letter != 0 ? flag->letter == letter : *flag->name == '\0')
            return flag;
    }
    return NULL;
}

static error_t read_key(struct parse *parse, int key, const char *argument, const char *text)
{
    const struct flag *flag = find_flag(parse, key);

    if (key == ARGP_KEY_ARG && !flag)
        return end_with(
            parse,
            fail(EXIT_USAGE,
                 "%s is not a flag, and this command takes nothing else; see `holdfast %s --help`",
                 QUOTED(span_of(text)), parse->usage->command));
    if (key == ARGP_KEY_ARG)
        return read_flag(parse, flag, text);

    /* To argp, -A=false is the switch -A followed by a hidden flag -= with the value "false". */
    if (key == KEY_EQUALS && parse->switches > 0)
        return read_flag(parse, find_flag(parse, argument[parse->switches]), text ? text : "");
    if (key == KEY_EQUALS)
        return reject(parse, argument);

    if (!flag) {
        /* argp takes any unique prefix, so "--namespace" would pass for "--namespaces", and a
         * script that abbreviates would break on the day that a flag is added. */
        flag = &ARRAY_AT(struct flag, parse->flags, key - KEY_FIRST_FLAG);
        if (!span_starts_with(span_of(argument + 2), flag->name))
            return reject(parse, argument);
    } else if (text == argument + parse->switches + 2 && *text == '=') {
        text++; /* -o=json */
    }
    return read_flag(parse, flag, text ? text : "true");
}

/* A switch's long form may take a value. Its short form must not, or the rest of -Ao would be that
 * value. So the two forms are separate options to argp, except in the help, where they share a
 * line. */
static struct argp_option *options_of(struct parse *parse, bool for_help)
{
    struct argp_option *options =
        arena_alloc(&parse->arena, (2 * parse->flags.count + 4) * sizeof *options);
    struct argp_option *next = options;

    for (size_t i = 0; i < parse->flags.count; i++) {
        const struct flag *flag = &ARRAY_AT(struct flag, parse->flags, i);

        if (*flag->name == '\0')
            continue;
        *next++ = (struct argp_option){
            .name = flag->name,
            .key = for_help && flag->letter ? flag->letter : KEY_FIRST_FLAG + (int)i,
            .arg = flag->value_name ? flag->value_name : "BOOL",
            .flags = flag->value_name ? 0 : OPTION_ARG_OPTIONAL,
            .doc = flag->help,
        };
        if (flag->letter && !for_help)
            *next++ = (struct argp_option){.key = flag->letter, .arg = flag->value_name};
    }
    next[0] = (struct argp_option){"help", KEY_HELP, .doc = "Show this help", .group = -1};
    next[1] = (struct argp_option){"version", KEY_VERSION, .doc = "Show the version"};
    next[2] = (struct argp_option){NULL, KEY_EQUALS, "BOOL",
                                   .flags = OPTION_ARG_OPTIONAL | OPTION_HIDDEN};
    return options;
}

static int print_help(struct parse *parse)
{
    SCOPED(buffer_free) struct buffer name = {0}, text = {0};
    const struct flag *arguments = find_flag(parse, 0);

    buffer_printf(&name, "holdfast %s", parse->usage->command);
    buffer_printf(&text, "%s\v%s", parse->usage->summary, parse->usage->examples);
    argp_help(&(struct argp){options_of(parse, true), .doc = text.data,
                             .args_doc = arguments ? arguments->value_name : NULL},
              stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG, name.data);
    return EXIT_DONE;
}

static error_t on_key(int key, char *text, struct argp_state *state)
{
    struct parse *parse = state->input;
    const char *argument = state->argv[MIN(parse->position, state->argc - 1)];

    if (key == KEY_HELP || key == KEY_VERSION)
        return end_with(parse, key == KEY_HELP ? print_help(parse) : print_version());
    if (key == ARGP_KEY_ERROR && !parse->ended)
        return reject(parse, argument);
    if (key >= ARGP_KEY_END) /* this and argp's other notifications, which have higher keys */
        return ARGP_ERR_UNKNOWN;

    error_t result = read_key(parse, key, argument, text);

    parse->switches = state->next == parse->position ? parse->switches + 1 : 0;
    parse->position = state->next;
    return result;
}

bool flags_parse(const struct usage *usage, int argc, char **argv, void *options, int *status)
{
    struct parse parse = {usage, .options = options, .position = 1};

    parse.flags = usage_flags(usage, &parse.arena);
    argp_parse(&(struct argp){options_of(&parse, false), .parser = on_key}, argc, argv,
               ARGP_SILENT | ARGP_IN_ORDER, NULL, &parse);
    arena_free(&parse.arena);
    *status = parse.status;
    return !parse.ended;
}
