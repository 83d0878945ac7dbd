/* Uses the capture engine, prints its records as RTEMS reads them, and exports them. */
#include <rtems/capture.h>

#include "system.h"

static void tick(rtems_task_argument count)
{
    for (rtems_task_argument i = 0; i < count; i++)
        rtems_task_wake_after(1);
    rtems_task_exit();
}

static void print_switches(uint32_t cpu)
{
    size_t count;
    const void *next;
    CHECK(rtems_capture_read(cpu, &count, &next));
    for (size_t i = 0; i < count; i++) {
        rtems_capture_record record;
        rtems_capture_record_extract(next, &record, sizeof record);
        next = (const char *)next + record.size;
        if (record.events & RTEMS_CAPTURE_SWITCHED_IN_EVENT)
            printf("test: in cpu=%" PRIu32 " id=%" PRIu32 " time_ns=%" PRIu64 "\n", cpu,
                   record.task_id, record.time);
    }
    CHECK(rtems_capture_release(cpu, 0));
}

static void run(void)
{
    contrail_enable("*", false);
    assert(contrail_rtems_export_capture() == RTEMS_NOT_CONFIGURED);
    CHECK(rtems_capture_open(100000, NULL));
    CHECK(rtems_capture_watch_ceiling(1));
    CHECK(rtems_capture_watch_floor(100));
    CHECK(rtems_capture_watch_global(true));
    CHECK(rtems_capture_set_trigger(0, 0, NAME("FAST"), 0, rtems_capture_from_any,
                                    rtems_capture_create));
    CHECK(rtems_capture_set_control(true));
    start_task("FAST", 11, tick, 150);
    start_task("SLOW", 22, tick, 100);
    rtems_task_wake_after(160);
    assert(contrail_rtems_export_capture() == RTEMS_UNSATISFIED);
    CHECK(rtems_capture_set_control(false));

    for (uint32_t cpu = 0; cpu < rtems_scheduler_get_processor_maximum(); cpu++)
        print_switches(cpu);
#ifdef OUTPUT
    CHECK(contrail_rtems_stream_serial(OUTPUT, CONTRAIL_RTEMS_LOWEST_PRIORITY));
#endif
    CHECK(contrail_rtems_export_capture());
}
