/* Sets the date, and takes an exception. */
#include "system.h"

__attribute__((noipa)) static void go_wrong(void)
{
    static volatile bool is_broken = true;
    if (is_broken)
        __builtin_trap(); /* The fault. */
}

static void run(void)
{
    CHECK(rtems_task_wake_after(3));
    CHECK(rtems_clock_set(&(rtems_time_of_day){2027, 1, 4, 12, 0, 0, 0}));
    go_wrong();
}
