/* Priorities as the Classic API counts them, whatever the scheduler. */
#include "port.h"

#include <rtems/score/schedulerimpl.h>

/* Under EDF a job with a deadline has no priority, and outranks every thread that has one. */
#define DEADLINE_PRIORITY 0

int16_t contrail_rtems_classic_priority(const Thread_Control *thread, Priority_Control internal)
{
    const Scheduler_Control *scheduler = _Thread_Scheduler_get_home(thread);
    Priority_Control mapped = SCHEDULER_PRIORITY_PURIFY(internal);
    Priority_Control priority = _Scheduler_Unmap_priority(scheduler, mapped);
    if (_Scheduler_Map_priority(scheduler, priority) != mapped)
        return DEADLINE_PRIORITY;
    return (int16_t)MIN(priority, INT16_MAX);
}

/*
 * The maps' window tests the real one, as in the capture engine. A thread that is being deleted can
 * no longer be found.
 */
int16_t contrail_rtems_own_priority(uint32_t id, int16_t last_known)
{
    ISR_lock_Context context;
    Thread_Control *thread = _Thread_Get(id, &context);
    if (!thread)
        return last_known;
    int16_t priority = contrail_rtems_classic_priority(thread, thread->Real_priority.priority);
    _ISR_lock_ISR_enable(&context);
    return priority;
}
