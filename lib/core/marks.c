#include "core/marks.h"

#include <stdio.h>

#include "core/typed.h"

const struct autoscaler_key autoscalers[AUTOSCALER_COUNT] = {
    [CLUSTER_AUTOSCALER] = {"cluster-autoscaler", "cluster-autoscaler.kubernetes.io/safe-to-evict",
                            "false"},
    [DESCHEDULER] = {"descheduler", "descheduler.alpha.kubernetes.io/prefer-no-eviction", "true"},
    [KARPENTER] = {"karpenter", DO_NOT_DISRUPT_KEY, "true"},
};

static key_set key_named(struct span key)
{
    for (int i = 0; i < AUTOSCALER_COUNT; i++) {
        if (span_is(key, autoscalers[i].key))
            return KEY_OF(i);
    }
    return 0;
}

static void read_marker(struct marks *marks, struct span text)
{
    for (struct span rest = text, entry; span_take_piece(&rest, ',', &entry);)
        marks->listed |= key_named(span_trim(entry));
    marks->has_marker = true;
    marks->odd_marker = marks->listed == 0 || !span_is(text, marker_format(marks->listed).text);
}

static void read_value(struct marks *marks, enum autoscaler autoscaler, struct span value)
{
    millis duration;

    marks->present |= KEY_OF(autoscaler);
    if (span_is(value, autoscalers[autoscaler].value))
        marks->standard |= KEY_OF(autoscaler);
    else if (autoscaler == KARPENTER && duration_parse(value, &duration) && duration > 0)
        marks->own_duration = duration;
    else if (autoscaler != DESCHEDULER && !span_is(value, "true") && !span_is(value, "false"))
        marks->hollow |= KEY_OF(autoscaler);
}

struct marks marks_read(const struct pair *annotations, size_t count)
{
    struct marks marks = {.annotated = count > 0};

    for (size_t i = 0; i < count; i++) {
        struct pair annotation = annotations[i];
        key_set key = key_named(annotation.key);

        if (key != 0)
            read_value(&marks, (enum autoscaler)__builtin_ctz(key), annotation.value);
        else if (span_is(annotation.key, MARKER_KEY))
            read_marker(&marks, annotation.value);
        else if (span_is(annotation.key, IGNORE_KEY))
            marks.ignored = typed_is_on(annotation.value);
    }
    return marks;
}

key_set marks_held(const struct marks *marks)
{
    return marks->listed & marks->standard;
}

void marks_set_held(struct marks *marks, key_set keys)
{
    key_set removed = marks_held(marks) & (key_set)~keys;

    marks->present = (marks->present | keys) & (key_set)~removed;
    marks->standard = (marks->standard | keys) & (key_set)~removed;
    marks->listed = keys;
    marks->has_marker = keys != 0;
    marks->odd_marker = false;
}

struct marker marker_format(key_set keys)
{
    struct marker marker = {""};
    size_t used = 0;

    for (int i = 0; i < AUTOSCALER_COUNT; i++) {
        if (keys & KEY_OF(i))
            used += (size_t)snprintf(marker.text + used, sizeof marker.text - used, "%s%s",
                                     used > 0 ? "," : "", autoscalers[i].key);
    }
    return marker;
}
