/* Rate-monotonic periods. */
#include "port.h"

#include <rtems/rtems/ratemonimpl.h>
#include <rtems/score/scheduleredf.h>

WRAP(_Rate_monotonic_Timeout);

CONTRAIL_DEFINE(period_due);
CONTRAIL_DEFINE(period_wait);
CONTRAIL_DEFINE(period_cancel);
CONTRAIL_DEFINE(period_totals);

static uint64_t length_ns(const Rate_monotonic_Control *period)
{
    return (uint64_t)period->next_length * rtems_configuration_get_nanoseconds_per_tick();
}

/* The first job is released by the thread itself, and the others by a tick. */
static void record_release(const Rate_monotonic_Control *period)
{
    contrail_period_due(length_ns(period), period->owner->Object.id,
                        _ISR_Is_in_progress() ? contrail_rtems_ns_since_tick() : 0);
}

/* RTEMS counts a miss when the job ends, so those of unfinished jobs are added. */
static void record_totals(const Rate_monotonic_Control *period)
{
    const Rate_monotonic_Statistics *counted = &period->Statistics;
    if (counted->count > 0 || period->postponed_jobs > 0)
        CONTRAIL_REPORT(contrail_period_totals(
            length_ns(period), _Timestamp_Get_as_nanoseconds(&counted->max_wall_time),
            _Timestamp_Get_as_nanoseconds(&counted->max_cpu_time), period->owner->Object.id,
            counted->count, counted->missed_count + period->postponed_jobs,
            contrail_rtems_max_ns_since_tick()));
}

void contrail_rtems_report_periods(void)
{
    const Objects_Information *periods = &_Rate_monotonic_Information;
    for (Objects_Id id = first_id_of(periods); id <= periods->maximum_id; id++) {
        ISR_lock_Context context;
        const Rate_monotonic_Control *period = _Rate_monotonic_Get(id, &context);
        if (!period)
            continue;
        if (period->state != RATE_MONOTONIC_INACTIVE)
            record_totals(period);
        _ISR_lock_ISR_enable(&context);
    }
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
    /* RTEMS has no more use for it, and a new start within the same tick would match it. */
    period->latest_deadline = 0;
    contrail_period_cancel(period->owner->Object.id);
    record_totals(period);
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
