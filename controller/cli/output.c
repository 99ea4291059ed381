#include "cli/output.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"

static bool read_json(const char *text, void *target, struct error *err)
{
    *(int *)target = OUTPUT_JSON;
    return span_is_any_case(span_of(text), "json") ||
           error_set(err, ERROR_INVALID, "use json, or leave the flag out");
}

static bool read_any_format(const char *text, void *target, struct error *err)
{
    static const char *const names[] = {
        [OUTPUT_TABLE] = "table", [OUTPUT_WIDE] = "wide", [OUTPUT_JSON] = "json"};

    return read_choice(span_of(text), names, COUNT_OF(names), target, err);
}

static bool read_table_or_json(const char *text, void *target, struct error *err)
{
    return (read_any_format(text, target, err) && *(int *)target != OUTPUT_WIDE) ||
           error_set(err, ERROR_INVALID, "use table or json");
}

#define OUTPUT_FLAGS(reader, help)                                            \
    {"output", "FORMAT", reader, offsetof(struct output, format), help, 'o'}, \
    {                                                                         \
        0                                                                     \
    }

const struct flag output_flags[] = {OUTPUT_FLAGS(read_json, "json")};
const struct flag table_output_flags[] = {OUTPUT_FLAGS(read_table_or_json, "table or json")};
const struct flag wide_output_flags[] = {
    OUTPUT_FLAGS(read_any_format, "wide adds the pods; or json")};

struct writer *output_document(struct output *output)
{
    if (output->format != OUTPUT_JSON)
        return NULL;
    output->document = (struct writer){.out = &output->text, .readable = true};
    write_object(&output->document, NULL);
    return &output->document;
}

void output_coloured(struct output *output, enum colour colour, const char *text)
{
    static const char *const codes[] = {
        [COLOUR_BOLD] = "1", [COLOUR_GOOD] = "32", [COLOUR_WARNING] = "33"};

    if (colour != COLOUR_NONE && isatty(STDOUT_FILENO) && span_of(getenv("NO_COLOR")).length == 0 &&
        !span_is(span_of(getenv("TERM")), "dumb"))
        buffer_printf(&output->text, "\033[%sm%s\033[0m", codes[colour], text);
    else
        buffer_add_text(&output->text, text);
}

void output_table(struct output *output, struct text_table *table)
{
    ARRAY_EACH (const struct text_row, row, table->rows) {
        SCOPED(buffer_free) struct buffer line = {0};

        text_table_write_row(table, row, &line);
        output_coloured(output, row->colour, buffer_text(&line));
        buffer_add_byte(&output->text, '\n');
    }
    text_table_free(table);
}

int output_print(struct output *output)
{
    if (output->document.out)
        write_object_end(&output->document);

    int status = print_result(buffer_span(&output->text));

    buffer_free(&output->text);
    return status;
}
