/*
 * Each thread in turn reads a batch of events, turns it into text while the next thread reads, and
 * hands that to the output. A batch stays in one core's cache throughout.
 */
#include "output/print/listing.h"

#include "base/error.h"
#include "output/print/ordered_output.h"
#include "symbols/symbol_cache.h"

#include <inttypes.h>

#define BATCH_EVENTS 2048
#define BATCH_BITS (8 * 256 * 1024)
#define MAX_THREADS 4 /* Reading is serial, and cannot feed more. */
#define SPIN_US 100
#define LOSSES_SHOWN 20

struct job {
    const struct listing *listing;
    bool follows_loads;

    GMutex read_lock;
    uint64_t batch_count;
    enum read_status status; /* What ended the last batch. */
    bool has_heading;
    GError *read_error;
    struct print_history history;
    uint64_t loss_count;
    uint64_t lost_events;
    uint64_t lost_packets;
    const struct event *map_change; /* The last one read, if it loads or unloads an object. */

    GRWLock map_lock; /* Each batch that is being printed holds it for reading. */
    struct ordered_output *output;
};

struct worker {
    struct job *job;
    GThread *thread;
    struct text_buffer text;
    uint64_t batch_number;
    struct print_history history;
    struct event_batch batch;
    size_t count;
    struct event events[BATCH_EVENTS];
};

static char *describe_amount(uint64_t events, uint64_t packets)
{
    GString *text = g_string_new(NULL);
    if (events > 0)
        g_string_printf(text, "%" PRIu64 " event%s discarded", events, events == 1 ? "" : "s");
    if (packets > 0)
        g_string_append_printf(text, "%s%" PRIu64 " packet%s lost", events > 0 ? " and " : "",
                               packets, packets == 1 ? "" : "s");
    return g_string_free(text, false);
}

static char *describe_span(const struct job *job, const struct loss *loss)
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

static void report_loss(struct job *job, const struct loss *loss)
{
    if (loss->is_damage)
        return;
    job->lost_events += loss->events;
    job->lost_packets += loss->packets;
    if (++job->loss_count > LOSSES_SHOWN && !reader_is_live(job->listing->reader))
        return;
    g_autofree char *amount = describe_amount(loss->events, loss->packets);
    g_autofree char *span = describe_span(job, loss);
    report_add(job->listing->report, REPORT_WARNING, "%s: %s%s", loss->origin->name, amount, span);
}

static enum read_status read_all_events(struct worker *worker)
{
    const struct listing *listing = worker->job->listing;
    worker->count = BATCH_EVENTS;
    enum read_status status =
        reader_fill_batch(listing->reader, worker->events, NULL, &worker->count, BATCH_BITS,
                          &worker->job->read_error);
    /* The filter keeps the time of the recording's first event. */
    if (worker->count > 0)
        filter_accepts(listing->filter, &worker->events[0]);
    return status;
}

static enum read_status read_chosen_events(struct worker *worker)
{
    const struct listing *listing = worker->job->listing;
    bool is_filtering = !filter_is_empty(listing->filter);
    worker->count = 0;
    for (size_t i = 0; i < BATCH_EVENTS && worker->batch.size_bits < BATCH_BITS; i++) {
        struct event *event = &worker->events[worker->count];
        enum read_status status = reader_next(listing->reader, event, &worker->job->read_error);
        if (status != READ_EVENT)
            return status;
        /* An empty filter still needs a recording's first event. A load map rules out seeking. */
        if (!is_filtering && i > 0)
            worker->count++;
        else
            worker->count +=
                filter_steer(listing->filter, listing->reader, event, !worker->job->follows_loads);
        /* The events before it must be printed against the map as it was. */
        if (worker->job->follows_loads && load_map_is_changed_by(listing->load_map, event)) {
            worker->job->map_change = event;
            break;
        }
    }
    return READ_EVENT;
}

/* Returns what ended the batch. */
static enum read_status fill_batch(struct worker *worker)
{
    const struct listing *listing = worker->job->listing;
    reader_begin_batch(listing->reader, &worker->batch);
    return filter_is_empty(listing->filter) && !worker->job->follows_loads
               ? read_all_events(worker)
               : read_chosen_events(worker);
}

static void change_map(struct job *job)
{
    g_rw_lock_writer_lock(&job->map_lock);
    load_map_apply(job->listing->load_map, g_steal_pointer(&job->map_change));
    g_rw_lock_writer_unlock(&job->map_lock);
}

/* On success the caller holds the map's lock. */
static bool read_batch(struct worker *worker)
{
    struct job *job = worker->job;
    /* A loss is reported once the events before it have been printed, as near as threads allow. */
    if (job->status == READ_LOSS &&
        filter_accepts_loss(job->listing->filter, reader_loss(job->listing->reader)))
        report_loss(job, reader_loss(job->listing->reader));
    if (job->status >= READ_END || ordered_output_errno(job->output))
        return false;
    if (job->map_change)
        change_map(job);
    g_rw_lock_reader_lock(&job->map_lock);
    worker->batch_number = job->batch_count++;
    job->status = fill_batch(worker);

    /* Input that is refused gets no heading. */
    if (!job->has_heading && (worker->count > 0 || job->status == READ_END)) {
        text_buffer_add(&worker->text, event_printer_heading(job->listing->options));
        job->has_heading = true;
    }
    job->history.start_ns = filter_start_ns(job->listing->filter, 0);
    worker->history = job->history;
    if (worker->count > 0)
        print_history_add(&job->history, &worker->events[worker->count - 1]);
    if (job->status == READ_RECORDING)
        job->history.has_previous = false;
    return true;
}

/* Another thread's turn is over sooner than a sleeping thread would wake. */
static bool read_batch_in_turn(struct worker *worker)
{
    GMutex *lock = &worker->job->read_lock;
    int64_t patience_us = g_get_monotonic_time() + SPIN_US;
    while (!g_mutex_trylock(lock)) {
        if (g_get_monotonic_time() > patience_us) {
            g_mutex_lock(lock);
            break;
        }
    }
    bool is_read = read_batch(worker);
    g_mutex_unlock(lock);
    return is_read;
}

static const char *describe_address(void *cache, const struct event *event, uint64_t address)
{
    return symbol_cache_describe(cache, event, address);
}

static void *work(void *data)
{
    struct worker *worker = data;
    const struct listing *listing = worker->job->listing;
    struct print_options options = *listing->options;
    AUTO(symbol_cache) cache = NULL;
    if (listing->load_map) {
        cache = symbol_cache_create(listing->load_map);
        options.style.describe_address = describe_address;
        options.style.address_context = cache;
    }
    AUTO(event_printer) printer = event_printer_create(&options);
    for (unsigned recording = 1; read_batch_in_turn(worker);) {
        if (worker->count > 0 && worker->events->packet->origin->recording != recording) {
            recording = worker->events->packet->origin->recording;
            event_printer_forget_classes(printer);
        }
        event_printer_print(printer, worker->events, worker->count, &worker->history,
                            &worker->text);
        g_rw_lock_reader_unlock(&worker->job->map_lock);
        ordered_output_put(worker->job->output, worker->batch_number, &worker->text);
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
    AUTO(ordered_output) output = ordered_output_create(listing->output);
    struct job job = {.listing = listing,
                      .follows_loads =
                          listing->load_map && load_map_follows_events(listing->load_map),
                      .output = output};
    g_rw_lock_init(&job.map_lock);
    unsigned count = count_threads(listing);
    g_autofree struct worker *workers = g_new0(struct worker, count);
    for (unsigned i = 0; i < count; i++) {
        workers[i].job = &job;
        if (i > 0)
            workers[i].thread = g_thread_new("print", work, &workers[i]);
    }
    work(&workers[0]);
    for (unsigned i = 1; i < count; i++)
        g_thread_join(workers[i].thread);
    for (unsigned i = 0; i < count; i++) {
        event_batch_deinit(&workers[i].batch);
        g_free(workers[i].text.start);
    }
    g_rw_lock_clear(&job.map_lock);

    if (job.read_error) {
        g_propagate_error(error, job.read_error);
        return false;
    }
    errno = ordered_output_errno(output);
    if (errno != 0)
        return errno == EPIPE || error_set_errno(error, "cannot write the output");
    g_autofree char *total = describe_amount(job.lost_events, job.lost_packets);
    if (job.loss_count > 1)
        report_add(listing->report, REPORT_WARNING, "in all, %s in %" PRIu64 " places", total,
                   job.loss_count);
    filter_conclude(listing->filter, listing->report);
    return true;
}
