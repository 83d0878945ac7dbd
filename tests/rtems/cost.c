/*
 * Counts instructions, under an emulator that gives each one nanosecond: the time of many calls
 * with interrupts off, less that of as many calls to an empty function. It is built twice, without
 * Contrail for RTEMS's own figures.
 */
#include <rtems/record.h>

#ifdef STOCK
#define CONFIGURE_RECORD_PER_PROCESSOR_ITEMS 1024
#if STOCK
#define CONFIGURE_RECORD_EXTENSIONS_ENABLED
#endif
#else
#include "port.h"
#endif
#include "system.h"

#define CALL_COUNT 20000
#define MEASURED __attribute__((noipa)) static void

typedef void measured(rtems_tcb *first, rtems_tcb *second);

#ifdef RTEMS_SMP

void __real__SMP_Othercast_action(void (*action)(void *), void *argument);
void __wrap__SMP_Othercast_action(void (*action)(void *), void *argument);

/* The RISC-V clock driver gives up if its timer has not moved during this call. */
void __wrap__SMP_Othercast_action(void (*action)(void *), void *argument)
{
    __real__SMP_Othercast_action(action, argument);
    rtems_counter_delay_ticks(2);
}

#endif

MEASURED do_nothing(rtems_tcb *first, rtems_tcb *second)
{
    (void)first;
    (void)second;
}

#ifdef STOCK

#define record_event (measured *)(void (*)(void))rtems_record_produce
#define record_switch _Record_Thread_switch

#else

CONTRAIL_EVENT(pair, "", CONTRAIL_U32(first), CONTRAIL_U32(second));

MEASURED record_event(rtems_tcb *first, rtems_tcb *second)
{
    contrail_record_pair((uint32_t)(uintptr_t)first, (uint32_t)(uintptr_t)second);
}

#define record_switch contrail_rtems_record_switch

#endif

__attribute__((noipa)) static uint64_t time_calls(measured *function)
{
    rtems_interrupt_level level;
    rtems_interrupt_local_disable(level);
    rtems_tcb *self = _Thread_Get_executing();
    uint64_t start_ns = rtems_clock_get_uptime_nanoseconds();
    for (int i = 0; i < CALL_COUNT; i++)
        function(self, self);
    uint64_t elapsed_ns = rtems_clock_get_uptime_nanoseconds() - start_ns;
    rtems_interrupt_local_enable(level);
    return elapsed_ns;
}

static void yield_for_ever(rtems_task_argument unused)
{
    (void)unused;
    for (;;)
        rtems_task_wake_after(RTEMS_YIELD_PROCESSOR);
}

/* Whole switches, with whatever leads to the record. */
static uint64_t time_yields(void)
{
    start_task("PEER", CONFIGURE_INIT_TASK_PRIORITY, yield_for_ever, 0);
    uint64_t start_ns = rtems_clock_get_uptime_nanoseconds();
    for (int i = 0; i < CALL_COUNT / 2; i++)
        rtems_task_wake_after(RTEMS_YIELD_PROCESSOR);
    return rtems_clock_get_uptime_nanoseconds() - start_ns;
}

static void run(void)
{
    uint64_t empty_ns = time_calls(do_nothing);
    printf("test: cost calls=%d event=%" PRIu64, CALL_COUNT, time_calls(record_event) - empty_ns);
    printf(" switch=%" PRIu64, time_calls(record_switch) - empty_ns);
    printf(" yield=%" PRIu64 "\n", time_yields());
}
