#include "import/rtems/event_names.h"
#include "import/rtems/lanes.h"

enum {
    CPU_BITS = 10,
    /* A migrating thread can start on its new CPU this long before it is seen to leave the old. */
    MIGRATION_NS = 1000000,
    MARK_INTERVAL_ITEMS = 32 * 1024,
};

G_STATIC_ASSERT(RTEMS_CPU_LIMIT <= 1 << CPU_BITS);

#define FARTHEST_NS (INT64_MAX >> CPU_BITS)

struct translator *translator_create(struct timeline *timeline, const struct rtems_head *head,
                                     const struct import_options *options,
                                     struct vocabulary *vocabulary)
{
    struct translator *translator = g_new0(struct translator, 1);
    translator->cpu_count = head->format.cpu_count;
    translator->timeline = timeline;
    translator->vocabulary = vocabulary;
    translator->threads = threads_create(head, timeline);
    translator->codes = code_cache_create(options->symbols);
    translator->head = head;
    translator->event_names = options->event_names;
    translator->summary.first_ns = TIMELINE_END;
    thread_label_set(&translator->unknown, TID_UNKNOWN, "");
    for (unsigned number = 0; number < RTEMS_EVENT_COUNT; number++)
        translator->plans[number].meaning = rtems_meaning(head->format.events, number);

    translator->tree = g_new(uint64_t, 2 * translator->cpu_count);
    translator->lanes = g_new0(struct lane, translator->cpu_count);
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++) {
        struct lane *lane = &translator->lanes[cpu];
        lane->cpu = cpu;
        lane->stream = &vocabulary->kernel->streams[cpu];
        lane->label = &translator->unknown;
        /* RTEMS's idle threads move between CPUs. Viewers expect one for each. */
        g_autofree char *name = g_strdup_printf("IDLE/%u", cpu);
        thread_label_set(&lane->idle, TID_IDLE, name);
    }
    return translator;
}

void translator_destroy(struct translator *translator)
{
    g_free(translator->lanes);
    g_free(translator->tree);
    code_cache_destroy(translator->codes);
    threads_destroy(translator->threads);
    vocabulary_destroy(translator->vocabulary);
    g_free(translator);
}

static const char *event_name(const struct translator *translator, unsigned number)
{
    const struct event_names *chosen = translator->event_names;
    return chosen && chosen->names[number] ? chosen->names[number]
                                           : translator->head->format.events->names[number];
}

void lane_declare_plain(struct translator *translator, unsigned number)
{
    translator->plans[number].class =
        vocabulary_declare_data(translator->vocabulary, event_name(translator, number));
}

static enum action decide_action(struct translator *translator, unsigned number)
{
    struct event_plan *plan = &translator->plans[number];
    switch (plan->meaning) {
    case RTEMS_SWITCH_OUT:
    case RTEMS_SWITCH_IN:
    case RTEMS_THREAD_CREATE:
    case RTEMS_THREAD_ID:
    case RTEMS_THREAD_BEGIN:
    case RTEMS_THREAD_TERMINATE:
    case RTEMS_THREAD_DELETE:
    case RTEMS_FATAL_SOURCE:
        return ACTION_STOP;
    case RTEMS_FUNCTION_ENTRY:
    case RTEMS_FUNCTION_EXIT:
        return ACTION_FUNCTION;
    case RTEMS_CODE:
        plan->class.id =
            vocabulary_declare_code(translator->vocabulary, event_name(translator, number));
        return ACTION_CODE;
    case RTEMS_INTERRUPT_ENTRY:
        plan->class = vocabulary_declare_irq(translator->vocabulary, WORD_IRQ_ENTRY);
        return ACTION_WORD;
    case RTEMS_INTERRUPT_EXIT:
        plan->class = vocabulary_declare_irq(translator->vocabulary, WORD_IRQ_EXIT);
        return ACTION_WORD;
    default:
        if (plan->class.size == 0)
            lane_declare_plain(translator, number);
        return ACTION_WORD;
    }
}

static inline void write_code(struct translator *translator, struct lane *lane, uint32_t id,
                              int64_t time_ns, uint64_t address)
{
    const struct code_text *code = code_cache_find(translator->codes, address);
    uint8_t *at = packet_stream_begin_event(lane->stream, id, (uint64_t)time_ns, code->size);
    packet_stream_end_event(lane->stream, code_text_store(code, at));
}

static inline void write_function(struct translator *translator, struct lane *lane,
                                  enum rtems_meaning meaning, int64_t time_ns, uint64_t address)
{
    struct vocabulary *vocabulary = translator->vocabulary;
    const struct code_text *code =
        vocabulary->has_code ? code_cache_find(translator->codes, address) : NULL;
    enum word word = WORD_FUNCTION_ENTRY + (meaning - RTEMS_FUNCTION_ENTRY);
    struct packet_stream *stream;
    uint8_t *at = vocabulary_begin_function(vocabulary, lane->cpu, (uint64_t)time_ns, word,
                                            lane->label, address, code ? code->size : 0, &stream);
    packet_stream_end_event(stream, code ? code_text_store(code, at) : at);
}

/* Returns whether the lane has come to a stop within its span. This loop sees every item. */
static inline bool write_span(struct translator *translator, struct lane *lane)
{
    const struct time_map map = lane->span.map;
    const struct item *item = lane->span.at;
    const struct item *end = lane->span.end;
    struct packet_stream *stream = lane->stream;
    int64_t last_ns = lane->time_ns;
    while (item < end) {
        struct event_plan *plan = &translator->plans[rtems_event_number(item->word)];
        int64_t time_ns = MAX(time_map_apply(&map, item_ticks(item)), last_ns);
        uint64_t data = item->data;
        if (plan->action == ACTION_WORD) {
            uint8_t *at =
                packet_stream_begin_event(stream, plan->class.id, (uint64_t)time_ns, sizeof data);
            packet_stream_end_event(stream, word_class_store(&plan->class, at, data));
        } else if (plan->action == ACTION_STOP) {
            lane->stop_ns = time_ns;
            break;
        } else if (plan->action == ACTION_FUNCTION) {
            write_function(translator, lane, plan->meaning, time_ns, data);
        } else if (plan->action == ACTION_CODE) {
            write_code(translator, lane, plan->class.id, time_ns, data);
        } else {
            plan->action = decide_action(translator, rtems_event_number(item->word));
            continue;
        }
        last_ns = time_ns;
        item++;
    }
    lane->time_ns = last_ns;
    lane->span.at = item;
    return item < end;
}

static void note_loss(struct translator *translator, struct lane *lane, uint64_t count)
{
    packet_stream_add_loss(lane->stream, count);
    translator->summary.lost_count += count;
    translator->summary.gap_count += count > 0;
}

static void begin_stretch(struct translator *translator, struct lane *lane)
{
    const struct stretch_start *start = &lane->span.start;
    struct translation_summary *summary = &translator->summary;
    lane->span.starts_stretch = false;
    lane->time_ns = MAX(lane->time_ns, start->time_ns);
    if (start->is_after_gap) {
        note_loss(translator, lane, start->lost);
        if (lane->running && lane->running->running_on == (int)lane->cpu)
            lane->running->running_on = THREAD_NOWHERE;
        lane->running = NULL;
        lane->label = &translator->unknown;
        translator->threads->gap_end_ns = MAX(translator->threads->gap_end_ns, lane->time_ns);
    }
    if (start->is_doubtful) {
        vocabulary_write_unreliable_time(translator->vocabulary, lane->cpu, (uint64_t)lane->time_ns,
                                         (uint64_t)start->doubt_ns);
        if (summary->doubt_count++ == 0 || lane->time_ns < summary->first_doubt_ns)
            summary->first_doubt_ns = lane->time_ns;
        summary->event_count++;
    }
}

static inline void enter_in_tournament(struct translator *translator, const struct lane *lane)
{
    uint64_t *tree = translator->tree;
    int64_t since_ns = CLAMP(lane->stop_ns - translator->base_ns, 0, FARTHEST_NS);
    uint64_t key = lane->stop_ns == TIMELINE_END ? (uint64_t)(FARTHEST_NS + 1) : (uint64_t)since_ns;
    key = key << CPU_BITS | lane->cpu;
    unsigned node = translator->cpu_count + lane->cpu;
    for (; node > 1; node /= 2) {
        tree[node] = key;
        key = MIN(key, tree[node ^ 1]);
    }
    tree[1] = key;
}

static inline void advance(struct translator *translator, struct lane *lane)
{
    struct span *span = &lane->span;
    for (;;) {
        if (G_UNLIKELY(span->starts_stretch))
            begin_stretch(translator, lane);
        if (G_LIKELY(write_span(translator, lane)))
            break;
        if (!timeline_take(translator->timeline, lane->cpu, span->end_index, span)) {
            lane->stop_ns = TIMELINE_END;
            break;
        }
    }
    enter_in_tournament(translator, lane);
}

void lane_advance(struct translator *translator, struct lane *lane)
{
    advance(translator, lane);
}

/* Threads that the head lists and the recording does not create come first, on the earliest CPU. */
static void write_listed_threads(struct translator *translator)
{
    struct lane *earliest = NULL;
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++) {
        struct span span;
        if (timeline_peek(translator->timeline, cpu, 0, &span) &&
            span.start.time_ns < translator->summary.first_ns) {
            translator->summary.first_ns = span.start.time_ns;
            earliest = &translator->lanes[cpu];
        }
    }
    const GArray *listed = translator->head->threads;
    for (guint i = 0; earliest && i < listed->len; i++) {
        const struct thread *thread = threads_find(
            translator->threads, g_array_index(listed, struct rtems_listed_thread, i).id);
        if (thread->is_idle || (!thread->is_named && thread->creations_to_listed > 0))
            continue;
        earliest->time_ns = translator->summary.first_ns;
        vocabulary_write_state_dump(translator->vocabulary, earliest->cpu,
                                    (uint64_t)earliest->time_ns, &thread->label);
        translator->summary.event_count++;
    }
}

/* Returns how far it got: to the limit, or to an item that has to wait. */
static int64_t take_stops_before(struct translator *translator, int64_t limit_ns)
{
    memset(translator->tree, 0xff, 2 * translator->cpu_count * sizeof *translator->tree);
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++)
        lane_advance(translator, &translator->lanes[cpu]);
    for (;;) {
        struct lane *lane = &translator->lanes[translator->tree[1] & ((1 << CPU_BITS) - 1)];
        if (lane->stop_ns >= limit_ns)
            return limit_ns;
        if (!scheduling_take_stop(translator, lane))
            return lane->stop_ns;
        advance(translator, lane);
    }
}

static uint64_t count_items(const struct translator *translator)
{
    uint64_t count = 0;
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++)
        count += translator->lanes[cpu].span.end_index;
    return count;
}

void translator_run(struct translator *translator, int64_t complete_ns)
{
    if (translator->summary.first_ns == TIMELINE_END)
        write_listed_threads(translator);
    translator->base_ns =
        MAX(translator->written_ns - MIGRATION_NS, translator->summary.first_ns - MIGRATION_NS);
    translator->complete_ns = complete_ns;
    int64_t limit_ns = complete_ns == TIMELINE_END ? complete_ns : complete_ns - MIGRATION_NS;
    translator->written_ns = MAX(translator->written_ns, take_stops_before(translator, limit_ns));

    if (translator->vocabulary->sink->wants_marks &&
        count_items(translator) >= translator->marked_count + MARK_INTERVAL_ITEMS) {
        translator->marked_count = count_items(translator);
        translator_flush(translator);
    }
}

void translator_flush(struct translator *translator)
{
    /* A switch can move a nanosecond earlier for each CPU that a migration chains through. */
    int64_t time_ns = MAX(translator->written_ns - RTEMS_CPU_LIMIT, 0);
    vocabulary_flush(translator->vocabulary, (uint64_t)time_ns);
}

/* A packet needs an event to count a loss. With none after it, the overflow's own item serves. */
static void write_final_loss(struct translator *translator, struct lane *lane)
{
    note_loss(translator, lane, timeline_final_loss(translator->timeline, lane->cpu));
    for (unsigned number = 0; lane->stream->newly_lost > 0; number++) {
        if (translator->plans[number].meaning == RTEMS_OVERFLOW) {
            lane->time_ns = MAX(lane->time_ns, translator->summary.last_ns);
            lane_write_plain(translator, lane, &(struct item){number, lane->stream->newly_lost});
            translator->summary.event_count++;
        }
    }
}

void translator_finish(struct translator *translator)
{
    struct translation_summary *summary = &translator->summary;
    summary->event_count += count_items(translator) - translator->merged_count;
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++)
        summary->last_ns = MAX(summary->last_ns, translator->lanes[cpu].time_ns);
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++)
        write_final_loss(translator, &translator->lanes[cpu]);
}

const struct translation_summary *translator_summary(const struct translator *translator)
{
    return &translator->summary;
}
