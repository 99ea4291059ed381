/* Private to the YAML reader: libyaml's parser, and what must be refused before it builds a tree.
 */
#pragma once

#include <yaml.h>

#include "base/error.h"
#include "base/span.h"

enum { YAML_DEPTH_LIMIT = 200 };

/* For yaml_parser_delete. The text must outlive the parser. */
void yaml_syntax_open(yaml_parser_t *parser, struct span text);

/* Describes why the parser of `text` has failed. */
void yaml_syntax_explain(const yaml_parser_t *parser, struct span text, struct error *err);

/* Checks the syntax of all documents, and the limits on their shape. */
MUST_USE bool yaml_syntax_check(struct span text, struct error *err);
