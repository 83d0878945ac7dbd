/* A second CPU has a fatal error while the first one's trace is being dumped. */
#include "system.h"

#include <contrail/watch.h>

CONTRAIL_EVENT(sample, "", CONTRAIL_U32(number));

static _Atomic bool is_waiting;

static void crash_second(rtems_task_argument unused)
{
    (void)unused;
    rtems_interrupt_level level;
    rtems_interrupt_local_disable(level); /* So that it does not hear of the shutdown. */
    (void)level;
    is_waiting = true;
    while (!contrail_is_paused())
        continue;
    rtems_fatal(RTEMS_FATAL_SOURCE_APPLICATION, 2);
}

static void run(void)
{
    for (uint32_t number = 0; number < 1000; number++)
        contrail_record_sample(number);
    start_task("TWO ", 6, crash_second, 0);
    while (!is_waiting)
        continue;
    rtems_fatal(RTEMS_FATAL_SOURCE_APPLICATION, 1);
}
