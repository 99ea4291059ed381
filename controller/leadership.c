#include "controller/leadership.h"

#include <stdlib.h>

#include "log/log.h"

#define LEASE_NAME "holdfast"

static struct leadership *leadership_of(struct election *election)
{
    return OWNER_OF(election, struct leadership, election);
}

static void log_standby(struct leadership *leadership)
{
    struct span holder = leadership->election.lease.holder;

    if (holder.length == 0 || span_is(holder, leadership->election.identity) ||
        span_is(holder, leadership->known_leader))
        return;
    free(leadership->known_leader);
    leadership->known_leader = span_copy(holder);
    log_info("standing by", "leader", leadership->known_leader);
}

static void on_changed(struct election *election)
{
    struct state *state = leadership_of(election)->state;
    bool led = state->writer->queue.open_until != 0, leads = election->leads_until != 0;

    if (leads)
        error_log_note_success(state->writer->errors, "update", "leases");
    if (leads && !led) {
        log_info("leading", "identity", election->identity);
        state_resync(state);
    } else if (led && !leads && !election->resigning) {
        log_warning("no longer leading", "identity", election->identity);
    }
    api_writer_allow_until(state->writer, election->leads_until);
    log_standby(leadership_of(election));
}

static void on_error(struct election *election, const char *verb, const struct error *err)
{
    struct api_writer *writer = leadership_of(election)->state->writer;
    struct error advised = *err;

    writer->counters.lease_errors++;
    if (err->kind == ERROR_MISSING)
        error_append(&advised, SYSTEM_NAMESPACE_ADVICE);
    error_log_add_vital(writer->errors, verb, "leases", election->failures, &advised);
}

void leadership_init(struct leadership *leadership, struct state *state,
                     const struct client *client, const char *identity,
                     void (*on_resigned)(struct election *election))
{
    leadership->state = state;
    leadership->election = (struct election){
        .client = client ? client : state->writer->client,
        .namespace = state->options->system_namespace,
        .name = LEASE_NAME,
        .identity = identity,
        .changed = on_changed,
        .on_error = on_error,
        .resigned = on_resigned,
    };
    api_writer_allow_until(state->writer, client ? 0 : NEVER);
}

void leadership_free(struct leadership *leadership)
{
    election_free(&leadership->election);
    free(leadership->known_leader);
}
