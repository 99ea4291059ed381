/* --retire and its companions. */
#pragma once

#include "cli/flags.h"
#include "policy/facts.h"

/* Start from {DEFAULT_RETIRE_SETTINGS}, and free `nodes.parsed` afterwards. */
struct retire_options {
    struct retire_settings settings;
    struct selector_flag nodes;
};

extern const struct flag retire_flags[];

/* Adds them to the settings. Fails if they do not go with the rest. */
MUST_USE bool retire_options_apply(struct retire_options *options, struct settings *settings,
                                   struct error *err);
