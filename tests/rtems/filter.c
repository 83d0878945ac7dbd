/* Calls to an object that has no DWARF, for rtems-tld's options. */
int scale(short x);

#ifdef LIBRARY

int scale(short x)
{
    return 3 * x + 1;
}

#else

#include "system.h"

static void run(void)
{
    for (short i = 0; i < 20; i++) {
        printf("scaled %d\n", scale(i));
        CHECK(rtems_task_wake_after(1));
    }
}

#endif
