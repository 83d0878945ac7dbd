/* The priority window follows a task's real priority, and ignores a ceiling. */
#include <contrail/maps.h>

#include "system.h"

CONTRAIL_EVENT(step, "", CONTRAIL_U32(number));
CONTRAIL_MAPS("priority 10..20; only thread WORK");

static void work(rtems_task_argument unused)
{
    (void)unused;
    rtems_task_priority old;
    rtems_id lock;
    CHECK(rtems_semaphore_create(NAME("LOCK"), 1,
                                 RTEMS_BINARY_SEMAPHORE | RTEMS_PRIORITY | RTEMS_PRIORITY_CEILING,
                                 2, &lock));
    contrail_record_step(1);
    CHECK(rtems_task_set_priority(RTEMS_SELF, 15, &old));
    contrail_record_step(2);
    CHECK(rtems_task_wake_after(1));
    CHECK(rtems_semaphore_obtain(lock, RTEMS_WAIT, RTEMS_NO_TIMEOUT));
    contrail_record_step(3);
    CHECK(rtems_semaphore_release(lock));
    CHECK(rtems_task_wake_after(1));
    contrail_record_step(4);
    CHECK(rtems_task_set_priority(RTEMS_SELF, 21, &old));
    contrail_record_step(5);
    rtems_task_exit();
}

static void run(void)
{
    start_task("WORK", 30, work, 0);
    CHECK(rtems_task_wake_after(20));
    contrail_record_step(6);
}
