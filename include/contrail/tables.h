/*
 * libcontrail gives a trace as tables, in batches of Arrow columns. docs/tables.md lists them.
 *
 * `arguments` are the inputs and options of `contrail stats`, and end with NULL. The work is done
 * on threads of the library's own, so a scan does not survive fork().
 */
#ifndef CONTRAIL_TABLES_H
#define CONTRAIL_TABLES_H

#include "arrow.h"
#include "reader.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct contrail_batch;
struct contrail_scan;

/* It is copied. Either function may be NULL. Both are called on the thread that waits. */
struct contrail_listener {
    contrail_message_handler *hear;
    bool (*goes_on)(void *context); /* Asked many times a second. False cancels the work. */
    void *context;
};

/*
 * Begins to read every kind of event, each into a table of its own. These options choose otherwise:
 *
 *     --table NAME     only this table, of events or of the analysis
 *     --column NAME    only these columns of it, in this order
 *     --if-present     no batch, and no failure, if the trace has no such table
 *     --analysis       all the analysis's tables, in place of the events'
 *     --labels         beside each enumeration, a column with its label
 *
 * The listener may be NULL. A failure comes from the first call that waits for a batch.
 */
struct contrail_scan *contrail_scan_open(const char *const *arguments,
                                         const struct contrail_listener *listener);
void contrail_scan_close(struct contrail_scan *scan);

/* The next rows of some table. Its first batch has none. NULL at the end, or on failure. */
struct contrail_batch *contrail_scan_next(struct contrail_scan *scan,
                                          struct contrail_error **error);

/* Makes a stream of a scan with --table. It takes the scan over, even if it fails. */
bool contrail_scan_to_stream(struct contrail_scan *scan, struct ArrowArrayStream *stream,
                             struct contrail_error **error);

const char *contrail_batch_table(const struct contrail_batch *batch);
void contrail_batch_release(struct contrail_batch *batch);

/* Makes a stream of one or more batches of one table. It shares their memory, and outlasts them. */
void contrail_batches_to_stream(struct contrail_batch *const *batches, size_t count,
                                struct ArrowArrayStream *stream);

enum contrail_question {
    CONTRAIL_STATS, /* What `contrail stats --json` writes. */
    /* {"outcome", "is_damaged", "text", "verdict"}. The last is what `check --json` writes. */
    CONTRAIL_CHECK,
    CONTRAIL_RUNS, /* An array with the inputs of each run. */
    /*
     * Tries whether the input can be read. A live one is read until it ends or is cancelled, and
     * the answer is the path of the file that keeps its bytes. Otherwise it is null.
     */
    CONTRAIL_CAPTURE,
};

/* Returns JSON for the caller to free(), or NULL on failure. Paths are arrays of their bytes. */
char *contrail_ask(enum contrail_question question, const char *const *arguments,
                   const struct contrail_listener *listener, struct contrail_error **error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
