/* Writes an estimate, or a comparison of two: as the members of a JSON document, or as tables. */
#pragma once

#include "manifests/comparison.h"
#include "wire/writer.h"

void estimate_write_json(struct writer *writer, const struct estimate *estimate);
void comparison_write_json(struct writer *writer, const struct comparison *comparison);

void estimate_write_tables(struct buffer *out, const struct estimate *estimate);

/* Appends nothing if nothing differs. */
void comparison_write_tables(struct buffer *out, const struct comparison *comparison);
