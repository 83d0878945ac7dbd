/*
 * An observer that keeps the recent states and slices, to say where an instance's time went.
 *
 * A worst case is usually beaten soon, so an instance is explained only when the history is about
 * to move on, or at history_settle().
 */
#ifndef CONTRAIL_ANALYSIS_HISTORY_H
#define CONTRAIL_ANALYSIS_HISTORY_H

#include "analysis/distribution.h"
#include "analysis/tracker.h"

enum cause_kind {
    CAUSE_RUNNING, /* `thread` ran. */
    CAUSE_INTERRUPT,
    CAUSE_PREEMPTED, /* Ready while `thread` ran. That is NULL for all the others, or the unknown.
                      */
    CAUSE_OFF_CPU,   /* The same, but it may have been blocked. */
    CAUSE_BLOCKED,
    CAUSE_UNKNOWN, /* Never seen, or older than the history. */
};

struct cause {
    enum cause_kind kind;
    int64_t ns;
    const struct thread *thread;
    const struct interrupt *interrupt;
    struct wait wait;
    GArray *meanwhile; /* The causes of the time of the lock's owner, or NULL. */
};

/* Unless `keeps_all`, it keeps nothing until the trace shows a wait for a lock. */
struct history *history_create(struct tracker *tracker, bool keeps_all);
void history_destroy(struct history *history);

/* Call it whenever the instance has changed. It must stay where it is. */
void history_explain_later(struct history *history, struct instance *instance);

/* Fills in the causes of all those instances. */
void history_settle(struct history *history);

#endif
