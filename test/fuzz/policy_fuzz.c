/* The input is a namespace's annotations, as lines of "key=value". */
#include "fuzz.h"
#include "policy/policy.h"

#define NOW ((millis)1800000000 * SECOND)

enum { MESSAGE_LIMIT = 16 * 1024 };

/* The message goes into the status and into Events. */
static void check_message(const struct policy *policy)
{
    assert(!policy->invalid || policy->message.length > 0);
    assert(policy->message.length < MESSAGE_LIMIT);
    for (size_t i = 0; i < policy->message.length; i++)
        assert((unsigned char)policy->message.data[i] >= ' ');
}

/* No other annotation, however wrong, can turn holds on or off or change their length. */
static void check_switch(const struct policy *policy, const struct namespace_view *namespace)
{
    struct namespace_view bare = {0};

    for (size_t i = 0; i < namespace->annotation_count; i++) {
        if (span_is(namespace->annotations[i].key, DO_NOT_DISRUPT_KEY))
            bare = (struct namespace_view){.annotations = &namespace->annotations[i],
                                           .annotation_count = 1};
    }

    SCOPED(policy_free) struct policy alone = policy_read(&bare);

    assert(policy->on == alone.on && policy->duration == alone.duration);
    assert(policy->duration >= 0);
    assert(policy_state(&alone) != POLICY_OFF || policy_state(policy) == POLICY_OFF);
}

/* The state holds until the policy asks to be looked at again, and the status can say when. */
static void check_time(struct policy *policy)
{
    millis due = policy_advance(policy, NOW), published;
    enum policy_state state = policy_state(policy);

    assert(due > NOW && policy->next_change >= due);
    assert(policy->next_change == NEVER ||
           time_parse(span_of(time_format(policy->next_change).text), &published));
    policy_advance(policy, due == NEVER ? NOW + 1000 * DAY : due - 1);
    assert(policy_state(policy) == state);
}

void fuzz(struct span input)
{
    struct pair pairs[ANNOTATIONS_MAX];
    struct namespace_view namespace = {.annotations = pairs,
                                       .annotation_count = annotations_of(input, pairs)};
    SCOPED(policy_free) struct policy policy = policy_read(&namespace);
    uint64_t fingerprint = policy_fingerprint(&namespace);

    check_message(&policy);
    check_switch(&policy, &namespace);

    reverse_pairs(pairs, namespace.annotation_count);

    SCOPED(policy_free) struct policy reversed = policy_read(&namespace);

    assert(policy_fingerprint(&namespace) == fingerprint);
    assert(policy_state(&reversed) == policy_state(&policy) && reversed.until == policy.until);
    check_time(&policy);
}
