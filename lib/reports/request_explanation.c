#include "reports/request_explanation.h"

#include "base/quote.h"

/* One container. */
struct step {
    enum holdfast_role role;
    struct span name;
    struct totals requests;
};

static const char *const role_names[] = {[HOLDFAST_ROLE_CONTAINER] = "container",
                                         [HOLDFAST_ROLE_SIDECAR] = "sidecar",
                                         [HOLDFAST_ROLE_INIT] = "init"};

/* A container's figure is that of a pod that has only this container, so a resize counts in it by
 * the same rules. */
static void add_steps(struct request_explanation *explanation, const struct pod_body *body,
                      bool init, unsigned minor)
{
    SCOPED(decode_scratch_free) struct decode_scratch scratch = {0};
    struct pod_body alone = {.meta.uid = body->meta.uid,
                             .statuses = body->statuses,
                             .init_statuses = body->init_statuses,
                             .conditions = body->conditions};

    ARRAY_EACH (struct container, container, init ? body->init_containers : body->containers) {
        struct step *step = array_push(&explanation->steps, &explanation->arena, sizeof *step);
        SCOPED(buffer_free) struct buffer packed = {0};
        struct pod_view view;
        struct error ignored;

        *step = (struct step){container_role(container, init), .name = container->name};
        *(init ? &alone.init_containers : &alone.containers) = (struct array){container, 1, 1};
        if (pod_view_of(&scratch, &alone, minor, &view, &ignored))
            requests_pack(&packed, view.requests);
        totals_apply(&step->requests, buffer_span(&packed), 0, 1);
    }
}

void request_explanation_work_out(struct request_explanation *explanation,
                                  const struct pod_body *body, unsigned minor)
{
    add_steps(explanation, body, true, minor);
    add_steps(explanation, body, false, minor);
    explanation->pod_level = body->spec_resources.requests;
}

static struct span resource_of(const struct resource_total *row)
{
    return entry_key(&row->entry);
}

static holdfast_quantity amount_of(const struct step *step, const struct resource_total *row)
{
    return breakdown_total(&resource_total(&step->requests, resource_of(row))->breakdown);
}

/* The init container that needs the most, with the sidecars that start before it. */
static const struct step *init_peak(const struct request_explanation *explanation,
                                    const struct resource_total *row, holdfast_quantity *peak)
{
    const struct step *highest = NULL;
    holdfast_quantity sidecars = 0;

    *peak = 0;
    ARRAY_EACH (const struct step, step, explanation->steps) {
        if (step->role == HOLDFAST_ROLE_SIDECAR) {
            sidecars += amount_of(step, row);
        } else if (step->role == HOLDFAST_ROLE_INIT && sidecars + amount_of(step, row) > *peak) {
            *peak = sidecars + amount_of(step, row);
            highest = step;
        }
    }
    return highest;
}

static bool is_set_at_pod_level(const struct request_explanation *explanation,
                                const struct resource_total *row)
{
    return row->breakdown.of[HOLDFAST_PART_POD_LEVEL] != 0 ||
           pairs_find(explanation->pod_level, resource_of(row).data);
}

/* NULL unless an init container's peak is what sets the request. */
static const struct step *deciding_init(const struct request_explanation *explanation,
                                        const struct resource_total *row)
{
    holdfast_quantity peak;

    return row->breakdown.of[HOLDFAST_PART_INIT] > 0 && !is_set_at_pod_level(explanation, row)
               ? init_peak(explanation, row, &peak)
               : NULL;
}

enum line { LINE_RUNNING, LINE_INIT_PEAK, LINE_POD_LEVEL, LINE_OVERHEAD, LINE_REQUEST, LINE_COUNT };

static holdfast_quantity amount_on_line(const struct request_explanation *explanation,
                                        const struct resource_total *row, enum line line)
{
    const holdfast_quantity *part = row->breakdown.of;
    holdfast_quantity total = breakdown_total(&row->breakdown),
                      amounts[LINE_COUNT] = {
                          [LINE_RUNNING] =
                              part[HOLDFAST_PART_CONTAINERS] + part[HOLDFAST_PART_SIDECARS],
                          [LINE_POD_LEVEL] = is_set_at_pod_level(explanation, row)
                                                 ? total - part[HOLDFAST_PART_OVERHEAD]
                                                 : 0,
                          [LINE_OVERHEAD] = part[HOLDFAST_PART_OVERHEAD],
                          [LINE_REQUEST] = total,
                      };

    init_peak(explanation, row, &amounts[LINE_INIT_PEAK]);
    return amounts[line];
}

static void add_line(struct text_table *table, const struct request_explanation *explanation,
                     const struct resource_columns *columns, enum line line)
{
    static const char *const titles[LINE_COUNT] = {
        "containers and sidecars together", "or the peak during init, if larger",
        "or instead the pod-level request", "plus overhead", "Effective request"};
    bool applies = line == LINE_RUNNING;

    for (size_t i = 0; i < columns->count; i++)
        applies |= amount_on_line(explanation, columns->rows[i], line) != 0;
    if (!applies)
        return;
    text_table_add(table, span_of(titles[line]));
    for (size_t i = 0; i < columns->count; i++)
        text_table_add_amount(table, resource_of(columns->rows[i]),
                              amount_on_line(explanation, columns->rows[i], line));
    text_table_end_row(table);
}

static void add_containers(struct text_table *table, const struct request_explanation *explanation,
                           const struct resource_columns *columns)
{
    text_table_add(table, SPAN(""));
    for (size_t i = 0; i < columns->count; i++)
        text_table_add(table, resource_of(columns->rows[i]));
    text_table_end_row(table);
    ARRAY_EACH (const struct step, step, explanation->steps) {
        SCOPED(buffer_free) struct buffer title = {0};

        buffer_printf(&title, "%s %.*s", role_names[step->role], SPAN_ARGS(step->name));
        text_table_add(table, buffer_span(&title));
        for (size_t i = 0; i < columns->count; i++)
            text_table_add_amount(table, resource_of(columns->rows[i]),
                                  amount_of(step, columns->rows[i]));
        text_table_end_row(table);
    }
    text_table_end_row(table);
}

void request_explanation_write_table(struct buffer *out,
                                     const struct request_explanation *explanation,
                                     const struct resource_columns *columns)
{
    struct text_table table = {0};

    buffer_add_text(out, columns->count > 0 ? "\n" : "\nIt requests nothing.\n");
    if (columns->count == 0)
        return;
    add_containers(&table, explanation, columns);
    for (enum line line = 0; line < LINE_COUNT; line++)
        add_line(&table, explanation, columns, line);
    text_table_finish(&table, out);

    buffer_add_byte(out, '\n');
    for (size_t i = 0; i < columns->count; i++) {
        const struct step *init = deciding_init(explanation, columns->rows[i]);

        text_append_safely(out, resource_of(columns->rows[i]));
        if (init)
            buffer_printf(
                out, " is set by the init container %.*s, which needs more than the running pod.\n",
                SPAN_ARGS(init->name));
        else if (is_set_at_pod_level(explanation, columns->rows[i]))
            buffer_add_text(out, " is set at pod level, whatever the containers ask for.\n");
        else
            buffer_add_text(out, " is set by the running pod.\n");
    }
    if (columns->truncated)
        buffer_add_text(out, "More resources are in -o json.\n");
}

void request_explanation_write_json(struct writer *writer,
                                    const struct request_explanation *explanation,
                                    const struct resource_columns *columns)
{
    write_array(writer, "containers");
    ARRAY_EACH (const struct step, step, explanation->steps) {
        struct resource_columns own;

        columns_choose(&own, &step->requests, RESOURCES_LISTED);
        write_object(writer, NULL);
        write_span(writer, "name", step->name);
        write_text(writer, "role", role_names[step->role]);
        columns_write_list(writer, "requests", &own, SHARE_TOTAL);
        write_object_end(writer);
    }
    write_array_end(writer);

    write_object(writer, "setBy");
    for (size_t i = 0; i < columns->count; i++) {
        const struct step *init = deciding_init(explanation, columns->rows[i]);
        SCOPED(buffer_free) struct buffer text = {0};

        if (init)
            buffer_printf(&text, "init/%.*s", SPAN_ARGS(init->name));
        else
            buffer_add_text(&text, is_set_at_pod_level(explanation, columns->rows[i]) ? "podLevel"
                                                                                      : "running");
        write_key(writer, resource_of(columns->rows[i]));
        write_span(writer, NULL, buffer_span(&text));
    }
    write_object_end(writer);
}

void request_explanation_free(struct request_explanation *explanation)
{
    ARRAY_EACH (struct step, step, explanation->steps)
        totals_free(&step->requests);
    arena_free(&explanation->arena);
}
