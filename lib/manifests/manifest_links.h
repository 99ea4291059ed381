/* Follows the references between objects: owners, autoscalers and borrowed pod templates. */
#pragma once

#include "manifests/manifest.h"

/* To be called once, after the last file. It also warns of each object that is not counted. */
void manifests_link(struct manifests *manifests);
