/* High-water marks. The pattern is that of RTEMS's stack checker, so the two can work together. */
#include "port.h"

#include <string.h>

#define PATTERN 0xa5a5a5a5

/* The checker guards the far end with a pattern of another kind. */
#ifdef CPU_STACK_CHECK_PATTERN_INITIALIZER
#define GUARD_SIZE sizeof((const uint32_t[])CPU_STACK_CHECK_PATTERN_INITIALIZER)
#else
#define GUARD_SIZE 16
#endif

CONTRAIL_DEFINE(stack_mark);
CONTRAIL_DEFINE(interrupt_stack_mark);

static Stack_Control interrupt_stacks[CONTRAIL_RING_COUNT]; /* Once they are filled. */

static uint32_t *pattern_of(const Stack_Control *stack)
{
    return (uint32_t *)(void *)((char *)stack->area + (CPU_STACK_GROWS_UP ? 0 : GUARD_SIZE));
}

void contrail_rtems_fill_stack(const Stack_Control *stack)
{
    if (CONTRAIL_RTEMS_STACK_MARKS)
        memset(pattern_of(stack), PATTERN & 0xff, stack->size - GUARD_SIZE);
}

uint32_t contrail_rtems_fill_interrupt_stack(void)
{
    Per_CPU_Control *cpu = _Thread_Dispatch_disable();
    Stack_Control *stack = &interrupt_stacks[_Per_CPU_Get_index(cpu)];
    if (!stack->area) {
        stack->size =
            (size_t)((char *)cpu->interrupt_stack_high - (char *)cpu->interrupt_stack_low);
        stack->area = cpu->interrupt_stack_low;
        contrail_rtems_fill_stack(stack);
    }
    _Thread_Dispatch_enable(cpu);
    return _Per_CPU_Get_index(cpu);
}

/* If none of the pattern is left, the guard counts as used too. */
static uint32_t measure(const Stack_Control *stack)
{
    const uint32_t *words = pattern_of(stack);
    size_t count = (stack->size - GUARD_SIZE) / sizeof *words;
    size_t unused = 0;
    while (unused < count && words[CPU_STACK_GROWS_UP ? count - 1 - unused : unused] == PATTERN)
        unused++;
    return (uint32_t)(stack->size - (unused > 0 ? GUARD_SIZE + unused * sizeof *words : 0));
}

void contrail_rtems_report_last_stack(const Thread_Control *thread)
{
    const Stack_Control *stack = &thread->Start.Initial_stack;
    uint32_t used = CONTRAIL_RTEMS_STACK_MARKS ? measure(stack) : 0;
    if (CONTRAIL_RTEMS_STACK_MARKS)
        CONTRAIL_REPORT(contrail_stack_mark(thread->Object.id, used, (uint32_t)stack->size));
}

/* It takes no lock while it measures, so a thread that has run meanwhile gives only a sample. */
void contrail_rtems_report_stack(Objects_Id id)
{
    ISR_lock_Context context;
    const Thread_Control *thread = CONTRAIL_RTEMS_STACK_MARKS ? _Thread_Get(id, &context) : NULL;
    if (!thread)
        return;
    Stack_Control stack = thread->Start.Initial_stack;
    Timestamp_Control cpu_time = thread->cpu_time_used;
    _ISR_lock_ISR_enable(&context);
    uint32_t used = measure(&stack);

    thread = _Thread_Get(id, &context);
    if (!thread)
        return;
    bool has_run = thread->cpu_time_used != cpu_time || is_running(thread);
    bool is_same = thread->Start.Initial_stack.area == stack.area;
    if (is_same && (!has_run || contrail_recorder.has_ended))
        CONTRAIL_REPORT(contrail_stack_mark(id, used, (uint32_t)stack.size));
    else if (is_same && thread->cpu_time_used >= cpu_time)
        contrail_thread_stack(id, used, (uint32_t)stack.size);
    _ISR_lock_ISR_enable(&context);
}

void contrail_rtems_report_interrupt_stacks(void)
{
    for (uint32_t cpu = 0; CONTRAIL_RTEMS_STACK_MARKS && cpu < CONTRAIL_RING_COUNT; cpu++) {
        const Stack_Control *stack = &interrupt_stacks[cpu];
        uint32_t used = stack->area ? measure(stack) : 0;
        if (stack->area)
            CONTRAIL_REPORT(contrail_interrupt_stack_mark(cpu, used, (uint32_t)stack->size));
    }
}
