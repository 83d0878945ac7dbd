#include "output/view/chart.h"

#include "analysis/modules/subjects.h"
#include "base/heap.h"
#include "base/id_map.h"
#include "os/memory.h"

/* Between recordings, as a share of the one before. */
#define RECORDING_MARGIN 50

struct queued_span {
    struct track *track;
    struct span span;
};

const struct lane_traits lane_kinds[LANE_KIND_COUNT] = {
    [LANE_STATES] = {"states", OF_ASPECT(SWITCHES) | OF_ASPECT(WAITS), MEASURE_STATES},
    [LANE_WAKEUPS] = {"wakeups", OF_ASPECT(WAITS), MEASURE_TIME},
    [LANE_EVENTS] = {"events", OF_ASPECT(EVENTS), MEASURE_TIME},
    [LANE_MISSES] = {"misses", OF_ASPECT(WAITS), MEASURE_TIME},
    [LANE_INVERSIONS] = {"inversions", OF_ASPECT(WAITS), MEASURE_TIME},
    [LANE_CALLS] = {"calls", OF_ASPECT(CALLS), MEASURE_TIME},
    [LANE_CPU] = {"cpu", OF_ASPECT(SWITCHES) | OF_ASPECT(INTERRUPTS), MEASURE_TIME},
    [LANE_UNKNOWN] = {"unknown", 0, MEASURE_TIME},
    [LANE_CPU_EVENTS] = {"cpu_events", OF_ASPECT(EVENTS), MEASURE_TIME},
    [LANE_ALERTS] = {"alerts", 0, MEASURE_TIME},
    [LANE_HANDLER] = {"handler", OF_ASPECT(INTERRUPTS), MEASURE_TIME},
    [LANE_COUNTER] = {"counter", OF_ASPECT(EVENTS), MEASURE_SAMPLES},
    [LANE_GAPS] = {"gaps", 0, MEASURE_TIME},
    [LANE_LEVEL] = {"level", OF_ASPECT(OBJECTS), MEASURE_SAMPLES},
    [LANE_HOLDS] = {"holds", OF_ASPECT(OBJECTS), MEASURE_TIME},
};

enum class_role {
    ROLE_UNSEEN,
    ROLE_MARK,
    ROLE_ALERT,
    ROLE_DRAWN_OTHERWISE
};

static struct chart *chart_of(struct observer *observer)
{
    return (struct chart *)observer;
}

static inline int64_t place(const struct chart *chart, int64_t time_ns)
{
    return placed_time_ns(&chart->current, time_ns);
}

static inline size_t lane_place(const struct lane_table *table, int owner, unsigned part)
{
    return (size_t)(owner - NO_OWNER) << table->part_bits | part;
}

static void rebuild_table(struct lane_table *table, int owner, unsigned part)
{
    struct lane_table old = *table;
    while (part >> table->part_bits)
        table->part_bits++;
    size_t owners = MAX(old.size >> old.part_bits, 2 * (size_t)(owner - NO_OWNER + 1));
    table->size = owners << table->part_bits;
    table->lanes = g_new0(struct lane *, table->size);
    for (size_t i = 0; i < old.size; i++) {
        if (old.lanes[i])
            table->lanes[lane_place(table, old.lanes[i]->owner, old.lanes[i]->part)] = old.lanes[i];
    }
    g_free(old.lanes);
}

static struct lane *add_lane(struct chart *chart, enum lane_kind kind, int owner, unsigned part)
{
    struct lane_table *table = &chart->tables[kind];
    if (part >> table->part_bits || lane_place(table, owner, part) >= table->size)
        rebuild_table(table, owner, part);
    /* The other thread writes to it. */
    struct lane *lane = memory_allocate_apart(sizeof *lane);
    *lane = (struct lane){
        {.measure = lane_kinds[kind].measure, .store = &chart->store}, kind, owner, part};
    g_ptr_array_add(chart->lanes, lane);
    return table->lanes[lane_place(table, owner, part)] = lane;
}

static void lane_destroy(struct lane *lane)
{
    track_deinit(&lane->track);
    memory_free_apart(lane);
}

static inline struct track *find_track(struct chart *chart, enum lane_kind kind, unsigned owner,
                                       unsigned part)
{
    const struct lane_table *table = &chart->tables[kind];
    size_t at = lane_place(table, (int)owner, part);
    struct lane *lane = at < table->size && !(part >> table->part_bits) ? table->lanes[at] : NULL;
    return &(G_LIKELY(lane) ? lane : add_lane(chart, kind, (int)owner, part))->track;
}

static inline void add_span(struct chart *chart, struct track *track, int64_t begin_ns,
                            int64_t end_ns, uint64_t value)
{
    struct queued_span *queued = (void *)double_buffer_reserve(&chart->queue, sizeof *queued);
    queued->track = track;
    queued->span.begin_ns = place(chart, begin_ns);
    queued->span.end_ns = place(chart, end_ns);
    queued->span.value = value;
    chart->queue.newest.at = (char *)(queued + 1);
    double_buffer_drain(&chart->queue);
}

static void fill_lanes(void *outgoing, void *context G_GNUC_UNUSED)
{
    const struct text_buffer *batch = outgoing;
    const struct queued_span *queued = (const void *)batch->start;
    for (size_t i = 0, count = text_buffer_size(batch) / sizeof *queued; i < count; i++)
        track_append(queued[i].track, &queued[i].span);
}

static inline void add_mark(struct chart *chart, enum lane_kind kind, unsigned owner,
                            int64_t time_ns, uint64_t value)
{
    add_span(chart, find_track(chart, kind, owner, 0), time_ns, time_ns, value);
}

int64_t chart_place(const struct chart *chart, const struct recording_span *span, int64_t time_ns)
{
    const struct placed_recording *placed = (const void *)chart->recordings->data;
    for (unsigned i = 0; i < chart->recordings->len; i++, placed++) {
        if (placed->span == span)
            return placed_time_ns(placed, time_ns);
    }
    return 0;
}

int64_t chart_end_ns(const struct chart *chart)
{
    const struct recording_span *span = chart->current.span;
    return span ? place(chart, figures_span_end_ns(chart->figures, span)) : 0;
}

static void on_recording_begun(struct observer *observer, const struct recording_span *span)
{
    struct chart *chart = chart_of(observer);
    int64_t at_ns = chart_end_ns(chart);
    if (chart->recordings->len > 0)
        at_ns += (at_ns - chart->current.at_ns) / RECORDING_MARGIN + 1;
    chart->current = (struct placed_recording){span, span->begin_ns, at_ns};
    chart->is_in_recording = true;
    g_array_append_val(chart->recordings, chart->current);
}

static void on_recording_ended(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    chart_of(observer)->is_in_recording = false;
}

static guint hash_wait(const void *key)
{
    const struct wait *wait = key;
    return g_direct_hash(wait->reason) * 31 + g_direct_hash(wait->object) * 7 +
           g_direct_hash(wait->owner);
}

static gboolean waits_are_equal(const void *left_key, const void *right_key)
{
    const struct wait *left = left_key;
    const struct wait *right = right_key;
    return left->reason == right->reason && left->object == right->object &&
           left->owner == right->owner && left->is_for_lock == right->is_for_lock;
}

static unsigned find_wait(struct chart *chart, const struct wait *wait)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(chart->wait_indexes, wait));
    if (number == 0) {
        struct wait *copy = heap_copy(wait, sizeof *wait);
        g_ptr_array_add(chart->waits, copy);
        number = chart->waits->len;
        g_hash_table_insert(chart->wait_indexes, copy, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static inline uint64_t state_value(struct chart *chart, const struct state *state)
{
    uint64_t detail = state->activity == ACTIVITY_BLOCKED ? find_wait(chart, state->wait)
                      : state->cpu                        ? state->cpu->index
                                                          : 0;
    return detail << ACTIVITY_BITS | state->activity;
}

static inline bool is_shown(const struct cpu *cpu)
{
    return !cpu || cpu->is_shown;
}

static void on_state(struct observer *observer, const struct state *state)
{
    struct chart *chart = chart_of(observer);
    if (state->thread->id != 0 && is_shown(state->cpu))
        add_span(chart, find_track(chart, LANE_STATES, state->thread->index, 0), state->begin_ns,
                 state->end_ns, state_value(chart, state));
}

static inline void note_interrupt(struct chart *chart, const struct interrupt *interrupt)
{
    void **drawn = array_place(chart->interrupts, interrupt->index);
    if (G_UNLIKELY(!*drawn))
        *drawn = heap_copy(&(struct drawn_interrupt){interrupt, chart->current.span->machine},
                           sizeof(struct drawn_interrupt));
}

static inline uint64_t context_value(struct chart *chart, const struct thread *thread,
                                     const struct interrupt *interrupt)
{
    if (interrupt)
        note_interrupt(chart, interrupt);
    struct execution_context context = {interrupt != NULL,
                                        interrupt ? interrupt->index : thread->index};
    return (uint64_t)context.index << 1 | context.is_interrupt;
}

static inline bool is_busy(const struct thread *thread, const struct interrupt *interrupt)
{
    return interrupt || (thread && thread->id != 0);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
    struct chart *chart = chart_of(observer);
    if (!slice->cpu->is_shown)
        return;
    struct track *track = find_track(chart, LANE_CPU, slice->cpu->index, 0);
    if (is_busy(slice->thread, slice->interrupt))
        add_span(chart, track, slice->begin_ns, slice->end_ns,
                 context_value(chart, slice->thread, slice->interrupt));
    else if (!slice->thread && slice->end_ns > slice->begin_ns)
        add_span(chart, find_track(chart, LANE_UNKNOWN, slice->cpu->index, 0), slice->begin_ns,
                 slice->end_ns, 0);
}

static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    struct chart *chart = chart_of(observer);
    note_interrupt(chart, run->interrupt);
    add_span(chart, find_track(chart, LANE_HANDLER, run->interrupt->index, run->cpu->index),
             run->duration.begin_ns, run->duration.end_ns, run->cpu->index);
}

static inline uint64_t function_value(struct chart *chart, const struct function *function)
{
    *array_place(chart->functions, function->index) = (void *)function;
    return function->index;
}

static void on_call(struct observer *observer, const struct call *call)
{
    struct chart *chart = chart_of(observer);
    if (call->thread && call->depth < MAX_DRAWN_CALL_DEPTH)
        add_span(chart, find_track(chart, LANE_CALLS, call->thread->index, call->depth),
                 call->duration.begin_ns, call->duration.end_ns,
                 function_value(chart, call->function));
}

static void on_wakeup(struct observer *observer, const struct wakeup *wakeup)
{
    struct chart *chart = chart_of(observer);
    bool is_known = is_busy(wakeup->waker, wakeup->interrupt);
    if (is_shown(wakeup->thread->cpu))
        add_mark(chart, LANE_WAKEUPS, wakeup->thread->index, wakeup->time_ns,
                 is_known ? context_value(chart, wakeup->waker, wakeup->interrupt) + 1 : 0);
}

static unsigned find_table_row(struct chart *chart, const struct row *row)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(chart->table_row_indexes, row));
    if (number == 0) {
        g_ptr_array_add(chart->table_rows, (void *)row);
        number = chart->table_rows->len;
        g_hash_table_insert(chart->table_row_indexes, (void *)row, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static void highlight_table_row(struct chart *chart, const struct highlight *found)
{
    bool is_hold = g_str_equal(found->lane, lane_kinds[LANE_HOLDS].name);
    struct track *track = find_track(chart, is_hold ? LANE_HOLDS : LANE_LEVEL,
                                     find_table_row(chart, found->row), found->part);
    if (!is_hold)
        add_span(chart, track, found->begin_ns, found->begin_ns, found->value);
    else if (found->thread)
        add_span(chart, track, found->begin_ns, found->end_ns, found->thread->index);
}

static void on_highlight(void *context, const struct highlight *found)
{
    if (found->row) {
        highlight_table_row(context, found);
        return;
    }
    enum lane_kind kind = 0;
    while (!g_str_equal(lane_kinds[kind].name, found->lane))
        kind++;
    add_span(context, find_track(context, kind, found->thread->index, found->part), found->begin_ns,
             found->end_ns, found->value);
}

char *chart_name_place(const struct chart *chart, const struct row *row)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(chart->table_row_indexes, row));
    const struct subject *subject = row->table->subject;
    if (number > 0)
        return g_strdup_printf("r%u", number - 1);
    if (subject == &cpu_subject)
        return g_strdup_printf("c%u", ((const struct cpu *)row->entity)->index);
    if (subject == &interrupt_subject)
        return g_strdup_printf("i%u", ((const struct interrupt *)row->entity)->index);
    return row->thread && row->thread->id != 0 ? g_strdup_printf("t%u", row->thread->index) : NULL;
}

static void on_counter(struct observer *observer, const struct counter_sample *sample)
{
    add_mark(chart_of(observer), LANE_COUNTER, sample->plan->index, sample->time_ns,
             (uint64_t)sample->value);
}

static void on_gap(struct observer *observer, const struct gap *gap)
{
    struct chart *chart = chart_of(observer);
    unsigned owner = gap_lanes_place(&chart->gap_lanes, gap, place(chart, gap->begin_ns),
                                     place(chart, gap->end_ns));
    add_span(chart, find_track(chart, LANE_GAPS, owner, 0), gap->begin_ns, gap->end_ns,
             gap->lost_events);
}

/* on_gap() hears of all the others. */
static void on_gap_of_one_name(struct observer *observer, const struct gap *gap)
{
    if (gap->name && gap->end_ns != UNBOUNDED)
        on_gap(observer, gap);
}

static enum class_role find_role(GByteArray *roles, const struct occurrence *occurrence)
{
    const struct event_plan *plan = occurrence->event->plan;
    static const char *const alerts[] = {"trigger_fired", "fatal_error", "FATAL_SOURCE", NULL};
    while (G_UNLIKELY(plan->index >= roles->len))
        g_byte_array_append(roles, &(uint8_t){ROLE_UNSEEN}, 1);
    uint8_t *role = &roles->data[plan->index];
    if (G_LIKELY(*role != ROLE_UNSEEN))
        return *role;
    enum vocab_event event = occurrence->binding->event;
    bool is_retold =
        event == VOCAB_MIGRATION ||
        (!occurrence->is_plain && event != VOCAB_OBJECT_LOAD && event != VOCAB_OBJECT_UNLOAD &&
         event != VOCAB_TRACER_NOTE && event != VOCAB_RESTART);
    return *role = g_strv_contains(alerts, plan->name) ? ROLE_ALERT
                   : is_retold                         ? ROLE_DRAWN_OTHERWISE
                                                       : ROLE_MARK;
}

static void on_notable_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct chart *chart = chart_of(observer);
    const struct event_plan *plan = occurrence->event->plan;
    enum class_role role = find_role(chart->class_roles, occurrence);
    if (role == ROLE_DRAWN_OTHERWISE)
        return;
    if (role == ROLE_MARK && is_busy(occurrence->thread, NULL))
        add_mark(chart, LANE_EVENTS, occurrence->thread->index, occurrence->time_ns, plan->index);
    else
        add_mark(chart, role == ROLE_ALERT ? LANE_ALERTS : LANE_CPU_EVENTS, occurrence->cpu->index,
                 occurrence->time_ns, plan->index);
}

struct chart *chart_create(struct tracker *tracker, struct figures *figures)
{
    struct chart *chart = g_new(struct chart, 1);
    *chart = (struct chart){
        .observer = {.recording_begun = on_recording_begun,
                     .recording_ended = on_recording_ended,
                     .state = on_state,
                     .slice = on_slice,
                     .handler_run = on_handler_run,
                     .call = on_call,
                     .wakeup = on_wakeup,
                     .counter = on_counter,
                     .gap = on_gap,
                     .gap_begun = on_gap_of_one_name,
                     .gap_closed = on_gap_of_one_name,
                     .notable_event = on_notable_event},
        .figures = figures,
        .lanes = g_ptr_array_new_with_free_func((GDestroyNotify)lane_destroy),
        .recordings = g_array_new(false, false, sizeof(struct placed_recording)),
        .interrupts = g_ptr_array_new_with_free_func(g_free),
        .functions = g_ptr_array_new(),
        .waits = g_ptr_array_new_with_free_func(g_free),
        .wait_indexes = g_hash_table_new(hash_wait, waits_are_equal),
        .table_rows = g_ptr_array_new(),
        .table_row_indexes = g_hash_table_new(NULL, NULL),
        .class_roles = g_byte_array_new(),
    };
    store_init(&chart->store);
    gap_lanes_init(&chart->gap_lanes);
    double_buffer_init(&chart->queue, fill_lanes, NULL);
    figures->highlight = on_highlight;
    figures->highlight_context = chart;
    tracker_add_observer(tracker, &chart->observer);
    return chart;
}

void chart_destroy(struct chart *chart)
{
    double_buffer_deinit(&chart->queue);
    store_deinit(&chart->store);
    g_ptr_array_unref(chart->lanes);
    g_array_unref(chart->recordings);
    g_ptr_array_unref(chart->interrupts);
    g_ptr_array_unref(chart->functions);
    g_ptr_array_unref(chart->waits);
    g_ptr_array_unref(chart->table_rows);
    g_hash_table_unref(chart->table_row_indexes);
    gap_lanes_deinit(&chart->gap_lanes);
    for (enum lane_kind kind = 0; kind < LANE_KIND_COUNT; kind++)
        g_free(chart->tables[kind].lanes);
    g_hash_table_unref(chart->wait_indexes);
    g_byte_array_unref(chart->class_roles);
    g_free(chart);
}

bool chart_check(struct chart *chart, GError **error)
{
    double_buffer_flush(&chart->queue);
    return store_check(&chart->store, error);
}

void chart_catch_up(struct chart *chart)
{
    double_buffer_flush(&chart->queue);
    const GPtrArray *threads = tracker_threads(chart->figures->tracker);
    for (unsigned i = 0; chart->is_in_recording && i < threads->len; i++) {
        const struct thread *thread = threads->pdata[i];
        if (!is_shown(thread->cpu))
            continue;
        if (thread->activity == ACTIVITY_RUNNING)
            find_track(chart, LANE_CPU, thread->cpu->index, 0);
        if (thread->activity >= ACTIVITY_RUNNING && thread->id != 0)
            find_track(chart, LANE_STATES, i, 0);
        if (thread->activity == ACTIVITY_BLOCKED)
            find_wait(chart, &thread->wait);
        for (unsigned depth = 0; depth < MIN(thread->calls.depth, MAX_DRAWN_CALL_DEPTH); depth++) {
            find_track(chart, LANE_CALLS, i, depth);
            function_value(chart, thread->calls.frames[depth].function);
        }
    }
}

/* Its times are the tracker's, and it has no end. */
static bool find_open_span(struct chart *chart, const struct lane *lane, struct span *span)
{
    const struct tracker *tracker = chart->figures->tracker;
    if (lane->kind == LANE_CPU) {
        const struct cpu *cpu = tracker_cpus(tracker)->pdata[lane->owner];
        const struct interrupt *interrupt = cpu->levels[cpu->depth].interrupt;
        if (!is_busy(cpu->thread, interrupt))
            return false;
        *span = (struct span){cpu->since_ns, 0, context_value(chart, cpu->thread, interrupt)};
        return true;
    }
    if (lane->kind != LANE_STATES && lane->kind != LANE_CALLS)
        return false;
    const struct thread *thread = tracker_threads(tracker)->pdata[lane->owner];
    if (lane->kind == LANE_STATES && thread->activity >= ACTIVITY_RUNNING) {
        struct state state = tracker_current_state(tracker, thread);
        *span = (struct span){state.begin_ns, 0, state_value(chart, &state)};
        return true;
    }
    if (lane->kind == LANE_CALLS && lane->part < thread->calls.depth) {
        const struct frame *frame = &thread->calls.frames[lane->part];
        *span = (struct span){frame->begin_ns, 0, function_value(chart, frame->function)};
        return true;
    }
    return false;
}

void chart_find(struct chart *chart, const struct lane *lane, struct track_query query,
                GArray *clusters)
{
    double_buffer_flush(&chart->queue);
    struct span open;
    if (chart->is_in_recording && find_open_span(chart, lane, &open)) {
        open.begin_ns = place(chart, open.begin_ns);
        open.end_ns = chart_end_ns(chart);
        query.open = &open;
    }
    track_find(&lane->track, &query, clusters);
}
