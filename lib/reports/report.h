/* The content of the status ConfigMaps. Equal inputs give equal bytes, which is what lets a
 * restarted controller see that nothing needs writing. */
#pragma once

#include "ledger/ledger.h"
#include "reports/configmap.h"

enum { REPORT_VERSION = 1, EXAMPLES_LISTED = 10 };

/* Objects that could not be written, with the first few by name. A zeroed one is empty. */
struct failures {
    int64_t count;
    size_t listed;
    struct example {
        const char *name, *reason;
    } examples[EXAMPLES_LISTED];
};

/* The strings are borrowed. */
void failures_add(struct failures *failures, const char *name, const char *reason);

struct namespace_report {
    const struct settings *settings;
    const struct namespace_record *namespace;
    bool nodes_known;
    int64_t releasing;
    millis release_at; /* of the first of them */
    struct failures failed;
};

struct cluster_report {
    const struct ledger *ledger;
    struct failures unpublished; /* namespaces whose own ConfigMap is not up to date */
};

/* Both fill zeroed `data`, all but the heartbeat. */
void report_namespace(struct status_data *data, const struct namespace_report *report,
                      millis updated);
void report_cluster(struct status_data *data, const struct cluster_report *report, millis updated);
