/* The priority that the maps' window tests. */
#include "port.h"

/* The real one, as in the capture engine. A thread that is being deleted can no longer be found. */
int16_t contrail_rtems_own_priority(uint32_t id, int16_t last_known)
{
    ISR_lock_Context context;
    Thread_Control *thread = _Thread_Get(id, &context);
    if (!thread)
        return last_known;
    Priority_Control priority = _Thread_Get_unmapped_real_priority(thread);
    _ISR_lock_ISR_enable(&context);
    return (int16_t)MIN(priority, INT16_MAX);
}
