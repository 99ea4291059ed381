#include "objects/pod_stuck.h"

/* The kubelet forgets a container's crashes once it has run for this long. */
#define HEALTHY_RUN (10 * MINUTE)

/* What the kubelet gives as the reason for waiting, when it has tried and failed. */
static bool is_failure(struct span reason)
{
    static const char *const failures[] = {
        "ErrImagePull",
        "ImagePullBackOff",
        "ErrImageNeverPull",
        "InvalidImageName",
        "ImageInspectError",
        "RegistryUnavailable",
        "SignatureValidationFailed",
        "CreateContainerError",
        "CreateContainerConfigError",
        "PreCreateHookError",
        "PreStartHookError",
        "PostStartHookError",
        "RunContainerError",
    };

    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        if (span_is(reason, failures[i]))
            return true;
    }
    return false;
}

static const struct container_run *last_run(const struct container_status *status)
{
    return status->terminated.present ? &status->terminated : &status->last_terminated;
}

/* A crash loop goes round three states: waiting, running and terminated. Only the first says
 * CrashLoopBackOff. In all three, two runs have ended, and the last of them was short. A container
 * that could not be started has 1970 as its start. */
static bool is_looping(const struct container_status *status, bool restarts_on_success)
{
    const struct container_run *run = last_run(status);
    int64_t restarts_needed = status->running.present ? 2 : 1;

    if (span_is(status->waiting_reason, "CrashLoopBackOff"))
        return true;
    if (!run->present || status->restarts < restarts_needed)
        return false;
    if (run->exit_code == 0 && !restarts_on_success)
        return false;
    return run->started.at <= 0 || run->finished.at - run->started.at < HEALTHY_RUN;
}

struct survey {
    bool any_fails, any_works;
    struct stuck stuck;
};

static void add_container(struct survey *survey, const struct container_status *status,
                          bool restarts_on_success)
{
    if (is_looping(status, restarts_on_success)) {
        survey->any_fails = true;
        if (status->running.present)
            survey->stuck.until =
                MIN(survey->stuck.until, status->running.started.at + HEALTHY_RUN);
    } else if (status->running.present || span_is(status->waiting_reason, "ContainerCreating")) {
        survey->any_works = true;
    } else {
        survey->any_fails |= is_failure(status->waiting_reason);
        survey->stuck.since = MAX(survey->stuck.since, last_run(status)->finished.at);
    }
}

static bool is_sidecar(const struct pod_body *body, size_t index)
{
    return index < body->init_containers.count &&
           span_is(ARRAY_AT(struct container, body->init_containers, index).restart_policy,
                   "Always");
}

/* It has been stuck since it started, or since a container last finished a proper run. A pod does
 * not record when a crash loop began, and any time that it does record moves with each cycle. */
struct stuck pod_stuck(const struct pod_body *body)
{
    struct survey survey = {.stuck = {body->started.at, NEVER}};

    if (body->node.length == 0 || !body->started.set)
        return (struct stuck){0};
    ARRAY_EACH (const struct container_status, status, body->statuses)
        add_container(&survey, status, span_is(body->restart_policy, "Always"));
    for (size_t i = 0; i < body->init_statuses.count && !survey.any_works; i++)
        add_container(&survey, &ARRAY_AT(struct container_status, body->init_statuses, i),
                      is_sidecar(body, i));
    return survey.any_fails && !survey.any_works ? survey.stuck : (struct stuck){0};
}
