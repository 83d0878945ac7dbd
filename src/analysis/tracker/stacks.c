/* How much of their stacks threads and interrupts have used. */
#include "analysis/tracker/tracking.h"

static void tell_stack_use(struct tracker *tracker, const struct thread *thread,
                           const struct cpu *cpu, unsigned used_field, unsigned size_field,
                           bool is_high_water_mark)
{
    int64_t used = (uint32_t)value_of(tracker, used_field)->u;
    int64_t size = (uint32_t)value_of(tracker, size_field)->u;
    struct stack_sample sample = {
        .thread = thread,
        .cpu = cpu,
        .time_ns = tracker->now_ns,
        .used = used,
        .room = size > 0 ? MAX(size - used, 0) : -1,
        .is_high_water_mark = is_high_water_mark,
    };
    NOTIFY(tracker, stack, &sample);
}

void track_stack_use(struct tracker *tracker)
{
    const struct thread *thread = thread_find(tracker, STACK_USE_TID, STACK_USE_COMM);
    tracker->span->evidence |= HAS_STACK_USE | HAS_STACK_ROOM;
    if (thread)
        tell_stack_use(tracker, thread, tracker->cpu, STACK_USE_USED, STACK_USE_SIZE,
                       has_field(tracker, STACK_USE_HIGH_WATER)
                           ? value_of(tracker, STACK_USE_HIGH_WATER)->u
                           : tracker->class->capabilities->has_high_water_marks);
}

void track_interrupt_stack_use(struct tracker *tracker)
{
    const struct cpu *cpu =
        has_field(tracker, IRQ_STACK_USE_CPU)
            ? id_map_find(&tracker->cpus_by_id, value_of(tracker, IRQ_STACK_USE_CPU)->u)
            : tracker->cpu;
    if (cpu)
        tell_stack_use(tracker, NULL, cpu, IRQ_STACK_USE_USED, IRQ_STACK_USE_SIZE, true);
}

void track_stack_room(struct tracker *tracker)
{
    if (has_field(tracker, STACK_ROOM_DATA))
        tracker->cpu->stack_room = value_of(tracker, STACK_ROOM_DATA)->i;
}

void stack_take_room(struct tracker *tracker, const struct thread *thread)
{
    struct cpu *cpu = tracker->cpu;
    struct stack_sample sample = {thread, cpu, tracker->now_ns, -1, cpu->stack_room, false};
    cpu->stack_room = -1;
    tracker->span->evidence |= HAS_STACK_ROOM;
    if (thread)
        NOTIFY(tracker, stack, &sample);
}
