/* The trace's time: RTEMS's uptime, from the best counter that the BSP has. */
#include "port.h"

#include <rtems/counter.h>
#include <rtems/score/timecounter.h>
#include <rtems/score/watchdogimpl.h>
#include <rtems/sysinit.h>

#include <sys/timetc.h>

#ifdef CONTRAIL_RTEMS_LEON3
#include <bsp/leon3.h>
#endif

#define NS_PER_S 1000000000
#define POLLS_PER_WRAP 8
/* Of the 32 bits of a second's fraction. What is left steps by 15 ns, and wraps in a minute. */
#define UPTIME_SHIFT 6

WRAP(_Timecounter_Set_clock);

CONTRAIL_DEFINE(date_set);

#ifdef CONTRAIL_RTEMS_LEON3

struct contrail_leon3_counter contrail_leon3_counter;

uint32_t contrail_rtems_find_counter(void)
{
    const volatile uint32_t *address = leon3_timecounter_instance.counter_register;
    contrail_leon3_counter.address = address;
    /* The BSP falls back on one of the general-purpose timers, which count down. */
    if ((uintptr_t)address - (uintptr_t)LEON3_Timer_Regs < sizeof(gptimer))
        contrail_leon3_counter.inversion = UINT32_MAX;
    return rtems_counter_frequency();
}

#define uses_timecounter() false

#elif defined(CONTRAIL_RTEMS_CALLS_COUNTER)

CPU_Counter_ticks (*contrail_rtems_read_counter)(void) = _CPU_Counter_read;

static CPU_Counter_ticks read_timecounter(void)
{
    return (CPU_Counter_ticks)(_Timecounter_Sbinuptime() >> UPTIME_SHIFT);
}

/* Many BSPs have a stand-in that adds 1 at each reading, and claims to do so in a nanosecond. */
static bool is_counter_a_stub(void)
{
    CPU_Counter_ticks first = _CPU_Counter_read();
    return rtems_counter_frequency() == NS_PER_S && _CPU_Counter_read() - first <= 1;
}

uint32_t contrail_rtems_find_counter(void)
{
    if (!is_counter_a_stub())
        return rtems_counter_frequency();
    contrail_rtems_read_counter = read_timecounter;
    return UINT32_C(1) << (32 - UPTIME_SHIFT);
}

#define uses_timecounter() (contrail_rtems_read_counter == read_timecounter)

#else

uint32_t contrail_rtems_find_counter(void)
{
    return rtems_counter_frequency();
}

#define uses_timecounter() false

#endif

static uint64_t frequency_hz(void)
{
    return contrail_recorder.clocks[0].clock.frequency_hz;
}

static void poll_clock(Watchdog_Control *watchdog)
{
    contrail_clock_poll();
    uint64_t ticks =
        (UINT64_C(1) << 32) / POLLS_PER_WRAP * rtems_clock_get_ticks_per_second() / frequency_hz();
    ISR_Level level;
    _ISR_Local_disable(level);
    _Watchdog_Per_CPU_insert_ticks(watchdog, _Watchdog_Get_CPU(watchdog),
                                   (Watchdog_Interval)MAX(MIN(ticks, INT32_MAX), 1));
    _ISR_Local_enable(level);
}

void contrail_rtems_start_clock(void)
{
    static Watchdog_Control watchdog;
    contrail_recorder.clocks[0].clock.offset_ns = CONTRAIL_BEFORE_TIME_NS;
    _Watchdog_Preinitialize(&watchdog, _Per_CPU_Get_snapshot());
    _Watchdog_Initialize(&watchdog, poll_clock);
    poll_clock(&watchdog);
}

/* A clock driver with no counter of its own leaves the dummy in place, which moves at each tick. */
static uint32_t timecounter_resolution_ns(void)
{
    if (_Timecounter->tc_quality < 0)
        return rtems_configuration_get_nanoseconds_per_tick();
    return (uint32_t)howmany(NS_PER_S, _Timecounter->tc_frequency);
}

static void follow_uptime(void)
{
    if (!contrail_rtems_has_started())
        return;
    contrail_clock_set_time((int64_t)rtems_clock_get_uptime_nanoseconds());
    contrail_rtems_watch_ticks(frequency_hz());
    if (uses_timecounter())
        contrail_recorder.journal.abilities.resolution_ns = timecounter_resolution_ns();
    /* Again, because the counter may have stood still until now. */
    contrail_measure_cost(&contrail_rings[_SMP_Get_current_processor()]);
}

/* Uptime begins with the clock driver, which comes third. */
RTEMS_SYSINIT_ITEM(follow_uptime, RTEMS_SYSINIT_DEVICE_DRIVERS, RTEMS_SYSINIT_ORDER_FOURTH);

/* The caller holds the lock of the time of day, so calls do not overlap. */
void __wrap__Timecounter_Set_clock(const struct bintime *time, ISR_lock_Context *context)
{
    struct timespec date;
    bintime2timespec(time, &date);
    int64_t unix_ns = (int64_t)date.tv_sec * NS_PER_S + date.tv_nsec;
    contrail_clock_set_unix_time(unix_ns);
    contrail_date_set((uint64_t)unix_ns);
    __real__Timecounter_Set_clock(time, context);
}
