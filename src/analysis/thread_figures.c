/* The rows of threads, and of their inversions. */
#include "analysis/measuring.h"
#include "analysis/small_array.h"

/* Past this many for one thread, further objects count under their reason alone. */
#define MAX_WAIT_OBJECTS 64

struct thread_details {
    struct blocked_time *waits;
    unsigned wait_count;
    struct blocked_time first_waits[4];
    GSList *inversions;
    struct last_time last_release;
    int64_t late_jobs;
    int64_t reported_misses;
    bool is_periodic;
};

/* The deadline that the rules give a thread under its present name. */
struct ruled_deadline {
    bool is_known;
    unsigned naming;
    int64_t ns;
};

struct thread_figures {
    struct observer observer;
    struct figures *figures;
    GPtrArray *rows; /* Both by the thread's index. */
    GArray *deadlines;
};

static struct thread_figures *threads_of(struct observer *observer)
{
    return (struct thread_figures *)observer;
}

static struct row *create_thread_row(struct figures *figures, const struct thread *thread)
{
    struct row *row = row_create(figures, SUBJECT_THREAD, sizeof(struct thread_details));
    row->thread = thread;
    row->recording = thread->recording;
    row->cells[THREAD_DEADLINE].number = NO_VALUE;
    row->cells[THREAD_STACK_USED].number = NO_VALUE;
    row->cells[THREAD_STACK_FREE].number = NO_VALUE;
    return row;
}

static inline struct row *thread_row(struct thread_figures *threads, const struct thread *thread)
{
    void **place = array_place(threads->rows, thread->index);
    if (G_UNLIKELY(!*place))
        *place = create_thread_row(threads->figures, thread);
    return *place;
}

static void add_wait(struct thread_details *details, const char *reason,
                     const struct object *object, int64_t ns)
{
    struct blocked_time *known = details->waits;
    for (unsigned i = 0; i < details->wait_count; i++, known++) {
        if (known->reason == reason && known->object == object) {
            known->count++;
            known->ns += ns;
            return;
        }
    }
    if (object && details->wait_count >= MAX_WAIT_OBJECTS) {
        add_wait(details, reason, NULL, ns);
        return;
    }
    SMALL_ARRAY_RESERVE(details->waits, details->wait_count, details->first_waits);
    details->waits[details->wait_count++] = (struct blocked_time){reason, object, 1, ns};
}

static void on_state(struct observer *observer, const struct state *state)
{
    if (state->activity == ACTIVITY_OFF_CPU || (state->cpu && !state->cpu->is_shown))
        return;
    struct row *row = thread_row(threads_of(observer), state->thread);
    int64_t length_ns = state->end_ns - state->begin_ns;
    if (state->activity == ACTIVITY_RUNNING) {
        row->cells[THREAD_CPU_TIME].number += length_ns;
        row->cells[THREAD_INTERRUPTED].number += state->interrupted_ns;
    } else if (state->activity == ACTIVITY_READY) {
        row->cells[THREAD_READY_TIME].number += length_ns;
    } else {
        row->cells[THREAD_BLOCKED_TIME].number += length_ns;
        add_wait(row->details, state->wait->reason, state->wait->object, length_ns);
    }
}

static void on_switch(struct observer *observer, const struct thread_switch *change)
{
    struct thread_figures *threads = threads_of(observer);
    if (change->is_preemption && change->previous && change->previous->id != 0)
        thread_row(threads, change->previous)->cells[THREAD_PREEMPTIONS].number++;
    if (change->next) {
        struct row *row = thread_row(threads, change->next);
        row->cells[THREAD_SWITCH_INS].number++;
        row->cells[THREAD_MIGRATIONS].number += change->is_migration;
    }
}

static void on_latency(struct observer *observer, const struct latency *latency)
{
    struct thread_figures *threads = threads_of(observer);
    measure(threads->figures, thread_row(threads, latency->thread), THREAD_WAKEUP_LATENCY,
            sample_between(latency->extent, latency->begin_ns, latency->end_ns, latency->thread));
}

static int64_t match_deadline_ns(const GArray *deadlines, const struct thread *thread)
{
    uint64_t id = (uint64_t)thread->id;
    int64_t found_ns = NO_VALUE;
    for (unsigned i = 0; i < deadlines->len; i++) {
        const struct deadline *deadline = &g_array_index(deadlines, struct deadline, i);
        if ((found_ns == NO_VALUE || deadline->ns < found_ns) &&
            name_matches(deadline->threads, thread->name, &id))
            found_ns = deadline->ns;
    }
    return found_ns;
}

static int64_t find_deadline_ns(const struct figures *figures, const struct thread *thread)
{
    if (!figures->options.deadlines)
        return NO_VALUE;
    GArray *known = figures->threads->deadlines;
    if (thread->index >= known->len)
        g_array_set_size(known, thread->index + 1);
    struct ruled_deadline *deadline = &g_array_index(known, struct ruled_deadline, thread->index);
    if (!deadline->is_known || deadline->naming != thread->naming)
        *deadline = (struct ruled_deadline){true, thread->naming,
                                            match_deadline_ns(figures->options.deadlines, thread)};
    return deadline->ns;
}

static void note_miss(struct row *row, int64_t time_ns)
{
    int64_t *first_ns = &row->cells[THREAD_FIRST_MISS_AT].number;
    *first_ns = *first_ns == NO_VALUE ? time_ns : MIN(*first_ns, time_ns);
}

static int64_t job_deadline_ns(const struct figures *figures, const struct job *job)
{
    int64_t ruled_ns = find_deadline_ns(figures, job->thread);
    return ruled_ns == NO_VALUE && job->release.period_ns > 0 ? job->release.period_ns : ruled_ns;
}

int64_t figures_lateness_ns(const struct figures *figures, const struct job *job)
{
    int64_t deadline_ns = job_deadline_ns(figures, job);
    return deadline_ns == NO_VALUE ? 0 : MAX(job->end_ns - job->release.time_ns - deadline_ns, 0);
}

static void judge_job(const struct figures *figures, struct row *row, const struct job *job)
{
    int64_t deadline_ns = job_deadline_ns(figures, job);
    if (deadline_ns == NO_VALUE)
        return;
    row->cells[THREAD_DEADLINE].number = deadline_ns;
    if (figures_lateness_ns(figures, job) > 0) {
        ((struct thread_details *)row->details)->late_jobs++;
        note_miss(row, job->release.time_ns + deadline_ns);
    }
}

/* Once a thread has shown a period, its wake-ups between releases would only blur these figures. */
static void become_periodic(struct figures *figures, struct row *row)
{
    measure_afresh(figures, row, THREAD_PERIOD);
    measure_afresh(figures, row, THREAD_START_DELAY);
    struct thread_details *details = row->details;
    details->is_periodic = true;
    details->last_release = (struct last_time){0};
}

static void on_job(struct observer *observer, const struct job *job)
{
    struct figures *figures = threads_of(observer)->figures;
    struct row *row = thread_row(threads_of(observer), job->thread);
    struct thread_details *details = row->details;
    const struct release *release = &job->release;
    if (job->extent == UNMEASURED)
        return;
    measure(figures, row, THREAD_RESPONSE,
            sample_between(job->extent, release->time_ns, job->end_ns, job->thread));
    judge_job(figures, row, job);
    if (release->period_ns > 0 && !details->is_periodic)
        become_periodic(figures, row);
    if (release->is_guess || (release->period_ns == 0 && details->is_periodic))
        return;
    measure_spacing(figures, row, THREAD_PERIOD, &details->last_release, release->time_ns,
                    tracker_clear_ns(figures->tracker), job->thread);
    if (release->has_started)
        measure(figures, row, THREAD_START_DELAY,
                sample_between(MEASURED, release->time_ns, release->start_ns, job->thread));
    else if (job->is_starved)
        measure(figures, row, THREAD_START_DELAY,
                sample_between(UNFINISHED, release->time_ns, job->end_ns, job->thread));
}

static void on_period_miss(struct observer *observer, const struct thread *thread, int64_t time_ns)
{
    struct thread_figures *threads = threads_of(observer);
    if (find_deadline_ns(threads->figures, thread) != NO_VALUE)
        return;
    struct row *row = thread_row(threads, thread);
    ((struct thread_details *)row->details)->reported_misses++;
    note_miss(row, time_ns);
}

static struct row *inversion_row(struct figures *figures, struct row *waiter,
                                 const struct wait *wait)
{
    struct thread_details *details = waiter->details;
    for (const GSList *each = details->inversions; each; each = each->next) {
        const struct wait *known = inversion_row_wait(each->data);
        if (known->object == wait->object && known->owner == wait->owner)
            return each->data;
    }
    struct row *row = row_create(figures, SUBJECT_INVERSION, sizeof *wait);
    row->thread = waiter->thread;
    *(struct wait *)row->details = *wait;
    details->inversions = g_slist_prepend(details->inversions, row);
    return row;
}

static void on_inversion(struct observer *observer, const struct inversion *inversion)
{
    struct figures *figures = threads_of(observer)->figures;
    if (inversion->extent == UNMEASURED)
        return;
    struct row *waiter = thread_row(threads_of(observer), inversion->waiter);
    struct row *row = inversion_row(figures, waiter, inversion->wait);
    row->cells[SERIES_COUNT].number++;
    row->cells[INVERSION_OWNER_PREEMPTED].number += inversion->owner_preempted_ns;
    struct sample sample = sample_between(inversion->extent, inversion->begin_ns, inversion->end_ns,
                                          inversion->waiter);
    measure(figures, waiter, THREAD_INVERSION, sample);
    measure(figures, row, SERIES_LENGTH, sample);
}

static void on_stack(struct observer *observer, const struct stack_sample *sample)
{
    struct row *row = thread_row(threads_of(observer), sample->thread);
    int64_t *used = &row->cells[THREAD_STACK_USED].number;
    int64_t *room = &row->cells[THREAD_STACK_FREE].number;
    if (sample->used >= 0 && sample->used > *used) {
        *used = sample->used;
        row->cells[THREAD_STACK_AT].number = sample->time_ns;
    }
    if (sample->room >= 0 && (*room == NO_VALUE || sample->room < *room)) {
        *room = sample->room;
        row->cells[THREAD_STACK_AT].number = sample->time_ns;
    }
}

static int compare_waits(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    int64_t left_ns = ((const struct blocked_time *)left)->ns;
    int64_t right_ns = ((const struct blocked_time *)right)->ns;
    return (left_ns < right_ns) - (left_ns > right_ns);
}

int64_t thread_row_duration_ns(const struct figures *figures, const struct row *row)
{
    const struct recording_span *span = find_recording(figures, row->thread->recording);
    return span ? span->end_ns - span->begin_ns : 0;
}

static void settle_thread(const struct figures *figures, struct row *row)
{
    const struct thread_details *details = row->details;
    union cell *cells = row->cells;
    row_identify(row, (uint64_t)row->thread->id, g_strdup(row->thread->name));
    cells[THREAD_LOAD].number =
        share_of(cells[THREAD_CPU_TIME].number, thread_row_duration_ns(figures, row));
    const struct distribution *delay = cells[THREAD_START_DELAY].distribution;
    cells[THREAD_JITTER].number =
        delay && delay->count > 0 ? delay->max_ns - delay->min_ns : NO_VALUE;
    /* The target reports the same misses, and also those whose job a gap has hidden. */
    int64_t misses = MAX(details->late_jobs, details->reported_misses);
    bool has_deadline = cells[THREAD_DEADLINE].number != NO_VALUE || misses > 0;
    cells[THREAD_MISSES].number = has_deadline ? misses : NO_VALUE;
    g_qsort_with_data(details->waits, (int)details->wait_count, sizeof *details->waits,
                      compare_waits, NULL);
    for (const GSList *each = details->inversions; each; each = each->next)
        row_identify(each->data, row->id, g_strdup(row->name));
}

/* Threads that did nothing get their rows here. */
static void add_quiet_threads(struct thread_figures *threads)
{
    const GPtrArray *all = tracker_threads(threads->figures->tracker);
    for (unsigned i = 0; i < all->len; i++) {
        const struct thread *thread = all->pdata[i];
        const struct recording_span *span = find_recording(threads->figures, thread->recording);
        if (span && thread->id > 0 && thread->last_ns >= span->begin_ns)
            thread_row(threads, thread);
    }
}

void thread_figures_settle(struct thread_figures *threads)
{
    add_quiet_threads(threads);
    for (unsigned i = 0; i < threads->rows->len; i++) {
        if (threads->rows->pdata[i])
            settle_thread(threads->figures, threads->rows->pdata[i]);
    }
}

const struct blocked_time *thread_row_waits(const struct row *row, unsigned *count)
{
    const struct thread_details *details = row->details;
    *count = details->wait_count;
    return details->waits;
}

const struct wait *inversion_row_wait(const struct row *row)
{
    return row->details;
}

struct thread_figures *thread_figures_create(struct figures *figures, struct tracker *tracker)
{
    struct thread_figures *threads = g_new(struct thread_figures, 1);
    *threads = (struct thread_figures){
        .observer = {.state = on_state,
                     .thread_switch = on_switch,
                     .latency = on_latency,
                     .job = on_job,
                     .period_miss = on_period_miss,
                     .inversion = on_inversion,
                     .stack = on_stack},
        .figures = figures,
        .rows = g_ptr_array_new(),
        .deadlines = g_array_new(false, true, sizeof(struct ruled_deadline)),
    };
    tracker_add_observer(tracker, &threads->observer);
    return threads;
}

void thread_figures_destroy(struct thread_figures *threads)
{
    for (unsigned i = 0; i < threads->rows->len; i++) {
        const struct row *row = threads->rows->pdata[i];
        if (!row)
            continue;
        struct thread_details *details = row->details;
        small_array_free(details->waits, details->first_waits);
        g_slist_free(details->inversions);
    }
    g_ptr_array_unref(threads->rows);
    g_array_unref(threads->deadlines);
    g_free(threads);
}
