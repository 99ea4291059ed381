#include "commands/commands.h"

const struct command commands[] = {
    {&run_usage, command_run, "Run the controller"},
    {&status_usage, command_status, "Show each namespace's policy and requests"},
    {&explain_usage, command_explain,
     "Say why a pod is or is not protected, and how its request adds up"},
    {&nodes_usage, command_nodes,
     "List the pinned nodes, what pins them, and what is idle on them"},
    {&preview_usage, command_preview, "Say what namespace annotations would hold, release and pin"},
    {&requests_usage, command_requests,
     "Add up the effective requests of manifests, with no cluster"},
    {&release_usage, command_release, "Take off every hold, and delete the status ConfigMaps"},
    {&completion_usage, command_completion, "Print the completion script for bash or zsh"},
    {0},
};
