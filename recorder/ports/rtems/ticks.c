/*
 * When each clock tick was due. No BSP says, but ticks are due at even intervals and none comes
 * early, so the promptest of them give the phase.
 */
#include "port.h"

#include <rtems/score/watchdogimpl.h>

#define LEAST_REPORTED_NS 1000
/* If so many in a row are late, the tick's oscillator is slower than the counter's. */
#define TICKS_PER_WINDOW 16
/* A timer that makes up for lost ticks sends them within this part of an interval. */
#define CATCH_UP_DIVISOR 8
#define NS_FRACTION_BITS 16

WRAP(_Watchdog_Tick);

CONTRAIL_DEFINE(clock_tick);

static uint32_t interval_cycles;
static uint64_t scaled_ns_per_cycle;

static struct ticks {
    uint32_t due_cycles CONTRAIL_OWN_CACHE_LINE; /* These two are of the last one. */
    uint32_t entry_cycles;
    uint32_t least_late_cycles; /* In this window. */
    uint32_t count;
    uint32_t max_late_ns;
} all_ticks[CONTRAIL_RING_COUNT];

void contrail_rtems_watch_ticks(uint64_t frequency_hz)
{
    interval_cycles =
        (uint32_t)(frequency_hz * rtems_configuration_get_microseconds_per_tick() / 1000000);
    scaled_ns_per_cycle = (UINT64_C(1000000000) << NS_FRACTION_BITS) / frequency_hz;
}

static uint32_t to_ns(uint32_t cycles)
{
    return (uint32_t)MIN(cycles * scaled_ns_per_cycle >> NS_FRACTION_BITS, UINT32_MAX);
}

static uint32_t next_due_cycles(const struct ticks *ticks, uint32_t entry_cycles)
{
    uint32_t last_late = ticks->entry_cycles - ticks->due_cycles;
    bool has_lost_some = last_late >= interval_cycles &&
                         entry_cycles - ticks->entry_cycles > interval_cycles / CATCH_UP_DIVISOR;
    uint32_t due = ticks->due_cycles + interval_cycles;
    if (RTEMS_PREDICT_FALSE(has_lost_some))
        due += last_late / interval_cycles * interval_cycles;
    if (ticks->count % TICKS_PER_WINDOW == 0)
        due += ticks->least_late_cycles % interval_cycles;
    return ticks->count == 0 || (int32_t)(entry_cycles - due) < 0 ? entry_cycles : due;
}

static void note_tick(struct ticks *ticks, uint32_t entry_cycles)
{
    ticks->due_cycles = next_due_cycles(ticks, entry_cycles);
    ticks->entry_cycles = entry_cycles;
    uint32_t late = entry_cycles - ticks->due_cycles;
    if (ticks->count++ % TICKS_PER_WINDOW == 0 || late < ticks->least_late_cycles)
        ticks->least_late_cycles = late;
    uint32_t late_ns = to_ns(late);
    if (late_ns >= LEAST_REPORTED_NS)
        contrail_clock_tick(late_ns);
}

void __wrap__Watchdog_Tick(Per_CPU_Control *cpu)
{
    /* Some drivers tick for all CPUs in the first one's interrupt. */
    if (interval_cycles > 0 && cpu == _Per_CPU_Get_snapshot())
        note_tick(&all_ticks[_Per_CPU_Get_index(cpu)], contrail_rtems_enter_tick());
    __real__Watchdog_Tick(cpu);
}

uint32_t contrail_rtems_ns_since_tick(void)
{
    struct ticks *ticks = &all_ticks[_SMP_Get_current_processor()];
    uint32_t late_ns = to_ns(contrail_low_cycles() - ticks->due_cycles);
    if (late_ns > ticks->max_late_ns)
        CONTRAIL_STORE(ticks->max_late_ns, late_ns, RELAXED);
    return late_ns;
}

uint32_t contrail_rtems_max_ns_since_tick(void)
{
    uint32_t max_ns = 0;
    for (uint32_t cpu = 0; cpu < _SMP_Get_processor_maximum(); cpu++)
        max_ns = MAX(max_ns, CONTRAIL_LOAD(all_ticks[cpu].max_late_ns, RELAXED));
    return max_ns;
}
