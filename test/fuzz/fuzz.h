/* Each *_fuzz.c is a libFuzzer target. Beside what the sanitizers catch, it asserts what must hold
 * for any input. */
#pragma once

#include <assert.h>

#include "base/span.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Defined by each target. */
void fuzz(struct span input);

/* Reads lines of "key=value" as an object's annotations, and returns how many there are. As in an
 * object, no key comes twice. */
enum { ANNOTATIONS_MAX = 16 };
size_t annotations_of(struct span input, struct pair pairs[ANNOTATIONS_MAX]);

void reverse_pairs(struct pair *pairs, size_t count);
