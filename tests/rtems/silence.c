/* Records nothing for longer than the CPU counter takes to wrap. */
#define CONFIGURE_MICROSECONDS_PER_TICK 50000
#include "system.h"

CONTRAIL_EVENT(now, "", CONTRAIL_U64(uptime_ns));

static void run(void)
{
    contrail_enable("*", false);
    contrail_enable("now", true);
    uint32_t wrap_s = UINT32_MAX / rtems_counter_frequency();
    for (int i = 0; i < 3; i++) {
        rtems_task_wake_after(i == 0 ? 1
                                     : (wrap_s + wrap_s / 3) * rtems_clock_get_ticks_per_second());
        contrail_record_now(rtems_clock_get_uptime_nanoseconds());
    }
}
