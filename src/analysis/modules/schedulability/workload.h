/* What a recording asked of its CPU: the worst of each thread, interrupt and lock. */
#ifndef CONTRAIL_ANALYSIS_MODULES_SCHEDULABILITY_WORKLOAD_H
#define CONTRAIL_ANALYSIS_MODULES_SCHEDULABILITY_WORKLOAD_H

#include "analysis/modules/schedulability/bounds.h"
#include "analysis/tracker/tracker.h"

#define MAX_TASKS 256
#define MAX_LOCKS 1024

struct periodic_load {
    int64_t period_ns; /* The shortest. */
    int64_t observed_ns;
    bool changes_priority;
};

struct workload *workload_create(struct tracker *tracker);
void workload_destroy(struct workload *self);

/* The rest is of the recording that has just ended. */

/* NULL unless the thread had a periodic job in the chosen times. */
const struct periodic_load *workload_find_periodic(const struct workload *workload,
                                                   const struct thread *thread);

/*
 * Of struct task, the most urgent first.
 * NULL if there are too many tasks or locks.
 */
GArray *workload_list_tasks(struct workload *workload);

/* The name of a semaphore that nothing took or waited for, or NULL. The workload owns it. */
const char *workload_find_idle_semaphore(const struct workload *self);

/* Why a task's suspension is unbounded, as a clause. The workload owns it. */
const char *workload_why_unbounded(const struct workload *workload, const struct thread *thread);

#endif
