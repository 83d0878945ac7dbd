/* Keeps the records, and decides when an instance has to be explained. */
#include "analysis/explain/records.h"

enum {
    FIRST_CAPACITY = 64, /* A trace may have thousands of CPUs. */
    STATES_KEPT = 1 << 17,
    SLICES_KEPT = 1 << 16, /* For each CPU. */

    /* With thousands of threads, keeping more records costs less than explaining sooner. */
    MAX_GROWTH = 4,
    RECORDS_PER_INSTANCE = 32,

    STEPS_PER_TURN = 8,
    RECORDS_PER_MILESTONE = 2048,
};

void history_explain_later(struct history *history, struct instance *instance)
{
    if (instance->waiting_number > 0)
        return;
    g_clear_pointer(&instance->causes, g_array_unref);
    g_ptr_array_add(history->waiting, instance);
    instance->waiting_number = history->waiting->len;
}

void history_forget(struct history *history, struct instance *instance)
{
    g_clear_pointer(&instance->causes, g_array_unref);
    if (instance->waiting_number == 0)
        return;
    GPtrArray *waiting = history->waiting;
    struct instance *last = waiting->pdata[waiting->len - 1];
    last->waiting_number = instance->waiting_number;
    g_ptr_array_remove_index_fast(waiting, instance->waiting_number - 1);
    instance->waiting_number = 0;
}

static void explain(struct history *history, struct instance *instance)
{
    history_forget(history, instance);
    instance->causes = history_find_causes(history, instance);
}

const GArray *history_causes(struct history *history, const struct instance *instance)
{
    if (instance->waiting_number > 0)
        explain(history, history->waiting->pdata[instance->waiting_number - 1]);
    return instance->causes;
}

static void explain_before(struct history *history, int64_t time_ns)
{
    history->horizon_ns = MAX(history->horizon_ns, time_ns);
    for (unsigned i = history->waiting->len; i-- > 0;) {
        struct instance *instance = history->waiting->pdata[i];
        if (instance->begin_ns < history->horizon_ns)
            explain(history, instance);
    }
}

/* Returns the newest of the records that the step will overwrite, or 0. */
static uint64_t begin_step(const struct history *history, struct ring *ring, uint64_t kept,
                           size_t record_size)
{
    uint64_t wanted = (uint64_t)history->waiting->len * RECORDS_PER_INSTANCE;
    bool would_fill = ring->step_end + ring->capacity / STEPS_PER_TURN == ring->capacity;
    if (would_fill && ring->capacity < CLAMP(wanted, kept, MAX_GROWTH * kept)) {
        ring->capacity = MAX(2 * ring->capacity, FIRST_CAPACITY);
        ring->records = g_realloc_n(ring->records, ring->capacity, record_size);
    }
    ring->step_end = (ring->step_end | (ring->capacity / STEPS_PER_TURN - 1)) + 1;
    return ring->step_end - MIN(ring->step_end, ring->capacity);
}

/* Its times have nothing to do with those of the one before. */
static void on_recording_found(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    struct history *history = (struct history *)observer;
    explain_before(history, INT64_MAX);
    history->horizon_ns = INT64_MIN;
    history->late_tick.cpu = NULL;
    history->states.last = history->states.step_end = 0;
    g_array_set_size(history->slices, 0);
}

static inline uint32_t distance(uint64_t number, uint64_t earlier)
{
    return (uint32_t)MIN(number - earlier, UINT32_MAX);
}

static inline struct state_record *add_state(struct history *history, const struct state *state)
{
    struct ring *ring = &history->states;
    if (G_UNLIKELY(ring->last == ring->step_end)) { /* First: this is still the current state. */
        uint64_t lost = begin_step(history, ring, STATES_KEPT, sizeof(struct state_record));
        if (lost > 0)
            explain_before(history, state_at(ring, lost)->end_ns);
    }
    if (G_UNLIKELY(state->thread->index >= history->trails->len))
        g_array_set_size(history->trails, state->thread->index + 1);
    struct trail *trail = &g_array_index(history->trails, struct trail, state->thread->index);
    uint64_t number = ++ring->last;
    if (trail->last / RECORDS_PER_MILESTONE != number / RECORDS_PER_MILESTONE)
        trail->milestone = trail->last;
    struct state_record *record = state_at(ring, number);
    record_state(record, state);
    record->step = distance(number, trail->last);
    record->leap = distance(number, trail->milestone);
    trail->last = number;
    return record;
}

/* A wait that the handler of a late tick ends should have ended when that tick was due. */
static bool add_wait_for_tick(struct history *history, struct state state)
{
    const struct cpu *cpu = history->late_tick.cpu;
    if (cpu->depth == 0 || cpu->levels[cpu->depth].begin_ns != history->late_tick.entry_ns)
        history->late_tick.cpu = NULL;
    if (!history->late_tick.cpu || state.activity != ACTIVITY_BLOCKED)
        return false;
    struct state before = state;
    state.begin_ns = before.end_ns = CLAMP(history->late_tick.due_ns, state.begin_ns, state.end_ns);
    add_state(history, &before);
    struct state_record *record = add_state(history, &state);
    record->awaits_tick = true;
    record->cpu = cpu;
    return true;
}

static void on_state(struct observer *observer, const struct state *state)
{
    struct history *history = (struct history *)observer;
    if (G_LIKELY(!history->late_tick.cpu) || !add_wait_for_tick(history, *state))
        add_state(history, state);
}

static void on_kernel_event(struct observer *observer, const struct kernel_event *event)
{
    struct history *history = (struct history *)observer;
    if (event->kind != VOCAB_CLOCK_TICK)
        return;
    struct duration latency = tick_latency_of(event);
    history->late_tick.cpu = event->cpu;
    history->late_tick.due_ns = latency.begin_ns;
    history->late_tick.entry_ns = latency.end_ns;
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
    struct history *history = (struct history *)observer;
    if (G_UNLIKELY(slice->cpu->index >= history->slices->len))
        g_array_set_size(history->slices, slice->cpu->index + 1);
    struct ring *ring = &g_array_index(history->slices, struct ring, slice->cpu->index);
    if (G_UNLIKELY(ring->last == 0))
        begin_step(history, ring, SLICES_KEPT, sizeof(struct slice_record));
    if (G_UNLIKELY(ring->last == 0 || slice_at(ring, ring->last)->end_ns < slice->begin_ns))
        *slice_at(ring, ++ring->last) = (struct slice_record){.end_ns = slice->begin_ns};
    *slice_at(ring, ++ring->last) = record_slice(slice);
    if (G_LIKELY(ring->last < ring->step_end)) /* Last: this is no longer the current slice. */
        return;
    /* A hole may take one more, and the oldest that stays is only the beginning of the next. */
    uint64_t lost = begin_step(history, ring, SLICES_KEPT, sizeof(struct slice_record));
    if (lost > 0)
        explain_before(history, slice_at(ring, lost + 2)->end_ns);
}

static void ring_deinit(struct ring *ring)
{
    g_free(ring->records);
}

struct history *history_create(struct tracker *tracker)
{
    struct history *history = g_new(struct history, 1);
    *history = (struct history){
        .observer = {.state = on_state,
                     .slice = on_slice,
                     .kernel_event = on_kernel_event,
                     .recording_found = on_recording_found,
                     .early_topics = TOPIC_BIT(state) | TOPIC_BIT(kernel_event) | TOPIC_BIT(slice) |
                                     TOPIC_BIT(recording_found)},
        .tracker = tracker,
        .waiting = g_ptr_array_new(),
        .horizon_ns = INT64_MIN,
        .trails = g_array_new(false, true, sizeof(struct trail)),
        .slices = g_array_new(false, true, sizeof(struct ring)),
        .sums_ns = g_array_new(false, true, sizeof(int64_t)),
        .used_slots = g_array_new(false, false, sizeof(uint32_t)),
    };
    g_array_set_clear_func(history->slices, (GDestroyNotify)ring_deinit);
    return history;
}

void history_start(struct history *history, bool keeps_all)
{
    if (keeps_all)
        tracker_add_observer(history->tracker, &history->observer);
    else
        tracker_add_observer_of_locks(history->tracker, &history->observer);
}

void history_destroy(struct history *history)
{
    g_ptr_array_unref(history->waiting);
    ring_deinit(&history->states);
    g_array_unref(history->trails);
    g_array_unref(history->slices);
    g_array_unref(history->sums_ns);
    g_array_unref(history->used_slots);
    g_free(history);
}
