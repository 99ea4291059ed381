#include "model/viewer.h"

struct holdfast_pod *viewer_begin(struct viewer *viewer)
{
    if (!viewer->pod)
        viewer->pod = holdfast_pod_new();
    holdfast_pod_clear(viewer->pod);
    arena_clear(&viewer->arena);
    return viewer->pod;
}

/* The server has parsed every quantity that it serves. Should one defeat us all the same, counting
 * it as saturated says "not exact" without losing the object. */
void viewer_add_list(struct viewer *viewer, size_t container, enum holdfast_source source,
                     struct array list)
{
    ARRAY_EACH (const struct pair, pair, list) {
        holdfast_quantity amount;

        if (!holdfast_quantity_parse(pair->value.data, pair->value.length, &amount))
            amount = HOLDFAST_QUANTITY_MAX;
        holdfast_pod_request(viewer->pod, container, source, pair->key.data, pair->key.length,
                             amount);
    }
}

void viewer_free(struct viewer *viewer)
{
    holdfast_pod_free(viewer->pod);
    arena_free(&viewer->arena);
    buffer_free(&viewer->labels);
    buffer_free(&viewer->placement);
}
