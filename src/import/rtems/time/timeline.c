/* Unwraps the counter, cuts chunks into runs, and hands out what placement has made of them. */
#include "import/rtems/time/timeline.h"

#include "base/error.h"
#include "import/rtems/time/placement.h"
#include "import/rtems/time/wrap_bounds.h"

/* An item has 54 bits for its ticks. The margin is more than one call can add. */
#define LAST_WORD (UINT64_MAX - (UINT64_C(1) << 56))

enum {
    DUMP_FETCH_ITEMS = 126, /* rtems_record_dump() takes a ring in pieces of this many. */
    LONG_RUN_ITEMS = 16 * 1024,
    SETTLE_RUNS = 16,
    /* Past these, a CPU that the stream never drains no longer holds up the others. */
    PLACED_RUN_LIMIT = 16 * 1024,
    STRETCH_LIMIT = 128 * 1024,
    LATEST_UPTIME_S = INT32_MAX,
};

/* What a CPU has received since its last run. */
struct cpu_input {
    uint64_t word; /* Of its last item that had a time, without the event. */
    struct item_run run;
    bool has_time;
    bool has_uptime_low;
    uint64_t uptime_low_index;
    uint32_t uptime_low;
    uint64_t first_drain_length;
    uint64_t damage_count;
    int64_t anchored_ticks; /* Of the last anchor, or of the first item after a gap. */
};

struct timeline {
    struct run_log log;
    struct item_store store;
    struct cpu_input *inputs;
    bool is_special[RTEMS_EVENT_COUNT];
    timeline_progress *progress;
    void *context;

    unsigned cpu;
    bool has_chunk;
    uint64_t chunk_begin_index;
    uint64_t fetch_begin_index;
    bool is_past_first_drain;
    int64_t first_ticks; /* Of CPU 0. */
    uint64_t fingerprint;

    /* Since the last settling. */
    size_t new_runs;
    size_t new_items;
    bool has_new_anchor;
};

struct timeline *timeline_create(const struct rtems_format *format, timeline_progress *progress,
                                 void *context, GError **error)
{
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->log.format = format;
    timeline->log.tracks = g_new0(struct cpu_timeline, format->cpu_count);
    timeline->log.runs = g_array_new(false, false, sizeof(struct item_run));
    timeline->inputs = g_new0(struct cpu_input, format->cpu_count);
    timeline->progress = progress;
    timeline->context = context;
    item_store_init(&timeline->store, error);
    for (unsigned cpu = 0; cpu < format->cpu_count; cpu++) {
        struct cpu_timeline *track = &timeline->log.tracks[cpu];
        item_queue_init(&track->items, &timeline->store);
        counter_clock_init(&track->clock, format->frequency_hz);
        track->stretches = g_array_new(false, false, sizeof(struct item_stretch));
    }
    for (unsigned number = 0; number < RTEMS_EVENT_COUNT; number++)
        timeline->is_special[number] = rtems_meaning(format->events, number) >= RTEMS_UPTIME_LOW;
    return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
    for (unsigned cpu = 0; cpu < timeline->log.format->cpu_count; cpu++) {
        item_queue_deinit(&timeline->log.tracks[cpu].items);
        g_array_unref(timeline->log.tracks[cpu].stretches);
    }
    item_store_deinit(&timeline->store);
    g_free(timeline->inputs);
    g_array_unref(timeline->log.runs);
    g_free(timeline->log.tracks);
    g_free(timeline);
}

static uint64_t run_count(const struct run_log *log)
{
    return log->first_run + log->runs->len;
}

/* Placed runs stay for as long as they bound others. */
static void forget_placed_runs(struct run_log *log)
{
    uint64_t needed = run_count(log);
    size_t placed_count = log->runs->len;
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++)
        needed = MIN(needed, log->tracks[cpu].drained_before);
    for (size_t i = log->runs->len; i-- > 0;) {
        if (!run_log_at(log, i)->is_placed) {
            needed = MIN(needed, run_log_at(log, i)->drained_before);
            placed_count = i;
        }
    }
    size_t count = needed > log->first_run ? needed - 1 - log->first_run : 0;
    count = placed_count > PLACED_RUN_LIMIT ? placed_count : MIN(count, placed_count);
    g_array_remove_range(log->runs, 0, (guint)count);
    log->first_run += count;
}

static void end_first_drain(struct timeline *timeline)
{
    for (unsigned cpu = 0; !timeline->is_past_first_drain && cpu < timeline->log.format->cpu_count;
         cpu++)
        timeline->inputs[cpu].first_drain_length = timeline->log.tracks[cpu].items.length;
    timeline->is_past_first_drain = true;
}

static void settle(struct timeline *timeline)
{
    struct run_log *log = &timeline->log;
    wrap_bounds_update(log);
    double complete_ns = placement_place_ready_runs(log);
    forget_placed_runs(log);
    timeline->new_runs = timeline->new_items = 0;
    timeline->has_new_anchor = false;

    size_t stretch_count = 0;
    int64_t latest_ns = 0;
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++) {
        stretch_count += log->tracks[cpu].stretches->len - log->tracks[cpu].first_stretch;
        latest_ns = MAX(latest_ns, log->tracks[cpu].placed.time_ns);
    }
    if (stretch_count > STRETCH_LIMIT) {
        end_first_drain(timeline);
        complete_ns = (double)latest_ns;
    }
    if (log->is_finished && (latest_ns > 0 || stretch_count > 0))
        timeline->progress(timeline->context, TIMELINE_END);
    else if (timeline->is_past_first_drain && stretch_count > 0)
        timeline->progress(timeline->context, (int64_t)complete_ns);
}

/* Settling looks at every run, so it waits for enough news to keep the cost per run level. */
static void settle_if_due(struct timeline *timeline)
{
    size_t known_runs = timeline->log.runs->len - timeline->new_runs;
    if (timeline->has_new_anchor ? timeline->new_runs >= known_runs / 8
                                 : timeline->new_runs >= known_runs + SETTLE_RUNS)
        settle(timeline);
}

/* Items without a time join the next run. */
static void end_run(struct timeline *timeline, unsigned cpu, struct anchor anchor)
{
    struct cpu_input *input = &timeline->inputs[cpu];
    struct cpu_timeline *track = &timeline->log.tracks[cpu];
    if (!input->has_time)
        return;
    struct item_run *run = &input->run;
    run->cpu = cpu;
    run->end_index = track->items.length;
    run->last_ticks = (int64_t)(input->word >> RTEMS_EVENT_BITS);
    run->round = timeline->log.round;
    run->drained_before = track->drained_before;
    run->anchor = anchor;
    if (run->is_after_gap || run->begin_index == 0)
        input->anchored_ticks = run->first_ticks;
    if (cpu == 0 && run->begin_index == 0)
        timeline->first_ticks = run->first_ticks;
    run->unanchored_ticks = run->last_ticks - input->anchored_ticks;
    if (anchor.state != ANCHOR_NONE)
        input->anchored_ticks = run->last_ticks;
    g_array_append_val(timeline->log.runs, *run);
    timeline->new_runs++;
    timeline->new_items += run->end_index - run->begin_index;
    if (!timeline->log.reference)
        timeline->fingerprint = timeline->fingerprint * 31 + (uint64_t)run->last_ticks;
    *run = (struct item_run){.begin_index = track->items.length};
    input->has_time = false;
}

static void end_plain_run(struct timeline *timeline, unsigned cpu)
{
    end_run(timeline, cpu, (struct anchor){.state = ANCHOR_NONE});
}

static void decide_suspect(struct run_log *log, const struct cpu_timeline *track,
                           struct anchor verdict)
{
    if (track->suspect_run < log->first_run)
        return;
    struct item_run *run = run_log_at(log, track->suspect_run - log->first_run);
    if (!run->is_placed)
        run->anchor = verdict;
}

static void take_anchor(struct timeline *timeline, int64_t ticks, int64_t uptime_ns)
{
    struct run_log *log = &timeline->log;
    struct cpu_timeline *track = &log->tracks[timeline->cpu];
    bool had_suspect = track->clock.has_suspect;
    struct anchor verdict;
    track->clock.map = run_log_clock(log, timeline->cpu)->map;
    struct anchor anchor =
        counter_clock_take(&track->clock, ticks, uptime_ns, log->reference != NULL, &verdict);
    if (had_suspect)
        decide_suspect(log, track, verdict);
    track->suspect_run = run_count(log);
    end_run(timeline, timeline->cpu, anchor);

    const struct anchor_round latest = {log->round, (double)track->clock.last_uptime_ns};
    if (!log->reference) {
        log->reference = &track->clock;
        log->origin =
            (struct clock_point){ticks + anchor.wraps * RTEMS_WRAP_TICKS, anchor.offset_ns};
        log->first_anchor = log->placed_anchor = latest;
        timeline->fingerprint += (uint64_t)uptime_ns;
    }
    if (latest.time_ns > log->latest_anchor.time_ns)
        log->latest_anchor = latest;
    timeline->has_new_anchor = true;

    /* No drain takes more than a ring holds. */
    if (track->items.length - timeline->chunk_begin_index > log->format->ring_size + LONG_RUN_ITEMS)
        end_first_drain(timeline);
    if (timeline->new_items >= LONG_RUN_ITEMS || log->format->cpu_count == 1)
        settle_if_due(timeline);
}

/* The uptime comes as 32.32 fixed-point seconds in two items. */
static void note_uptime(struct timeline *timeline, enum rtems_meaning meaning, uint64_t data)
{
    struct cpu_input *input = &timeline->inputs[timeline->cpu];
    uint64_t length = timeline->log.tracks[timeline->cpu].items.length;
    if (meaning == RTEMS_UPTIME_LOW) {
        input->uptime_low = (uint32_t)data;
        input->uptime_low_index = length;
        input->has_uptime_low = true;
    } else if (input->has_uptime_low && input->uptime_low_index + 1 == length &&
               data <= LATEST_UPTIME_S) {
        uint64_t fraction_ns = ((uint64_t)input->uptime_low * 1000000000 + (1U << 31)) >> 32;
        take_anchor(timeline, (int64_t)(input->word >> RTEMS_EVENT_BITS),
                    (int64_t)(data * 1000000000 + fraction_ns));
    }
}

static inline uint64_t unwrap(uint64_t previous, uint32_t word)
{
    return previous + (word - rtems_event_number(word) - (uint32_t)previous);
}

static void add_one_item(struct timeline *timeline, struct rtems_item *item, const uint8_t *bytes)
{
    const struct rtems_format *format = timeline->log.format;
    struct cpu_input *input = &timeline->inputs[timeline->cpu];
    uint32_t word = rtems_item_word(format, bytes);
    enum rtems_meaning meaning = rtems_meaning(format->events, word);
    if (meaning < RTEMS_UNTIMED) {
        input->word = unwrap(input->word, word);
        if (!input->has_time)
            input->run.first_ticks = (int64_t)(input->word >> RTEMS_EVENT_BITS);
        input->has_time = true;
    }
    *item =
        (struct rtems_item){input->word | rtems_event_number(word), rtems_item_data(format, bytes)};
    timeline->log.tracks[timeline->cpu].items.length++;
    if (meaning == RTEMS_UPTIME_LOW || meaning == RTEMS_UPTIME_HIGH)
        note_uptime(timeline, meaning, item->data);
}

static inline size_t add_usual_items(const bool *is_special, struct cpu_input *input,
                                     struct rtems_item *items, const uint8_t *bytes, size_t count,
                                     size_t size, bool is_big_endian)
{
    uint64_t previous = input->word;
    size_t i = 0;
#pragma GCC unroll 4
    for (; i < count; i++, bytes += size) {
        uint32_t word = load_u32(bytes, is_big_endian);
        size_t number = rtems_event_number(word);
        if (G_UNLIKELY(is_special[number]))
            break;
        if (i % 4 == 0)
            __builtin_prefetch(&items[i + 64], 1);
        previous = unwrap(previous, word);
        items[i].word = previous + number;
        items[i].data =
            size == 8 ? load_u32(bytes + 4, is_big_endian) : load_u64(bytes + 4, is_big_endian);
    }
    input->word = previous;
    return i;
}

/*
 * An item with a wrong time makes the counter seem to go all the way round between its neighbours.
 * Returns the index of one, or `count`. `word` is that of the item before the first.
 */
static size_t find_stray(const struct timeline *timeline, uint64_t word,
                         const struct rtems_item *items, size_t count)
{
    /* Without a tick, and with drains far apart, two steps can really take so long. */
    const struct run_log *log = &timeline->log;
    uint64_t drained_ticks =
        (timeline->inputs->word >> RTEMS_EVENT_BITS) - (uint64_t)timeline->first_ticks;
    bool can_be_quiet = !run_log_has_tick(log, timeline->cpu) &&
                        drained_ticks >= log->round * (RTEMS_WRAP_TICKS * 3 / 4);
    int64_t before = (int64_t)(word >> RTEMS_EVENT_BITS);
    for (size_t i = 0; i + 1 < count && !can_be_quiet; before = item_ticks(&items[i++])) {
        int64_t excess = item_ticks(&items[i + 1]) - before - RTEMS_WRAP_TICKS;
        if (excess >= 0 && excess < RTEMS_WRAP_TICKS / 8)
            return i;
    }
    return count;
}

void timeline_add_items(struct timeline *timeline, const uint8_t *items, size_t count)
{
    const struct rtems_format *format = timeline->log.format;
    struct cpu_input *input = &timeline->inputs[timeline->cpu];
    struct item_queue *queue = &timeline->log.tracks[timeline->cpu].items;
    if (input->word > LAST_WORD && !*timeline->store.error)
        error_set(timeline->store.error, ERROR_UNSUPPORTED,
                  "the recording nears the limit of 2^54 counter ticks; start a new one");
    while (count > 0) {
        size_t room;
        struct rtems_item *to = item_queue_reserve(queue, &room);
#define ADD(size, is_big_endian)                                                                   \
    add_usual_items(timeline->is_special, input, to, items, MIN(count, room), size, is_big_endian)
        uint64_t word = input->word;
        size_t added = input->has_time ? RTEMS_FOR_LAYOUT(format, ADD) : 0;
        size_t good = (input->word - word) >> RTEMS_EVENT_BITS < RTEMS_WRAP_TICKS
                          ? added
                          : find_stray(timeline, word, to, added);
        queue->length += good;
        if (good < added) {
            input->word =
                good > 0 ? to[good - 1].word - rtems_event_number(to[good - 1].word) : word;
            timeline->log.contradiction_count++;
            timeline_add_damage(timeline, 1, true);
            added = good + 1;
        } else if (added < MIN(count, room)) {
            add_one_item(timeline, to + added, items + added * format->item_size);
            added++;
        }
        items += added * format->item_size;
        count -= added;
    }
}

void timeline_begin_chunk(struct timeline *timeline, unsigned cpu)
{
    struct run_log *log = &timeline->log;
    unsigned previous = timeline->cpu;
    end_plain_run(timeline, previous);
    /* The CPUs in between were drained too, and had nothing. */
    unsigned drained = timeline->has_chunk ? previous : 0;
    for (bool is_first = timeline->has_chunk; is_first || drained != cpu; is_first = false) {
        log->tracks[drained].drained_before = run_count(log);
        drained = drained + 1 < log->format->cpu_count ? drained + 1 : 0;
    }
    if (timeline->has_chunk && cpu <= previous) {
        log->round++;
        end_first_drain(timeline);
        settle_if_due(timeline);
    }
    timeline->cpu = cpu;
    timeline->has_chunk = true;
    timeline->chunk_begin_index = timeline->fetch_begin_index = log->tracks[cpu].items.length;
}

void timeline_begin_fetch(struct timeline *timeline, unsigned cpu)
{
    uint64_t length = timeline->log.tracks[cpu].items.length;
    bool goes_on = timeline->log.format->cpu_count > 1 ||
                   (length - timeline->fetch_begin_index == DUMP_FETCH_ITEMS &&
                    !timeline->is_past_first_drain);
    if (!timeline->has_chunk || cpu != timeline->cpu || !goes_on)
        timeline_begin_chunk(timeline, cpu);
    timeline->fetch_begin_index = length;
}

static void add_gap(struct timeline *timeline, unsigned cpu, uint64_t lost)
{
    struct cpu_input *input = &timeline->inputs[cpu];
    end_plain_run(timeline, cpu);
    input->run.is_after_gap = true;
    input->run.lost += lost;
    input->has_uptime_low = false;
}

void timeline_add_loss(struct timeline *timeline, uint64_t count)
{
    if (count > 0)
        add_gap(timeline, timeline->cpu, count);
}

void timeline_add_damage(struct timeline *timeline, uint64_t count, bool is_same_chunk)
{
    for (unsigned cpu = 0; cpu < timeline->log.format->cpu_count; cpu++) {
        if (is_same_chunk && cpu != timeline->cpu)
            continue;
        struct cpu_input *input = &timeline->inputs[cpu];
        add_gap(timeline, cpu, cpu == timeline->cpu ? count : 0);
        input->damage_count += !input->run.is_after_damage;
        input->run.is_after_damage = true;
    }
}

uint64_t timeline_damage_count(const struct timeline *timeline, unsigned cpu)
{
    return timeline->inputs[cpu].damage_count;
}

void timeline_finish(struct timeline *timeline, bool is_whole)
{
    struct run_log *log = &timeline->log;
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++) {
        struct cpu_input *input = &timeline->inputs[cpu];
        struct cpu_timeline *track = &log->tracks[cpu];
        if (!input->has_time && track->items.length > input->run.begin_index) {
            input->run.first_ticks = (int64_t)(input->word >> RTEMS_EVENT_BITS);
            input->has_time = true;
        }
        end_plain_run(timeline, cpu);
        if (track->clock.has_suspect)
            decide_suspect(log, track, counter_clock_conclude(&track->clock));
    }
    for (unsigned cpu = timeline->cpu; is_whole && log->round == 0 && cpu < log->format->cpu_count;
         cpu++)
        log->tracks[cpu].drained_before = run_count(log);
    end_first_drain(timeline);
    log->is_finished = true;
    settle(timeline);
}

uint64_t timeline_placed_count(const struct timeline *timeline)
{
    uint64_t count = 0;
    for (unsigned cpu = 0; cpu < timeline->log.format->cpu_count; cpu++) {
        const struct cpu_timeline *track = &timeline->log.tracks[cpu];
        count += track->placed.end_index - track->taken_index;
    }
    return count;
}

uint64_t timeline_held_count(const struct timeline *timeline)
{
    uint64_t count = 0;
    for (unsigned cpu = 0; cpu < timeline->log.format->cpu_count; cpu++)
        count += timeline->log.tracks[cpu].items.length - timeline->log.tracks[cpu].taken_index;
    return count;
}

static const struct item_stretch *next_stretch(const struct cpu_timeline *track)
{
    return &g_array_index(track->stretches, struct item_stretch, track->first_stretch);
}

int64_t timeline_next_time(struct timeline *timeline, unsigned cpu)
{
    struct cpu_timeline *track = &timeline->log.tracks[cpu];
    if (track->first_stretch == track->stretches->len)
        return TIMELINE_END;
    const struct item_stretch *stretch = next_stretch(track);
    if (track->taken_index == stretch->begin_index)
        return stretch->start.time_ns;
    size_t count;
    const struct rtems_item *item = item_queue_peek(&track->items, track->taken_index, &count);
    return CLAMP(time_map_apply(&stretch->map, item_ticks(item)), stretch->start.time_ns,
                 TIMELINE_END - 1);
}

struct item_span timeline_take(struct timeline *timeline, unsigned cpu)
{
    struct cpu_timeline *track = &timeline->log.tracks[cpu];
    const struct item_stretch *stretch = next_stretch(track);
    size_t count;
    const struct rtems_item *items = item_queue_hold(&track->items, track->taken_index, &count);
    count = MIN(count, stretch->end_index - track->taken_index);
    struct item_span span = {.at = items,
                             .end = items + count,
                             .end_index = track->taken_index + count,
                             .map = stretch->map,
                             .starts_stretch = track->taken_index == stretch->begin_index,
                             .start = stretch->start};
    track->taken_index = span.end_index;
    track->first_stretch += span.end_index == stretch->end_index;
    return span;
}

void timeline_release(struct timeline *timeline, unsigned cpu, uint64_t end_index)
{
    struct cpu_timeline *track = &timeline->log.tracks[cpu];
    item_queue_release(&track->items, end_index);
    if (2 * track->first_stretch > track->stretches->len) {
        g_array_remove_range(track->stretches, 0, track->first_stretch);
        track->first_stretch = 0;
    }
}

bool timeline_peek_first_drain(struct timeline *timeline, unsigned cpu, uint64_t index,
                               struct item_span *span)
{
    uint64_t length = timeline->inputs[cpu].first_drain_length;
    if (index >= length)
        return false;
    size_t count;
    const struct rtems_item *items =
        item_queue_peek(&timeline->log.tracks[cpu].items, index, &count);
    count = MIN(count, length - index);
    *span = (struct item_span){.at = items, .end = items + count, .end_index = index + count};
    return true;
}

struct stretch_start timeline_end(const struct timeline *timeline, unsigned cpu)
{
    const struct run_log *log = &timeline->log;
    const struct item_run *run = &timeline->inputs[cpu].run;
    double drain_ns =
        wrap_bounds_floor(log, log->tracks[cpu].drained_before) - run_log_slack_ns(log);
    return (struct stretch_start){.is_after_gap = run->is_after_gap,
                                  .is_after_damage = run->is_after_damage,
                                  .lost = run->lost,
                                  .time_ns = (int64_t)CLAMP(drain_ns, 0, 0x1p62)};
}

uint64_t timeline_contradiction_count(const struct timeline *timeline)
{
    return timeline->log.contradiction_count;
}

bool timeline_has_uptime(const struct timeline *timeline)
{
    return timeline->log.reference != NULL;
}

uint64_t timeline_fingerprint(const struct timeline *timeline)
{
    return timeline->fingerprint;
}
