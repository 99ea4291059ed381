#include "policy/facts.h"

millis pod_started(const struct pod_facts *pod)
{
    return pod->unschedulable ? NEVER : pod->since;
}

millis pod_unschedulable_since(const struct pod_facts *pod)
{
    return pod->unschedulable ? pod->since : NEVER;
}
