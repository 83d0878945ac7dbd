/* The heap and the stacks, and the end of a recording. */
#include "port.h"

#include "../../core/core.h"

/* ---- The heap. Its hooks run with the scheduler suspended ---- */

#if CONTRAIL_FREERTOS_HEAP

CONTRAIL_DEFINE(heap_allocate);
CONTRAIL_DEFINE(heap_free);
CONTRAIL_DEFINE(heap_totals);

#pragma weak xPortGetFreeHeapSize /* heap_3.c has none. */

static struct {
    size_t size; /* 0 until it is known. */
    size_t least_free;
    uint32_t failures;
} heap;

void contrail_freertos_on_allocate(const void *address, size_t size, const void *caller)
{
    contrail_heap_allocate(address, caller, (uint32_t)size);
    heap.failures += !address;
    size_t free_size = xPortGetFreeHeapSize ? xPortGetFreeHeapSize() : 0;
    if (heap.size == 0 && xPortGetFreeHeapSize)
        heap.size = heap.least_free = free_size + (address ? size : 0);
    if (free_size < heap.least_free)
        heap.least_free = free_size;
}

void contrail_freertos_on_free(const void *address)
{
    contrail_heap_free(address);
}

static void report_heap(void)
{
    if (heap.size > 0)
        CONTRAIL_REPORT(contrail_heap_totals(heap.size - xPortGetFreeHeapSize(),
                                             heap.size - heap.least_free, heap.size,
                                             heap.failures));
}

#endif

/* ---- Stacks ---- */

#if CONTRAIL_FREERTOS_STACKS

CONTRAIL_DEFINE(stack_mark);

#define FILL_BYTE 0xa5
#define LIST_COUNT 4

_Static_assert(portSTACK_GROWTH < 0, "stacks must grow down");

/* Each task is in one. The first is the array of ready lists, and the last may be NULL. */
static const List_t *lists[LIST_COUNT];

void contrail_freertos_on_list(unsigned index, const void *list)
{
    lists[index] = list;
}

void contrail_freertos_mark_stack(task_block *task)
{
    const uint8_t *base = task->pxDummy6;
    const uint8_t *end = (const uint8_t *)task->pxDummy8 + sizeof(StackType_t);
    const uint8_t *deepest = base;
    while (deepest < end && *deepest == FILL_BYTE)
        deepest++;
    /* Like the kernel, count whole words. */
    deepest -= (size_t)(deepest - base) % sizeof(StackType_t);
    CONTRAIL_REPORT(
        contrail_stack_mark(id_of(task), (uint32_t)(end - deepest), (uint32_t)(end - base)));
}

static void mark_stacks(const List_t *first, size_t count)
{
    for (const List_t *list = first; list && list < first + count; list++)
        FOR_EACH_ITEM(item, list)
    contrail_freertos_mark_stack(listGET_LIST_ITEM_OWNER(item));
}

#endif

/* ---- Reports ---- */

static void report(void)
{
#if CONTRAIL_FREERTOS_HEAP
    report_heap();
#endif
#if CONTRAIL_FREERTOS_STACKS
    for (size_t i = 0; i < LIST_COUNT; i++)
        mark_stacks(lists[i], i == 0 ? configMAX_PRIORITIES : 1);
#endif
}

void contrail_freertos_report(void)
{
    vTaskSuspendAll();
    report();
    (void)xTaskResumeAll();
}

void contrail_freertos_finish_from_fault(void)
{
    contrail_end_recording();
    report();
}

void contrail_freertos_finish(void)
{
    vTaskSuspendAll();
    contrail_freertos_finish_from_fault();
    (void)xTaskResumeAll();
}
