/* More threads than CPUs, that wake each other and move about as fast as they can. */
#include <rtems.h>

#define CONFIGURE_INITIAL_EXTENSIONS                                                               \
    {                                                                                              \
        .thread_switch = count_switch                                                              \
    }
static void count_switch(rtems_tcb *executing, rtems_tcb *heir);
#include "system.h"

#define THREAD_COUNT 6
#define ROUND_COUNT 400

static rtems_id threads[THREAD_COUNT];
static uint32_t switch_ins[THREAD_COUNT];

static void count_switch(rtems_tcb *executing, rtems_tcb *heir)
{
    (void)executing;
    for (size_t i = 0; i < THREAD_COUNT; i++)
        if (threads[i] == heir->Object.id)
            switch_ins[i]++;
}

static void churn(rtems_task_argument index)
{
    uint32_t seed = index + 1;
    for (int round = 0; round < ROUND_COUNT; round++) {
        seed = seed * 1103515245 + 12345;
        rtems_counter_delay_nanoseconds((seed >> 16) % 8000);
        rtems_event_send(threads[(seed >> 8) % THREAD_COUNT], RTEMS_EVENT_0);
        rtems_event_set events;
        if (seed >> 30)
            rtems_task_wake_after(RTEMS_YIELD_PROCESSOR);
        else
            rtems_event_receive(RTEMS_EVENT_0, RTEMS_WAIT, 1, &events);
    }
    rtems_task_suspend(RTEMS_SELF);
}

static void run(void)
{
    for (size_t i = 0; i < THREAD_COUNT; i++)
        CHECK(rtems_task_create(rtems_build_name('T', '0' + i, ' ', ' '), 10,
                                RTEMS_MINIMUM_STACK_SIZE, RTEMS_DEFAULT_MODES,
                                RTEMS_DEFAULT_ATTRIBUTES, &threads[i]));
    for (size_t i = 0; i < THREAD_COUNT; i++)
        CHECK(rtems_task_start(threads[i], churn, i));
    for (size_t i = 0; i < THREAD_COUNT; i++)
        while (rtems_task_is_suspended(threads[i]) != RTEMS_ALREADY_SUSPENDED)
            rtems_task_wake_after(5);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        printf("test: thread id=%" PRIu32 " switch_ins=%" PRIu32 "\n", threads[i], switch_ins[i]);
}
