/* The content of the status ConfigMaps. Equal inputs give equal bytes, which is what lets a
 * restarted controller see that nothing needs writing. */
#pragma once

#include "ledger/ledger.h"
#include "reports/configmap.h"
#include "reports/status_json.h"

enum { EXAMPLES_LISTED = 10 };

/* Objects that could not be written, with the first few by name. A zeroed one is empty. */
struct failures {
    int64_t count;
    size_t listed;
    struct failure_example examples[EXAMPLES_LISTED];
};

/* Counts one more failure. The strings are not copied. */
void failures_add(struct failures *failures, const char *name, const char *reason);

struct namespace_report {
    const struct settings *settings;
    const struct namespace_record *namespace;
    bool nodes_known;
    int64_t releasing;
    millis release_at; /* when the first of those pods will be released */
    struct failures failed;
};

struct cluster_report {
    const struct ledger *ledger;
    struct failures unpublished; /* namespaces whose own ConfigMap is not up to date */
};

/* Both take a zeroed `data`, and fill every key but the heartbeat. */
void report_namespace(struct status_data *data, const struct namespace_report *report,
                      millis updated);
void report_cluster(struct status_data *data, const struct cluster_report *report, millis updated);
