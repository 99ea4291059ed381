#pragma once

#include "wire/stream.h"

/* Reads the input as a list and as a watch of pods, through to the status and the patches. How the
 * input is cut into chunks must make no difference, and what is written must be JSON. */
void fuzz_stream(enum wire_format format, struct span input);
