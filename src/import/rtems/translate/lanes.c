/* Runs the lanes. One loop with no call in it takes the usual items, and the rest go one by one. */
#include "import/rtems/translate/lanes.h"

#include "import/rtems/frame/event_names.h"

enum {
    PREFETCH_BYTES = 1024,
    SWITCH_ITEMS = 3,
    /* The most that one turn of the quick loop writes to a stream. */
    QUICK_SIZE_BOUND = 2 * sizeof(struct thread_label) + CODE_SHORT_SIZE,
};

G_STATIC_ASSERT(TIMELINE_END == MERGE_NEVER);

/* The thread that a whole switch brings in, if there is nothing more to that than writing it. */
static inline struct rtems_thread *find_usual_heir(const struct translator *translator,
                                                   const struct rtems_lane *lane,
                                                   const struct rtems_item *item, int64_t time_ns)
{
    const struct rtems_thread *previous = lane->running;
    if (rtems_event_number(item[1].word) != translator->stack_event ||
        rtems_event_number(item[2].word) != translator->switch_in_event || !previous ||
        previous->id != item[0].data || previous->is_terminating)
        return NULL;
    struct rtems_thread *next = threads_place(translator->threads, (uint32_t)item[2].data);
    bool is_usual = next->id == item[2].data && (!next->running_on || next == previous) &&
                    next->seen_ns < time_ns && !threads_may_have_missed(translator->threads, next);
    return is_usual ? next : NULL;
}

static inline void write_usual_switch(struct translator *translator, struct rtems_lane *lane,
                                      struct packet_cursor *cursor, uint64_t stack,
                                      struct rtems_thread *next, int64_t time_ns)
{
    const struct word_class *class = &translator->plans[translator->stack_event].class;
    const struct thread_label *previous_label = lane->label;
    enum prev_state state = state_of_living(lane->running, next);
    lane_note_leaving(lane, lane->running, time_ns);
    lane_set_running(lane, next);
    const struct thread_label *next_label = lane->label;
    translator->merged_count++;

    uint32_t id = translator->vocabulary->ids[VOCAB_BARE_SWITCH];
    struct moment moment = {.vocabulary = translator->vocabulary, .time = (uint64_t)time_ns};
    word_class_put(class, cursor, moment.time, stack);
    VOCAB_PUT(BARE_SWITCH, id, cursor, moment, .prev_thread = previous_label, .prev_state = state,
              .next_thread = next_label);
}

static inline bool write_usual_call(struct translator *translator, struct rtems_lane *lane,
                                    const struct word_class *class, int64_t time_ns,
                                    uint64_t address)
{
    struct packet_stream *stream = lane->call_stream;
    struct code_text code = {0};
    if (G_UNLIKELY(!stream ||
                   !packet_cursor_fits(&stream->cursor, (uint64_t)time_ns, QUICK_SIZE_BOUND)))
        return false;
    if (translator->vocabulary->has_code) {
        const struct code_slot *slot = code_cache_slot(translator->codes, address);
        if (!code_slot_is_short(slot, address))
            return false;
        code = slot->code;
    }
    __builtin_prefetch(stream->cursor.at + PREFETCH_BYTES, 1);
    struct moment moment = {translator->vocabulary, lane->cpu, (uint64_t)time_ns, lane->label};
    /* An exit has the same layout. */
    VOCAB_PUT(FUNCTION_ENTRY, class->id, &stream->cursor, moment, .addr = address, .code = code);
    return true;
}

/*
 * What comes next is hard to predict. Looked up an item early, it is in a register by the time that
 * the processor has to guess again. The empty statement keeps the compiler from putting that off.
 */
static inline enum shortcut look_ahead(const struct translator *translator,
                                       const struct rtems_item *item)
{
    enum shortcut shortcut = translator->plans[rtems_event_number(item->word)].shortcut;
    __asm__ volatile("" : "+r"(shortcut));
    return shortcut;
}

/* Takes switches too, up to `horizon_ns`. Returns true if it has stopped at one past that. */
static bool write_usual_items(struct translator *translator, struct rtems_lane *lane,
                              int64_t horizon_ns)
{
    /* No scale is negative, and saying so saves three instructions an item. */
    const struct time_map map = {lane->span.map.offset_ns, lane->span.map.scale & INT64_MAX};
    const struct rtems_item *item = lane->span.at;
    if (lane->span.end - item <= SWITCH_ITEMS)
        return false;
    const struct rtems_item *end = lane->span.end - SWITCH_ITEMS;
    struct packet_cursor cursor = lane->stream->cursor;
    bool has_stopped = false;
    for (enum shortcut following = look_ahead(translator, item); item < end; item++) {
        enum shortcut shortcut = following;
        following = look_ahead(translator, item + 1);
        /* Another core wrote the items, and another read this block last. */
        __builtin_prefetch(item + PREFETCH_BYTES / sizeof *item);
        __builtin_prefetch((void *)((uintptr_t)cursor.at + PREFETCH_BYTES), 1);
        const struct item_plan *plan = &translator->plans[rtems_event_number(item->word)];
        int64_t time_ns = time_map_apply(&map, item_ticks(item));
        if (G_UNLIKELY(!packet_cursor_fits(&cursor, (uint64_t)time_ns, QUICK_SIZE_BOUND)))
            break;
        if (G_LIKELY(shortcut == SHORTCUT_WORD)) {
            word_class_put(&plan->class, &cursor, (uint64_t)time_ns, item->data);
        } else if (shortcut == SHORTCUT_SWITCH) {
            if (time_ns > horizon_ns) {
                lane->stop_ns = time_ns;
                has_stopped = true;
                break;
            }
            following = look_ahead(translator, item + SWITCH_ITEMS);
            struct rtems_thread *next = find_usual_heir(translator, lane, item, time_ns);
            if (G_UNLIKELY(!next))
                break;
            write_usual_switch(translator, lane, &cursor, item[1].data, next, time_ns);
            item += SWITCH_ITEMS - 1;
        } else if (shortcut == SHORTCUT_FUNCTION) {
            if (G_UNLIKELY(!write_usual_call(translator, lane, &plan->class, time_ns, item->data)))
                break;
            lane->time_ns = time_ns;
        } else {
            const struct code_slot *slot = code_cache_slot(translator->codes, item->data);
            if (G_UNLIKELY(shortcut != SHORTCUT_CODE || !code_slot_is_short(slot, item->data)))
                break;
            struct moment moment = {.vocabulary = translator->vocabulary,
                                    .time = (uint64_t)time_ns};
            VOCAB_PUT(CODE, plan->class.id, &cursor, moment, .code = slot->code);
        }
    }
    lane->stream->cursor = cursor;
    lane->time_ns = MAX(lane->time_ns, (int64_t)cursor.time_ns);
    lane->span.at = item;
    return has_stopped;
}

static const char *event_name(const struct translator *translator, unsigned number)
{
    const struct event_names *chosen = translator->event_names;
    return chosen && chosen->names[number] ? chosen->names[number]
                                           : translator->head->format.events->names[number];
}

static bool is_stop(enum rtems_meaning meaning)
{
    return meaning == RTEMS_SWITCH_OUT || meaning == RTEMS_SWITCH_IN ||
           meaning == RTEMS_THREAD_CREATE || meaning == RTEMS_THREAD_ID ||
           meaning == RTEMS_THREAD_BEGIN || meaning == RTEMS_THREAD_TERMINATE ||
           meaning == RTEMS_THREAD_DELETE || meaning == RTEMS_FATAL_SOURCE;
}

static const struct item_plan *declared_plan(struct translator *translator,
                                             const struct rtems_item *item)
{
    struct vocabulary *vocabulary = translator->vocabulary;
    unsigned number = rtems_event_number(item->word);
    struct item_plan *plan = &translator->plans[number];
    if (plan->class.size > 0)
        return plan;
    enum shortcut shortcut = is_stop(plan->meaning) ? SHORTCUT_NONE : SHORTCUT_WORD;
    plan->class.size = vocabulary->word_size;
    if (plan->meaning == RTEMS_FUNCTION_ENTRY || plan->meaning == RTEMS_FUNCTION_EXIT) {
        bool enters = plan->meaning == RTEMS_FUNCTION_ENTRY;
        plan->class.id =
            vocabulary_id(vocabulary, enters ? VOCAB_FUNCTION_ENTRY : VOCAB_FUNCTION_EXIT);
        shortcut = SHORTCUT_FUNCTION;
    } else if (plan->meaning == RTEMS_CODE) {
        plan->class.id = vocabulary_declare(vocabulary, VOCAB_CODE, event_name(translator, number));
        shortcut = SHORTCUT_CODE;
    } else if (plan->meaning == RTEMS_INTERRUPT_ENTRY || plan->meaning == RTEMS_INTERRUPT_EXIT) {
        bool enters = plan->meaning == RTEMS_INTERRUPT_ENTRY;
        plan->class =
            word_class_declare(vocabulary, enters ? VOCAB_IRQ_ENTRY : VOCAB_IRQ_EXIT, NULL);
    } else {
        plan->class = word_class_declare(vocabulary, VOCAB_DATA, event_name(translator, number));
    }
    if (plan->class.id < PACKET_EXTENDED_ID && shortcut != SHORTCUT_NONE)
        plan->shortcut = shortcut;
    return plan;
}

void lane_write_plain(struct translator *translator, struct rtems_lane *lane,
                      const struct rtems_item *item)
{
    word_class_write(&declared_plan(translator, item)->class, lane_moment(translator, lane),
                     item->data);
}

static void write_code(struct translator *translator, struct rtems_lane *lane,
                       const struct rtems_item *item)
{
    VOCAB_WRITE_AS(CODE, declared_plan(translator, item)->class.id, lane_moment(translator, lane),
                   .code = code_cache_find(translator->codes, item->data));
}

static void write_call(struct translator *translator, struct rtems_lane *lane,
                       const struct rtems_item *item)
{
    uint32_t id = declared_plan(translator, item)->class.id;
    lane->call_stream = vocabulary_stream(translator->vocabulary, VOCAB_UST, lane->cpu);
    VOCAB_WRITE_AS(FUNCTION_ENTRY, id, lane_moment(translator, lane), .addr = item->data,
                   .code = code_cache_find_if_known(translator->codes, item->data));
}

void lane_begin_gap(struct translator *translator, struct rtems_lane *lane,
                    const struct stretch_start *end)
{
    struct translation_summary *summary = &translator->summary;
    struct moment moment = lane_moment(translator, lane);
    moment.time = (uint64_t)MAX(lane->time_ns, end->time_ns);
    if (end->is_after_damage) {
        /* Just after the last event, which may be a call: at its time, it might be read before. */
        lane->time_ns = MIN(MAX(lane->time_ns + 1, summary->first_ns), (int64_t)moment.time);
        vocabulary_write_damage(lane_moment(translator, lane), GAP_CPU, GAP_DAMAGE, false);
        lane->damage_count++;
        summary->event_count++;
    }
    if (end->lost > 0)
        vocabulary_begin_loss(moment, VOCAB_KERNEL, (uint64_t)lane->time_ns);
    packet_stream_add_loss(lane->stream, end->lost);
    summary->lost_count += end->lost;
    summary->gap_count += end->lost > 0;
}

static void begin_stretch(struct translator *translator, struct rtems_lane *lane)
{
    const struct stretch_start *start = &lane->span.start;
    struct translation_summary *summary = &translator->summary;
    lane->span.starts_stretch = false;
    if (start->is_after_gap)
        lane_begin_gap(translator, lane, start);
    lane->time_ns = MAX(lane->time_ns, start->time_ns);
    if (start->is_after_damage) {
        vocabulary_write_damage(lane_moment(translator, lane), GAP_CPU, GAP_DAMAGE, true);
        summary->event_count++;
    }
    if (start->is_after_gap) {
        if (lane->running && lane->running->running_on == lane)
            lane->running->running_on = NULL;
        lane->running = NULL;
        lane->label = &translator->unknown;
        translator->threads->gap_end_ns = MAX(translator->threads->gap_end_ns, lane->time_ns);
    }
    if (start->is_doubtful) {
        VOCAB_WRITE(UNRELIABLE_TIME, lane_moment(translator, lane),
                    .duration_ns = (uint64_t)start->doubt_ns);
        if (summary->doubt_count++ == 0 || lane->time_ns < summary->first_doubt_ns)
            summary->first_doubt_ns = lane->time_ns;
        summary->event_count++;
    }
}

/* Returns true at a stop, and false where the quick loop can take over. */
static bool write_unusual_items(struct translator *translator, struct rtems_lane *lane)
{
    struct item_span *span = &lane->span;
    for (bool is_first = true;; is_first = false, span->at++) {
        if (span->at == span->end && !feed_take(translator->feed, lane->cpu, span)) {
            lane->stop_ns = TIMELINE_END;
            return true;
        }
        if (lane_is_at_gap(lane)) {
            lane->stop_ns = MAX(span->start.time_ns, lane->time_ns);
            return true;
        }
        if (span->starts_stretch)
            begin_stretch(translator, lane);
        int64_t time_ns = time_map_apply(&span->map, item_ticks(span->at));
        enum rtems_meaning meaning = lane_meaning(translator, span->at);
        if (is_stop(meaning)) {
            lane->stop_ns = MAX(time_ns, lane->time_ns);
            return true;
        }
        if (!is_first && time_ns >= lane->time_ns)
            return false;
        lane->time_ns = MAX(time_ns, lane->time_ns);
        if (meaning == RTEMS_FUNCTION_ENTRY || meaning == RTEMS_FUNCTION_EXIT)
            write_call(translator, lane, span->at);
        else if (meaning == RTEMS_CODE)
            write_code(translator, lane, span->at);
        else
            lane_write_plain(translator, lane, span->at);
    }
}

static inline void enter_in_merge(struct translator *translator, const struct rtems_lane *lane)
{
    merge_set(&translator->merge, lane->cpu, lane->stop_ns);
}

void lane_advance(struct translator *translator, struct rtems_lane *lane)
{
    while (!write_unusual_items(translator, lane) &&
           !write_usual_items(translator, lane, INT64_MIN))
        continue;
    enter_in_merge(translator, lane);
}

int64_t lanes_run_until(struct translator *translator, int64_t limit_ns)
{
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++)
        lane_advance(translator, &translator->lanes[cpu]);
    merge_rebuild(&translator->merge);
    for (;;) {
        struct rtems_lane *lane = &translator->lanes[merge_first(&translator->merge)];
        if (lane->stop_ns >= limit_ns)
            return limit_ns;
        if (G_UNLIKELY(lane_is_at_gap(lane))) {
            begin_stretch(translator, lane);
            lane_advance(translator, lane);
            continue;
        }
        const struct rtems_item *stop = lane->span.at;
        int64_t others_ns = merge_second_time(&translator->merge);
        int64_t horizon_ns = CLAMP(others_ns, lane->stop_ns, limit_ns - 1);
        if (G_LIKELY(write_usual_items(translator, lane, horizon_ns))) {
            enter_in_merge(translator, lane);
            continue;
        }
        if (lane->span.at == stop && !scheduling_take_stop(translator, lane))
            return lane->stop_ns;
        lane_advance(translator, lane);
    }
}
