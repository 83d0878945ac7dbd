/*
 * Bare-metal Cortex-M, in privileged mode. Handlers that the mask does not hold off must not
 * record: NMI, faults, and with CONTRAIL_BASEPRI the interrupts that are more urgent than that.
 * They may dump, and call what is in contrail/fault.h.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#if defined(CONTRAIL_RING_COUNT) && CONTRAIL_RING_COUNT > 1 && !defined(CONTRAIL_READ_COUNTER)
#error "each CPU has its own cycle counter: define CONTRAIL_READ_COUNTER() as one that they share"
#endif

#if defined(CONTRAIL_RING_COUNT) && CONTRAIL_RING_COUNT > 1 && !defined(CONTRAIL_CURRENT_CPU)
#error "each part numbers its cores in its own way: define CONTRAIL_CURRENT_CPU()"
#endif

/* The Cortex-M0, M0+, M1 and M23 have no BASEPRI, DWT_CYCCNT or fault status registers. */
#define CONTRAIL_IS_MAINLINE (__ARM_ARCH_ISA_THUMB == 2)

#if defined(CONTRAIL_BASEPRI) && !CONTRAIL_IS_MAINLINE
#error "this processor has no BASEPRI"
#endif

#define CONTRAIL_PORT_COUNTER_BITS 32
#define CONTRAIL_SYSTEM_WORD(address) (*(volatile uint32_t *)(address))

typedef uint32_t contrail_port_key;

/* Starts DWT_CYCCNT. contrail_start() does so too, unless the board names another counter. */
static inline void contrail_enable_cycle_counter(void)
{
    if (!CONTRAIL_IS_MAINLINE)
        return;
    CONTRAIL_SYSTEM_WORD(0xe000edfc) |= 1u << 24;  /* DEMCR.TRCENA */
    CONTRAIL_SYSTEM_WORD(0xe0001fb0) = 0xc5acce55; /* DWT_LAR: the Cortex-M7 starts locked. */
    CONTRAIL_SYSTEM_WORD(0xe0001000) |= 1;         /* DWT_CTRL.CYCCNTENA */
}

/* DWT_CYCCNT. Where there is none the time stands still, which the host reports. */
CONTRAIL_INLINE uint32_t contrail_port_own_counter(void)
{
    return CONTRAIL_IS_MAINLINE ? CONTRAIL_SYSTEM_WORD(0xe0001004) : 0;
}

CONTRAIL_INLINE contrail_port_key contrail_port_mask(void)
{
    contrail_port_key key;
#ifdef CONTRAIL_BASEPRI
    __asm__ volatile("mrs %0, basepri\n\tmsr basepri_max, %1"
                     : "=&r"(key)
                     : "r"(CONTRAIL_BASEPRI)
                     : "memory");
#else
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(key) : : "memory");
#endif
    return key;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
#ifdef CONTRAIL_BASEPRI
    __asm__ volatile("msr basepri, %0" : : "r"(key) : "memory");
#else
    __asm__ volatile("msr primask, %0" : : "r"(key) : "memory");
#endif
}

CONTRAIL_INLINE uintptr_t contrail_port_cpu(void)
{
    return 0;
}

CONTRAIL_INLINE uint32_t contrail_exception_number(void)
{
    uint32_t number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return number;
}

CONTRAIL_INLINE bool contrail_port_is_handler(contrail_port_key key)
{
    (void)key;
    return contrail_exception_number() != 0;
}

CONTRAIL_INLINE bool contrail_port_start(void)
{
#ifndef CONTRAIL_READ_COUNTER
    contrail_enable_cycle_counter();
#endif
#ifdef CONTRAIL_BASEPRI
    /* A priority that was not shifted into the bits that the part has would mask nothing. */
    contrail_port_key key, level;
    __asm__ volatile("mrs %0, basepri\n\tmsr basepri_max, %2\n\tmrs %1, basepri\n\tmsr basepri, %0"
                     : "=&r"(key), "=&r"(level)
                     : "r"(CONTRAIL_BASEPRI));
    return level != 0 && level <= (CONTRAIL_BASEPRI);
#else
    return true;
#endif
}
#define CONTRAIL_PORT_START() contrail_port_start()

#ifndef CONTRAIL_COUNTS_CORE_CYCLES
#ifdef CONTRAIL_READ_COUNTER
#define CONTRAIL_COUNTS_CORE_CYCLES 0
#else
#define CONTRAIL_COUNTS_CORE_CYCLES 1
#endif
#endif

#if CONTRAIL_COUNTS_CORE_CYCLES

/*
 * On some parts the counter stops in sleep, while SysTick, which is no faster, counts down on. If
 * SysTick is no lower than at the last call then it has wrapped, so a known time has passed.
 */
static inline bool contrail_port_counter_has_stopped(uint32_t cycles)
{
    static uint32_t last_cycles, last_value, last_reload;
#ifndef CONTRAIL_READ_COUNTER
    if (cycles == contrail_port_own_counter())
        return true;
#endif
    if (contrail_exception_number() != 15)
        return false;
    uint32_t reload = CONTRAIL_SYSTEM_WORD(0xe000e014);
    uint32_t value = CONTRAIL_SYSTEM_WORD(0xe000e018);
    uint32_t step = cycles - last_cycles;
    bool has_stopped = reload == last_reload && value >= last_value && step < reload &&
                       step + (value - last_value) < reload - reload / 16;
    last_cycles = cycles;
    last_value = value;
    last_reload = reload;
    return has_stopped;
}
#define CONTRAIL_PORT_COUNTER_HAS_STOPPED contrail_port_counter_has_stopped

#endif

#include <contrail/bare_port.h>

#endif
