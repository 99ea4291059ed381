/* Makes every write to the cluster but the Lease's. It alone knows whether this replica may write,
 * whose turn it is, how long to back off, what a dry run does and when to give up. */
#pragma once

#include "writer/key.h"

/* Writes may start until then. With 0, those under way are broken off too. */
void api_writer_allow_until(struct api_writer *writer, millis until);
bool api_writer_is_allowed(const struct api_writer *writer);

/* Gives no turns to the keys of later stages. */
void api_writer_run_up_to(struct api_writer *writer, enum stage stage);

/* Whether a key of a running stage has its turn, or wants one by then, backoff aside. */
bool api_writer_has_work(const struct api_writer *writer, millis until);

/* `lane` and `resource_version` must outlive the key. The latter is NULL if nothing watches the
 * object. */
void key_init(struct key *key, const struct key_type *type, struct api_writer *writer,
              struct lane *lane, const uint64_t *resource_version);

/* Asks for a turn from that time on, in place of any earlier request. NEVER asks for none. */
void key_enqueue(struct key *key, enum priority priority, millis at);

/* Another write is wanted now, so the failures of the last one no longer count. */
void key_reset(struct key *key);

/* Someone has undone our write. If that keeps happening, the key backs off, with this `problem`.
 * Returns false if the writer gives up. */
bool key_note_undone(struct key *key, const struct operation *operation, const char *problem);

/* No echo is coming: the object is gone, or is being listed again. */
void key_forget_echo(struct key *key);

/* Until when the key knows something that a new one would not: NEVER while it has its turn. */
millis key_needed_until(const struct key *key);

void key_free(struct key *key);
