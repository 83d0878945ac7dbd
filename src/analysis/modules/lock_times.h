/* A lock's part of its row. Private to locks.c and wrapped_mutex.c. */
#ifndef CONTRAIL_ANALYSIS_MODULES_LOCK_TIMES_H
#define CONTRAIL_ANALYSIS_MODULES_LOCK_TIMES_H

#include "analysis/modules/objects.h"

struct lock_times {
    struct kernel_object object;
    struct number contentions, timeouts, first_timeout_at;
    struct distribution *hold, *wait;
    const struct thread *holder; /* Or NULL. */
    int64_t since_ns;            /* When it was last taken or released. */
    int64_t earlier_ns;          /* By how much the hold may have begun before that. */
    bool is_handed_over;         /* To a waiter that has yet to run. */
    bool has_holds;
    GArray *callers; /* Of a wrapped mutex: the threads that ask for it or have it. Or NULL. */
};

/* Returns whether the event begins or ends a hold. */
bool wrapped_mutex_follow(struct analysis *analysis, struct lock_times *lock,
                          const struct kernel_event *event);
/* At a gap, or at the end. */
void wrapped_mutex_forget(struct analysis *analysis, struct lock_times *lock, enum extent extent,
                          int64_t time_ns);

#endif
