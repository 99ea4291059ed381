/* The table of commands. */
#pragma once

#include "cli/command.h"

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
