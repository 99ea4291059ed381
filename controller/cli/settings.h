/* The controller's settings, as flags. Other commands take the same ones, and fall back on what a
 * controller has published, so that they agree with it. */
#pragma once

#include "controller/cli/session.h"
#include "core/facts.h"

/* A zeroed one has no flag set. */
struct settings_options {
    key_set autoscalers;
    millis max_hold;
    struct selector_flag namespaces, spot_nodes;
    struct arena arena;
};

extern const struct flag settings_flags[];

/* Fills in the autoscalers and the spot selector, where no flag gave them, from the status of
 * `namespace`, or from the cluster's if that is NULL. Says on stderr if it has to assume defaults.
 */
void settings_learn(struct settings_options *options, struct session *session,
                    const char *namespace);

/* With the defaults for what is still not set. Valid as long as `options`. */
struct settings settings_of(struct settings_options *options);

void settings_options_free(struct settings_options *options);
