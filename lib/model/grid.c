#include "model/grid.h"

#include <assert.h>
#include <inttypes.h>

void grid_add(struct grid *grid, struct span text)
{
    size_t length = text.length;

    assert(grid->column < GRID_COLUMNS);
    for (size_t i = 0; i < length; i++) {
        bool printable = text.data[i] >= ' ' && text.data[i] <= '~';

        buffer_add(&grid->cells, printable ? (struct span){text.data + i, 1} : SPAN("?"));
    }
    buffer_add_byte(&grid->cells, '\t');
    grid->widths[grid->column] = MAX(grid->widths[grid->column], length);
    grid->column++;
}

void grid_add_count(struct grid *grid, int64_t count)
{
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%" PRId64, count);
    grid_add(grid, buffer_span(&text));
}

/* Appends thousandths as a decimal number, without the zeros at its end. */
static void add_decimal(struct buffer *text, holdfast_quantity thousandths)
{
    char whole[HOLDFAST_QUANTITY_SIZE];
    int fraction = (int)(thousandths % 1000);

    buffer_add_text(text, holdfast_quantity_format(thousandths - fraction, false, whole));
    if (fraction > 0)
        buffer_add_byte(text, '.');
    for (; fraction > 0; fraction = fraction % 100 * 10)
        buffer_printf(text, "%d", fraction / 100);
}

static void add_bytes(struct buffer *text, holdfast_quantity thousandths)
{
    static const char *const suffixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    int128 unit = 1;
    size_t power = 0;

    for (; thousandths >= unit * 1024000 && power + 1 < COUNT_OF(suffixes); power++)
        unit *= 1024;
    add_decimal(text, (thousandths / unit + 50) / 100 * 100);
    buffer_add_text(text, suffixes[power]);
}

void grid_format_amount(struct buffer *out, struct span resource, holdfast_quantity amount)
{
    holdfast_quantity magnitude = amount < 0 ? -amount : amount;

    if (amount < 0)
        buffer_add_byte(out, '-');
    if (holdfast_quantity_is_saturated(amount))
        buffer_add_text(out, "saturated");
    else if (holdfast_resource_is_bytes(resource.data, resource.length))
        add_bytes(out, magnitude);
    else
        add_decimal(out, magnitude);
}

void grid_add_amount(struct grid *grid, struct span resource, holdfast_quantity amount)
{
    SCOPED(buffer_free) struct buffer text = {0};

    grid_format_amount(&text, resource, amount);
    grid_add(grid, amount != 0 ? buffer_span(&text) : SPAN("-"));
}

void grid_end_row(struct grid *grid)
{
    buffer_add_byte(&grid->cells, '\n');
    grid->column = 0;
}

void grid_finish(struct grid *grid, struct buffer *out)
{
    struct span rest = buffer_span(&grid->cells), row, cell;

    while (rest.length > 0 && span_take_piece(&rest, '\n', &row)) {
        for (size_t i = 0; row.length > 0 && span_take_piece(&row, '\t', &cell); i++) {
            bool to_left = i == 0 || (grid->first_text_column != 0 && i >= grid->first_text_column);
            int width = (int)grid->widths[i];

            /* No space ends a line, or YAML could not show the text as a block. */
            buffer_printf(out, "%s%*.*s", i > 0 ? "   " : "",
                          !to_left         ? width
                          : row.length > 0 ? -width
                                           : 0,
                          SPAN_ARGS(cell));
        }
        buffer_add_byte(out, '\n');
    }
    buffer_free(&grid->cells);
    *grid = (struct grid){0};
}
