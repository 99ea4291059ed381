/* An object's UID, stored in about half the space of its text. Kubernetes always assigns a UUID.
 * Any other text is stored unchanged, if it fits. */
#pragma once

#include "base/span.h"

struct uid {
    bool is_uuid;
    char bytes[19];
};

struct uid_text {
    char text[37];
};

MUST_USE bool uid_parse(struct span text, struct uid *uid);
struct uid_text uid_format(const struct uid *uid);
bool uid_equal(const struct uid *a, const struct uid *b);
