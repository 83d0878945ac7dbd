/*
 * Runs an import on another thread, a few steps ahead. The sink and the report get the same calls
 * in the same order as without it, and on the caller's thread.
 */
#ifndef CONTRAIL_READ_IMPORT_AHEAD_H
#define CONTRAIL_READ_IMPORT_AHEAD_H

#include "import/import.h"

/* Borrows both. The sink's take_block() must be safe on any thread. */
struct import_ahead *import_ahead_create(struct packet_sink *sink, struct report *report);
void import_ahead_destroy(struct import_ahead *ahead);

/* The report to make the source with. */
struct report *import_ahead_report(struct import_ahead *ahead);

/* The source must not be live. From now on it belongs to the thread, but for its name. */
void import_ahead_start(struct import_ahead *ahead, struct source *source,
                        const struct import_options *options);

/* As import_step(). It also gives the source's offset after that step. */
enum import_status import_ahead_step(struct import_ahead *ahead, uint64_t *offset, GError **error);

#endif
