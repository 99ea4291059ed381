/* Nodes that are named on the command line. */
#pragma once

#include "cli/flags.h"

/* Free the arena afterwards. */
struct node_names {
    struct array names; /* of const char *, each once */
    struct arena arena;
};

/* Adds NAME, or "node/NAME" as `kubectl get -o name` prints it, to a struct node_names. */
flag_reader read_node_name;

/* Always false. */
MUST_USE bool no_such_node(const char *name, struct error *err);
