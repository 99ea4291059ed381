#include "commands/completion_line.h"

#include <wordexp.h>

/* bash and zsh pass a word on as it was typed. This undoes its quoting and expands ~ and $NAME, but
 * runs no command. */
static const char *expand(const char *word, struct arena *arena)
{
    wordexp_t result;

    if (wordexp(word, &result, WRDE_NOCMD) != 0)
        return word;
    if (result.we_wordc == 1)
        word = arena_copy(arena, span_of(result.we_wordv[0])).data;
    wordfree(&result);
    return word;
}

const struct flag *typed_line_flag(const struct typed_line *line, struct span name)
{
    ARRAY_EACH (const struct flag, flag, line->flags) {
        if (span_is(name, flag->name))
            return flag;
    }
    return NULL;
}

static const struct flag *flag_with_letter(const struct typed_line *line, char letter)
{
    ARRAY_EACH (const struct flag, flag, line->flags) {
        if (flag->letter == letter)
            return flag;
    }
    return NULL;
}

static void note_flag(struct name_query *query, const struct flag *flag, const char *value)
{
    struct error ignored;

    if (span_is(span_of(flag->name), "namespace"))
        query->namespace = value;
    if (span_is(span_of(flag->name), "all-namespaces"))
        read_switch(value, &query->all_namespaces, &ignored);
    for (const struct flag *known = connection_flags; known->name; known++) {
        if (span_is(span_of(flag->name), known->name))
            known->read(value, (char *)&query->connection + known->offset, &ignored);
    }
}

/* Finds the flag in --name, --name=VALUE, -n, -nVALUE or -n=VALUE. `value` stays NULL if the word
 * has none. Switches may come first, as in -An, and those are noted here. */
static const struct flag *split_flag(struct typed_line *line, const char *word, const char **value)
{
    struct span rest = span_of(word), name;

    if (span_take_prefix(&rest, "--")) {
        span_take_piece(&rest, '=', &name);
        *value = rest.data;
        return name.length > 0 ? typed_line_flag(line, name) : NULL;
    }
    for (const char *letter = word + 1; *letter != '\0'; letter++) {
        const struct flag *flag = flag_with_letter(line, *letter);

        if (!flag || letter[1] == '\0')
            return flag;
        if (flag->value_name || letter[1] == '=') {
            *value = letter[1] == '=' ? letter + 2 : letter + 1;
            return flag;
        }
        note_flag(&line->query, flag, "true");
    }
    return NULL;
}

static void read_word(struct typed_line *line, const char *word, struct arena *arena)
{
    const struct flag *flag = line->flag;
    const char *value = NULL;

    line->flag = NULL;
    if (flag)
        value = word;
    else if (word[0] == '-')
        flag = split_flag(line, word, &value);
    else
        line->arguments++;

    if (flag && !value && flag->value_name)
        line->flag = flag;
    else if (flag)
        note_flag(&line->query, flag, value ? expand(value, arena) : "true");
}

static void read_last_word(struct typed_line *line, const char *word, struct arena *arena)
{
    const char *value = NULL;

    if (!line->flag && word[0] == '-' && strchr(word, '='))
        line->flag = split_flag(line, word, &value);
    line->last = span_of(expand(value ? value : word, arena));
}

struct typed_line typed_line_read(const struct command *commands, int count, char **words,
                                  struct arena *arena)
{
    int last = count - 1, position = command_position(commands, last, words);
    struct typed_line line = {.command = position < last ? command_named(commands, words[position])
                                                         : NULL};

    for (const struct command *command = commands; command->usage; command++) {
        if (line.command && command != line.command)
            continue;

        struct array flags = usage_flags(command->usage, arena);

        ARRAY_EACH (const struct flag, flag, flags)
            ARRAY_ADD(struct flag, &line.flags, arena) = *flag;
    }
    for (int i = 0; i < last; i++) {
        if (i != position || !line.command)
            read_word(&line, words[i], arena);
    }
    read_last_word(&line, words[last], arena);
    return line;
}
