#include "read/survey.h"

#include "base/parallel.h"
#include "read/feed.h"

#define MAX_THREADS 8

struct class_count {
    const struct event_plan *plan;
    const struct field *doubt; /* The duration of an UNRELIABLE_TIME event. */
    uint64_t count;
    bool is_plain; /* It is known, and only needs counting. */
};

/* Events of one stream and CPU, with the losses among them. */
struct stream_tally {
    unsigned recording;
    int64_t cpu;
    struct tally tally;
};

/* What one thread has counted. */
struct counts {
    GArray *classes;   /* By the index of the event plan. */
    GArray *stretches; /* By the index of the stream. */
    GArray *finished;  /* Stretches that ended because their stream changed its CPU. */
    uint64_t doubt_ns;
    bool has_other_uuid;
};

struct counting_thread {
    const GPtrArray *streams;
    _Atomic uint64_t *claims; /* One a stream, shared with the other threads. */
    struct counts counts;
    unsigned first;
    bool has_trouble;
};

static const struct tally empty_tally = {.begin_ns = INT64_MAX, .end_ns = INT64_MIN};

static bool is_doubt(const struct event_plan *plan)
{
    return g_str_equal(plan->name, "UNRELIABLE_TIME");
}

bool survey_needs_values(G_GNUC_UNUSED void *context, const struct event_plan *plan)
{
    return is_doubt(plan);
}

static void counts_init(struct counts *counts)
{
    *counts = (struct counts){
        .classes = g_array_new(false, true, sizeof(struct class_count)),
        .stretches = g_array_new(false, true, sizeof(struct stream_tally)),
        .finished = g_array_new(false, true, sizeof(struct stream_tally)),
    };
}

static void counts_deinit(struct counts *counts)
{
    g_array_unref(counts->classes);
    g_array_unref(counts->stretches);
    g_array_unref(counts->finished);
}

static struct class_count *add_class(struct counts *counts, const struct event_plan *plan)
{
    g_array_set_size(counts->classes, MAX(counts->classes->len, plan->index + 1));
    struct class_count *class = &g_array_index(counts->classes, struct class_count, plan->index);
    const struct field *doubt = is_doubt(plan) ? event_plan_find(plan, "duration_ns") : NULL;
    class->plan = plan;
    class->doubt = doubt && doubt->type->kind == TYPE_INTEGER ? doubt : NULL;
    class->is_plain = !class->doubt;
    return class;
}

static inline struct class_count *class_of(struct counts *counts, const struct event_plan *plan)
{
    struct class_count *classes = (struct class_count *)counts->classes->data;
    bool is_known = plan->index < counts->classes->len && classes[plan->index].plan;
    return G_LIKELY(is_known) ? &classes[plan->index] : add_class(counts, plan);
}

static inline struct tally *tally_of(struct counts *counts, const struct stream_origin *origin,
                                     int64_t cpu)
{
    if (G_UNLIKELY(origin->index >= counts->stretches->len))
        g_array_set_size(counts->stretches, origin->index + 1);
    struct stream_tally *stretch =
        &g_array_index(counts->stretches, struct stream_tally, origin->index);
    if (G_UNLIKELY(stretch->recording == 0 || stretch->cpu != cpu)) {
        g_array_append_val(counts->finished, *stretch);
        *stretch = (struct stream_tally){origin->recording, cpu, empty_tally};
    }
    return &stretch->tally;
}

static inline void count_time(struct tally *tally, int64_t time_ns)
{
    tally->begin_ns = MIN(tally->begin_ns, time_ns);
    tally->end_ns = MAX(tally->end_ns, time_ns);
}

static inline void count_class(struct counts *counts, const struct event *event)
{
    struct class_count *class = class_of(counts, event->plan);
    class->count++;
    if (G_UNLIKELY(class->doubt))
        counts->doubt_ns += event_value(event, class->doubt)->u;
}

/* So many events of one packet, in order. */
static inline void count_span(struct counts *counts, const struct event *first,
                              const struct event *last, size_t count)
{
    struct tally *tally = tally_of(counts, first->packet->origin, first->packet->cpu);
    tally->events += count;
    counts->has_other_uuid |= first->packet->has_other_uuid;
    if (event_has_time(first)) {
        count_time(tally, first->time_ns);
        count_time(tally, last->time_ns);
    }
}

static void count_burst(struct counts *counts, const struct placed_event *events, size_t count)
{
    GArray known = *counts->classes; /* A copy stays in registers. */
    for (const struct placed_event *placed = events; placed < events + count; placed++) {
        unsigned index = placed->event.plan->index;
        if (G_LIKELY(index < known.len &&
                     g_array_index(&known, struct class_count, index).is_plain)) {
            g_array_index(&known, struct class_count, index).count++;
        } else {
            count_class(counts, &placed->event);
            known = *counts->classes;
        }
    }
    if (count > 0)
        count_span(counts, &events->event, &events[count - 1].event, count);
}

static void count_loss(struct counts *counts, const struct loss *loss)
{
    loss_total_add(&tally_of(counts, loss->origin, loss->cpu)->lost, loss_amount(loss));
}

static bool count_in_order(struct counts *counts, struct reader *reader, struct filter *filter,
                           GError **error)
{
    bool counts_all = filter_is_empty(filter);
    /* An importer's packets are whole, so there is no damage to tell of in its place. */
    bool needs_no_order = counts_all && !reader_directory_feed(reader);
    struct event event;
    enum read_status status;
    while ((status = reader_next(reader, &event, error)) < READ_END) {
        if (status == READ_EVENT && (counts_all || filter_steer(filter, reader, &event, true))) {
            count_class(counts, &event);
            count_span(counts, &event, &event, 1);
        } else if (status == READ_LOSS && filter_accepts_loss(filter, reader_loss(reader))) {
            count_loss(counts, reader_loss(reader));
        }
        if (status == READ_EVENT && needs_no_order) {
            size_t count;
            const struct placed_event *rest = reader_take_burst(reader, &count);
            count_burst(counts, rest, count);
        }
    }
    return status == READ_END;
}

static void note_trouble(void *has_trouble, G_GNUC_UNUSED enum report_level level,
                         G_GNUC_UNUSED const char *text)
{
    *(bool *)has_trouble = true;
}

static void *count_streams(void *data)
{
    struct counting_thread *thread = data;
    struct report report = {.show = note_trouble, .context = &thread->has_trouble};
    struct burst_store store = {0};
    for (unsigned i = 0; i < thread->streams->len && !thread->has_trouble; i++) {
        unsigned index = (thread->first + i) % thread->streams->len;
        if (thread->claims[index] == UINT64_MAX)
            continue;
        struct stream *stream =
            stream_create_cursor(thread->streams->pdata[index], &store, &report);
        stream->claimed_packet = &thread->claims[index];
        for (stream_read_burst(stream); stream->head != HEAD_NONE && !thread->has_trouble;
             stream_read_burst(stream)) {
            if (stream->head == HEAD_EVENT)
                count_burst(&thread->counts, stream->at, (size_t)(stream->last - stream->at) + 1);
            else if (stream->head == HEAD_LOSS)
                count_loss(&thread->counts, &stream->loss);
            else
                break;
        }
        thread->has_trouble |= stream->head != HEAD_NONE;
        thread->claims[index] = UINT64_MAX;
        stream_destroy(stream);
    }
    burst_store_deinit(&store);
    return NULL;
}

static void add_tally(struct tally *sum, const struct tally *part)
{
    sum->events += part->events;
    loss_total_add(&sum->lost, part->lost);
    sum->begin_ns = MIN(sum->begin_ns, part->begin_ns);
    sum->end_ns = MAX(sum->end_ns, part->end_ns);
}

static void add_stretch(struct survey *survey, const struct stream_tally *stretch)
{
    while (survey->recordings->len < stretch->recording)
        g_array_append_val(survey->recordings, empty_tally);
    add_tally(&g_array_index(survey->recordings, struct tally, stretch->recording - 1),
              &stretch->tally);
    add_tally(&survey->total, &stretch->tally);
    if (stretch->cpu != CPU_UNKNOWN)
        g_array_append_val(survey->cpus, ((struct cpu_tally){stretch->cpu, stretch->tally}));
}

static void add_counts(struct survey *survey, struct counts *counts)
{
    g_array_append_vals(counts->finished, counts->stretches->data, counts->stretches->len);
    for (unsigned i = 0; i < counts->finished->len; i++) {
        const struct stream_tally *stretch =
            &g_array_index(counts->finished, struct stream_tally, i);
        if (stretch->recording > 0)
            add_stretch(survey, stretch);
    }
    for (unsigned i = 0; i < counts->classes->len; i++) {
        const struct class_count *class = &g_array_index(counts->classes, struct class_count, i);
        if (class->count == 0)
            continue;
        g_array_append_val(survey->names, ((struct name_count){class->plan->name, class->count}));
        survey->doubt_count += is_doubt(class->plan) ? class->count : 0;
    }
    survey->doubt_ns += counts->doubt_ns;
    survey->has_other_uuid |= counts->has_other_uuid;
}

/*
 * Counting needs no order, so the cores share the packets out. Anything worth a message makes this
 * give up, and the ordered pass then tells of it once and in its place.
 */
static bool count_in_parallel(struct survey *survey, const struct feed *feed)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    for (unsigned i = 0; i < feed->recordings->len; i++)
        g_ptr_array_extend(streams, ((struct recording *)feed->recordings->pdata[i])->streams, NULL,
                           NULL);
    g_autofree _Atomic uint64_t *claims = g_new0(_Atomic uint64_t, streams->len);
    unsigned count = MIN(g_get_num_processors(), MAX_THREADS);
    struct counting_thread threads[MAX_THREADS];
    for (unsigned i = 0; i < count; i++) {
        threads[i] = (struct counting_thread){streams, claims, .first = i * streams->len / count};
        counts_init(&threads[i].counts);
    }
    parallel_run(count_streams, threads, count, sizeof *threads);
    bool has_trouble = false;
    for (unsigned i = 0; i < count; i++)
        has_trouble |= threads[i].has_trouble;
    if (has_trouble)
        progress_reach(feed->progress, 0);
    else
        progress_end(feed->progress);
    for (unsigned i = 0; i < count; i++) {
        if (!has_trouble)
            add_counts(survey, &threads[i].counts);
        counts_deinit(&threads[i].counts);
    }
    return !has_trouble;
}

static int compare_cpus(const void *left, const void *right)
{
    int64_t first = ((const struct cpu_tally *)left)->cpu;
    int64_t second = ((const struct cpu_tally *)right)->cpu;
    return (first > second) - (first < second);
}

static void merge_cpus(GArray *array)
{
    g_array_sort(array, compare_cpus);
    struct cpu_tally *cpus = (struct cpu_tally *)array->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < array->len; i++) {
        if (kept > 0 && cpus[kept - 1].cpu == cpus[i].cpu)
            add_tally(&cpus[kept - 1].tally, &cpus[i].tally);
        else
            cpus[kept++] = cpus[i];
    }
    g_array_set_size(array, kept);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct name_count *)left)->name,
                  ((const struct name_count *)right)->name);
}

static int compare_counts(const void *left, const void *right)
{
    uint64_t first = ((const struct name_count *)left)->count;
    uint64_t second = ((const struct name_count *)right)->count;
    return (first < second) - (first > second);
}

static void merge_names(GArray *array)
{
    g_array_sort(array, compare_names);
    struct name_count *names = (struct name_count *)array->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < array->len; i++) {
        if (kept > 0 && g_str_equal(names[kept - 1].name, names[i].name))
            names[kept - 1].count += names[i].count;
        else
            names[kept++] = names[i];
    }
    g_array_set_size(array, kept);
    g_array_sort(array, compare_counts);
}

struct survey *survey_create(struct reader *reader, struct filter *filter, GError **error)
{
    AUTO(survey) survey = g_new0(struct survey, 1);
    survey->total = empty_tally;
    survey->recordings = g_array_new(false, false, sizeof(struct tally));
    survey->cpus = g_array_new(false, false, sizeof(struct cpu_tally));
    survey->names = g_array_new(false, false, sizeof(struct name_count));

    const struct feed *feed = filter_is_empty(filter) ? reader_directory_feed(reader) : NULL;
    if (!feed || !count_in_parallel(survey, feed)) {
        __attribute__((cleanup(counts_deinit))) struct counts counts;
        counts_init(&counts);
        if (!count_in_order(&counts, reader, filter, error))
            return NULL;
        add_counts(survey, &counts);
    }
    merge_cpus(survey->cpus);
    merge_names(survey->names);
    for (unsigned i = 0; i < survey->recordings->len; i++)
        survey->duration_ns +=
            tally_duration_ns(&g_array_index(survey->recordings, struct tally, i));
    return g_steal_pointer(&survey);
}

void survey_destroy(struct survey *survey)
{
    g_array_unref(survey->recordings);
    g_array_unref(survey->cpus);
    g_array_unref(survey->names);
    g_free(survey);
}
