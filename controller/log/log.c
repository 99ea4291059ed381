#include "log/log.h"

#include <time.h>

#include "base/quote.h"
#include "base/time.h"
#include "wire/writer.h"

static FILE *log_stream;
static enum log_format log_format;

void log_open(FILE *stream, enum log_format format)
{
    log_stream = stream;
    log_format = format;
}

static bool needs_no_quotes(char c)
{
    return c > ' ' && c <= '~' && c != '"' && c != '=' && c != '\\';
}

static void add_pair(struct writer *writer, const char *key, const char *value)
{
    struct span rest = span_of(value);

    if (log_format == LOG_JSON) {
        write_text(writer, key, value);
        return;
    }
    buffer_printf(writer->out, "%s%s=", writer->out->length > 0 ? " " : "", key);
    if (span_take_while(&rest, needs_no_quotes).length > 0 && rest.length == 0)
        buffer_add_text(writer->out, value);
    else
        quote_append(writer->out, span_of(value));
}

void log_write(const char *level, const char *const words[])
{
    SCOPED(buffer_free) struct buffer line = {0};
    struct writer writer = {.out = &line};

    if (!log_stream)
        return;
    if (log_format == LOG_JSON)
        write_object(&writer, NULL);
    add_pair(&writer, "time", time_format(time(NULL) * SECOND).text);
    add_pair(&writer, "level", level);
    add_pair(&writer, "msg", words[0]);
    for (const char *const *pair = words + 1; pair[0]; pair += 2) {
        if (pair[1])
            add_pair(&writer, pair[0], pair[1]);
    }
    if (log_format == LOG_JSON)
        write_object_end(&writer);
    buffer_add_byte(&line, '\n');
    fwrite(line.data, 1, line.length, log_stream);
}
