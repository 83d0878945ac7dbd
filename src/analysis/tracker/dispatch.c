/* The event loop: takes the reader's batches, and hands each event to its row's handler. */
#include "analysis/tracker/tracking.h"

#include "read/read_ahead.h"

static void track_system_call(struct tracker *tracker)
{
    const struct object *call = &tracker->class->system_call;
    if (tracker->cpu->thread)
        tracker->cpu->thread->scheduling.next_wait.object = call->name ? call : NULL;
}

static void track_counter(struct tracker *tracker)
{
    struct counter_sample sample = {tracker->event->plan, tracker->now_ns,
                                    value_of(tracker, COUNTER_VALUE)->i};
    if (tracker->cpu->is_shown)
        NOTIFY(tracker, counter, &sample);
}

enum event_role {
    ROLE_NOTABLE,
    ROLE_ROUTINE,
    ROLE_BOOKKEEPING,
};

/* An event with no handler is a plain one, for observers to make of what they will. */
static const struct handler {
    void (*track)(struct tracker *tracker);
    enum event_role role;
    enum aspect aspect;
} handlers[VOCAB_EVENT_COUNT] = {
    [VOCAB_SWITCH] = {track_switch, ROLE_ROUTINE, ASPECT_SWITCHES},
    [VOCAB_FORK] = {track_fork, ROLE_NOTABLE, ASPECT_SWITCHES},
    [VOCAB_FREE] = {track_free, ROLE_NOTABLE, ASPECT_SWITCHES},
    [VOCAB_WAKING] = {track_wake, ROLE_ROUTINE, ASPECT_WAITS},
    [VOCAB_SUSPEND] = {track_suspend, ROLE_NOTABLE, ASPECT_WAITS},
    [VOCAB_RESTART] = {track_restart, ROLE_NOTABLE, ASPECT_WAITS},
    [VOCAB_PRIORITY] = {track_priority, ROLE_NOTABLE, ASPECT_WAITS},
    [VOCAB_LOCK_WAIT] = {track_lock_wait, ROLE_NOTABLE, ASPECT_WAITS},
    [VOCAB_PERIOD_RELEASE] = {track_release, ROLE_NOTABLE, ASPECT_WAITS},
    [VOCAB_PERIOD_WAIT] = {track_period_wait, ROLE_NOTABLE, ASPECT_WAITS},
    [VOCAB_PERIOD_MISS] = {track_period_miss, ROLE_NOTABLE, ASPECT_WAITS},
    [VOCAB_PERIOD_CANCEL] = {track_period_cancel, ROLE_NOTABLE, ASPECT_WAITS},
    [VOCAB_IRQ_ENTRY] = {track_interrupt_entry, ROLE_ROUTINE, ASPECT_INTERRUPTS},
    [VOCAB_IRQ_EXIT] = {track_interrupt_exit, ROLE_ROUTINE, ASPECT_INTERRUPTS},
    [VOCAB_SOFTIRQ_ENTRY] = {track_interrupt_entry, ROLE_ROUTINE, ASPECT_INTERRUPTS},
    [VOCAB_SOFTIRQ_EXIT] = {track_interrupt_exit, ROLE_ROUTINE, ASPECT_INTERRUPTS},
    [VOCAB_FUNCTION_ENTRY] = {track_call, ROLE_ROUTINE, ASPECT_CALLS},
    [VOCAB_FUNCTION_EXIT] = {track_return, ROLE_ROUTINE, ASPECT_CALLS},
    [VOCAB_COUNTER] = {track_counter, ROLE_NOTABLE, ASPECT_EVENTS},
    [VOCAB_SYSCALL_ENTRY] = {track_system_call, ROLE_ROUTINE, ASPECT_OBJECTS},
    [VOCAB_SYSCALL_EXIT] = {track_system_call, ROLE_ROUTINE, ASPECT_OBJECTS},
    [VOCAB_RENAME] = {track_rename, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_STATE_DUMP] = {track_state_dump, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_PID_NAMESPACE] = {track_pid_namespace, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_STACK_ROOM] = {track_stack_room, ROLE_ROUTINE, ASPECT_OBJECTS},
    [VOCAB_STACK_USE] = {track_stack_use, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_IRQ_STACK_USE] = {track_interrupt_stack_use, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_OBJECT_LOAD] = {track_load, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_OBJECT_UNLOAD] = {track_load, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_TRACER_NOTE] = {track_load, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_PREEMPTION_OFF] = {track_preemption, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_PREEMPTION_ON] = {track_preemption, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_LOCK_REQUEST] = {track_kernel_event_of_thread, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_LOCK_TAKE] = {track_kernel_event_of_thread, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_LOCK_RELEASE] = {track_kernel_event_of_thread, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_WAIT_TIMEOUT] = {track_kernel_event_of_thread, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_THREAD_TOTALS] = {track_kernel_event_of_thread, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_PERIOD_TOTALS] = {track_kernel_event_of_thread, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_QUEUE_SEND] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_QUEUE_RECEIVE] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_QUEUE_FLUSH] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_QUEUE_FULL] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_HEAP_ALLOCATE] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_HEAP_FREE] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_HEAP_TOTALS] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_CLOCK_TICK] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_OBJECT_NAME] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_FATAL_ERROR] = {track_kernel_event, ROLE_NOTABLE, ASPECT_OBJECTS},
    [VOCAB_COVERAGE] = {track_coverage, ROLE_BOOKKEEPING, ASPECT_SWITCHES},
    [VOCAB_UNRELIABLE_TIME] = {track_unreliable_time, ROLE_BOOKKEEPING, ASPECT_SWITCHES},
    [VOCAB_RECORDING_END] = {track_recording_end, ROLE_BOOKKEEPING, ASPECT_SWITCHES},
};

enum aspect aspect_of_event(enum vocab_event event)
{
    if (handlers[event].track)
        return handlers[event].aspect;
    return event == VOCAB_OTHER ? ASPECT_EVENTS : ASPECT_OBJECTS;
}

static struct binding bind_alone(const struct event_plan *plan)
{
    struct capabilities capabilities;
    struct binding binding;
    capabilities_init(&capabilities, plan->stream->trace->schema);
    binding_init(&binding, plan, &capabilities);
    return binding;
}

bool tracker_needs_values(G_GNUC_UNUSED void *context, const struct event_plan *plan)
{
    struct binding binding = bind_alone(plan);
    for (unsigned field = 0; field < BINDING_FIELD_COUNT; field++) {
        if (binding_has(&binding, field))
            return true;
    }
    return handlers[binding.event].track == track_load;
}

bool tracker_finds_routine(const struct event_plan *plan)
{
    return handlers[bind_alone(plan).event].role == ROLE_ROUTINE;
}

bool tracker_finds_counter(const struct event_plan *plan)
{
    return bind_alone(plan).event == VOCAB_COUNTER;
}

static void announce(struct tracker *tracker)
{
    const struct bound_class *class = tracker->class;
    struct cpu *cpu = tracker->cpu;
    if (tracker->is_filtering && !filter_accepts_at_any_time(tracker->filter, tracker->event))
        return;
    struct occurrence occurrence = {
        .event = tracker->event,
        .binding = &class->binding,
        .time_ns = tracker->now_ns,
        .cpu = cpu,
        .is_routine = class->is_routine,
        .is_plain = class->is_plain,
    };
    if (cpu->depth == 0)
        occurrence.thread =
            has_field(tracker, CONTEXT_VTID) ? thread_find_in_context(tracker) : cpu->thread;
    if (!class->is_routine)
        NOTIFY(tracker, notable_event, &occurrence);
    NOTIFY(tracker, any_event, &occurrence);
}

static void take_notable_event(struct tracker *tracker)
{
    const struct handler *handler = &handlers[tracker->class->binding.event];
    announce(tracker);
    if (handler->track)
        handler->track(tracker);
}

static struct bound_class *bind_class(struct tracker *tracker, const struct event_plan *plan)
{
    struct bound_class *class = g_new0(struct bound_class, 1);
    class->capabilities = &trace_find(tracker, plan->stream->trace->schema)->capabilities;
    binding_init(&class->binding, plan, class->capabilities);
    const struct handler *handler = &handlers[class->binding.event];
    class->has_time = plan->stream->class->clock != NULL;
    class->is_routine = handler->role == ROLE_ROUTINE;
    class->is_plain = !handler->track;
    class->is_bookkeeping = handler->role == ROLE_BOOKKEEPING;
    class->handle = class->is_routine ? handler->track : take_notable_event;
    if (class->binding.event == VOCAB_SYSCALL_ENTRY)
        class->system_call = (struct object){.name = (char *)class->binding.variable_name.text,
                                             .kind = "system call"};
    return class;
}

static inline const struct bound_class *find_class(struct tracker *tracker,
                                                   const struct event_plan *plan)
{
    void **place = array_place(tracker->classes, plan->index);
    if (G_UNLIKELY(!*place))
        *place = bind_class(tracker, plan);
    return *place;
}

/* Returns false once the chosen times are over. */
__attribute__((always_inline)) static inline bool
take_event(struct tracker *tracker, const struct event *event, const struct bound_class *class)
{
    if (G_UNLIKELY(tracker->awaits_event))
        losses_follow_event(tracker, event);
    if (G_LIKELY(tracker->is_in_window && event->time_ns <= tracker->window_end_ns))
        tracker->now_ns = MAX(tracker->now_ns, event->time_ns);
    else if (!recording_move_to(tracker, event->time_ns))
        return false;
    tracker->event = event;
    tracker->values = event->values;
    tracker->class = class;
    tracker->cpu = cpu_find(tracker, event->packet->cpu);
    tracker->cpu->is_in_use |= !class->is_bookkeeping;
    tracker->cpu->event_count++;
    if (*tracker->listeners[TOPIC(any_event)] && class->is_routine)
        announce(tracker);
    class->handle(tracker);
    return true;
}

/* The jump to a handler is often mispredicted, and costs less if its class is at hand by then. */
static void take_run(struct tracker *tracker, const struct event_run *run)
{
    const struct bound_class *next = run->count > 0 ? find_class(tracker, run->events->plan) : NULL;
    for (size_t i = 0; i < run->count; i++) {
        const struct bound_class *class = next;
        event_run_prefetch(run, i);
        if (G_LIKELY(i + 1 < run->count))
            next = find_class(tracker, run->events[i + 1].plan);
        if (G_LIKELY(class->has_time))
            take_event(tracker, &run->events[i], class);
    }
}

/* Returns what ended the recording. */
static enum read_status take_rest_of_recording(struct tracker *tracker, struct reader *reader,
                                               GError **error)
{
    AUTO(read_ahead) ahead = read_ahead_create(reader);
    for (;;) {
        const struct event_run *run = read_ahead_next(ahead, error);
        take_run(tracker, run);
        if (run->status > READ_LOSS)
            return run->status;
        if (run->status == READ_LOSS)
            losses_take(tracker, &run->loss);
    }
}

/* Returns READ_EVENT, or what ended the recording if it has read that far. */
static enum read_status take_next_event(struct tracker *tracker, struct reader *reader,
                                        const struct event *event, GError **error)
{
    if (G_UNLIKELY(!tracker->is_in_recording)) {
        g_autoptr(GArray) losses = reader_list_first_losses(reader);
        recording_begin(tracker, event, losses);
    }
    if (G_UNLIKELY(!take_event(tracker, event, find_class(tracker, event->plan))))
        reader_end_recording(reader);
    /* Damage past the chosen times must stay unread, and so unreported. */
    if (tracker->window_end_ns < LATEST_NS || reader_is_live(reader))
        return READ_EVENT;
    return take_rest_of_recording(tracker, reader, error);
}

enum read_status tracker_advance(struct tracker *tracker, struct reader *reader, GError **error)
{
    for (;;) {
        struct event event;
        enum read_status status = reader_next(reader, &event, error);
        if (status == READ_EVENT && event_has_time(&event))
            status = take_next_event(tracker, reader, &event, error);
        if (status == READ_LOSS)
            losses_take(tracker, reader_loss(reader));
        if (status == READ_RECORDING || status >= READ_END)
            recording_end(tracker);
        if (status == READ_IDLE || status >= READ_END)
            return status;
    }
}

bool tracker_run(struct tracker *tracker, struct reader *reader, GError **error)
{
    enum read_status status;
    do
        status = tracker_advance(tracker, reader, error);
    while (status == READ_IDLE);
    return status == READ_END;
}
