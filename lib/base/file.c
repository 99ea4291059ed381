#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/quote.h"

/* Returns 0 or an errno value. */
static int read_all(int descriptor, size_t limit, struct buffer *content)
{
    char chunk[4096];

    for (size_t total = 0; total <= limit;) {
        ssize_t length = read(descriptor, chunk, sizeof chunk);

        if (length == 0)
            return 0;
        if (length < 0 && errno != EINTR)
            return errno;
        if (length > 0) {
            buffer_add(content, (struct span){chunk, (size_t)length});
            total += (size_t)length;
        }
    }
    return EFBIG;
}

/* `failure` is 0 or an errno value. */
static MUST_USE bool check_read(const char *name, size_t limit, int failure, struct error *err)
{
    if (failure == EFBIG)
        return error_set(err, ERROR_INVALID, "cannot read %s: it is larger than %zu KiB", name,
                         limit / 1024);
    return failure == 0 || error_set(err, failure == ENOENT ? ERROR_MISSING : ERROR_INVALID,
                                     "cannot read %s: %s", name, strerror(failure));
}

bool file_read(const char *path, size_t limit, struct buffer *content, struct error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    int failure = descriptor < 0 ? errno : read_all(descriptor, limit, content);

    if (descriptor >= 0)
        close(descriptor);
    return check_read(QUOTED(span_of(path)), limit, failure, err);
}

bool file_read_stdin(size_t limit, struct buffer *content, struct error *err)
{
    return check_read("stdin", limit, read_all(STDIN_FILENO, limit, content), err);
}
