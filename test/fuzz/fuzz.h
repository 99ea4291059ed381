/* Each *_fuzz.c is a libFuzzer target. Beside what the sanitizers catch, it asserts what must hold
 * for any input. */
#pragma once

#include <assert.h>

#include "base/span.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Defined by each target. */
void fuzz(struct span input);
