/* RTEMS 6 and 7, uniprocessor and SMP. See docs/rtems-port.md. */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#include <bsp.h>
#include <rtems/score/percpu.h>
#include <rtems/score/thread.h>

#if __RTEMS_MAJOR__ < 6
#error "the recorder needs RTEMS 6 or later; contrail reads RTEMS 5's own event records"
#endif

CONTRAIL_EXTERN int16_t contrail_rtems_own_priority(uint32_t id, int16_t last_known);
#define CONTRAIL_THREAD_PRIORITY contrail_rtems_own_priority

/* Only the configured CPUs get memory. */
#ifdef RTEMS_SMP
#define CONTRAIL_RING_COUNT CPU_MAXIMUM_PROCESSORS
#else
#define CONTRAIL_RING_COUNT 1
#endif

#undef CONTRAIL_CURRENT_THREAD
#define CONTRAIL_CURRENT_THREAD() (_Thread_Get_executing()->Object.id)

/* Every BSP's linker script keeps and sorts these, and many refuse any other section. */
#define CONTRAIL_EVENT_SECTION ".rtemsroset.contrail.content"
#define CONTRAIL_EVENTS_BEGIN contrail_events_begin
#define CONTRAIL_EVENTS_END contrail_events_end

#define CONTRAIL_COUNTER_BITS 32

typedef ISR_Level contrail_port_key;

/* The CPU counter. Reading it without a call spares each event a stack frame. */
CONTRAIL_INLINE uint32_t contrail_port_counter(void)
{
#if defined(BSP_ARM_A9MPCORE_GT_BASE) && BSP_ARM_A9MPCORE_GT_BASE != 0
    return *(volatile uint32_t *)BSP_ARM_A9MPCORE_GT_BASE;
#else
    return _CPU_Counter_read();
#endif
}

/* A file that records only with interrupts masked may define CONTRAIL_RTEMS_IS_MASKED. */
CONTRAIL_INLINE uint32_t contrail_port_enter(contrail_port_key *key)
{
#ifdef CONTRAIL_RTEMS_IS_MASKED
    *key = 0;
#else
    _ISR_Local_disable(*key);
#endif
    return _SMP_Get_current_processor();
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
#ifdef CONTRAIL_RTEMS_IS_MASKED
    (void)key;
#else
    _ISR_Local_enable(key);
#endif
}

CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
    (void)key;
    return _ISR_Is_in_progress();
}

#endif
