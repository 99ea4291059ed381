/* Records an Event on a namespace when there is news. It compares the present with what was last
 * announced, so a thing is said once however many pods it concerns. */
#pragma once

#include "controller/pace.h"
#include "kube/workqueue.h"
#include "reports/event.h"

struct tenant;

struct announcer {
    bool started; /* until then, `announced` follows the stored status */
    struct event_state announced;
    uint64_t fingerprint; /* of the policy, when it was last looked at */
    millis quiet_until[TOPIC_COUNT];
    struct pace pace;

    struct job job;
    struct call call;
    enum topic topic; /* of the Event under way */
    struct event_state sent;
};

void announcer_init(struct tenant *tenant);

/* There may be news. */
void announcer_touch(struct tenant *tenant);

/* Whether --once has nothing more to wait for. */
bool announcer_is_settled(const struct tenant *tenant);

void announcer_free(struct tenant *tenant);
