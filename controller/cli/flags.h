/* Flags from one table, which gives both the parsing and --help. */
#pragma once

#include <holdfast/selector.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/time.h"

/* Stores `text` in `target`; the error says what would be accepted. */
typedef bool flag_reader(const char *text, void *target, struct error *err);

/* The shells complete a value by its `value_name`: NS, POD, NODE and CONTEXT stand for the names of
 * those. Among the arguments, "NODE..." completes each one, and "NODE" only the first. */
struct flag {
    const char *name;       /* "" stands for the arguments that are not flags */
    const char *value_name; /* NULL for a switch, which also takes =true and =false */
    flag_reader *read;
    size_t offset;
    const char *help;
    char letter; /* of its short form, or 0 */
};

struct usage {
    const char *command, *summary, *examples;
    struct {
        const struct flag *flags; /* ends with {0} */
        size_t offset;            /* in the command's options, of the struct that they fill */
    } groups[6];
};

/* The flags of all the groups, as an array of struct flag with offsets into the command's options.
 */
struct array usage_flags(const struct usage *usage, struct arena *arena);

/* Returns true if the command is to go on. Otherwise it has printed help, the version or one line
 * that names the mistake, and `status` is what to exit with. */
MUST_USE bool flags_parse(const struct usage *usage, int argc, char **argv, void *options,
                          int *status);

flag_reader read_switch;      /* bool */
flag_reader read_text;        /* const char *, not empty */
flag_reader read_namespace;   /* const char * */
flag_reader read_duration;    /* millis, not negative */
flag_reader read_rate;        /* double, not negative */
flag_reader read_autoscalers; /* key_set */
flag_reader read_selector;    /* struct selector_flag */

/* Free `parsed` afterwards. It is NULL for an empty selector. */
struct selector_flag {
    const char *text;
    struct holdfast_selector *parsed;
};

/* For a reader of one's own: the index of `text` among `count` names. */
MUST_USE bool read_choice(struct span text, const char *const *names, size_t count, int *index,
                          struct error *err);
