/* Events about locks, queues, the heap and the kernel's own counts, which modules follow. */
#include "analysis/tracker/tracking.h"

/* Every row that names a thread begins with it. */
G_STATIC_ASSERT(LOCK_TAKE_COMM == 0 && LOCK_TAKE_TID == 1);

unsigned declared_evidence(const struct capabilities *capabilities)
{
    return (capabilities->has_all_lock_waits ? HAS_LOCKS : 0) |
           (capabilities->has_all_lock_holds ? HAS_LOCK_HOLDS : 0) |
           (capabilities->has_all_queues ? HAS_QUEUES : 0) |
           (capabilities->has_all_heap ? HAS_HEAP : 0) |
           (capabilities->has_all_ticks ? HAS_TICKS : 0) |
           (capabilities->has_all_preemption ? HAS_PREEMPTION : 0) |
           (capabilities->has_all_fatal_errors ? HAS_FATAL_ERRORS : 0) |
           (capabilities->event_cost_ns > 0 ? HAS_EVENT_COST : 0);
}

static void tell(struct tracker *tracker, const struct thread *thread)
{
    static const unsigned shown[VOCAB_EVENT_COUNT] = {
        [VOCAB_LOCK_TAKE] = HAS_LOCK_HOLDS,      [VOCAB_QUEUE_SEND] = HAS_QUEUES,
        [VOCAB_QUEUE_RECEIVE] = HAS_QUEUES,      [VOCAB_QUEUE_FULL] = HAS_QUEUES,
        [VOCAB_HEAP_ALLOCATE] = HAS_HEAP,        [VOCAB_CLOCK_TICK] = HAS_TICKS,
        [VOCAB_PREEMPTION_OFF] = HAS_PREEMPTION, [VOCAB_FATAL_ERROR] = HAS_FATAL_ERRORS,
        [VOCAB_LOCK_REQUEST] = HAS_LOCK_WAITS,
    };
    const struct binding *binding = &tracker->class->binding;
    struct kernel_event event = {binding->event,  binding,      tracker->values,
                                 tracker->now_ns, tracker->cpu, thread};
    tracker->span->evidence |= shown[event.kind];
    NOTIFY(tracker, kernel_event, &event);
}

void track_kernel_event(struct tracker *tracker)
{
    tell(tracker, tracker->cpu->depth == 0 ? tracker->cpu->thread : NULL);
}

void track_kernel_event_of_thread(struct tracker *tracker)
{
    G_STATIC_ASSERT((int)LOCK_TAKE_STATUS == LOCK_RELEASE_STATUS);
    enum vocab_event kind = tracker->class->binding.event;
    if ((kind == VOCAB_LOCK_TAKE || kind == VOCAB_LOCK_RELEASE) &&
        has_field(tracker, LOCK_TAKE_STATUS) && value_of(tracker, LOCK_TAKE_STATUS)->i != 0)
        return; /* The call failed. */
    tell(tracker, has_field(tracker, CONTEXT_VTID)
                      ? thread_find_in_context(tracker)
                      : thread_find(tracker, LOCK_TAKE_TID, LOCK_TAKE_COMM));
}

/* A slice has one mode, so it ends here. */
void track_preemption(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PREEMPTION_OFF_TID, PREEMPTION_OFF_COMM);
    if (!thread)
        return;
    if (thread->cpu && thread->cpu->thread == thread)
        cpu_end_slice(tracker, thread->cpu);
    thread->has_preemption_off = tracker->class->binding.event == VOCAB_PREEMPTION_OFF;
    thread->mode_ns = tracker->now_ns;
    tell(tracker, thread);
}
