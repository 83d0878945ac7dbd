/*
 * Each thread in turn reads a batch of events, turns it into text while the next thread reads, and
 * has that written in its turn. A batch stays in one core's cache throughout.
 */
#include "output/print/listing.h"

#include "base/error.h"
#include "base/parallel.h"
#include "os/file.h"
#include "read/chosen_events.h"
#include "symbols/symbol_cache.h"

#include <inttypes.h>

#define MAX_THREADS 4 /* Reading is serial, and cannot feed more. */
#define TEXTS_PER_THREAD (MAX_LEFT_JOBS / MAX_THREADS)
/* Another thread's reading is over sooner than a sleeping thread would wake. */
#define READING_SPIN_US 100
#define LOSSES_SHOWN 20

struct print_job {
    const struct listing *listing;

    _Atomic uint64_t next_turn;

    struct turns reading;
    enum read_status status; /* What ended the last batch. */
    bool has_heading;
    GError *read_error;
    struct print_history history;
    struct loss_total lost;
    struct chosen_events chosen;

    struct turns writing;
    _Atomic int write_errno; /* Once a write has failed, later text is dropped. */
};

struct printed_text {
    struct print_job *job;
    struct text_buffer text;
    uint64_t free_turn; /* Once writing has reached this, the text is written. */
};

struct print_thread {
    struct print_job *job;
    struct printed_text texts[TEXTS_PER_THREAD];
    struct printed_text *printed;
    uint64_t turn;
    struct print_history history;
    struct event_batch batch;
    size_t count;
    struct event events[CHOSEN_EVENTS_MAX];
};

static char *describe_span(const struct print_job *job, const struct loss *loss)
{
    const struct print_options *options = job->listing->options;
    if (!loss->has_time)
        return g_strdup("");
    struct time_writer writer = {.form = options->time_form, .is_gmt = options->is_gmt};
    int64_t start_ns = filter_start_ns(job->listing->filter, loss->begin_ns);
    g_autofree char *begin = time_to_text(
        &writer, time_in_base(options->time_base, loss->begin_ns, loss->clock_offset_ns, start_ns));
    g_autofree char *end = time_to_text(
        &writer, time_in_base(options->time_base, loss->end_ns, loss->clock_offset_ns, start_ns));
    return g_strdup_printf(" between [%s] and [%s]", begin, end);
}

static void report_loss(struct print_job *job, const struct loss *loss)
{
    if (loss->is_damage)
        return;
    loss_total_add(&job->lost, loss_amount(loss));
    if (job->lost.gaps > LOSSES_SHOWN && !reader_is_live(job->listing->reader))
        return;
    g_autofree char *amount = loss_total_describe(loss_amount(loss));
    g_autofree char *span = describe_span(job, loss);
    report_add(job->listing->report, REPORT_WARNING, "%s: %s%s", loss->origin->name, amount, span);
}

static bool read_batch(struct print_thread *thread)
{
    struct print_job *job = thread->job;
    /* A loss is reported once the events before it have been printed, as near as threads allow. */
    if (job->status == READ_LOSS &&
        filter_accepts_loss(job->listing->filter, reader_loss(job->listing->reader)))
        report_loss(job, reader_loss(job->listing->reader));
    if (job->status >= READ_END || job->write_errno)
        return false;
    if (job->chosen.map_change) {
        turns_await(&job->writing, thread->turn);
        load_map_apply(job->listing->load_map, g_steal_pointer(&job->chosen.map_change));
    }
    job->status = chosen_events_read(&job->chosen, &thread->batch, thread->events, &thread->count,
                                     &job->read_error);

    /* Input that is refused gets no heading. */
    if (!job->has_heading && (thread->count > 0 || job->status == READ_END)) {
        text_buffer_add(&thread->printed->text, event_printer_heading(job->listing->options));
        job->has_heading = true;
    }
    job->history.start_ns = filter_start_ns(job->listing->filter, 0);
    thread->history = job->history;
    if (thread->count > 0)
        print_history_add(&job->history, &thread->events[thread->count - 1]);
    if (job->status == READ_RECORDING)
        job->history.has_previous = false;
    return true;
}

static void write_text(void *data)
{
    struct printed_text *printed = data;
    struct print_job *job = printed->job;
    struct text_buffer *text = &printed->text;
    if (!job->write_errno &&
        !file_write_all(job->listing->output, text->start, text_buffer_size(text)))
        job->write_errno = errno;
    text->at = text->start;
}

/* The first that is free is the likeliest to be in the cache. */
static struct printed_text *take_free_text(struct print_thread *thread)
{
    struct printed_text *oldest = thread->texts;
    for (struct printed_text *text = oldest; text < thread->texts + TEXTS_PER_THREAD; text++) {
        if (text->free_turn <= thread->job->writing.current)
            return text;
        oldest = text->free_turn < oldest->free_turn ? text : oldest;
    }
    turns_await(&thread->job->writing, oldest->free_turn);
    return oldest;
}

static bool read_batch_in_turn(struct print_thread *thread)
{
    struct print_job *job = thread->job;
    thread->printed = take_free_text(thread);
    thread->turn = job->next_turn++;
    *thread->printed = (struct printed_text){job, thread->printed->text, thread->turn + 1};
    turns_await(&job->reading, thread->turn);
    bool is_read = read_batch(thread);
    turns_pass(&job->reading);
    return is_read;
}

static const char *describe_address(void *cache, const struct event *event, uint64_t address)
{
    return symbol_cache_describe(cache, event, address);
}

static void *work(void *data)
{
    struct print_thread *thread = data;
    const struct listing *listing = thread->job->listing;
    struct print_options options = *listing->options;
    AUTO(symbol_cache) cache = NULL;
    if (listing->load_map) {
        cache = symbol_cache_create(listing->load_map);
        options.style.describe_address = describe_address;
        options.style.address_context = cache;
    }
    AUTO(event_printer) printer = event_printer_create(&options);
    for (unsigned recording = 1; read_batch_in_turn(thread);) {
        if (thread->count > 0 && thread->events->packet->origin->recording != recording) {
            recording = thread->events->packet->origin->recording;
            event_printer_forget_classes(printer);
        }
        event_printer_print(printer, thread->events, thread->count, &thread->history,
                            &thread->printed->text);
        turns_submit(&thread->job->writing, thread->turn, write_text, thread->printed);
    }
    return NULL;
}

static unsigned count_threads(const struct listing *listing)
{
    if (reader_is_live(listing->reader) || listing->options->style.is_for_terminal)
        return 1;
    return MIN(g_get_num_processors(), MAX_THREADS);
}

bool listing_print(const struct listing *listing, GError **error)
{
    struct print_job job = {
        .listing = listing,
        .chosen = {listing->reader, listing->filter, listing->load_map, NULL},
        .reading = TURNS_INITIALIZER(READING_SPIN_US),
        .writing = TURNS_INITIALIZER(0),
    };
    unsigned count = count_threads(listing);
    g_autofree struct print_thread *threads = g_new0(struct print_thread, count);
    for (unsigned i = 0; i < count; i++)
        threads[i].job = &job;
    parallel_run(work, threads, count, sizeof *threads);
    for (unsigned i = 0; i < count; i++) {
        event_batch_deinit(&threads[i].batch);
        for (size_t j = 0; j < TEXTS_PER_THREAD; j++)
            g_free(threads[i].texts[j].text.start);
    }

    if (job.read_error) {
        g_propagate_error(error, job.read_error);
        return false;
    }
    errno = job.write_errno;
    if (errno != 0)
        return errno == EPIPE || error_set_errno(error, "cannot write the output");
    g_autofree char *total = loss_total_describe(job.lost);
    if (job.lost.gaps > 1)
        report_add(listing->report, REPORT_WARNING, "in all, %s in %" PRIu64 " places", total,
                   job.lost.gaps);
    filter_conclude(listing->filter, listing->report);
    return true;
}
