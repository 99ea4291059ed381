/* Finds the command among the arguments. As with kubectl, its flags may come before it. */
#include "commands/commands.h"

/* Whether the word after this flag is its value. No flag is a switch in one command and takes a
 * value in another, so the command need not be known. `name` is empty for a short flag. */
static bool takes_value(const struct command *commands, struct span name, char letter)
{
    for (const struct command *command = commands; command->usage; command++) {
        SCOPED(arena_free) struct arena arena = {0};
        struct array flags = usage_flags(command->usage, &arena);

        ARRAY_EACH (const struct flag, flag, flags) {
            if (name.length > 0 ? span_is(name, flag->name) : flag->letter == letter)
                return flag->value_name != NULL;
        }
    }
    return false;
}

/* In -Ao json the value is the next word, and in -ojson it is the rest of this one. */
static bool wants_next_word(const struct command *commands, const char *word)
{
    struct span name = span_of(word);

    if (span_take_prefix(&name, "--"))
        return name.length > 0 && takes_value(commands, name, 0);
    for (const char *letter = word + 1; *letter != '\0' && *letter != '='; letter++) {
        if (takes_value(commands, SPAN(""), *letter))
            return letter[1] == '\0';
    }
    return false;
}

int command_position(const struct command *commands, int count, char **words)
{
    int position = 0;

    while (position < count && words[position][0] == '-')
        position += wants_next_word(commands, words[position]) ? 2 : 1;
    return MIN(position, count);
}

const struct command *command_named(const struct command *commands, const char *name)
{
    for (const struct command *command = commands; command->usage; command++) {
        if (span_is(span_of(name), command->usage->command))
            return command;
    }
    return NULL;
}
