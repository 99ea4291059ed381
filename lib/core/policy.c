#include "core/policy.h"

#include "base/hash.h"
#include "base/quote.h"
#include "core/labels.h"
#include "core/typed.h"

#define OWN_PREFIX "holdfast.sh/"
#define DO_NOT_EVICT_KEY "karpenter.sh/do-not-evict"

enum { VALUE_LIMIT = 256, UNKNOWN_KEYS_NAMED = 5 };

static bool has_switch_as_label(const struct namespace_view *namespace)
{
    struct span rest = namespace->labels;

    for (struct holdfast_label label; labels_take(&rest, &label);) {
        if (span_is(span_of(label.key), DO_NOT_DISRUPT_KEY))
            return true;
    }
    return false;
}

uint64_t policy_fingerprint(const struct namespace_view *namespace)
{
    uint64_t fingerprint = has_switch_as_label(namespace);

    for (size_t i = 0; i < namespace->annotation_count; i++) {
        struct pair annotation = namespace->annotations[i];

        if (span_starts_with(annotation.key, OWN_PREFIX) ||
            span_is(annotation.key, DO_NOT_DISRUPT_KEY) ||
            span_is(annotation.key, DO_NOT_EVICT_KEY))
            fingerprint += (hash_bytes(annotation.key) | 1) * hash_bytes(annotation.value);
    }
    return fingerprint;
}

static const struct span *annotation_value(const struct namespace_view *namespace, const char *key)
{
    for (size_t i = 0; i < namespace->annotation_count; i++) {
        if (span_is(namespace->annotations[i].key, key))
            return &namespace->annotations[i].value;
    }
    return NULL;
}

/* The message, ready for another sentence. */
static struct buffer *note(struct policy *policy)
{
    if (policy->message.length > 0)
        buffer_add_byte(&policy->message, ' ');
    return &policy->message;
}

static void read_switch(struct policy *policy, struct span value)
{
    buffer_add(&policy->value, text_clip(value, VALUE_LIMIT));
    policy->on = typed_is_on(value);
    if (policy->on) {
        policy->state = POLICY_HOLDING;
    } else if (!typed_is_off(value)) {
        policy->state = POLICY_INVALID;
        buffer_printf(note(policy), "%s: %s is not understood; use true or false.",
                      DO_NOT_DISRUPT_KEY, QUOTED(value));
    }
}

static void note_idle_keys(struct policy *policy, const struct namespace_view *namespace)
{
    size_t unknown = 0;

    if (has_switch_as_label(namespace))
        buffer_printf(note(policy), "The label %s has no effect; set it as an annotation.",
                      DO_NOT_DISRUPT_KEY);
    if (annotation_value(namespace, DO_NOT_EVICT_KEY))
        buffer_printf(note(policy), "%s has no effect; use %s.", DO_NOT_EVICT_KEY,
                      DO_NOT_DISRUPT_KEY);
    for (size_t i = 0; i < namespace->annotation_count; i++) {
        struct span key = namespace->annotations[i].key;

        if (span_starts_with(key, OWN_PREFIX) && unknown++ < UNKNOWN_KEYS_NAMED)
            buffer_printf(note(policy), "%s is not a namespace annotation, and has no effect.",
                          QUOTED(key));
    }
    if (unknown > UNKNOWN_KEYS_NAMED)
        buffer_printf(note(policy), "Nor do %zu more.", unknown - UNKNOWN_KEYS_NAMED);
}

struct policy policy_read(const struct namespace_view *namespace)
{
    const struct span *value = annotation_value(namespace, DO_NOT_DISRUPT_KEY);
    struct policy policy = {0};

    if (value)
        read_switch(&policy, *value);
    note_idle_keys(&policy, namespace);
    return policy;
}

void policy_free(struct policy *policy)
{
    buffer_free(&policy->value);
    buffer_free(&policy->message);
    *policy = (struct policy){0};
}

const char *policy_state_name(enum policy_state state)
{
    static const char *const names[] = {
        [POLICY_OFF] = "Off",
        [POLICY_HOLDING] = "Holding",
        [POLICY_INVALID] = "Invalid",
    };

    return names[state];
}
