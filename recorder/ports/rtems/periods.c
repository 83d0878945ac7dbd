/* Rate-monotonic periods. */
#include "port.h"

#include <rtems/rtems/ratemonimpl.h>
#include <rtems/score/scheduleredf.h>

WRAP(_Rate_monotonic_Timeout);

static void record_release(const Rate_monotonic_Control *period)
{
    uint64_t tick_ns = rtems_configuration_get_nanoseconds_per_tick();
    contrail_period_release(period->next_length * tick_ns, period->owner->Object.id);
}

/* A postponed job comes with the deadline that its miss renewed. It was released back then. */
static void on_release_job(const Priority_Node *priority, uint64_t deadline)
{
    const Rate_monotonic_Control *period =
        RTEMS_CONTAINER_OF(priority, Rate_monotonic_Control, Priority);
    if (deadline != period->latest_deadline)
        record_release(period);
}

/* Every scheduler has one of these two, or calls it. They come before the owner's wake-up. */
#define WRAP_RELEASE_JOB(function)                                                                 \
    WRAP(function);                                                                                \
    void __wrap_##function(const Scheduler_Control *scheduler, Thread_Control *thread,             \
                           Priority_Node *priority, uint64_t deadline,                             \
                           Thread_queue_Context *context)                                          \
    {                                                                                              \
        on_release_job(priority, deadline);                                                        \
        __real_##function(scheduler, thread, priority, deadline, context);                         \
    }

WRAP_RELEASE_JOB(_Scheduler_default_Release_job)
WRAP_RELEASE_JOB(_Scheduler_EDF_Release_job)

void __wrap__Rate_monotonic_Timeout(Watchdog_Control *watchdog)
{
    const Rate_monotonic_Control *period =
        RTEMS_CONTAINER_OF(watchdog, Rate_monotonic_Control, Timer);
    /* Only a miss changes it. The count of postponed jobs can fall meanwhile, on another CPU. */
    uint64_t deadline = period->latest_deadline;
    __real__Rate_monotonic_Timeout(watchdog);
    if (period->latest_deadline == deadline)
        return;
    contrail_period_miss(period->owner->Object.id);
    record_release(period);
}
