#include "reports/node_groups.h"

#include <inttypes.h>

#include "reports/node_pods.h"
#include "reports/resource_columns.h"

#define HEADINGS "NODES,PINNED,ALONE,DRIFTED,RETIRING,PODS," CAPACITY_HEADINGS ",FREE-IN"

enum tally { NODES, PINNED, ALONE, DRIFTED, RETIRING, PODS, TALLIES };

struct group {
    struct span name;
    int64_t tallies[TALLIES];
    struct node_capacity capacity;
    millis free_by;
};

struct membership {
    struct span group; /* first, for span_compare_items */
    const struct surveyed_node *node;
};

static void add_node(struct group *group, const struct surveyed_node *node, enum node_grouping by)
{
    size_t namespaces = node->pinned.node->pins.count;

    group->tallies[NODES]++;
    group->tallies[PINNED] += namespaces > 0;
    group->tallies[ALONE] += namespaces == 1;
    group->tallies[DRIFTED] += node->view.drifted_since != NEVER;
    group->tallies[RETIRING] += node->view.closed_for != RETIRE_NONE;
    node_capacity_add(&group->capacity, &node->pinned);
    if (by == BY_POOL)
        group->free_by = MAX(group->free_by, node->free_by);
    ARRAY_EACH (const struct node_pod, each, node->pods) {
        if (by == BY_NAMESPACE && !span_is(group->name, each->pod->namespace->name))
            continue;
        group->tallies[PODS] += each->pod->verdict.pinning;
        group->free_by = MAX(group->free_by, each->until);
    }
}

static int compare_idleness(const void *left, const void *right)
{
    const struct group *a = left, *b = right;

    if (a->capacity.cpu.idle != b->capacity.cpu.idle)
        return a->capacity.cpu.idle > b->capacity.cpu.idle ? -1 : 1;
    return span_compare(a->name, b->name);
}

struct array node_groups(struct array nodes, enum node_grouping by, struct arena *arena)
{
    struct array memberships = {0}, groups = {0};
    struct group *group = NULL;

    ARRAY_EACH (const struct surveyed_node, node, nodes) {
        if (by == BY_POOL) {
            ARRAY_ADD(struct membership, &memberships, arena) =
                (struct membership){node->pool, node};
            continue;
        }
        ARRAY_EACH (const struct pin, pin, node->pinned.node->pins)
            ARRAY_ADD(struct membership, &memberships, arena) =
                (struct membership){span_of(pin->namespace->name), node};
    }
    array_sort(memberships, sizeof(struct membership), span_compare_items);
    ARRAY_EACH (const struct membership, membership, memberships) {
        if (!group || !span_equal(group->name, membership->group)) {
            group = array_push(&groups, arena, sizeof *group);
            group->name = membership->group;
        }
        add_node(group, membership->node, by);
    }
    array_sort(groups, sizeof(struct group), compare_idleness);
    return groups;
}

void node_groups_table(struct text_table *table, struct array groups, enum node_grouping by,
                       millis now)
{
    text_table_add_row(table, by == BY_POOL ? "POOL," HEADINGS : "NAMESPACE," HEADINGS);
    ARRAY_EACH (const struct group, group, groups) {
        text_table_add(table, group->name.length > 0 ? group->name : SPAN("-"));
        for (enum tally tally = 0; tally < TALLIES; tally++)
            text_table_printf(table, "%" PRId64, group->tallies[tally]);
        node_capacity_cells(table, &group->capacity);
        text_table_printf(table, "%s", free_by_text(group->free_by, now).text);
        text_table_end_row(table);
    }
}

static void write_amounts(struct writer *writer, const char *key, holdfast_quantity cpu,
                          holdfast_quantity memory)
{
    write_object(writer, key);
    write_text(writer, "cpu", amount_format(SPAN("cpu"), cpu).text);
    write_text(writer, "memory", amount_format(SPAN("memory"), memory).text);
    write_object_end(writer);
}

void node_groups_json(struct writer *writer, struct array groups, enum node_grouping by)
{
    static const char *const keys[TALLIES] = {"nodes",   "pinned",   "alone",
                                              "drifted", "retiring", "pods"};

    write_array(writer, by == BY_POOL ? "pools" : "namespaces");
    ARRAY_EACH (const struct group, group, groups) {
        const struct node_capacity *capacity = &group->capacity;

        write_object(writer, NULL);
        write_span(writer, "name", group->name);
        for (enum tally tally = 0; tally < TALLIES; tally++)
            write_integer(writer, keys[tally], group->tallies[tally]);
        write_amounts(writer, "idle", capacity->cpu.idle, capacity->memory.idle);
        write_amounts(writer, "allocatable", capacity->cpu.allocatable,
                      capacity->memory.allocatable);
        write_time(writer, "freeBy", group->free_by);
        write_object_end(writer);
    }
    write_array_end(writer);
}
