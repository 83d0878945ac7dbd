/*
 * Interrupts. The BSP dispatches through one table and installs handlers in whichever table a weak
 * function gives it, which is there so that a recorder can stand between the two.
 */
#include "port.h"

#include <bsp/irq-generic.h>
#include <rtems/record.h>

WRAP(_Record_Interrupt_initialize);

/* With CONFIGURE_RECORD_INTERRUPTS_ENABLED, RTEMS would take our place in the table. */
void __wrap__Record_Interrupt_initialize(void)
{
}

/* A BSP with an index table looks for free entries in the table that we would fill. */
#if defined(BSP_INTERRUPT_USE_INDEX_TABLE) || BSP_INTERRUPT_VECTOR_COUNT == 0

void contrail_rtems_watch_interrupts(void)
{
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

/* The innermost on each CPU, or NULL. */
static struct {
    struct vector *vector CONTRAIL_OWN_CACHE_LINE;
} dispatching[CONTRAIL_RING_COUNT];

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

static void dispatch(void *argument)
{
    rtems_vector_number number = (rtems_vector_number)(uintptr_t)argument;
    struct vector *vector = &vectors[number];
    const rtems_interrupt_entry *first = bsp_interrupt_entry_load_acquire(vector->slot);
    record_name(vector, number, first ? first->info : needs_no_handler(number) ? "IPI" : NULL);
    bool is_shown = !CONTRAIL_LOAD(vector->is_hidden, RELAXED);
    struct vector **innermost = &dispatching[_SMP_Get_current_processor()].vector;
    struct vector *outer = *innermost;
    *innermost = vector;
    if (is_shown)
        contrail_interrupt_entry(number);
    if (RTEMS_PREDICT_TRUE(first != NULL))
        bsp_interrupt_dispatch_entries(first);
    else if (!needs_no_handler(number))
        handle_spurious(number);
    if (is_shown)
        contrail_interrupt_exit(number);
    *innermost = outer;
}

void contrail_rtems_watch_interrupts(void)
{
    for (rtems_vector_number i = 0; i < BSP_INTERRUPT_VECTOR_COUNT; i++) {
        vectors[i].slot = bsp_interrupt_get_dispatch_table_slot(i);
        /* Ours lost to the BSP's, which is linked first only if the command names the library. */
        if (vectors[i].slot == &bsp_interrupt_dispatch_table[i])
            return;
        rtems_interrupt_entry_initialize(&vectors[i].recorder, dispatch, (void *)(uintptr_t)i,
                                         "Contrail");
        bsp_interrupt_dispatch_table[i] = &vectors[i].recorder;
    }
}

#endif
