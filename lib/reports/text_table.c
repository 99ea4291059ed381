#include "reports/text_table.h"

#include <assert.h>
#include <inttypes.h>

void text_table_add(struct text_table *table, struct span text)
{
    size_t length = text.length;

    assert(table->column < TEXT_TABLE_COLUMNS);
    for (size_t i = 0; i < length; i++) {
        bool printable = text.data[i] >= ' ' && text.data[i] <= '~';

        buffer_add(&table->cells, printable ? (struct span){text.data + i, 1} : SPAN("?"));
    }
    buffer_add_byte(&table->cells, '\t');
    table->widths[table->column] = MAX(table->widths[table->column], length);
    table->column++;
}

void text_table_add_count(struct text_table *table, int64_t count)
{
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%" PRId64, count);
    text_table_add(table, buffer_span(&text));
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

void text_table_format_amount(struct buffer *out, struct span resource, holdfast_quantity amount)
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

void text_table_add_amount(struct text_table *table, struct span resource, holdfast_quantity amount)
{
    SCOPED(buffer_free) struct buffer text = {0};

    text_table_format_amount(&text, resource, amount);
    text_table_add(table, amount != 0 ? buffer_span(&text) : SPAN("-"));
}

void text_table_end_row(struct text_table *table)
{
    buffer_add_byte(&table->cells, '\n');
    table->column = 0;
}

void text_table_finish(struct text_table *table, struct buffer *out)
{
    struct span rest = buffer_span(&table->cells), row, cell;

    while (rest.length > 0 && span_take_piece(&rest, '\n', &row)) {
        for (size_t i = 0; row.length > 0 && span_take_piece(&row, '\t', &cell); i++) {
            bool to_left =
                i == 0 || (table->first_text_column != 0 && i >= table->first_text_column);
            int width = (int)table->widths[i];

            /* No space ends a line, or YAML could not show the text as a block. */
            buffer_printf(out, "%s%*.*s", i > 0 ? "   " : "",
                          !to_left         ? width
                          : row.length > 0 ? -width
                                           : 0,
                          SPAN_ARGS(cell));
        }
        buffer_add_byte(out, '\n');
    }
    buffer_free(&table->cells);
    *table = (struct text_table){0};
}
