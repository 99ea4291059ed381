/* Warnings about the input, collected for the command to print. A zeroed list is empty. */
#pragma once

#include "base/buffer.h"
#include "wire/place.h"

struct warnings {
    struct buffer lines; /* each ends with a newline */
};

void warnings_add(struct warnings *warnings, const struct place *place, const char *format, ...)
    PRINTF(3);
