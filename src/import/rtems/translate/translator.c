#include "import/rtems/translate/translator.h"

#include "import/rtems/translate/lanes.h"

struct translator *translator_create(struct timeline *timeline, struct span_feed *feed,
                                     const struct rtems_head *head,
                                     const struct import_options *options,
                                     struct vocabulary *vocabulary)
{
    struct translator *translator = g_new0(struct translator, 1);
    translator->cpu_count = head->format.cpu_count;
    translator->feed = feed;
    translator->vocabulary = vocabulary;
    translator->threads = threads_create(head, timeline);
    translator->codes = code_cache_create(options->symbols);
    translator->head = head;
    translator->event_names = options->event_names;
    translator->summary.first_ns = TIMELINE_END;
    thread_label_set(&translator->unknown, TID_UNKNOWN, "");
    for (unsigned number = 0; number < RTEMS_EVENT_COUNT; number++)
        translator->plans[number].meaning = rtems_meaning(head->format.events, number);
    translator->stack_event = rtems_events_find(head->format.events, RTEMS_STACK_CURRENT);
    translator->switch_in_event = rtems_events_find(head->format.events, RTEMS_SWITCH_IN);

    merge_resize(&translator->merge, translator->cpu_count);
    translator->lanes = g_new0(struct rtems_lane, translator->cpu_count);
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++) {
        struct rtems_lane *lane = &translator->lanes[cpu];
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
    merge_deinit(&translator->merge);
    code_cache_destroy(translator->codes);
    threads_destroy(translator->threads);
    vocabulary_destroy(translator->vocabulary);
    g_free(translator);
}

void translator_distrust(struct translator *translator)
{
    translator->is_distrusted = true;
}

/* Threads that the head lists and the recording does not create come first, on the earliest CPU. */
static void write_listed_threads(struct translator *translator)
{
    struct rtems_lane *earliest = NULL;
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++) {
        const struct item_span *span = feed_peek(translator->feed, cpu, 0);
        if (span && span->start.time_ns < translator->summary.first_ns) {
            translator->summary.first_ns = span->start.time_ns;
            earliest = &translator->lanes[cpu];
        }
    }
    if (earliest && translator->is_distrusted) {
        earliest->time_ns = translator->summary.first_ns;
        vocabulary_write_damage(lane_moment(translator, earliest), GAP_ALL, GAP_DAMAGE, false);
        translator->summary.event_count++;
    }
    const GArray *listed = translator->head->threads;
    for (guint i = 0; earliest && i < listed->len; i++) {
        const struct rtems_thread *thread = threads_find(
            translator->threads, g_array_index(listed, struct rtems_listed_thread, i).id);
        if (thread->is_idle || (!thread->is_named && thread->creations_to_listed > 0))
            continue;
        earliest->time_ns = translator->summary.first_ns;
        vocabulary_write_state_dump(lane_moment(translator, earliest), &thread->label);
        translator->summary.event_count++;
    }
}

void translator_run(struct translator *translator, int64_t complete_ns)
{
    if (translator->summary.first_ns == TIMELINE_END)
        write_listed_threads(translator);

    translator->complete_ns = complete_ns;
    int64_t limit_ns = complete_ns;
    /* A crowded feed cannot wait: with a counter that stands still, it would only grow. */
    if (complete_ns < TIMELINE_END)
        limit_ns += feed_is_crowded(translator->feed) ? 1 : -MIGRATION_NS;
    translator->written_ns = MAX(translator->written_ns, lanes_run_until(translator, limit_ns));
}

void translator_flush(struct translator *translator, const struct timeline *timeline)
{
    /* A switch can move a nanosecond earlier for each CPU that a migration chains through. */
    int64_t time_ns = MAX(translator->written_ns - RTEMS_CPU_LIMIT - 1, 0);
    for (unsigned cpu = 0; timeline && cpu < translator->cpu_count; cpu++) {
        const struct rtems_lane *lane = &translator->lanes[cpu];
        if (lane->damage_count < timeline_damage_count(timeline, cpu))
            time_ns = MIN(time_ns, lane->time_ns);
    }
    vocabulary_flush(translator->vocabulary, (uint64_t)time_ns);
}

/* A packet needs an event to count a loss. With none after it, the overflow's own item serves. */
static void write_final_loss(struct translator *translator, struct rtems_lane *lane)
{
    unsigned number = rtems_events_find(translator->head->format.events, RTEMS_OVERFLOW);
    lane->time_ns = MAX(lane->time_ns, translator->summary.last_ns);
    lane_write_plain(translator, lane, &(struct rtems_item){number, lane->stream->newly_lost});
    translator->summary.event_count++;
}

static void end_lane(struct translator *translator, struct rtems_lane *lane,
                     struct stretch_start end, bool is_cut)
{
    int64_t drain_ns = CLAMP(end.time_ns, lane->time_ns, translator->summary.last_ns);
    end.time_ns = translator->summary.last_ns;
    if (end.is_after_gap)
        lane_begin_gap(translator, lane, &end);
    if (lane->stream->newly_lost > 0)
        write_final_loss(translator, lane);
    if (end.is_after_damage)
        return;
    lane->time_ns = MAX(lane->time_ns, drain_ns);
    if (is_cut) {
        lane->time_ns = MAX(lane->time_ns, translator->summary.first_ns);
        vocabulary_write_damage(lane_moment(translator, lane), GAP_CPU, GAP_MISSING, false);
        translator->summary.event_count++;
    }
    vocabulary_vouch(lane_moment(translator, lane));
}

struct moment translator_finish(struct translator *translator, const struct timeline *timeline,
                                bool is_cut)
{
    struct translation_summary *summary = &translator->summary;
    const struct rtems_lane *latest = translator->lanes;
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++) {
        const struct rtems_lane *lane = &translator->lanes[cpu];
        summary->event_count += lane->span.end_index;
        latest = lane->time_ns > latest->time_ns ? lane : latest;
    }
    summary->last_ns = latest->time_ns;
    summary->first_ns = MIN(summary->first_ns, summary->last_ns);
    summary->event_count -= translator->merged_count;
    for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++)
        end_lane(translator, &translator->lanes[cpu], timeline_end(timeline, cpu), is_cut);
    return lane_moment(translator, latest);
}

const struct translation_summary *translator_summary(const struct translator *translator)
{
    return &translator->summary;
}
