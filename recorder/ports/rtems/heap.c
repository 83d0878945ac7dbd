/* The C library's heap. All allocations end in two functions, and the others only say who called.
 */
#include "port.h"

#include <rtems/malloc.h>
#include <rtems/score/heapimpl.h>

#include <stdlib.h>
#include <string.h>

#define CALLER __builtin_extract_return_addr(__builtin_return_address(0))

WRAP_CALL(rtems_heap_allocate_aligned_with_boundary);
WRAP_CALL(rtems_malloc);
WRAP_CALL(free);
WRAP(_Heap_Resize_block);

CONTRAIL_DEFINE(heap_allocate);
CONTRAIL_DEFINE(heap_free);

static struct thread_hint outer_caller;

uint32_t contrail_rtems_failed_allocations;

static void count_failure(void)
{
    rtems_interrupt_lock_context context;
    contrail_rtems_lock_names(&context);
    contrail_rtems_failed_allocations++;
    contrail_rtems_unlock_names(&context);
}

static void *record_allocation(void *address, size_t size, const void *caller)
{
    if (!address)
        count_failure();
    const void *outer = contrail_rtems_hint_get(&outer_caller);
    contrail_heap_allocate(address, outer ? outer : caller, (uint32_t)MIN(size, UINT32_MAX));
    return address;
}

void *__wrap_rtems_heap_allocate_aligned_with_boundary(size_t size, uintptr_t alignment,
                                                       uintptr_t boundary)
{
    return record_allocation(
        __real_rtems_heap_allocate_aligned_with_boundary(size, alignment, boundary), size, CALLER);
}

void *__wrap_rtems_malloc(size_t size)
{
    void *address = __real_rtems_malloc(size);
    return size > 0 ? record_allocation(address, size, CALLER) : address;
}

void __wrap_free(void *address)
{
    if (address)
        contrail_heap_free(address);
    __real_free(address);
}

Heap_Resize_status __wrap__Heap_Resize_block(Heap_Control *heap, void *address, uintptr_t size,
                                             uintptr_t *old_size, uintptr_t *new_size)
{
    Heap_Resize_status status = __real__Heap_Resize_block(heap, address, size, old_size, new_size);
    if (heap == RTEMS_Malloc_Heap && status == HEAP_RESIZE_SUCCESSFUL) {
        contrail_heap_free(address);
        record_allocation(address, size, CALLER);
    }
    return status;
}

/* A size that overflows is refused before it reaches the heap. */
static void record_overflow(size_t count, size_t size)
{
    size_t product;
    if (__builtin_mul_overflow(count, size, &product))
        record_allocation(NULL, SIZE_MAX, NULL);
}

#define WRAP_ALLOCATOR(type, function, parameters, call)                                           \
    WRAP_CALL(function);                                                                           \
    type __wrap_##function parameters                                                              \
    {                                                                                              \
        bool is_outermost = !contrail_rtems_hint_get(&outer_caller);                               \
        if (is_outermost)                                                                          \
            contrail_rtems_hint_set(&outer_caller, CALLER);                                        \
        type result = (call);                                                                      \
        if (is_outermost)                                                                          \
            contrail_rtems_hint_clear(&outer_caller);                                              \
        return result;                                                                             \
    }

WRAP_ALLOCATOR(void *, malloc, (size_t size), __real_malloc(size))
WRAP_ALLOCATOR(void *, calloc, (size_t count, size_t size),
               (record_overflow(count, size), __real_calloc(count, size)))
WRAP_ALLOCATOR(void *, rtems_calloc, (size_t count, size_t size),
               (record_overflow(count, size), __real_rtems_calloc(count, size)))
WRAP_ALLOCATOR(void *, realloc, (void *address, size_t size), __real_realloc(address, size))
WRAP_ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t size),
               __real_aligned_alloc(alignment, size))
WRAP_ALLOCATOR(int, posix_memalign, (void **address, size_t alignment, size_t size),
               __real_posix_memalign(address, alignment, size))
WRAP_ALLOCATOR(char *, strdup, (const char *text), __real_strdup(text))
