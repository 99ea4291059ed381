#include "model/figures.h"

#include <stdlib.h>

#include "base/alloc.h"

static struct span name_of(const struct tally_row *row)
{
    return entry_key(&row->entry);
}

static int rank_of(const struct tally_row *row)
{
    return span_is(name_of(row), "cpu") ? 0 : span_is(name_of(row), "memory") ? 1 : 2;
}

static int compare_names(const void *left, const void *right)
{
    const struct tally_row *a = *(const struct tally_row *const *)left;
    const struct tally_row *b = *(const struct tally_row *const *)right;

    return rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b)
                                    : span_compare(name_of(a), name_of(b));
}

static int compare_importance(const void *left, const void *right)
{
    const struct tally_row *a = *(const struct tally_row *const *)left;
    const struct tally_row *b = *(const struct tally_row *const *)right;

    if (rank_of(a) == rank_of(b) && a->pods != b->pods)
        return a->pods > b->pods ? -1 : 1;
    return compare_names(left, right);
}

void figures_choose(struct figures *figures, const struct tally *tally, size_t limit)
{
    const size_t size = sizeof(const struct tally_row *);
    const struct tally_row **rows = must_alloc(tally->rows.count * size);
    size_t count = 0, budget = RESOURCE_NAMES_BUDGET;

    TABLE_EACH (const struct tally_row, row, &tally->rows)
        rows[count++] = row;
    qsort(rows, count, size, compare_importance);

    *figures = (struct figures){.tally = tally};
    for (size_t i = 0; i < count && figures->count < MIN(limit, RESOURCES_LISTED); i++) {
        size_t length = name_of(rows[i]).length;

        if (length <= MIN(budget, RESOURCE_NAME_LIMIT)) {
            figures->rows[figures->count++] = rows[i];
            budget -= length;
        }
    }
    figures->truncated = figures->count < count;
    qsort(figures->rows, figures->count, size, compare_names);
    free(rows);
}

int64_t share_pods(const struct tally *tally, enum share share)
{
    const int64_t pods[] = {
        [SHARE_TOTAL] = tally->counts[COUNT_PODS],
        [SHARE_PROTECTED] = tally->counts[COUNT_PROTECTED],
        [SHARE_DISRUPTABLE] = tally->counts[COUNT_PODS] - tally->counts[COUNT_PROTECTED],
        [SHARE_PENDING] = tally->counts[COUNT_PENDING],
        [SHARE_DAEMONS] = tally->counts[COUNT_DAEMON],
    };

    return pods[share];
}

holdfast_quantity share_amount(const struct tally_row *row, enum share share)
{
    const holdfast_quantity amounts[] = {
        [SHARE_TOTAL] = parts_total(&row->parts),
        [SHARE_PROTECTED] = row->protected,
        [SHARE_DISRUPTABLE] = parts_total(&row->parts) - row->protected,
        [SHARE_PENDING] = row->pending,
        [SHARE_DAEMONS] = row->daemons,
    };

    return amounts[share];
}

struct amount_text amount_format(struct span resource, holdfast_quantity amount)
{
    struct amount_text out;

    holdfast_quantity_format(amount, holdfast_resource_is_bytes(resource.data, resource.length),
                             out.text);
    return out;
}

static void write_amount(struct writer *writer, const struct tally_row *row,
                         holdfast_quantity amount)
{
    if (amount == 0)
        return;
    write_key(writer, name_of(row));
    write_text(writer, NULL, amount_format(name_of(row), amount).text);
}

void figures_write_saturation(struct writer *writer, const struct figures *figures,
                              enum share share)
{
    for (size_t i = 0; i < figures->count; i++) {
        if (holdfast_quantity_is_saturated(share_amount(figures->rows[i], share))) {
            write_flag(writer, "saturated", true);
            return;
        }
    }
}

void figures_write_list(struct writer *writer, const char *key, const struct figures *figures,
                        enum share share)
{
    write_object(writer, key);
    for (size_t i = 0; i < figures->count; i++)
        write_amount(writer, figures->rows[i], share_amount(figures->rows[i], share));
    write_object_end(writer);
}

void figures_write_share(struct writer *writer, const struct figures *figures, enum share share)
{
    write_integer(writer, "pods", share_pods(figures->tally, share));
    figures_write_list(writer, "requests", figures, share);
    figures_write_saturation(writer, figures, share);
}

void figures_write_shares(struct writer *writer, const struct figures *figures)
{
    static const char *const names[] = {"total", "protected", "disruptable", "pending"};

    for (enum share share = 0; share < COUNT_OF(names); share++) {
        write_object(writer, names[share]);
        figures_write_share(writer, figures, share);
        write_object_end(writer);
    }
}

void figures_write_breakdown(struct writer *writer, const struct figures *figures)
{
    static const char *const names[PART_COUNT] = {"containers", "sidecars", "init", "podLevel",
                                                  "overhead"};

    write_object(writer, "breakdown");
    for (int part = 0; part < PART_COUNT; part++) {
        write_object(writer, names[part]);
        for (size_t i = 0; i < figures->count; i++)
            write_amount(writer, figures->rows[i], figures->rows[i]->parts.of[part]);
        write_object_end(writer);
    }
    write_object_end(writer);
}
