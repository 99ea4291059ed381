/* holdfast completion. The scripts only pass the words on to `holdfast completion words`, so both
 * shells complete from the same tables that parse the flags. */
#include <stdio.h>

#include "commands/commands.h"

static const char bash_script[] = "_holdfast() {\n"
                                  "    mapfile -t COMPREPLY < <(\"${COMP_WORDS[0]}\" completion "
                                  "words \"${COMP_WORDS[@]:1:COMP_CWORD}\")\n"
                                  "}\n"
                                  "complete -o default -F _holdfast holdfast kubectl-holdfast\n";

static const char zsh_script[] =
    "#compdef holdfast kubectl-holdfast\n"
    "_holdfast() {\n"
    "    local -a found\n"
    "    found=(${(f)\"$(\"${words[1]}\" completion words \"${(@)words[2,CURRENT]}\")\"})\n"
    "    if (( $#found )); then compadd -a found; else _files; fi\n"
    "}\n"
    "if [[ $funcstack[1] == _holdfast ]]; then _holdfast; else compdef _holdfast holdfast "
    "kubectl-holdfast; fi\n";

static bool read_shell(const char *text, void *target, struct error *err)
{
    static const char *const names[] = {"bash", "zsh"};
    static const char *const scripts[] = {bash_script, zsh_script};
    int index;

    if (!read_choice(span_of(text), names, COUNT_OF(names), &index, err))
        return false;
    *(const char **)target = scripts[index];
    return true;
}

static const struct flag flags[] = {{"", "bash|zsh", read_shell, 0, NULL, 0}, {0}};

const struct usage completion_usage = {
    "completion",
    "Prints a script that completes holdfast's commands and flags.",
    "Examples:\n"
    "  source <(holdfast completion bash)\n"
    "  source <(holdfast completion zsh)",
    {{flags, 0}},
};

static void offer(const char *typed, const char *prefix, const char *name)
{
    SCOPED(buffer_free) struct buffer word = {0};

    buffer_printf(&word, "%s%s", prefix, name);
    if (span_starts_with(buffer_span(&word), typed))
        puts(buffer_text(&word));
}

static void offer_flags(const char *typed, const struct usage *usage)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct array known = usage_flags(usage, &arena);

    ARRAY_EACH (const struct flag, flag, known) {
        if (flag->name[0] != '\0')
            offer(typed, "--", flag->name);
    }
    offer(typed, "--", "help");
}

/* The last of the words is the one being typed. Offering nothing lets the shell offer files. */
int complete_words(const struct command *commands, int count, char **words)
{
    for (const struct command *command = commands; count > 0 && command->usage; command++) {
        if (count == 1)
            offer(words[0], "", command->usage->command);
        else if (words[count - 1][0] == '-' && span_is(span_of(words[0]), command->usage->command))
            offer_flags(words[count - 1], command->usage);
    }
    return EXIT_DONE;
}

int command_completion(int argc, char **argv)
{
    const char *script = NULL;
    int status;

    if (!flags_parse(&completion_usage, argc, argv, &script, &status))
        return status;
    return script ? print_result(span_of(script)) : fail(EXIT_USAGE, "name a shell: bash or zsh");
}
