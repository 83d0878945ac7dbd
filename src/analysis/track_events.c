/* The event loop, with the recordings and the chosen times that bound it. */
#include "analysis/tracking.h"

#include "read/read_ahead.h"

/* States that span the beginning are split there, and observers hear only of the second part. */
static void open_window(struct tracker *tracker)
{
    tracker->now_ns = MAX(tracker->now_ns, MIN(tracker->window_begin_ns, LATEST_NS));
    for (unsigned i = 0; i < tracker->cpus->len; i++)
        cpu_end_slice(tracker, tracker->cpus->pdata[i]);
    for (unsigned i = 0; i < tracker->watched->len; i++)
        thread_end_state(tracker, tracker->watched->pdata[i]);
    tracker->is_in_window = true;
    tracker_list_listeners(tracker);
    tracker->span.begin_ns = tracker->now_ns;
    NOTIFY(tracker, recording_begun, &tracker->span);
    for (unsigned i = 0; i < tracker->cpus->len; i++) {
        struct cpu *cpu = tracker->cpus->pdata[i];
        struct gap gap = {GAP_LOSS, cpu, tracker->now_ns, .end_ns = cpu->clear_ns};
        if (cpu_is_in_gap(tracker, cpu))
            NOTIFY(tracker, gap, &gap);
    }
}

static void end_recording(struct tracker *tracker)
{
    if (tracker->has_begun && !tracker->has_ended) {
        gaps_follow_damage(tracker, NULL);
        gaps_forget(tracker, NULL);
        tracker->span.end_ns = tracker->now_ns;
        NOTIFY(tracker, recording_ended, &tracker->span);
    }
    tracker->is_in_window = false;
    tracker_list_listeners(tracker);
    tracker->has_ended = true;
}

/* Returns false once the chosen times are over. */
static bool move_to(struct tracker *tracker, int64_t time_ns)
{
    if (G_UNLIKELY(!tracker->is_in_window) && time_ns >= tracker->window_begin_ns &&
        tracker->now_ns <= tracker->window_end_ns && !tracker->has_ended)
        open_window(tracker);
    if (G_UNLIKELY(time_ns > tracker->window_end_ns)) {
        tracker->now_ns = MAX(tracker->now_ns, tracker->window_end_ns);
        end_recording(tracker);
    }
    tracker->now_ns = MAX(tracker->now_ns, MIN(time_ns, LATEST_NS));
    return !tracker->has_ended;
}

static struct cpu *cpu_of_loss(struct tracker *tracker, const struct loss *loss)
{
    return loss->cpu == CPU_UNKNOWN ? NULL : cpu_find(tracker, loss->cpu);
}

static void take_loss(struct tracker *tracker, const struct loss *loss)
{
    if (!tracker->has_begun) {
        g_array_append_val(tracker->early_losses, *loss);
        return;
    }
    if (!move_to(tracker, loss->has_time ? loss->begin_ns : tracker->now_ns))
        return;
    struct cpu *cpu = cpu_of_loss(tracker, loss);
    bool is_converted = schema_is_converted(loss->origin->schema);
    int64_t end_ns = !loss->has_time ? tracker->now_ns
                     : is_converted  ? loss->resume_ns
                                     : loss->end_ns;
    /* A target tells of a loss only when it is over, and an import cannot always wait for that. */
    tracker->is_cutting_late = is_converted && loss->has_time && loss->begin_ns < tracker->now_ns;
    if (tracker->is_cutting_late && cpu)
        cpu_end_earlier(tracker, cpu, loss->begin_ns);
    gaps_begin(tracker, cpu,
               (struct gap){loss->is_damage ? GAP_DAMAGE : GAP_LOSS, .end_ns = end_ns,
                            .lost_events = loss->events});
    tracker->is_cutting_late = false;
    if (loss->is_damage) {
        gaps_follow_damage(tracker, loss->origin);
        g_array_append_val(tracker->damage, ((struct damage){loss->origin, cpu}));
    }
}

static void begin_recording(struct tracker *tracker, const struct event *first,
                            const GArray *losses)
{
    filter_accepts(tracker->filter, first);
    filter_window(tracker->filter, &tracker->window_begin_ns, &tracker->window_end_ns);
    tracker->has_begun = true;
    tracker->now_ns = CLAMP(first->time_ns, EARLIEST_NS, LATEST_NS);
    tracker->clear_ns = tracker->all_clear_ns = INT64_MIN;
    tracker->span = (struct recording_span){
        .number = first->packet->origin->recording,
        .start_ns = first->time_ns,
        .clock_offset_ns = first->plan->stream->clock_offset_ns,
    };
    tracker->layout++;
    id_map_clear(&tracker->threads_by_id);
    for (unsigned i = 0; i < tracker->cpus->len; i++) {
        struct cpu *cpu = tracker->cpus->pdata[i];
        cpu->clear_ns = INT64_MIN;
        cpu->since_ns = tracker->now_ns;
        cpu->idle = cpu->stranger = NULL;
    }
    move_to(tracker, first->time_ns);
    for (unsigned i = 0; i < tracker->early_losses->len; i++)
        take_loss(tracker, &g_array_index(tracker->early_losses, struct loss, i));

    /* A ring that wrapped sooner than the others begins later. Its CPU was not idle meanwhile. */
    for (unsigned i = 0; i < losses->len && !tracker->has_ended; i++) {
        const struct loss *loss = &g_array_index(losses, struct loss, i);
        if (loss->has_time && loss->begin_ns > tracker->now_ns)
            gaps_begin(tracker, cpu_of_loss(tracker, loss),
                       (struct gap){GAP_LOSS, .end_ns = loss->begin_ns,
                                    .is_foreseen = loss->begin_ns <= tracker->window_end_ns});
    }
    g_array_set_size(tracker->early_losses, 0);
}

static inline const struct meaning *find_meaning(struct tracker *tracker,
                                                 const struct event_plan *plan)
{
    void **place = array_place(tracker->meanings, plan->index);
    if (G_UNLIKELY(!*place)) {
        struct meaning *meaning = *place = g_new(struct meaning, 1);
        meaning_init(meaning, plan);
        tracker->is_stock_rtems |= meaning->infers_states;
    }
    return *place;
}

static void announce(struct tracker *tracker, bool is_routine)
{
    if (tracker->is_filtering && !filter_accepts(tracker->filter, tracker->event))
        return;
    struct cpu *cpu = tracker->cpu;
    struct occurrence occurrence = {
        tracker->event, tracker->now_ns, cpu,
        NULL,           is_routine,      tracker->meaning->verb == VERB_NONE};
    if (cpu->depth == 0)
        occurrence.thread = has_part(tracker, PART_VTID)
                                ? thread_find(tracker, PART_VTID, PART_PROCNAME)
                                : cpu->thread;
    if (!is_routine)
        NOTIFY(tracker, notable_event, &occurrence);
    if (tracker->wants_any_event)
        NOTIFY(tracker, any_event, &occurrence);
}

static void track_stack_room(struct tracker *tracker)
{
    if (has_part(tracker, PART_NUMBER))
        tracker->cpu->stack_room = part_value(tracker, PART_NUMBER)->i;
}

static void track_system_call(struct tracker *tracker)
{
    if (tracker->cpu->thread)
        tracker->cpu->thread->next_wait.object =
            tracker->meaning->verb == VERB_SYSTEM_CALL ? &tracker->meaning->system_call : NULL;
}

static void track_counter(struct tracker *tracker)
{
    struct counter_sample sample = {tracker->event->plan, tracker->now_ns,
                                    part_value(tracker, PART_NUMBER)->i};
    if (tracker->cpu->is_shown)
        NOTIFY(tracker, counter, &sample);
}

static void track_doubt(struct tracker *tracker)
{
    uint64_t duration_ns =
        MIN(part_value(tracker, PART_NUMBER)->u, (uint64_t)(LATEST_NS - tracker->now_ns));
    /* The event at its very end is in doubt too. */
    gaps_begin(tracker, tracker->cpu,
               (struct gap){GAP_DOUBT, .end_ns = tracker->now_ns + (int64_t)duration_ns + 1});
}

static void track_load(struct tracker *tracker)
{
    if (!tracker->load_map || !load_map_is_changed_by(tracker->load_map, tracker->event))
        return;
    load_map_apply(tracker->load_map, tracker->event);
    tracker->layout++;
}

static void take_notable_event(struct tracker *tracker);

static void (*const handlers[])(struct tracker *) = {
    [VERB_SWITCH] = track_switch,
    [VERB_WAKE] = track_wake,
    [VERB_INTERRUPT_ENTRY] = track_interrupt_entry,
    [VERB_INTERRUPT_EXIT] = track_interrupt_exit,
    [VERB_CALL] = track_call,
    [VERB_RETURN] = track_return,
    [VERB_STACK_ROOM] = track_stack_room,
    [VERB_SYSTEM_CALL] = track_system_call,
    [VERB_SYSTEM_RETURN] = track_system_call,
    [VERB_NONE] = take_notable_event,
    [VERB_FORK] = track_fork,
    [VERB_FREE] = track_free,
    [VERB_NAME] = track_name,
    [VERB_PRIORITY] = track_priority,
    [VERB_LOCK_WAIT] = track_lock_wait,
    [VERB_RELEASE] = track_release,
    [VERB_MISS] = track_miss,
    [VERB_STACK_USE] = track_stack_use,
    [VERB_COUNTER] = track_counter,
    [VERB_DOUBT] = track_doubt,
    [VERB_LOAD] = track_load,
};

static void take_notable_event(struct tracker *tracker)
{
    announce(tracker, false);
    if (tracker->meaning->verb != VERB_NONE)
        handlers[tracker->meaning->verb](tracker);
}

/* Returns false once the chosen times are over. */
__attribute__((always_inline)) static inline bool
take_event(struct tracker *tracker, const struct event *event, const struct meaning *meaning)
{
    if (G_LIKELY(tracker->is_in_window && event->time_ns <= MIN(tracker->window_end_ns, LATEST_NS)))
        tracker->now_ns = MAX(tracker->now_ns, event->time_ns);
    else if (!move_to(tracker, event->time_ns))
        return false;
    tracker->event = event;
    tracker->values = event->values;
    tracker->meaning = meaning;
    tracker->cpu = cpu_find(tracker, event->packet->cpu);
    if (G_UNLIKELY(tracker->damage->len > 0))
        gaps_follow_damage(tracker, event->packet->origin);
    if (tracker->wants_any_event && meaning->verb < VERB_NONE)
        announce(tracker, true);
    handlers[MIN(meaning->verb, VERB_NONE)](tracker);
    return true;
}

/* The jump to a handler is often mispredicted, and costs less if its meaning is at hand by then. */
static void take_run(struct tracker *tracker, const struct event_run *run)
{
    const struct meaning *next = run->count > 0 ? find_meaning(tracker, run->events->plan) : NULL;
    for (size_t i = 0; i < run->count; i++) {
        const struct meaning *meaning = next;
        event_run_prefetch(run, i);
        if (G_LIKELY(i + 1 < run->count))
            next = find_meaning(tracker, run->events[i + 1].plan);
        if (G_LIKELY(meaning->has_time))
            take_event(tracker, &run->events[i], meaning);
    }
}

/* Returns whether to read on. */
static bool take_status(struct tracker *tracker, enum read_status status, const struct loss *loss)
{
    if (status == READ_LOSS)
        take_loss(tracker, loss);
    if (status == READ_RECORDING || status >= READ_END)
        end_recording(tracker);
    if (status == READ_RECORDING)
        tracker->has_begun = tracker->has_ended = false;
    return status != READ_IDLE && status < READ_END;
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
            take_loss(tracker, &run->loss);
    }
}

/* Returns READ_EVENT, or what ended the recording if it has read that far. */
static enum read_status take_next_event(struct tracker *tracker, struct reader *reader,
                                        const struct event *event, GError **error)
{
    if (G_UNLIKELY(!tracker->has_begun)) {
        g_autoptr(GArray) losses = reader_list_first_losses(reader);
        begin_recording(tracker, event, losses);
    }
    if (G_UNLIKELY(!take_event(tracker, event, find_meaning(tracker, event->plan))))
        reader_end_recording(reader);
    /* Damage past the chosen times must stay unread, and so unreported. */
    if (tracker->window_end_ns < INT64_MAX || reader_is_live(reader))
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
        if (status != READ_EVENT && !take_status(tracker, status, reader_loss(reader)))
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
