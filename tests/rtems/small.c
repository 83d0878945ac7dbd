/* For a board with 64 KiB of RAM whose CPU counter is a stub. A job takes several ticks. */
#include <rtems.h>
#include <rtems/bspIo.h>

#include <contrail/recorder.h>
#include <stdlib.h>

CONTRAIL_SPAN(job, "");

static void init_task(rtems_task_argument unused)
{
    (void)unused;
    rtems_task_wake_after(2);
    uint64_t begin_ns = rtems_clock_get_uptime_nanoseconds();
    contrail_begin_job();
    for (volatile int i = 0; i < 100000; i++)
        continue;
    contrail_end_job();
    uint64_t end_ns = rtems_clock_get_uptime_nanoseconds();
    printk("test: job begin_ns=%llu end_ns=%llu\n", begin_ns, end_ns);
    exit(0);
}

#define CONFIGURE_APPLICATION_NEEDS_CLOCK_DRIVER
#define CONFIGURE_APPLICATION_NEEDS_CONSOLE_DRIVER
#define CONFIGURE_USE_DEVFS_AS_BASE_FILESYSTEM
#define CONFIGURE_MICROSECONDS_PER_TICK 1000
#define CONFIGURE_MAXIMUM_TASKS 1
#define CONFIGURE_RTEMS_INIT_TASKS_TABLE
#define CONFIGURE_INIT_TASK_ENTRY_POINT init_task
#define CONFIGURE_INIT
#include <rtems/confdefs.h>
