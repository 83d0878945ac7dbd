/* The inside of the workload, shared by its files. */
#ifndef CONTRAIL_ANALYSIS_MODULES_SCHEDULABILITY_LOADS_H
#define CONTRAIL_ANALYSIS_MODULES_SCHEDULABILITY_LOADS_H

#include "analysis/modules/schedulability/workload.h"

#define INTERRUPT_PRIORITY INT64_MIN

/* The jobs of one kind, or the runs of a handler. */
struct demand {
    uint64_t count;
    int64_t latest_ns[ARRIVAL_RUNS]; /* A ring of arrivals. */
    struct task task;
    int64_t least_priority; /* The task's own is the most urgent. */
    bool has_priority;
};

struct used_lock {
    int64_t ceiling; /* The most urgent priority that it can hold up. */
    const struct thread *holder;
    int64_t take_clock_ns;
    int32_t release_priority;
    GPtrArray *outer_locks;
    const char *oddity; /* Why a wait for it has no bound, or NULL. */
};

struct lock_use {
    struct used_lock *lock;
    int64_t longest_ns; /* Of the thread's own CPU time. */
};

struct pause {
    int64_t begin_ns;
    int64_t end_ns;
};

struct thread_load {
    const struct thread *thread;
    struct demand periodic, sporadic;
    struct periodic_load summary;
    int64_t end_clock_ns;  /* At its last job's end. */
    int64_t changeover_ns; /* The most that it has run between two periodic jobs. */
    int64_t unpreemptible_ns;
    bool was_periodic;
    GArray *pauses;        /* Its waits since its last job's end. */
    const char *odd_pause; /* The latest wait that nothing bounds, or NULL. */
    int64_t odd_pause_ns;
    const char *oddity; /* One of those that lay inside a periodic job, or NULL. */
    GArray *uses;
    GPtrArray *held;
};

struct workload {
    struct observer observer;
    struct tracker *tracker;
    GHashTable *threads;
    GHashTable *interrupts; /* Of struct demand. */
    GPtrArray *locks;
    struct id_map locks_by_id;
    GHashTable *semaphores; /* By id, the name of each, or NULL once a thread has waited for it. */
    GStringChunk *texts;
    bool has_too_many_locks;

    int64_t tick_ns;     /* The most that a tick or a release was late. */
    int64_t dispatch_ns; /* The longest that the kernel took to switch to a more urgent thread. */
    int64_t yield_ns;    /* When a thread last released a lock or allowed preemption. */
    const struct thread *unpreemptible;
    int64_t unpreemptible_ns;
};

/* workload.c */
void workload_end_hold(struct workload *self, struct used_lock *lock);

#endif
