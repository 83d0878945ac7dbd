/*
 * Interrupts. The BSP dispatches through one table and installs handlers in whichever table a weak
 * function gives it, which is there so that a recorder can stand between the two.
 */
#include "port.h"

#include <bsp/irq-generic.h>
#include <rtems/record.h>
#include <rtems/sysinit.h>

WRAP(_Record_Interrupt_initialize);

/* With CONFIGURE_RECORD_INTERRUPTS_ENABLED, RTEMS would take our place in the table. */
void __wrap__Record_Interrupt_initialize(void)
{
}

static void declare_interrupts(uint32_t ability)
{
    uint32_t *flags = &contrail_recorder.journal.abilities.flags;
    CONTRAIL_STORE(*flags,
                   (*flags & ~(CONTRAIL_NO_INTERRUPTS | CONTRAIL_NO_TICK_INTERRUPT)) | ability,
                   RELAXED);
}

/* A BSP with an index table looks for free entries in the table that we would fill. */
#if defined(BSP_INTERRUPT_USE_INDEX_TABLE) || BSP_INTERRUPT_VECTOR_COUNT == 0

void contrail_rtems_watch_interrupts(void)
{
    declare_interrupts(CONTRAIL_NO_INTERRUPTS);
}

uint32_t contrail_rtems_enter_tick(void)
{
    return contrail_low_cycles();
}

void contrail_rtems_hide_this_interrupt(void)
{
}

#else

static struct vector {
    rtems_interrupt_entry recorder;
    rtems_interrupt_entry *handlers;
    rtems_interrupt_entry **slot;
    const char *name; /* As last recorded. */
    bool is_hidden;
} vectors[BSP_INTERRUPT_VECTOR_COUNT];

/* Weak, so that it pulls no clock driver in. */
void Clock_isr(void *argument) RTEMS_WEAK;

/* The innermost on each CPU. */
static struct dispatch {
    struct vector *vector CONTRAIL_OWN_CACHE_LINE; /* NULL if there is none. */
    uint32_t entry_cycles;
} dispatching[CONTRAIL_RING_COUNT];

uint32_t contrail_rtems_enter_tick(void)
{
    const struct dispatch *innermost = &dispatching[_SMP_Get_current_processor()];
    if (!innermost->vector)
        return contrail_low_cycles();
    if (contrail_recorder.journal.abilities.flags & CONTRAIL_NO_TICK_INTERRUPT)
        declare_interrupts(CONTRAIL_ALL_INTERRUPTS);
    return innermost->entry_cycles;
}

void contrail_rtems_hide_this_interrupt(void)
{
    struct vector *vector =
        _ISR_Is_in_progress() ? dispatching[_SMP_Get_current_processor()].vector : NULL;
    if (vector)
        CONTRAIL_STORE(vector->is_hidden, true, RELAXED);
}

/* Weak too: RTEMS 7 defines it in an application that has CONFIGURE_RECORD_INTERRUPTS_ENABLED. */
RTEMS_WEAK rtems_interrupt_entry **bsp_interrupt_get_dispatch_table_slot(rtems_vector_number index)
{
    return &vectors[index].handlers;
}

static void record_name(struct vector *vector, rtems_vector_number number, const char *name)
{
    if (RTEMS_PREDICT_TRUE(CONTRAIL_LOAD(vector->name, RELAXED) == name))
        return;
    rtems_interrupt_lock_context context;
    contrail_rtems_lock_names(&context);
    CONTRAIL_STORE(vector->name, name, RELAXED);
    contrail_interrupt_name(number, name);
    contrail_rtems_unlock_names(&context);
}

/* RISC-V handles inter-processor interrupts itself, and then offers them to any handler. */
static bool needs_no_handler(rtems_vector_number number)
{
#if defined(RTEMS_SMP) && defined(RISCV_INTERRUPT_VECTOR_SOFTWARE)
    return number == RISCV_INTERRUPT_VECTOR_SOFTWARE;
#else
    (void)number;
    return false;
#endif
}

static void handle_spurious(rtems_vector_number number)
{
#ifdef RTEMS_SMP
    bsp_interrupt_spurious(number);
#else
    bsp_interrupt_handler_default(number);
#endif
}

static inline void trace(struct vector *vector, rtems_vector_number number, const char *name,
                         void (*handle)(rtems_vector_number, const rtems_interrupt_entry *),
                         const rtems_interrupt_entry *first)
{
    struct dispatch *innermost = &dispatching[_SMP_Get_current_processor()];
    struct vector *outer = innermost->vector;
    uint32_t outer_cycles = innermost->entry_cycles;
    innermost->vector = vector;
    innermost->entry_cycles = contrail_low_cycles();
    record_name(vector, number, name);
    bool is_shown = !CONTRAIL_LOAD(vector->is_hidden, RELAXED);
    if (is_shown)
        contrail_interrupt_entry(number);
    handle(number, first);
    if (is_shown)
        contrail_interrupt_exit(number);
    innermost->vector = outer;
    innermost->entry_cycles = outer_cycles;
}

static inline void call_handlers(rtems_vector_number number, const rtems_interrupt_entry *first)
{
    if (RTEMS_PREDICT_TRUE(first != NULL))
        bsp_interrupt_dispatch_entries(first);
    else if (!needs_no_handler(number))
        handle_spurious(number);
}

static void dispatch(void *argument)
{
    rtems_vector_number number = (rtems_vector_number)(uintptr_t)argument;
    struct vector *vector = &vectors[number];
    const rtems_interrupt_entry *first = bsp_interrupt_entry_load_acquire(vector->slot);
    trace(vector, number,
          first                      ? first->info
          : needs_no_handler(number) ? "IPI"
                                     : NULL,
          call_handlers, first);
}

#ifdef ARM_MULTILIB_ARCH_V7M

void _ARMV7M_Clock_handler(void);
WRAP(_ARMV7M_Clock_handler);

static inline void call_systick(rtems_vector_number number, const rtems_interrupt_entry *first)
{
    (void)number;
    (void)first;
    __real__ARMV7M_Clock_handler();
}

/* SysTick is an exception, which the BSP does not dispatch. It gets the number after the last. */
void __wrap__ARMV7M_Clock_handler(void)
{
    static struct vector systick;
    trace(&systick, BSP_INTERRUPT_VECTOR_COUNT, "Clock", call_systick, NULL);
}

#endif

/* A driver that installs another handler is found out at its first tick. */
static void look_for_tick(void)
{
    bool is_seen = !Clock_isr;
#ifdef ARM_MULTILIB_ARCH_V7M
    is_seen = true;
#endif
    for (rtems_vector_number i = 0; i < BSP_INTERRUPT_VECTOR_COUNT; i++)
        for (rtems_interrupt_entry *entry = vectors[i].handlers; entry; entry = entry->next)
            is_seen |= entry->handler == Clock_isr;
    if (is_seen && contrail_recorder.journal.abilities.flags & CONTRAIL_NO_TICK_INTERRUPT)
        declare_interrupts(CONTRAIL_ALL_INTERRUPTS);
}

RTEMS_SYSINIT_ITEM(look_for_tick, RTEMS_SYSINIT_DEVICE_DRIVERS, RTEMS_SYSINIT_ORDER_FOURTH);

void contrail_rtems_watch_interrupts(void)
{
    declare_interrupts(CONTRAIL_NO_INTERRUPTS);
    for (rtems_vector_number i = 0; i < BSP_INTERRUPT_VECTOR_COUNT; i++) {
        vectors[i].slot = bsp_interrupt_get_dispatch_table_slot(i);
        /* Ours lost to the BSP's, which is linked first only if the command names the library. */
        if (vectors[i].slot == &bsp_interrupt_dispatch_table[i])
            return;
        rtems_interrupt_entry_initialize(&vectors[i].recorder, dispatch, (void *)(uintptr_t)i,
                                         "Contrail");
        bsp_interrupt_dispatch_table[i] = &vectors[i].recorder;
    }
    declare_interrupts(CONTRAIL_NO_TICK_INTERRUPT);
}

#endif
