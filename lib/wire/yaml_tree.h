/* Private to the YAML reader: one document as a tree, whichever library parsed it. */
#pragma once

#include "base/arena.h"

enum { YAML_DEPTH_LIMIT = 200, YAML_NODE_LIMIT = 5000000 };

enum yaml_type { YAML_SCALAR, YAML_LIST, YAML_MAPPING, YAML_ALIAS };

struct yaml_node {
    enum yaml_type type;
    bool quoted; /* a scalar that is text, whatever it looks like */
    size_t line;
    struct yaml_node *parent;
    union {
        struct span text;
        struct array children; /* of struct yaml_node *. In a mapping, keys and values alternate. */
        const struct yaml_node *target; /* of an alias */
    };
};

/* A zeroed tree is empty. To free a tree, free its arena. */
struct yaml_tree {
    struct yaml_node *root;
    struct yaml_node *open; /* the list or mapping that new nodes are added to */
    size_t count;
    struct arena arena;
};

/* Adds a copy of the node and of its text. A list or mapping becomes the open one.
 * Returns NULL if the tree has YAML_NODE_LIMIT nodes already. */
struct yaml_node *yaml_tree_add(struct yaml_tree *tree, struct yaml_node node);

/* Takes one strict JSON object, array or null off `rest` into the empty tree, and adds the newlines
 * in it to `line`. Returns false, and takes nothing, if the text is anything else. */
bool yaml_tree_take_json(struct span *rest, size_t *line, struct yaml_tree *tree);
