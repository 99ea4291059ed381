#include "cli/node_names.h"

enum { NAME_LIMIT = 253 };

bool read_node_name(const char *text, void *target, struct error *err)
{
    struct node_names *nodes = target;
    struct span name = span_of(text);

    if (!span_take_prefix(&name, "node/"))
        span_take_prefix(&name, "nodes/");
    if (name.length == 0 || name.length > NAME_LIMIT || name.data[0] == '.' ||
        strspn(name.data, "abcdefghijklmnopqrstuvwxyz0123456789-.") != name.length)
        return error_set(err, ERROR_INVALID,
                         "that is not the name of a node; a selector goes after -l");
    ARRAY_EACH (const char *, other, nodes->names) {
        if (span_is(name, *other))
            return true;
    }
    ARRAY_ADD(const char *, &nodes->names, &nodes->arena) = name.data;
    return true;
}

bool no_such_node(const char *name, struct error *err)
{
    return error_set(err, ERROR_MISSING, "there is no node %s; `kubectl get nodes` lists them",
                     name);
}
