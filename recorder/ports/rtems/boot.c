/* Starting the recorder during system initialization, and keeping its clock. */
#include "port.h"

#include "../../core/core.h"

#include <rtems/bspIo.h>
#include <rtems/counter.h>
#include <rtems/malloc.h>
#include <rtems/score/watchdogimpl.h>
#include <rtems/sysinit.h>

#ifdef CONTRAIL_RTEMS_LEON3
#include <bsp/leon3.h>
#endif

#ifndef CONTRAIL_RTEMS_MODE
#define CONTRAIL_RTEMS_MODE CONTRAIL_FLIGHT_RECORDER
#endif

#define PACKET_COUNT (CONTRAIL_RTEMS_RING_SIZE / CONTRAIL_RTEMS_PACKET_SIZE)
#define POLLS_PER_WRAP 8

_Static_assert(PACKET_COUNT >= 2 && (PACKET_COUNT & (PACKET_COUNT - 1)) == 0,
               "CONTRAIL_RTEMS_RING_SIZE must be a power of two of packets, and at least two");

/* Defined if each traced call is printed as it happens. */
extern const bool contrail_drains_itself __attribute__((weak));

/* The linker sorts the events between these. */
const struct contrail_event contrail_events_begin[0] RTEMS_SECTION(".rtemsroset.contrail.begin");
const struct contrail_event contrail_events_end[0] RTEMS_SECTION(".rtemsroset.contrail.end");

RTEMS_INTERRUPT_LOCK_DEFINE(static, names_lock, "Contrail names")

void contrail_rtems_lock_names(rtems_interrupt_lock_context *context)
{
    rtems_interrupt_lock_acquire(&names_lock, context);
}

void contrail_rtems_unlock_names(rtems_interrupt_lock_context *context)
{
    rtems_interrupt_lock_release(&names_lock, context);
}

static void poll_clock(Watchdog_Control *watchdog)
{
    contrail_clock_poll();
    uint64_t ticks = (UINT64_C(1) << 32) / POLLS_PER_WRAP * rtems_clock_get_ticks_per_second() /
                     rtems_counter_frequency();
    ISR_Level level;
    _ISR_Local_disable(level);
    _Watchdog_Per_CPU_insert_ticks(watchdog, _Watchdog_Get_CPU(watchdog),
                                   (Watchdog_Interval)MAX(MIN(ticks, INT32_MAX), 1));
    _ISR_Local_enable(level);
}

static void start_polling_clock(void)
{
    static Watchdog_Control watchdog;
    _Watchdog_Preinitialize(&watchdog, _Per_CPU_Get_snapshot());
    _Watchdog_Initialize(&watchdog, poll_clock);
    poll_clock(&watchdog);
}

/* The recorder is built for the most CPUs that RTEMS allows. Nothing has been recorded yet. */
static void use_rings(uint32_t count)
{
    struct contrail_anchor *anchor = &contrail_recorder.anchor;
    contrail_recorder.rings_in_use = count;
    anchor->identity.ring_count = (uint16_t)count;
    anchor->crc = contrail_crc(0, anchor, offsetof(struct contrail_anchor, crc));
}

#ifdef RTEMS_SMP
_Static_assert(sizeof(Per_CPU_Control_envelope) - sizeof(Per_CPU_Control) >= sizeof(void *),
               "a CPU's control block has no padding for the address of its ring");
#endif

static void assign_rings(void)
{
#ifdef RTEMS_SMP
    for (uint32_t i = 0; i < _SMP_Processor_configured_maximum; i++)
        CONTRAIL_RTEMS_RING_OF(_Per_CPU_Get_by_index(i)) = &contrail_rings[i];
#endif
}

#ifdef CONTRAIL_RTEMS_LEON3

struct contrail_leon3_counter contrail_leon3_counter;

static void find_counter(void)
{
    const volatile uint32_t *address = leon3_timecounter_instance.counter_register;
    contrail_leon3_counter.address = address;
    /* The BSP falls back on one of the general-purpose timers, which count down. */
    if ((uintptr_t)address - (uintptr_t)LEON3_Timer_Regs < sizeof(gptimer))
        contrail_leon3_counter.inversion = UINT32_MAX;
}

#else

static void find_counter(void)
{
}

#endif

static void contrail_rtems_start(void)
{
    assign_rings();
    find_counter();
    static struct contrail_name_slot names[CONTRAIL_RTEMS_NAME_COUNT];
    uint32_t cpu_count = rtems_scheduler_get_processor_maximum();
    struct contrail_config config = {
        .memory = rtems_calloc(cpu_count, CONTRAIL_RTEMS_RING_SIZE),
        .packet_size = CONTRAIL_RTEMS_PACKET_SIZE,
        .packet_count = PACKET_COUNT,
        .frequency_hz = rtems_counter_frequency(),
        .mode = CONTRAIL_RTEMS_MODE,
        .names = names,
        .name_count = RTEMS_ARRAY_SIZE(names),
        .boot_id = rtems_counter_read(),
        .system = "rtems",
    };
    if (!contrail_start(&config)) {
        printk("contrail: not recording: %s\n",
               config.memory ? "bad packet size or no CPU counter" : "no memory for the rings");
        return;
    }
    use_rings(cpu_count);
    if (&contrail_drains_itself) /* The clock tick alone could outrun the console. */
        contrail_enable("interrupt_*", false);
    start_polling_clock();
    contrail_rtems_watch_threads();
}

/* From here on each CPU has an executing thread, and no other thread has been created. */
RTEMS_SYSINIT_ITEM(contrail_rtems_start, RTEMS_SYSINIT_IDLE_THREADS, RTEMS_SYSINIT_ORDER_LAST);

/* Even if the recorder does not start, because the handlers are reached through it. */
RTEMS_SYSINIT_ITEM(contrail_rtems_watch_interrupts, RTEMS_SYSINIT_IDLE_THREADS,
                   RTEMS_SYSINIT_ORDER_LAST);
