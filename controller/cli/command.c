#include "cli/command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/quote.h"

void notice(const char *format, ...)
{
    SCOPED(buffer_free) struct buffer line = {0};
    char text[2 * sizeof(struct error)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_append_safely(&line, span_of(text));
    fprintf(stderr, "holdfast: %s\n", buffer_text(&line));
}

int print_result(struct span text)
{
    if (fwrite(text.data, 1, text.length, stdout) == text.length && fflush(stdout) == 0)
        return EXIT_DONE;

    /* A reader such as `head` may leave early. */
    return errno == EPIPE ? EXIT_DONE
                          : fail(EXIT_FAILED, "cannot write the result: %s", strerror(errno));
}

int print_version(void)
{
    return print_result(SPAN("holdfast " HOLDFAST_VERSION "\n"));
}
