/* A command's result on its way to stdout. A command hands over either a document, for programs,
 * or tables and sentences, for people. Only this module knows the formats and their flags: a new
 * format for documents belongs in output_print, and a new way to show rows in output_table. */
#pragma once

#include "cli/flags.h"
#include "reports/text_table.h"
#include "wire/writer.h"

enum output_format { OUTPUT_TABLE, OUTPUT_WIDE, OUTPUT_JSON };

/* A zeroed one is empty, and is for people. */
struct output {
    int format;         /* enum output_format */
    struct buffer text; /* commands append their sentences here */
    struct writer document;
};

/* Groups of flags that fill a struct output. They differ in what -o accepts. */
extern const struct flag output_flags[];       /* json */
extern const struct flag table_output_flags[]; /* table or json */
extern const struct flag wide_output_flags[];  /* table, wide or json */

/* If the user asked for a document, opens it and returns the writer for its members. Returns NULL
 * if the result is for people. */
struct writer *output_document(struct output *output);

/* Appends text, in colour if stdout is a terminal and NO_COLOR is not set. */
void output_coloured(struct output *output, enum colour colour, const char *text);

/* Appends a table whose first row is its headings, and frees the table. */
void output_table(struct output *output, struct text_table *table);

/* Prints the result and frees it. Returns the command's exit status. */
int output_print(struct output *output);
