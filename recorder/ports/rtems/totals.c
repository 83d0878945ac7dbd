/*
 * What RTEMS has counted since it booted. None of this takes a lock, so that it holds no task up
 * and can run after a fatal error.
 */
#include "port.h"

#include <rtems/malloc.h>
#include <rtems/score/timecounter.h>

CONTRAIL_DEFINE(thread_totals);
CONTRAIL_DEFINE(heap_totals);

static void visit_threads(void (*visit)(Objects_Id id))
{
    for (int api = OBJECTS_CLASSIC_API; api <= OBJECTS_APIS_LAST; api++) {
        Objects_Information **classes = _Objects_Information_table[api];
        const Objects_Information *threads = classes ? classes[1] : NULL;
        for (Objects_Id id = threads ? first_id_of(threads) : 1;
             threads && id <= threads->maximum_id; id++)
            visit(id);
    }
}

/* RTEMS charges a CPU's heir, and adds to its time only when another takes its place. */
static Timestamp_Control cpu_time_of(const Thread_Control *thread)
{
    const volatile Timestamp_Control *charged = &thread->cpu_time_used;
    const volatile Per_CPU_Control *cpu = _Thread_Get_CPU(thread);
    Timestamp_Control before, open;
    do {
        before = *charged;
        open = cpu->heir == thread ? _Timecounter_Sbinuptime() - cpu->cpu_usage_timestamp : 0;
    } while (before != *charged);
    return before + open;
}

static void report_cpu_time(Objects_Id id)
{
    ISR_lock_Context context;
    const Thread_Control *thread = _Thread_Get(id, &context);
    if (!thread)
        return;
    Timestamp_Control used = cpu_time_of(thread);
    if (thread != contrail_rtems_hidden_thread)
        CONTRAIL_REPORT(contrail_thread_totals(_Timestamp_Get_as_nanoseconds(&used), id));
    _ISR_lock_ISR_enable(&context);
}

static void report_heap(void)
{
    const Heap_Statistics *heap = RTEMS_Malloc_Heap ? &RTEMS_Malloc_Heap->stats : NULL;
    if (heap)
        CONTRAIL_REPORT(contrail_heap_totals(
            heap->size - heap->free_size, heap->size - heap->min_free_size, heap->size,
            MAX(heap->failed_allocs, contrail_rtems_failed_allocations)));
}

void contrail_rtems_report_stacks(void)
{
    visit_threads(contrail_rtems_report_stack);
    /* Those that have ended, and that RTEMS has not deleted yet. */
    const Chain_Control *zombies = &_Thread_Zombies.Chain;
    for (const Chain_Node *node = _Chain_Immutable_first(zombies);
         contrail_recorder.has_ended && node && !_Chain_Is_tail(zombies, node);
         node = _Chain_Immutable_next(node)) {
        contrail_rtems_report_periods(((const Thread_Control *)node)->Object.id);
        contrail_rtems_report_last_stack((const Thread_Control *)node);
    }
    contrail_rtems_report_interrupt_stacks();
}

void contrail_rtems_report_totals(void)
{
    visit_threads(report_cpu_time);
    visit_threads(contrail_rtems_report_periods);
    report_heap();
    contrail_rtems_report_stacks();
}
