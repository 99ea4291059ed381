/* The commands, and how they end. */
#pragma once

#include "base/span.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* Each takes the arguments from its own name on, and returns the exit status. */
int command_run(int argc, char **argv);
int command_nodes(int argc, char **argv);

/* Prints one line on stderr. */
void notice(const char *format, ...) PRINTF(1);

/* The same, and gives `status`. */
#define fail(status, ...) (notice(__VA_ARGS__), (status))

/* These write to stdout, and return the exit status. */
int print_result(struct span text);
int print_version(void);
