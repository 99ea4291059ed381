#include "controller/cli/command.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/quote.h"

int fail(int status, const char *format, ...)
{
    SCOPED(buffer_free) struct buffer line = {0};
    char text[2 * sizeof(struct error)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_append_safely(&line, span_of(text));
    fprintf(stderr, "holdfast: %s\n", buffer_text(&line));
    return status;
}

int print_version(void)
{
    puts("holdfast " HOLDFAST_VERSION);
    return EXIT_DONE;
}
