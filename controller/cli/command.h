/* The commands, and how they end. */
#pragma once

#include "controller/cli/flags.h"
#include "controller/cli/terminal.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* Each takes the arguments from its own name on, and returns the exit status. */
typedef int command_function(int argc, char **argv);

command_function command_run, command_status, command_explain, command_nodes, command_preview,
    command_requests, command_release, command_completion;
extern const struct usage run_usage, status_usage, explain_usage, nodes_usage, preview_usage,
    requests_usage, release_usage, completion_usage;

/* Ends with {0}. */
extern const struct command {
    const struct usage *usage;
    command_function *run;
    const char *job;
} commands[];

/* Prints one line on stderr. */
void notice(const char *format, ...) PRINTF(1);

/* The same, and gives `status`. */
#define fail(status, ...) (notice(__VA_ARGS__), (status))

/* These write to stdout, and return the exit status. */
int print_result(struct span text);
int print_version(void);
