/*
 * An observer that keeps the recent states and slices, to say where an instance's time went.
 *
 * A worst case is usually beaten soon, and most are never looked at. So an instance is explained
 * only when someone asks, or when the history is about to lose its beginning.
 */
#ifndef CONTRAIL_ANALYSIS_EXPLAIN_HISTORY_H
#define CONTRAIL_ANALYSIS_EXPLAIN_HISTORY_H

#include "analysis/tracker/tracker.h"

/* One occasion of a figure. */
struct instance {
    int64_t begin_ns;
    int64_t end_ns;
    const struct thread *thread; /* Whose time explains it. May be NULL. */
    const struct cpu *cpu;       /* For an interrupt, whose time explains it instead. */
    const struct recording_span *span;

    /* The history's own. */
    unsigned waiting_number; /* Counts from 1. */
    GArray *causes;
};

/* Where a kind names a thread, NULL stands for all the others, or the unknown. */
enum cause_kind {
    CAUSE_RUNNING, /* `thread` ran. */
    CAUSE_INTERRUPT,
    CAUSE_PREEMPTED,     /* Ready while `thread` ran. */
    CAUSE_OFF_CPU,       /* The same, but it may have been blocked. */
    CAUSE_UNPREEMPTIBLE, /* Ready while `thread` ran with preemption off. */
    CAUSE_MASKED,        /* Its wake-up was due at a clock tick, which `thread` held up. */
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

struct history *history_create(struct tracker *tracker);
void history_destroy(struct history *history);

/* After all other observers. Unless `keeps_all`, it keeps nothing before the first lock wait. */
void history_start(struct history *history, bool keeps_all);

/* Call it whenever the instance has changed. It must stay where it is until history_forget(). */
void history_explain_later(struct history *history, struct instance *instance);
void history_forget(struct history *history, struct instance *instance);

/*
 * Of struct cause, the largest first, adding up to the instance's span. It owns them. NULL if it
 * was not to be explained, or has no thread or CPU.
 */
const GArray *history_causes(struct history *history, const struct instance *instance);

/* The same in a new array, from the records as they are now. */
GArray *history_find_causes(struct history *history, const struct instance *instance);

#endif
