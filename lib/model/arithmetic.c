#include "model/arithmetic.h"

#include "base/quote.h"

/* One container. */
struct step {
    enum holdfast_role role;
    struct span name;
    struct tally requests;
};

static const char *const role_names[] = {[HOLDFAST_ROLE_CONTAINER] = "container",
                                         [HOLDFAST_ROLE_SIDECAR] = "sidecar",
                                         [HOLDFAST_ROLE_INIT] = "init"};

/* A container's figure is that of a pod that has only this container, so a resize counts in it by
 * the same rules. */
static void add_steps(struct arithmetic *arithmetic, const struct pod_body *body, bool init,
                      unsigned minor)
{
    SCOPED(viewer_free) struct viewer viewer = {0};
    struct pod_body alone = {.meta.uid = body->meta.uid,
                             .statuses = body->statuses,
                             .init_statuses = body->init_statuses,
                             .conditions = body->conditions};

    ARRAY_EACH (struct container, container, init ? body->init_containers : body->containers) {
        struct step *step = array_push(&arithmetic->steps, &arithmetic->arena, sizeof *step);
        SCOPED(buffer_free) struct buffer packed = {0};
        struct pod_view view;
        struct error ignored;

        *step = (struct step){container_role(container, init), .name = container->name};
        *(init ? &alone.init_containers : &alone.containers) = (struct array){container, 1, 1};
        if (pod_view_of(&viewer, &alone, minor, &view, &ignored))
            tally_pack(&packed, view.requests);
        tally_apply(&step->requests, buffer_span(&packed), 0, 1);
    }
}

void arithmetic_work_out(struct arithmetic *arithmetic, const struct pod_body *body, unsigned minor)
{
    add_steps(arithmetic, body, true, minor);
    add_steps(arithmetic, body, false, minor);
    arithmetic->pod_level = body->spec_resources.requests;
}

static struct span resource_of(const struct tally_row *row)
{
    return entry_key(&row->entry);
}

static holdfast_quantity amount_of(const struct step *step, const struct tally_row *row)
{
    return parts_total(&tally_row(&step->requests, resource_of(row))->parts);
}

/* The init container that needs the most, with the sidecars that start before it. */
static const struct step *init_peak(const struct arithmetic *arithmetic,
                                    const struct tally_row *row, holdfast_quantity *peak)
{
    const struct step *highest = NULL;
    holdfast_quantity sidecars = 0;

    *peak = 0;
    ARRAY_EACH (const struct step, step, arithmetic->steps) {
        if (step->role == HOLDFAST_ROLE_SIDECAR) {
            sidecars += amount_of(step, row);
        } else if (step->role == HOLDFAST_ROLE_INIT && sidecars + amount_of(step, row) > *peak) {
            *peak = sidecars + amount_of(step, row);
            highest = step;
        }
    }
    return highest;
}

static bool is_set_at_pod_level(const struct arithmetic *arithmetic, const struct tally_row *row)
{
    return row->parts.of[HOLDFAST_PART_POD_LEVEL] != 0 ||
           pairs_find(arithmetic->pod_level, resource_of(row).data);
}

/* NULL unless an init container's peak is what sets the request. */
static const struct step *deciding_init(const struct arithmetic *arithmetic,
                                        const struct tally_row *row)
{
    holdfast_quantity peak;

    return row->parts.of[HOLDFAST_PART_INIT] > 0 && !is_set_at_pod_level(arithmetic, row)
               ? init_peak(arithmetic, row, &peak)
               : NULL;
}

enum line { LINE_RUNNING, LINE_INIT_PEAK, LINE_POD_LEVEL, LINE_OVERHEAD, LINE_REQUEST, LINE_COUNT };

static holdfast_quantity amount_on_line(const struct arithmetic *arithmetic,
                                        const struct tally_row *row, enum line line)
{
    const holdfast_quantity *part = row->parts.of;
    holdfast_quantity total = parts_total(&row->parts),
                      amounts[LINE_COUNT] = {
                          [LINE_RUNNING] =
                              part[HOLDFAST_PART_CONTAINERS] + part[HOLDFAST_PART_SIDECARS],
                          [LINE_POD_LEVEL] = is_set_at_pod_level(arithmetic, row)
                                                 ? total - part[HOLDFAST_PART_OVERHEAD]
                                                 : 0,
                          [LINE_OVERHEAD] = part[HOLDFAST_PART_OVERHEAD],
                          [LINE_REQUEST] = total,
                      };

    init_peak(arithmetic, row, &amounts[LINE_INIT_PEAK]);
    return amounts[line];
}

static void add_line(struct grid *grid, const struct arithmetic *arithmetic,
                     const struct figures *figures, enum line line)
{
    static const char *const titles[LINE_COUNT] = {
        "containers and sidecars together", "or the peak during init, if larger",
        "or instead the pod-level request", "plus overhead", "Effective request"};
    bool applies = line == LINE_RUNNING;

    for (size_t i = 0; i < figures->count; i++)
        applies |= amount_on_line(arithmetic, figures->rows[i], line) != 0;
    if (!applies)
        return;
    grid_add(grid, span_of(titles[line]));
    for (size_t i = 0; i < figures->count; i++)
        grid_add_amount(grid, resource_of(figures->rows[i]),
                        amount_on_line(arithmetic, figures->rows[i], line));
    grid_end_row(grid);
}

static void add_containers(struct grid *grid, const struct arithmetic *arithmetic,
                           const struct figures *figures)
{
    grid_add(grid, SPAN(""));
    for (size_t i = 0; i < figures->count; i++)
        grid_add(grid, resource_of(figures->rows[i]));
    grid_end_row(grid);
    ARRAY_EACH (const struct step, step, arithmetic->steps) {
        SCOPED(buffer_free) struct buffer title = {0};

        buffer_printf(&title, "%s %.*s", role_names[step->role], SPAN_ARGS(step->name));
        grid_add(grid, buffer_span(&title));
        for (size_t i = 0; i < figures->count; i++)
            grid_add_amount(grid, resource_of(figures->rows[i]), amount_of(step, figures->rows[i]));
        grid_end_row(grid);
    }
    grid_end_row(grid);
}

void arithmetic_write_table(struct buffer *out, const struct arithmetic *arithmetic,
                            const struct figures *figures)
{
    struct grid grid = {0};

    buffer_add_text(out, figures->count > 0 ? "\n" : "\nIt requests nothing.\n");
    if (figures->count == 0)
        return;
    add_containers(&grid, arithmetic, figures);
    for (enum line line = 0; line < LINE_COUNT; line++)
        add_line(&grid, arithmetic, figures, line);
    grid_finish(&grid, out);

    buffer_add_byte(out, '\n');
    for (size_t i = 0; i < figures->count; i++) {
        const struct step *init = deciding_init(arithmetic, figures->rows[i]);

        text_append_safely(out, resource_of(figures->rows[i]));
        if (init)
            buffer_printf(
                out, " is set by the init container %.*s, which needs more than the running pod.\n",
                SPAN_ARGS(init->name));
        else if (is_set_at_pod_level(arithmetic, figures->rows[i]))
            buffer_add_text(out, " is set at pod level, whatever the containers ask for.\n");
        else
            buffer_add_text(out, " is set by the running pod.\n");
    }
    if (figures->truncated)
        buffer_add_text(out, "More resources are in -o json.\n");
}

void arithmetic_write_json(struct writer *writer, const struct arithmetic *arithmetic,
                           const struct figures *figures)
{
    write_array(writer, "containers");
    ARRAY_EACH (const struct step, step, arithmetic->steps) {
        struct figures own;

        figures_choose(&own, &step->requests, RESOURCES_LISTED);
        write_object(writer, NULL);
        write_span(writer, "name", step->name);
        write_text(writer, "role", role_names[step->role]);
        figures_write_list(writer, "requests", &own, SHARE_TOTAL);
        write_object_end(writer);
    }
    write_array_end(writer);

    write_object(writer, "setBy");
    for (size_t i = 0; i < figures->count; i++) {
        const struct step *init = deciding_init(arithmetic, figures->rows[i]);
        SCOPED(buffer_free) struct buffer text = {0};

        if (init)
            buffer_printf(&text, "init/%.*s", SPAN_ARGS(init->name));
        else
            buffer_add_text(&text, is_set_at_pod_level(arithmetic, figures->rows[i]) ? "podLevel"
                                                                                     : "running");
        write_key(writer, resource_of(figures->rows[i]));
        write_span(writer, NULL, buffer_span(&text));
    }
    write_object_end(writer);
}

void arithmetic_free(struct arithmetic *arithmetic)
{
    ARRAY_EACH (struct step, step, arithmetic->steps)
        tally_free(&step->requests);
    arena_free(&arithmetic->arena);
}
