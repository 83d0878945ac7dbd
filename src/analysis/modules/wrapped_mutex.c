/*
 * A mutex as LTTng-UST's pthread wrapper sees it, from outside the calls. An unlock is stamped
 * after it is done, so the next owner's events may come first. pthread_cond_wait() gives the mutex
 * up and takes it again unseen, and pthread_mutex_timedlock() is not wrapped.
 */
#include "analysis/modules/lock_times.h"

#define UNSEEN_OWNER "the wrapper does not see every call that takes the mutex"

struct mutex_caller {
    const struct thread *thread;
    unsigned depth;     /* Its takes, less its releases. */
    int64_t request_ns; /* Or NO_TIME. */
    bool saw_release;   /* By another thread, since the request. */
};

static struct mutex_caller *caller_at(const struct lock_times *lock, unsigned index)
{
    return &g_array_index(lock->callers, struct mutex_caller, index);
}

static unsigned find_caller(struct lock_times *lock, const struct thread *thread)
{
    unsigned index = 0;
    while (index < lock->callers->len && caller_at(lock, index)->thread != thread)
        index++;
    if (index == lock->callers->len)
        g_array_append_val(lock->callers, ((struct mutex_caller){thread, .request_ns = NO_TIME}));
    return index;
}

static bool may_be_held_by_another(const struct lock_times *lock, const struct thread *thread)
{
    for (unsigned i = 0; i < lock->callers->len; i++) {
        if (caller_at(lock, i)->depth > 0 && caller_at(lock, i)->thread != thread)
            return true;
    }
    return false;
}

static void allow_unseen_wait(struct analysis *analysis, struct lock_times *lock, int64_t begin_ns,
                              int64_t end_ns)
{
    if (!lock->object.row->span->is_chosen)
        return;
    lock->contentions.above = add_or_unbounded(lock->contentions.above, 1);
    objects_allow_unseen(analysis, &lock->wait, begin_ns, end_ns, UNSEEN_OWNER);
}

/* A call is a wait if the trace shows another owner during it. */
static void end_request(struct analysis *analysis, struct lock_times *lock,
                        struct mutex_caller *caller, enum extent extent, int64_t end_ns)
{
    const struct recording_span *span = lock->object.row->span;
    int64_t begin_ns = caller->request_ns;
    caller->request_ns = NO_TIME;
    if (begin_ns == NO_TIME || !span->is_chosen)
        return;
    if (caller->saw_release || (lock->holder && lock->holder != caller->thread)) {
        struct duration wait =
            tracker_duration(analysis->figures->tracker, extent, begin_ns, end_ns);
        bool is_counted = begin_ns >= span->chosen_begin_ns;
        lock->contentions.value += is_counted;
        lock->contentions.below += is_counted && !caller->saw_release;
        measure(analysis, lock, &lock->wait, sample_of(&wait, caller->thread, NULL));
    } else if (extent != EXTENT_WHOLE || may_be_held_by_another(lock, caller->thread)) {
        allow_unseen_wait(analysis, lock, begin_ns, end_ns);
    }
}

static bool follow_release(struct analysis *analysis, struct lock_times *lock,
                           struct mutex_caller *caller, int64_t time_ns)
{
    if (caller->depth == 0) /* It, or whoever it kept waiting, may have waited at any time. */
        allow_unseen_wait(analysis, lock, lock->object.row->span->start_ns, time_ns);
    else if (--caller->depth > 0)
        return false;
    for (unsigned i = 0; i < lock->callers->len; i++)
        caller_at(lock, i)->saw_release = true;
    return !lock->holder || lock->holder == caller->thread;
}

bool wrapped_mutex_follow(struct analysis *analysis, struct lock_times *lock,
                          const struct kernel_event *event)
{
    if (!lock->callers)
        lock->callers = g_array_new(false, false, sizeof(struct mutex_caller));
    lock->timeouts.above = UNBOUNDED;
    unsigned index = find_caller(lock, event->thread);
    struct mutex_caller *caller = caller_at(lock, index);
    bool changes_hold = false;
    if (event->kind == VOCAB_LOCK_REQUEST) {
        if (caller->request_ns != NO_TIME) /* The last one failed. */
            allow_unseen_wait(analysis, lock, caller->request_ns, event->time_ns);
        caller->request_ns = event->time_ns;
        caller->saw_release = false;
    } else if (event->kind == VOCAB_LOCK_TAKE) {
        /* Only a try has no request, unless a gap or the start has hidden it. */
        if (caller->request_ns == NO_TIME && !event->binding->never_waits)
            allow_unseen_wait(analysis, lock, lock->object.row->span->start_ns, event->time_ns);
        end_request(analysis, lock, caller, EXTENT_WHOLE, event->time_ns);
        changes_hold = caller->depth++ == 0;
    } else {
        changes_hold = follow_release(analysis, lock, caller, event->time_ns);
    }
    if (caller->depth == 0 && caller->request_ns == NO_TIME)
        g_array_remove_index_fast(lock->callers, index);
    return changes_hold;
}

void wrapped_mutex_forget(struct analysis *analysis, struct lock_times *lock, enum extent extent,
                          int64_t time_ns)
{
    if (!lock->callers)
        return;
    for (unsigned i = 0; i < lock->callers->len; i++)
        end_request(analysis, lock, caller_at(lock, i), extent, time_ns);
    g_array_set_size(lock->callers, 0);
}
