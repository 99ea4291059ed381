/* The commands, and how they end. */
#pragma once

#include "base/macros.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* Each takes the arguments from its own name on, and returns the exit status. */
int command_run(int argc, char **argv);

/* Prints one line on stderr, and returns `status`. */
int fail(int status, const char *format, ...) PRINTF(2);

int print_version(void);
