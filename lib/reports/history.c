#include "reports/history.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "wire/meta.h"

static struct history_entry *entry_of(const struct disruption *disruption)
{
    struct span pod = disruption->pod, node = disruption->node;
    struct history_entry *entry = must_alloc(sizeof *entry + pod.length + node.length);

    memcpy(entry->names, pod.data, pod.length);
    if (node.length > 0)
        memcpy(entry->names + pod.length, node.data, node.length);
    entry->disruption = *disruption;
    entry->disruption.pod.data = entry->names;
    entry->disruption.node.data = entry->names + pod.length;
    return entry;
}

/* The name alone is not enough, since a StatefulSet's pod can be disrupted again. */
static bool is_same(const struct disruption *a, const struct disruption *b)
{
    if (!span_equal(a->pod, b->pod) || !span_equal(a->node, b->node))
        return false;
    if (a->is_time_guessed || b->is_time_guessed)
        return a->cause == b->cause && llabs(a->at - b->at) < HOUR;
    return a->at == b->at;
}

static bool goes_before(const struct disruption *a, const struct disruption *b)
{
    if (a->at != b->at)
        return a->at > b->at;
    if (!span_equal(a->pod, b->pod))
        return span_compare(a->pod, b->pod) < 0;
    return span_compare(a->node, b->node) < 0;
}

static void remove_at(struct history *history, size_t index)
{
    free(history->entries[index]);
    history->count--;
    for (size_t i = index; i < history->count; i++)
        history->entries[i] = history->entries[i + 1];
}

/* Of two accounts of one disruption, the stored one stays. */
static void add(struct history *history, struct disruption disruption, bool is_stored)
{
    size_t place = 0;
    int64_t number = 0;

    disruption.at -= disruption.at % SECOND; /* as it will be stored */
    for (size_t i = 0; i < history->count; i++) {
        if (!is_same(&history->entries[i]->disruption, &disruption))
            continue;
        if (!is_stored)
            return;
        number = history->entries[i]->number;
        remove_at(history, i);
        break;
    }
    if (!is_stored)
        number = ++history->seen;
    while (place < history->count && goes_before(&history->entries[place]->disruption, &disruption))
        place++;
    if (place == HISTORY_LENGTH)
        return;
    if (history->count == HISTORY_LENGTH)
        remove_at(history, HISTORY_LENGTH - 1);
    for (size_t i = history->count++; i > place; i--)
        history->entries[i] = history->entries[i - 1];
    history->entries[place] = entry_of(&disruption);
    history->entries[place]->number = number;
    history->entries[place]->is_stored = is_stored;
}

void history_add(struct history *history, const struct disruption *disruption)
{
    add(history, *disruption, false);
}

void history_add_stored(struct history *history, struct array stored, millis now)
{
    ARRAY_EACH (const struct status_disruption, each, stored) {
        struct disruption disruption = {each->pod, each->node, each->at.at,
                                        disruption_cause_named(each->cause),
                                        .was = protection_named(each->was)};

        if (is_object_name(each->pod) && (each->node.length == 0 || is_object_name(each->node)) &&
            each->at.set && each->at.at <= now + HOUR && disruption.cause != DISRUPTION_NONE &&
            disruption.was != WAS_UNWANTED)
            add(history, disruption, true);
    }
}

void history_take_over(struct history *history)
{
    history->seen = history->announced = 0;
    for (size_t i = 0; i < history->count; i++)
        history->entries[i]->number = history->entries[i]->is_stored ? 0 : ++history->seen;
}

millis history_expire(struct history *history, millis now)
{
    while (history->count > 0) {
        millis expiry = history->entries[history->count - 1]->disruption.at + HISTORY_AGE;

        if (expiry > now)
            return expiry;
        remove_at(history, history->count - 1);
    }
    return NEVER;
}

struct array history_to_store(const struct history *history, struct arena *arena)
{
    struct array stored = {0};

    for (size_t i = 0; i < history->count; i++) {
        const struct disruption *disruption = &history->entries[i]->disruption;

        ARRAY_ADD(struct status_disruption, &stored, arena) = (struct status_disruption){
            .pod = disruption->pod,
            .node = disruption->node,
            .at = {true, disruption->at},
            .cause = span_of(disruption_cause_name(disruption->cause)),
            .was = span_of(protection_name(disruption->was)),
        };
    }
    return stored;
}

const struct disruption *history_find(const struct history *history, struct span pod)
{
    for (size_t i = 0; i < history->count; i++) {
        if (span_equal(history->entries[i]->disruption.pod, pod))
            return &history->entries[i]->disruption;
    }
    return NULL;
}

void disruption_write_members(struct writer *writer, const struct disruption *disruption)
{
    write_span(writer, "pod", disruption->pod);
    write_span(writer, "node", disruption->node);
    write_text(writer, "at", time_format(disruption->at).text);
    write_text(writer, "cause", disruption_cause_name(disruption->cause));
    write_text(writer, "was", protection_name(disruption->was));
}

void disruption_explain(struct buffer *out, const struct disruption *disruption)
{
    buffer_printf(out, "was disrupted at %s", time_format(disruption->at).text);
    if (disruption->node.length > 0)
        buffer_printf(out, " on %.*s", SPAN_ARGS(disruption->node));
    buffer_printf(out, " (%s): %s. At that time %s", disruption_cause_name(disruption->cause),
                  disruption_cause_text(disruption->cause), protection_text(disruption->was));
}

void disruption_describe(struct buffer *out, const struct disruption *disruption)
{
    buffer_add(out, disruption->pod);
    if (disruption->node.length > 0)
        buffer_printf(out, " on %.*s", SPAN_ARGS(disruption->node));
    buffer_printf(out, " (%s, %s)", disruption_cause_name(disruption->cause),
                  protection_name(disruption->was));
}

void history_free(struct history *history)
{
    while (history->count > 0)
        remove_at(history, history->count - 1);
}
