#include "ledger/node_load.h"

void node_load_apply(struct node_load *load, struct span packed, count_set counts, int sign)
{
    struct span name;

    load->pods += counts_include(counts, COUNT_PODS) ? sign : 0;
    for (struct breakdown breakdown; requests_unpack(&packed, &name, &breakdown);) {
        struct node_request *row = TABLE_FIND(&load->requests, struct node_request, name);
        holdfast_quantity change = sign * breakdown_total(&breakdown);

        if (!row)
            row = TABLE_ADD(&load->requests, struct node_request, name);
        row->total += change;
        row->daemons += counts_include(counts, COUNT_DAEMON) ? change : 0;
        row->pods += sign;
        if (row->pods == 0)
            TABLE_REMOVE(&load->requests, row);
    }
}

const struct node_request *node_load_of(const struct node_load *load, struct span resource)
{
    static const struct node_request none;
    const struct node_request *row = TABLE_FIND(&load->requests, struct node_request, resource);

    return row ? row : &none;
}

void node_load_free(struct node_load *load)
{
    table_free(&load->requests);
}
