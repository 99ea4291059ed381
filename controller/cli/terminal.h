/* What a command does only for a person who is watching. */
#pragma once

#include "base/time.h"

/* Says on stderr how a long list is getting on. A short one says nothing. */
struct progress {
    const char *resource;
    millis next;
    size_t count;
    bool on_screen;
};

struct progress progress_begin(const char *resource, millis now);
void progress_count(struct progress *progress, millis now);
void progress_end(const struct progress *progress);
