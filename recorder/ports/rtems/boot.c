/* Starting the recorder during system initialization. */
#include "port.h"

#include <rtems/bspIo.h>
#include <rtems/counter.h>
#include <rtems/malloc.h>
#include <rtems/sysinit.h>

#ifndef CONTRAIL_RTEMS_MODE
#define CONTRAIL_RTEMS_MODE CONTRAIL_FLIGHT_RECORDER
#endif

#define PACKET_COUNT (CONTRAIL_RTEMS_RING_SIZE / CONTRAIL_RTEMS_PACKET_SIZE)

#define ABILITIES                                                                                  \
    (CONTRAIL_ALL_LOCK_WAITS | CONTRAIL_ALL_PERIODS | CONTRAIL_ALL_PERIOD_WAITS |                  \
     CONTRAIL_ALL_LOCK_HOLDS | CONTRAIL_ALL_QUEUES | CONTRAIL_ALL_HEAP | CONTRAIL_ALL_LATE_TICKS | \
     CONTRAIL_ALL_PREEMPTION | CONTRAIL_ALL_OBJECT_NAMES |                                         \
     (CONTRAIL_RTEMS_STACK_MARKS ? CONTRAIL_STACK_MARKS : 0))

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

RTEMS_INTERRUPT_LOCK_DEFINE(static, hints_lock, "Contrail hints")

void contrail_rtems_hint_set(struct thread_hint *hint, const void *value)
{
    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&hints_lock, &context);
    *hint = (struct thread_hint){_Thread_Executing, value};
    rtems_interrupt_lock_release(&hints_lock, &context);
}

const void *contrail_rtems_hint_get(struct thread_hint *hint)
{
    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&hints_lock, &context);
    const void *value = hint->thread == _Thread_Executing ? hint->value : NULL;
    rtems_interrupt_lock_release(&hints_lock, &context);
    return value;
}

void contrail_rtems_hint_clear(struct thread_hint *hint)
{
    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&hints_lock, &context);
    if (hint->thread == _Thread_Executing)
        hint->value = NULL;
    rtems_interrupt_lock_release(&hints_lock, &context);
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

static void start_recorder(void)
{
    assign_rings();
    static struct contrail_name_slot names[CONTRAIL_RTEMS_NAME_COUNT];
    uint32_t cpu_count = rtems_scheduler_get_processor_maximum();
    struct contrail_config config = {
        .memory = rtems_calloc(cpu_count, CONTRAIL_RTEMS_RING_SIZE),
        .packet_size = CONTRAIL_RTEMS_PACKET_SIZE,
        .packet_count = PACKET_COUNT,
        .frequency_hz = contrail_rtems_find_counter(),
        .mode = CONTRAIL_RTEMS_MODE,
        .names = names,
        .name_count = RTEMS_ARRAY_SIZE(names),
        .boot_id = rtems_counter_read(),
        .system = "rtems",
        .abilities = ABILITIES,
    };
    if (!contrail_start(&config)) {
        printk("contrail: not recording: %s\n",
               config.memory ? "bad packet size or no CPU counter" : "no memory for the rings");
        return;
    }
    use_rings(cpu_count);
    contrail_rtems_start_clock();
    if (contrail_on_start)
        contrail_on_start();
    if (&contrail_drains_itself) { /* The clock tick alone could outrun the console. */
        contrail_enable("interrupt_*", false);
        contrail_enable("clock_tick", false);
    }
    contrail_rtems_watch_threads();
}

static void contrail_rtems_start(void)
{
    start_recorder();
    /* Even if the recorder has not started, because the handlers are reached through it. */
    contrail_rtems_watch_interrupts();
}

/* From here on each CPU has an executing thread, and no other thread has been created. */
RTEMS_SYSINIT_ITEM(contrail_rtems_start, RTEMS_SYSINIT_IDLE_THREADS, RTEMS_SYSINIT_ORDER_LAST);
