/* When each tick was due, and the periodic jobs of xTaskDelayUntil(). */
#include "port.h"

#define NS_PER_S 1000000000u
#define TICK_NS (NS_PER_S / (uint32_t)configTICK_RATE_HZ)
#define FRACTION_BITS 16
/* The tick may be slower than its nominal rate by one part in this many. */
#define DRIFT 1024

CONTRAIL_DEFINE(period_due);
CONTRAIL_DEFINE(period_wait);
CONTRAIL_DEFINE(period_cancel);

/* The kernel's lock guards it. */
static struct {
    uint32_t length_cycles;
    uint32_t cycle_ns;   /* With FRACTION_BITS. */
    uint32_t due_cycles; /* Of the latest tick. */
    uint32_t next_cycles;
    uint32_t count;  /* The kernel's, once it has caught up with that tick. */
    uint32_t pended; /* Those that came while the scheduler was suspended. */
    bool is_in_step; /* Otherwise nothing is known of when the next is due. */
} tick;

/* By hand, because a library's 64-bit division takes more ROM than this whole file. */
static uint32_t divide_with_fraction(uint32_t dividend, uint32_t divisor)
{
    uint32_t quotient = dividend / divisor;
    uint32_t rest = dividend % divisor;
    for (int i = 0; i < FRACTION_BITS; i++) {
        bool bit = rest >= divisor - rest;
        rest += bit ? rest - divisor : rest;
        quotient = quotient * 2 + bit;
    }
    return quotient;
}

bool contrail_freertos_learn_frequency(uint64_t frequency_hz)
{
    uint32_t hz = (uint32_t)frequency_hz;
    if (hz != frequency_hz || hz <= NS_PER_S >> FRACTION_BITS || hz < configTICK_RATE_HZ)
        return false;
    tick.length_cycles = hz / (uint32_t)configTICK_RATE_HZ;
    tick.cycle_ns = divide_with_fraction(NS_PER_S, hz);
    tick.is_in_step = false;
    return true;
}

bool contrail_freertos_is_started(void)
{
    return tick.length_cycles != 0;
}

/* No tick comes early, so the least delayed ones show when the others were due. */
static void follow_tick(void)
{
    uint32_t now_cycles = contrail_low_cycles();
    uint32_t late_cycles = now_cycles - tick.next_cycles;
    if (!tick.is_in_step || (int32_t)late_cycles < 0)
        late_cycles = 0;
    tick.due_cycles = now_cycles - late_cycles;
    tick.is_in_step = true;

    late_cycles %= tick.length_cycles; /* The ticks that were due meanwhile are lost. */
    uint32_t drift_cycles = tick.length_cycles / DRIFT + 1;
    tick.next_cycles = now_cycles + tick.length_cycles -
                       (late_cycles > drift_cycles ? late_cycles - drift_cycles : 0);
}

void contrail_freertos_on_tick(uint32_t tick_count, bool is_suspended)
{
    if (!is_suspended && tick.pended > 0) { /* The kernel is catching up. */
        tick.pended--;
        return;
    }
    contrail_clock_poll();
    if (contrail_freertos_is_started())
        follow_tick();
    tick.count = tick_count + tick.pended + 1;
    tick.pended += is_suspended;
}

void contrail_freertos_on_sleep(void)
{
    tick.is_in_step = false;
}

/* After a sleep without ticks. The kernel may have left the last one for the scheduler to count. */
void contrail_freertos_on_tick_step(uint32_t tick_count)
{
    contrail_clock_poll();
    tick.count = tick_count + tick.pended;
    if (!tick.is_in_step)
        tick.due_cycles = contrail_low_cycles();
    tick.is_in_step = false;
}

/* 0 for a tick that is yet to come, as when the wait for it was aborted. */
static uint32_t ns_since(TickType_t due_tick)
{
    TickType_t ticks = (TickType_t)(tick.count - due_tick);
    if (sizeof ticks == 2 ? (int16_t)ticks < 0 : (int32_t)ticks < 0)
        return 0;
    uint64_t ns =
        (uint64_t)(uint32_t)ticks * TICK_NS +
        ((uint64_t)(contrail_low_cycles() - tick.due_cycles) * tick.cycle_ns >> FRACTION_BITS);
    return ns < UINT32_MAX ? (uint32_t)ns : UINT32_MAX;
}

void contrail_freertos_release(task_block *task, TickType_t due_tick)
{
    uint32_t period_ticks = notes_of(task)->period_ticks;
    notes_of(task)->period_ticks = 0;
    if (period_ticks > 0)
        contrail_period_due((uint64_t)period_ticks * TICK_NS, id_of(task), ns_since(due_tick));
}

#if INCLUDE_xTaskDelayUntil || INCLUDE_vTaskDelayUntil

BaseType_t contrail_freertos_delay_until(TickType_t *wake_tick, TickType_t period_ticks);

/* A task that waits is released by its wake-up. One that is late goes straight on. */
BaseType_t contrail_freertos_delay_until(TickType_t *wake_tick, TickType_t period_ticks)
{
    task_block *task = contrail_freertos_current_task();
    uint64_t ticks = period_ticks;
    if (task && ticks <= MAX_PERIOD_TICKS) {
        taskENTER_CRITICAL();
        notes_of(task)->period_ticks = ticks & MAX_PERIOD_TICKS;
        contrail_period_wait(id_of(task));
        taskEXIT_CRITICAL();
    }
#if KERNEL_VERSION < 100402
    BaseType_t has_waited = pdTRUE; /* Its callers take no result. */
    vTaskDelayUntil(wake_tick, period_ticks);
#else
    BaseType_t has_waited = xTaskDelayUntil(wake_tick, period_ticks);
#endif
    if (task && notes_of(task)->period_ticks > 0) {
        taskENTER_CRITICAL();
        contrail_period_miss(id_of(task));
        contrail_freertos_release(task, *wake_tick);
        taskEXIT_CRITICAL();
    }
    return has_waited;
}

#endif

void contrail_freertos_cancel_period(void)
{
    contrail_period_cancel(contrail_freertos_current_thread());
}
