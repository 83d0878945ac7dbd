/* The configuration and helpers of every test program. Include it last, after any CONFIGURE_. */
#ifndef TESTS_RTEMS_SYSTEM_H
#define TESTS_RTEMS_SYSTEM_H

#include <contrail/rtems.h>

#include <rtems/counter.h>

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define NAME(text) rtems_build_name((text)[0], (text)[1], (text)[2], (text)[3])
#define CHECK(call) assert((call) == 0)

static void run(void);

static inline rtems_id start_task(const char *name, rtems_task_priority priority,
                                  rtems_task_entry entry, rtems_task_argument argument)
{
    rtems_id task;
    CHECK(rtems_task_create(NAME(name), priority, 16 * 1024, RTEMS_DEFAULT_MODES,
                            RTEMS_FLOATING_POINT, &task));
    CHECK(rtems_task_start(task, entry, argument));
    return task;
}

static void init_task(rtems_task_argument unused)
{
    (void)unused;
    run();
    exit(0);
}

#define CONFIGURE_APPLICATION_NEEDS_CLOCK_DRIVER
#ifndef CONFIGURE_APPLICATION_NEEDS_SIMPLE_CONSOLE_DRIVER
#define CONFIGURE_APPLICATION_NEEDS_CONSOLE_DRIVER
#endif
#ifndef CONFIGURE_MICROSECONDS_PER_TICK
#define CONFIGURE_MICROSECONDS_PER_TICK 1000
#endif
#if defined(RTEMS_SMP) && !defined(CONFIGURE_MAXIMUM_PROCESSORS)
#define CONFIGURE_MAXIMUM_PROCESSORS 4
#endif
#define CONFIGURE_UNLIMITED_OBJECTS
#define CONFIGURE_UNIFIED_WORK_AREAS
#define CONFIGURE_MAXIMUM_USER_EXTENSIONS 1
#define CONFIGURE_MAXIMUM_FILE_DESCRIPTORS 16
#define CONFIGURE_RTEMS_INIT_TASKS_TABLE
#define CONFIGURE_INIT_TASK_ENTRY_POINT init_task
#define CONFIGURE_INIT_TASK_PRIORITY 5
#define CONFIGURE_INIT_TASK_STACK_SIZE (64 * 1024)
#define CONFIGURE_INIT_TASK_INITIAL_MODES RTEMS_DEFAULT_MODES
#define CONFIGURE_INIT_TASK_ATTRIBUTES RTEMS_FLOATING_POINT
#define CONFIGURE_INIT
#include <rtems/confdefs.h>

#endif
