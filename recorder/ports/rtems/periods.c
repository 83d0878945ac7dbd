/* Rate-monotonic periods. */
#include "port.h"

#include <rtems/rtems/ratemonimpl.h>
#include <rtems/score/scheduleredf.h>

WRAP(_Rate_monotonic_Timeout);

CONTRAIL_DEFINE(period_due);
CONTRAIL_DEFINE(period_wait);
CONTRAIL_DEFINE(period_cancel);

uint64_t contrail_rtems_period_ns(const Rate_monotonic_Control *period)
{
    return (uint64_t)period->next_length * rtems_configuration_get_nanoseconds_per_tick();
}

/* The first job is released by the thread itself, and the others by a tick. */
static void record_release(const Rate_monotonic_Control *period)
{
    contrail_period_due(contrail_rtems_period_ns(period), period->owner->Object.id,
                        _ISR_Is_in_progress() ? contrail_rtems_ns_since_tick() : 0);
}

static Rate_monotonic_Control *period_of(Priority_Node *priority)
{
    return RTEMS_CONTAINER_OF(priority, Rate_monotonic_Control, Priority);
}

/*
 * A postponed job comes with the deadline that its miss renewed. It was released back then, and
 * what happens now is that the job before it ends.
 */
static void on_release_job(const Rate_monotonic_Control *period, uint64_t deadline)
{
    if (deadline == period->latest_deadline)
        contrail_period_wait(period->owner->Object.id);
    else
        record_release(period);
}

static void on_cancel_job(Rate_monotonic_Control *period)
{
    contrail_period_cancel(period->owner->Object.id);
    contrail_rtems_keep_totals(period);
    /* RTEMS has no more use for it, and a new start within the same tick would match it. */
    period->latest_deadline = 0;
}

/* Every scheduler has one of these two pairs, or calls it. A release precedes the wake-up. */
#define WRAP_JOBS(release, cancel)                                                                 \
    WRAP(release);                                                                                 \
    void __wrap_##release(const Scheduler_Control *scheduler, Thread_Control *thread,              \
                          Priority_Node *priority, uint64_t deadline,                              \
                          Thread_queue_Context *context)                                           \
    {                                                                                              \
        on_release_job(period_of(priority), deadline);                                             \
        __real_##release(scheduler, thread, priority, deadline, context);                          \
    }                                                                                              \
    WRAP(cancel);                                                                                  \
    void __wrap_##cancel(const Scheduler_Control *scheduler, Thread_Control *thread,               \
                         Priority_Node *priority, Thread_queue_Context *context)                   \
    {                                                                                              \
        on_cancel_job(period_of(priority));                                                        \
        __real_##cancel(scheduler, thread, priority, context);                                     \
    }

WRAP_JOBS(_Scheduler_default_Release_job, _Scheduler_default_Cancel_job)
WRAP_JOBS(_Scheduler_EDF_Release_job, _Scheduler_EDF_Cancel_job)

void __wrap__Rate_monotonic_Timeout(Watchdog_Control *watchdog)
{
    const Rate_monotonic_Control *period =
        RTEMS_CONTAINER_OF(watchdog, Rate_monotonic_Control, Timer);
    /* Only a miss raises it. The count of postponed jobs can fall meanwhile, on another CPU. */
    uint64_t deadline = period->latest_deadline;
    __real__Rate_monotonic_Timeout(watchdog);
    if (period->latest_deadline <= deadline)
        return;
    contrail_period_miss(period->owner->Object.id);
    record_release(period);
}
