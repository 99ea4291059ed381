/* Text in aligned columns: the first to the left, then numbers to the right, then any more text to
 * the left. A zeroed grid is empty. */
#pragma once

#include <holdfast/quantity.h>

#include "base/buffer.h"

enum { TEXT_TABLE_COLUMNS = 10 };

struct text_table {
    struct buffer cells; /* each ends with a tab, and each row with a newline */
    size_t widths[TEXT_TABLE_COLUMNS], column;
    size_t first_text_column; /* after the numbers; 0 if there is none */
};

/* Anything but printable ASCII becomes '?'. */
void text_table_add(struct text_table *table, struct span text);
void text_table_add_count(struct text_table *table, int64_t count);

/* Rounded for the eye: "3.75" cores, "2.2Gi". In a cell, zero is a dash. */
void text_table_format_amount(struct buffer *out, struct span resource, holdfast_quantity amount);
void text_table_add_amount(struct text_table *table, struct span resource,
                           holdfast_quantity amount);

void text_table_end_row(struct text_table *table);

/* Appends the rows to `out`, and frees the grid. */
void text_table_finish(struct text_table *table, struct buffer *out);
