#include "import/rtems/recording.h"

#include "base/pipeline.h"
#include "import/rtems/fatal.h"
#include "import/rtems/time/ring_repair.h"
#include "import/rtems/translate/translator.h"

#include <inttypes.h>

/* With the next batch at hand, the translator need not sleep and be woken between two. */
enum {
    LENT_BATCH_LIMIT = 3
};

struct rtems_recording {
    struct import_context *context;
    const char *name;
    const struct rtems_head *head;
    struct ring_repair *repair;
    struct timeline *timeline;
    GError *timeline_error;
    int64_t complete_ns; /* On the time line. */
    int64_t fed_ns;
    bool is_distrusted;
    uint64_t left_count; /* Placed items that the last batch could not take. */
    struct span_feed *feed;
    struct translator *translator; /* From the first event that has its time. */
    struct pipeline *pipeline;     /* Runs the translator, once there is enough to do. */
};

static struct translator *create_translator(struct rtems_recording *recording)
{
    const struct rtems_head *head = recording->head;
    struct env_entry env[RTEMS_HEAD_ENV_SIZE];
    rtems_head_fill_env(head, env);
    g_autofree char *identity = g_strdup_printf("%s %" PRIu64, rtems_head_text(head, RTEMS_BSP),
                                                timeline_fingerprint(recording->timeline));
    const struct vocab_target target = {
        .cpu_count = head->format.cpu_count,
        .word_size = (unsigned)head->format.item_size - 4,
        .env = env,
        .identity = identity,
    };
    return translator_create(recording->timeline, recording->feed, head,
                             recording->context->options,
                             import_begin_recording(recording->context, target));
}

static void translate_batch(void *batch, void *context)
{
    struct rtems_recording *recording = context;
    feed_open(recording->feed, batch);
    translator_run(recording->translator, batch_complete_ns(batch));
    feed_close(recording->feed, batch);
}

static void take_back_batches(struct rtems_recording *recording, unsigned left_count)
{
    for (struct span_batch *batch;
         recording->pipeline && (batch = pipeline_take_back(recording->pipeline, left_count));)
        feed_release(recording->feed, batch);
}

/* So that it writes none of the items that the time line has lost or cannot place. */
static void stop_sink(struct rtems_recording *recording)
{
    take_back_batches(recording, 0);
    if (!recording->context->sink->error)
        recording->context->sink->error = g_error_copy(recording->timeline_error);
}

/* Someone who watches a live target would rather hear of a gap late than wait for its end. */
static void flush(struct rtems_recording *recording)
{
    translator_flush(recording->translator,
                     source_is_live(recording->context->source) ? NULL : recording->timeline);
}

/* A sink that merges is pulled from the caller's thread, so only the others get a second. */
static void translate(struct rtems_recording *recording, bool may_lag)
{
    bool wants_marks = recording->context->sink->wants_marks;
    if (may_lag && !wants_marks && !recording->pipeline)
        recording->pipeline = pipeline_create(translate_batch, recording, 1);
    do {
        take_back_batches(recording, LENT_BATCH_LIMIT - 1);
        struct span_batch *batch = feed_gather(recording->feed, recording->complete_ns);
        recording->fed_ns = batch_complete_ns(batch);
        if (recording->timeline_error)
            stop_sink(recording);
        if (recording->pipeline) {
            pipeline_give(recording->pipeline, batch);
        } else {
            translate_batch(batch, recording);
            feed_release(recording->feed, batch);
        }
        if (wants_marks)
            flush(recording);
    } while (recording->fed_ns < recording->complete_ns);
    if (!may_lag)
        take_back_batches(recording, 0);
}

static void note_progress(void *context, int64_t complete_ns)
{
    struct rtems_recording *recording = context;
    if (!recording->translator) {
        recording->translator = create_translator(recording);
        if (recording->is_distrusted)
            translator_distrust(recording->translator);
    }
    uint64_t placed_count = timeline_placed_count(recording->timeline);
    recording->complete_ns = complete_ns;
    if (complete_ns > recording->fed_ns &&
        placed_count >= recording->left_count + FEED_BATCH_ITEMS) {
        translate(recording, true);
        recording->left_count = timeline_placed_count(recording->timeline);
    }
}

struct rtems_recording *recording_create(struct import_context *context, const char *name,
                                         const struct rtems_head *head)
{
    struct rtems_recording *recording = g_new(struct rtems_recording, 1);
    *recording = (struct rtems_recording){.context = context, .name = name, .head = head};
    recording->timeline =
        timeline_create(&head->format, note_progress, recording, &recording->timeline_error);
    recording->feed = feed_create(recording->timeline, head->format.cpu_count);
    recording->repair = ring_repair_create(&head->format, recording->timeline);
    return recording;
}

void recording_destroy(struct rtems_recording *recording)
{
    take_back_batches(recording, 0);
    g_clear_pointer(&recording->pipeline, pipeline_destroy);
    g_clear_pointer(&recording->translator, translator_destroy);
    feed_destroy(recording->feed);
    g_clear_error(&recording->timeline_error);
    ring_repair_destroy(recording->repair);
    timeline_destroy(recording->timeline);
    g_free(recording);
}

static void check_ring_chunk(struct rtems_recording *recording)
{
    if (!ring_repair_is_chunk_whole(recording->repair))
        report_add(recording->context->report, REPORT_DAMAGE,
                   "%s: a chunk does not have the items that its PER_CPU_HEAD announces",
                   recording->name);
}

void recording_begin_chunk(struct rtems_recording *recording, unsigned cpu)
{
    check_ring_chunk(recording);
    ring_repair_release_all(recording->repair);
    timeline_begin_fetch(recording->timeline, cpu);
}

void recording_begin_ring_chunk(struct rtems_recording *recording, unsigned cpu, uint32_t tail,
                                uint32_t head)
{
    check_ring_chunk(recording);
    ring_repair_begin_chunk(recording->repair, cpu, tail, head);
}

void recording_add_items(struct rtems_recording *recording, const uint8_t *items, size_t count)
{
    ring_repair_add_items(recording->repair, items, count);
}

void recording_add_loss(struct rtems_recording *recording, uint64_t count)
{
    ring_repair_release_all(recording->repair);
    timeline_add_loss(recording->timeline, count);
}

void recording_skip(struct rtems_recording *recording, uint64_t count, bool is_same_chunk)
{
    ring_repair_release_all(recording->repair);
    timeline_add_damage(recording->timeline, count, is_same_chunk);
}

bool recording_expects_items(const struct rtems_recording *recording)
{
    return !ring_repair_is_chunk_whole(recording->repair);
}

void recording_distrust(struct rtems_recording *recording)
{
    recording->is_distrusted = true;
}

void recording_flush(struct rtems_recording *recording)
{
    if (recording->translator) {
        translate(recording, false);
        flush(recording);
    }
    recording->context->sink->held_records = timeline_held_count(recording->timeline);
}

static void report_fatal_error(struct report *report, const struct fatal_error *fatal)
{
    g_autofree char *thread =
        fatal->thread_id == 0
            ? g_strdup("an unknown thread")
            : g_strdup_printf("thread %s, id 0x%08" PRIx32, fatal->thread_name, fatal->thread_id);
    report_add(report, REPORT_WARNING,
               "fatal error at %.6f s: source %" PRIu64 " (%s), code 0x%" PRIx64
               ", on CPU %u in %s",
               (double)fatal->time_ns / 1e9, fatal->source, rtems_fatal_source_name(fatal->source),
               fatal->code, fatal->cpu, thread);
}

static void report_summary(const struct rtems_recording *recording)
{
    const struct translation_summary *summary = translator_summary(recording->translator);
    const struct rtems_format *format = &recording->head->format;
    const char *bsp = rtems_head_text(recording->head, RTEMS_BSP);
    struct report *report = recording->context->report;
    report_add(report, REPORT_SUMMARY,
               "%s: %" PRIu64 " events from %.6f s to %.6f s of uptime, on %s with %u CPU%s",
               recording->name, summary->event_count, (double)summary->first_ns / 1e9,
               (double)summary->last_ns / 1e9, *bsp ? bsp : "RTEMS", format->cpu_count,
               format->cpu_count == 1 ? "" : "s");
    if (summary->lost_count > 0)
        report_add(report, REPORT_WARNING,
                   "%" PRIu64 " record items were lost, in %" PRIu64 " place%s",
                   summary->lost_count, summary->gap_count, summary->gap_count == 1 ? "" : "s");
    if (summary->doubt_count > 0)
        report_add(report, REPORT_WARNING,
                   "time is unreliable in %" PRIu64 " place%s, the first at %.6f s: %s; "
                   "UNRELIABLE_TIME events mark them",
                   summary->doubt_count, summary->doubt_count == 1 ? "" : "s",
                   (double)summary->first_doubt_ns / 1e9,
                   timeline_has_uptime(recording->timeline)
                       ? "the stream cannot say where the counter wrapped"
                       : "the stream never gives the uptime");
    for (size_t i = 0; i < summary->fatal_count; i++)
        report_fatal_error(report, &summary->fatal_errors[i]);
}

void recording_finish(struct rtems_recording *recording, enum recording_end end)
{
    ring_repair_release_all(recording->repair);
    timeline_finish(recording->timeline, end == DUMP_ENDS);
    uint64_t count = timeline_contradiction_count(recording->timeline);
    if (count > 0)
        report_add(recording->context->report, REPORT_DAMAGE,
                   "%s: in %" PRIu64
                   " place%s, the times of items contradict the uptime or one another",
                   recording->name, count, count == 1 ? "" : "s");
    if (recording->translator) {
        translate(recording, false);
        struct moment moment =
            translator_finish(recording->translator, recording->timeline, end == INPUT_IS_CUT);
        import_place_damage(recording->context, moment);
        report_summary(recording);
    }
}
