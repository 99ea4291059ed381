/* Text in aligned columns: the first to the left, then numbers to the right, then any more text to
 * the left. A zeroed grid is empty. */
#pragma once

#include <holdfast/quantity.h>

#include "base/buffer.h"

enum { GRID_COLUMNS = 10 };

struct grid {
    struct buffer cells; /* each ends with a tab, and each row with a newline */
    size_t widths[GRID_COLUMNS], column;
    size_t first_text_column; /* after the numbers; 0 if there is none */
};

/* Anything but printable ASCII becomes '?'. */
void grid_add(struct grid *grid, struct span text);
void grid_add_count(struct grid *grid, int64_t count);

/* Rounded for the eye: "3.75" cores, "2.2Gi". In a cell, zero is a dash. */
void grid_format_amount(struct buffer *out, struct span resource, holdfast_quantity amount);
void grid_add_amount(struct grid *grid, struct span resource, holdfast_quantity amount);

void grid_end_row(struct grid *grid);

/* Appends the rows to `out`, and frees the grid. */
void grid_finish(struct grid *grid, struct buffer *out);
