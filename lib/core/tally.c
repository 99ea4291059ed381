#include "core/tally.h"

#include <string.h>

#define BIT(count) (1U << (count))

/* In packed requests, this comes before each name. */
struct packed_head {
    struct parts parts;
    int128 name_length; /* wide, so that there is no padding to tell equal requests apart */
};

static count_set unheld_count(const struct verdict *verdict)
{
    if (verdict->protected)
        return 0;
    switch (verdict->reason) {
    case REASON_WANTED:
        return BIT(verdict->action == ACTION_HOLD ? COUNT_WAITING : COUNT_OWN_VALUE);
    case REASON_IGNORED:
        return BIT(COUNT_IGNORED);
    case REASON_MAX_HOLD:
    case REASON_AGED:
        return BIT(COUNT_AGED);
    case REASON_NOT_SELECTED:
    case REASON_NODE_NOT_SELECTED:
        return BIT(COUNT_NOT_SELECTED);
    default:
        return 0;
    }
}

count_set count_if(bool condition, enum count count)
{
    return condition ? BIT(count) : 0;
}

count_set counts_of(const struct settings *settings, const struct pod_facts *pod,
                    const struct verdict *verdict)
{
    return BIT(COUNT_PODS) | unheld_count(verdict) | count_if(verdict->protected, COUNT_PROTECTED) |
           count_if(!pod->scheduled, COUNT_PENDING) | count_if(pod->daemon, COUNT_DAEMON) |
           count_if(verdict->pinning, COUNT_PINNING) |
           count_if(marks_held(&pod->marks) != 0, COUNT_HELD) |
           count_if(verdict->action == ACTION_HOLD, COUNT_TO_HOLD) |
           count_if(!pod->terminating && pod->marks.hollow & settings->autoscalers, COUNT_HOLLOW);
}

bool counts_include(count_set counts, enum count count)
{
    return counts & BIT(count);
}

void tally_pack(struct buffer *packed, const struct holdfast_requests *requests)
{
    for (size_t i = 0; i < holdfast_requests_count(requests); i++) {
        struct span name;

        name.data = holdfast_requests_name(requests, i, &name.length);

        struct packed_head head = {.name_length = name.length};

        for (int part = 0; part < PART_COUNT; part++)
            head.parts.of[part] = holdfast_requests_part(requests, i, (enum holdfast_part)part);
        buffer_add(packed, (struct span){(const char *)&head, sizeof head});
        buffer_add(packed, name);
    }
}

bool tally_unpack(struct span *packed, struct span *name, struct parts *parts)
{
    struct packed_head head;

    if (packed->length == 0)
        return false;
    memcpy(&head, span_take(packed, sizeof head).data, sizeof head);
    *name = span_take(packed, (size_t)head.name_length);
    *parts = head.parts;
    return true;
}

static void add_row(struct tally *tally, struct span name, const struct tally_row *change, int sign)
{
    struct tally_row *row = TABLE_FIND(&tally->rows, struct tally_row, name);

    if (!row)
        row = TABLE_ADD(&tally->rows, struct tally_row, name);
    for (int part = 0; part < PART_COUNT; part++)
        row->parts.of[part] += sign * change->parts.of[part];
    row->protected += sign * change->protected;
    row->pending += sign * change->pending;
    row->daemons += sign * change->daemons;
    row->pods += sign * change->pods;
    if (row->pods == 0)
        TABLE_REMOVE(&tally->rows, row);
}

void tally_apply(struct tally *tally, struct span packed, count_set counts, int sign)
{
    for (int count = 0; count < COUNT_KINDS; count++)
        tally->counts[count] += counts & BIT(count) ? sign : 0;

    struct span name;

    for (struct parts parts; tally_unpack(&packed, &name, &parts);) {
        holdfast_quantity total = parts_total(&parts);
        struct tally_row change = {
            .parts = parts,
            .protected = counts & BIT(COUNT_PROTECTED) ? total : 0,
            .pending = counts & BIT(COUNT_PENDING) ? total : 0,
            .daemons = counts & BIT(COUNT_DAEMON) ? total : 0,
            .pods = 1,
        };

        add_row(tally, name, &change, sign);
    }
}

void tally_merge(struct tally *tally, const struct tally *other)
{
    for (int count = 0; count < COUNT_KINDS; count++)
        tally->counts[count] += other->counts[count];
    TABLE_EACH (const struct tally_row, row, &other->rows)
        add_row(tally, entry_key(&row->entry), row, 1);
}

const struct tally_row *tally_row(const struct tally *tally, struct span resource)
{
    static const struct tally_row none;
    const struct tally_row *row = TABLE_FIND(&tally->rows, struct tally_row, resource);

    return row ? row : &none;
}

void tally_free(struct tally *tally)
{
    TABLE_EACH (struct tally_row, row, &tally->rows)
        TABLE_REMOVE(&tally->rows, row);
    table_free(&tally->rows);
    *tally = (struct tally){0};
}
