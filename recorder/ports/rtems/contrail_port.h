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
/* It has the maps judge a thread again whenever that changes. */
#define CONTRAIL_PORT_FOLLOWS_PRIORITY

/* Once its clock is set up. */
#define CONTRAIL_PORT_CALLS_ON_START

#ifndef CONTRAIL_MAX_CHANGES
#define CONTRAIL_MAX_CHANGES 128
#endif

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

#ifndef CONTRAIL_INLINE_EVENTS
#define CONTRAIL_INLINE_EVENTS 1
#endif

/* GCC 12 would gather the fields in vector or 64-bit registers, which takes more instructions. */
#define CONTRAIL_FIELD_QUALIFIER volatile

#if defined(LIBBSP_SPARC_LEON3_BSP_H) && !defined(LEON3_HAS_ASR_22_23_UP_COUNTER) &&               \
    !defined(LEON3_DSU_BASE)
#define CONTRAIL_RTEMS_LEON3
/* The register that the BSP has found, or NULL for the CPU's own. Some count down. */
CONTRAIL_EXTERN struct contrail_leon3_counter {
    const volatile uint32_t *address;
    uint32_t inversion;
} contrail_leon3_counter;
#elif defined(BSP_ARM_A9MPCORE_GT_BASE) && BSP_ARM_A9MPCORE_GT_BASE != 0
#define CONTRAIL_RTEMS_A9MPCORE
#elif !defined(LIBBSP_RISCV_GENERIC_H) && !defined(__PPC__)
#define CONTRAIL_RTEMS_CALLS_COUNTER
/* The BSP's CPU counter or, if that is a stub, the time that its clock driver keeps. */
CONTRAIL_EXTERN CPU_Counter_ticks (*contrail_rtems_read_counter)(void);
#endif

/* The CPU counter. Where it can be read without a call, an event needs no stack frame. */
CONTRAIL_INLINE uint32_t contrail_port_counter(void)
{
#if defined(CONTRAIL_RTEMS_CALLS_COUNTER)
    return contrail_rtems_read_counter();
#elif defined(CONTRAIL_RTEMS_A9MPCORE)
    return *(volatile uint32_t *)BSP_ARM_A9MPCORE_GT_BASE;
#elif defined(LIBBSP_RISCV_GENERIC_H)
    return *_RISCV_Counter;
#elif defined(CONTRAIL_RTEMS_LEON3)
    if (RTEMS_PREDICT_TRUE(contrail_leon3_counter.address != NULL))
        return *contrail_leon3_counter.address ^ contrail_leon3_counter.inversion;
    uint32_t cycles;
    __asm__ volatile("mov %%asr23, %0" : "=r"(cycles));
    return cycles;
#else
    return _CPU_Counter_read();
#endif
}

/* A file that records only with interrupts masked may define CONTRAIL_RTEMS_IS_MASKED. */
CONTRAIL_INLINE void contrail_rtems_mask(contrail_port_key *key)
{
#ifdef CONTRAIL_RTEMS_IS_MASKED
    *key = 0;
#elif defined(ARM_MULTILIB_ARCH_V4) && __ARM_ARCH >= 7
    /* As RTEMS does, less a barrier that masking does not need. */
    __asm__ volatile("mrs %0, cpsr\n\tcpsid i" : "=r"(*key) : : "memory");
#else
    _ISR_Local_disable(*key);
#endif
}

#ifdef RTEMS_SMP

/* A register points to each CPU's control block, whose padding has room for the ring's address. */
#define CONTRAIL_RTEMS_RING_OF(cpu)                                                                \
    (((struct contrail_ring **)((Per_CPU_Control_envelope *)(cpu) + 1))[-1])
#define CONTRAIL_PORT_ENTER_RING(key)                                                              \
    (contrail_rtems_mask(key), CONTRAIL_RTEMS_RING_OF(_Per_CPU_Get_snapshot()))

#endif

CONTRAIL_INLINE uint32_t contrail_port_enter(contrail_port_key *key)
{
    contrail_rtems_mask(key);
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
