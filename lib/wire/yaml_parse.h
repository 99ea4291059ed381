/* Private to the YAML reader: splits a file into documents, and parses each. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "wire/yaml_tree.h"

/* Is given each document in turn. Returns false to stop. */
typedef bool yaml_tree_visitor(const struct yaml_node *root, void *context);

/* Parses JSON values and YAML documents, and empties `input`. Returns false if the visitor did, or
 * on an error. */
MUST_USE bool yaml_parse(struct buffer *input, yaml_tree_visitor *visitor, void *context,
                         struct error *err);
