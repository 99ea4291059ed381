/* The hold decision: a namespace's annotations and a pod's in, a verdict out. */
#include <string.h>

#include "core/verdict.h"
#include "harness.h"

#define K DO_NOT_DISRUPT_KEY
#define CA "cluster-autoscaler.kubernetes.io/safe-to-evict"
#define ON K "=true"
#define HELD K "=true|" MARKER_KEY "=" K
#define IGNORED IGNORE_KEY "=true"
#define NOW "2027-01-05T12:00:00Z"

enum trait { DAEMON = 1, MIRROR = 2, TERMINATING = 4, OUT_OF_SCOPE = 8 };

static const struct row {
    const char *sentence, *namespace, *pod;
    enum action action;
    enum reason reason;
    bool protected;
    int traits;
    const char *started, *revisit;
} rows[] = {
    {"on holds", ON, "", ACTION_HOLD, REASON_WANTED, .protected = false},
    {"a held pod is left", ON, HELD, ACTION_KEEP, REASON_WANTED, .protected = true},
    {"absent releases", "", HELD, ACTION_RELEASE, REASON_POLICY_OFF, .protected = true},
    {"off as typed releases", K "= 'No'\n", HELD, ACTION_RELEASE, REASON_POLICY_OFF,
     .protected = true},
    {"on as typed holds", K "=\u201cON\u201d", "", ACTION_HOLD, REASON_WANTED, .protected = false},
    {"invalid releases nothing", K "=0", HELD, ACTION_KEEP, REASON_POLICY_INVALID,
     .protected = true},
    {"invalid holds nothing", K "=1", "", ACTION_KEEP, REASON_POLICY_INVALID, .protected = false},
    {"opting out works while invalid", K "=", HELD "|" IGNORED, ACTION_RELEASE, REASON_IGNORED,
     .protected = true},
    {"a malformed opt-out is none", ON, IGNORE_KEY "=1", ACTION_HOLD, REASON_WANTED,
     .protected = false},
    {"an owner's true is not released", "", ON, ACTION_KEEP, REASON_POLICY_OFF, .protected = true},
    {"an owner's false is not changed", ON, K "=false", ACTION_KEEP, REASON_WANTED,
     .protected = false},
    {"an owner's True does not protect", ON, K "=True", ACTION_KEEP, REASON_WANTED,
     .protected = false},
    {"an owner's days do not protect", "", K "=7d", ACTION_KEEP, REASON_POLICY_OFF,
     .protected = false},
    {"a changed value leaves the marker", ON, K "=no|" MARKER_KEY "=" K, ACTION_TIDY, REASON_WANTED,
     .protected = false},
    {"a deleted hold comes back", ON, MARKER_KEY "=" K, ACTION_HOLD, REASON_WANTED,
     .protected = false},
    {"a marker alone goes", "", MARKER_KEY "=" K, ACTION_TIDY, REASON_POLICY_OFF,
     .protected = false},
    {"a foreign entry goes", ON, HELD ",team", ACTION_TIDY, REASON_WANTED, .protected = true},
    {"a disabled autoscaler's key stays", ON, ON "|" CA "=false|" MARKER_KEY "=" CA "," K,
     ACTION_KEEP, REASON_WANTED, .protected = true},
    {"and goes with the release", "", CA "=false|" MARKER_KEY "=" CA, ACTION_RELEASE,
     REASON_POLICY_OFF, .protected = false},
    {"a DaemonSet pod is not held", ON, "", ACTION_KEEP, REASON_DAEMON, .traits = DAEMON},
    {"nor kept held", ON, HELD, ACTION_RELEASE, REASON_DAEMON, true, .traits = DAEMON},
    {"a mirror pod is not held", ON, "", ACTION_KEEP, REASON_MIRROR, .traits = MIRROR},
    {"a terminating pod is neither patched nor protected", "", HELD, ACTION_KEEP,
     REASON_TERMINATING, .traits = TERMINATING},
    {"nothing is written out of scope", "", HELD ",x", ACTION_KEEP, REASON_OUT_OF_SCOPE, true,
     .traits = OUT_OF_SCOPE},
    {"an own duration protects before the start", "", K "=1h", ACTION_KEEP, REASON_POLICY_OFF,
     .protected = true},
    {"and until it has run", "", K "=1h", ACTION_KEEP, REASON_POLICY_OFF, true,
     .started = "2027-01-05T11:00:01Z", .revisit = "2027-01-05T12:00:01Z"},
    {"and no longer", ON, K "=1h", ACTION_KEEP, REASON_WANTED, .started = "2027-01-05T11:00:00Z"},
};

static struct policy policy_of(const char *annotations)
{
    struct pair pairs[PAIRS_MAX];
    size_t count = pairs_of(annotations, pairs);

    return policy_read(&(struct namespace_view){.annotations = pairs, .annotation_count = count});
}

static struct pod_facts facts_of(const struct row *row)
{
    struct pair pairs[PAIRS_MAX];

    return (struct pod_facts){
        .marks = marks_read(pairs, pairs_of(row->pod, pairs)),
        .started = row->started ? time_of(row->started) : NEVER,
        .daemon = row->traits & DAEMON,
        .mirror = row->traits & MIRROR,
        .terminating = row->traits & TERMINATING,
    };
}

/* What the patch for a verdict does to the pod. */
static void apply(struct marks *marks, const struct verdict *verdict)
{
    key_set removed = marks_held(marks) & (key_set)~verdict->keys;

    marks->present = (marks->present | verdict->keys) & (key_set)~removed;
    marks->standard = (marks->standard | verdict->keys) & (key_set)~removed;
    marks->listed = verdict->keys;
    marks->odd_marker = false;
}

START_TEST(decides)
{
    const struct row *row = &rows[_i];
    const struct settings settings = {.autoscalers = KEY_OF(KARPENTER)};
    SCOPED(policy_free) struct policy policy = policy_of(row->namespace);
    const struct policy *scope = row->traits & OUT_OF_SCOPE ? NULL : &policy;
    struct pod_facts pod = facts_of(row);
    struct verdict verdict = verdict_for(&settings, scope, &pod, time_of(NOW));

    ck_assert_msg(verdict.action == row->action && verdict.reason == row->reason &&
                      verdict.protected == row->protected,
                  "%s: %s because %s, protected %d", row->sentence, action_name(verdict.action),
                  reason_text(verdict.reason), verdict.protected);
    ck_assert_int_eq(verdict.revisit, row->revisit ? time_of(row->revisit) : NEVER);

    if (verdict.action != ACTION_KEEP)
        apply(&pod.marks, &verdict);
    ck_assert_int_eq(verdict_for(&settings, scope, &pod, time_of(NOW)).action, ACTION_KEEP);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE(tests, decides, rows);
}
