/* What the API server refuses in a HoldPolicy or a Namespace, beyond what the controller's reader
 * does. A file has not been through the server, so these checks stand in for it. All the text must
 * come from yaml_bind, and the errors name its place. */
#pragma once

#include "base/error.h"
#include "objects/hold_policy.h"

MUST_USE bool schema_check_hold_policy(const struct hold_policy_body *body, struct error *err);
MUST_USE bool schema_check_namespace(const struct meta *meta, struct error *err);
