/*
 * Response-time analysis for preemptive fixed priorities on one CPU: the busy-window method of
 * Joseph and Pandya, and of Lehoczky for jobs that overlap. It knows nothing of traces.
 */
#ifndef CONTRAIL_ANALYSIS_MODULES_SCHEDULABILITY_BOUNDS_H
#define CONTRAIL_ANALYSIS_MODULES_SCHEDULABILITY_BOUNDS_H

#include "analysis/tracker/coverage.h"

/* One late arrival would make a plain least spacing useless, so those of longer runs count too. */
#define ARRIVAL_RUNS 16

/* Work is scaled in thousandths. */
#define AS_MEASURED 1000
#define MAX_GROWTH (1000 * AS_MEASURED)

struct arrivals {
    int64_t spans_ns[ARRIVAL_RUNS]; /* The least time from one to the next, the next but one... */
    unsigned count;                 /* Of those that are known. */
};

/* A thread's jobs, or an interrupt's handler runs. */
struct task {
    const void *owner; /* Tasks of one owner do not preempt each other. */
    int64_t priority;  /* Lower is more urgent. */
    bool is_periodic;
    struct arrivals arrivals;
    int64_t execution_ns;
    int64_t blocking_ns;   /* By less urgent threads, each time that it becomes ready. */
    int64_t suspension_ns; /* Its own waits in one job. May be UNBOUNDED. */
    int64_t suspensions;
};

/*
 * The tasks are in order, the most urgent first. Returns the longest response of one of them with
 * all work scaled, or UNBOUNDED if there is none up to the limit.
 */
int64_t task_response_ns(const struct task *tasks, unsigned count, unsigned index, int64_t scale,
                         int64_t limit_ns);

/* The largest scale at which the task meets the deadline. */
int64_t task_growth(const struct task *tasks, unsigned count, unsigned index, int64_t deadline_ns);

#endif
