/* The rows of CPUs, interrupts, threads, functions and inversions. */
#include "analysis/load_meter.h"
#include "analysis/measuring.h"

#include <inttypes.h>

/* Past this many for one thread, further objects count under their reason alone. */
#define MAX_WAIT_OBJECTS 64

struct cpu_details {
    struct load_meter meter;
    bool has_gap;
};

struct interrupt_details {
    GArray *last_entries; /* By the CPU's index. */
};

struct thread_details {
    GArray *waits;
    GSList *inversions;
    struct last_time last_release;
    int64_t late_jobs;
    int64_t reported_misses;
    bool is_periodic;
    bool has_rule;
};

struct schedule_figures {
    struct observer observer;
    struct figures *figures;
    bool is_in_recording;
    GPtrArray *cpus; /* Rows, each by its index. */
    GPtrArray *interrupts;
    GPtrArray *threads;
    GPtrArray *functions;
};

static struct schedule_figures *schedule_of(struct observer *observer)
{
    return (struct schedule_figures *)observer;
}

static inline struct row *cpu_row(struct schedule_figures *schedule, const struct cpu *cpu)
{
    void **place = array_place(schedule->cpus, cpu->index);
    if (G_UNLIKELY(!*place)) {
        struct row *row = *place =
            row_create(schedule->figures, SUBJECT_CPU, sizeof(struct cpu_details));
        row->cpu = cpu;
        load_meter_init(&((struct cpu_details *)row->details)->meter,
                        schedule->figures->options.load_window_ns);
    }
    return *place;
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

static inline struct row *thread_row(struct schedule_figures *schedule, const struct thread *thread)
{
    void **place = array_place(schedule->threads, thread->index);
    if (G_UNLIKELY(!*place))
        *place = create_thread_row(schedule->figures, thread);
    return *place;
}

static void on_recording_begun(struct observer *observer, const struct recording_span *span)
{
    g_array_append_val(schedule_of(observer)->figures->recordings, *span);
    schedule_of(observer)->is_in_recording = true;
}

/* Threads that did nothing get their rows here. */
static void bring_recording_to(struct schedule_figures *schedule, int64_t end_ns)
{
    GArray *recordings = schedule->figures->recordings;
    struct recording_span *span =
        &g_array_index(recordings, struct recording_span, recordings->len - 1);
    span->end_ns = end_ns;
    const GPtrArray *threads = tracker_threads(schedule->figures->tracker);
    for (unsigned i = threads->len; i-- > 0;) {
        const struct thread *thread = threads->pdata[i];
        if (thread->recording != span->number)
            break;
        if (thread->id > 0 && thread->last_ns >= span->begin_ns)
            thread_row(schedule, thread);
    }
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct schedule_figures *schedule = schedule_of(observer);
    bring_recording_to(schedule, span->end_ns);
    schedule->is_in_recording = false;
    for (unsigned i = 0; i < schedule->cpus->len; i++) {
        const struct row *row = schedule->cpus->pdata[i];
        if (row)
            load_meter_break(&((struct cpu_details *)row->details)->meter);
    }
}

static void on_gap(struct observer *observer, const struct gap *gap)
{
    struct schedule_figures *schedule = schedule_of(observer);
    schedule->figures->gap_count++;
    schedule->figures->lost_events += gap->lost_events;
    const GPtrArray *cpus = tracker_cpus(schedule->figures->tracker);
    for (unsigned i = 0; i < cpus->len; i++) {
        if (!gap->cpu || gap->cpu == cpus->pdata[i])
            ((struct cpu_details *)cpu_row(schedule, cpus->pdata[i])->details)->has_gap = true;
    }
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
    struct schedule_figures *schedule = schedule_of(observer);
    struct row *row = cpu_row(schedule, slice->cpu);
    int64_t length_ns = slice->end_ns - slice->begin_ns;
    row->cells[CPU_IN_INTERRUPTS].number += slice->interrupt ? length_ns : 0;
    if (!slice->thread)
        return;
    bool is_busy = slice->interrupt || slice->thread->id != 0;
    row->cells[CPU_MEASURED].number += length_ns;
    row->cells[CPU_BUSY].number += is_busy ? length_ns : 0;
    struct cpu_details *details = row->details;
    if (load_meter_add(&details->meter, slice->begin_ns, slice->end_ns, is_busy))
        row->recording = current_recording(schedule->figures);
}

static void add_wait(struct thread_details *details, const char *reason,
                     const struct object *object, int64_t ns)
{
    if (!details->waits)
        details->waits = g_array_new(false, false, sizeof(struct blocked_time));
    struct blocked_time *known = (struct blocked_time *)details->waits->data;
    for (unsigned i = 0; i < details->waits->len; i++, known++) {
        if (known->reason == reason && known->object == object) {
            known->count++;
            known->ns += ns;
            return;
        }
    }
    if (object && details->waits->len >= MAX_WAIT_OBJECTS)
        add_wait(details, reason, NULL, ns);
    else
        g_array_append_val(details->waits, ((struct blocked_time){reason, object, 1, ns}));
}

static void on_state(struct observer *observer, const struct state *state)
{
    if (state->activity == ACTIVITY_OFF_CPU || (state->cpu && !state->cpu->is_shown))
        return;
    struct row *row = thread_row(schedule_of(observer), state->thread);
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
    struct schedule_figures *schedule = schedule_of(observer);
    cpu_row(schedule, change->cpu)->cells[CPU_SWITCHES].number++;
    if (change->is_preemption && change->previous && change->previous->id != 0)
        thread_row(schedule, change->previous)->cells[THREAD_PREEMPTIONS].number++;
    if (change->next) {
        struct row *row = thread_row(schedule, change->next);
        row->cells[THREAD_SWITCH_INS].number++;
        row->cells[THREAD_MIGRATIONS].number += change->is_migration;
    }
}

static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    struct figures *figures = schedule_of(observer)->figures;
    void **place = array_place(schedule_of(observer)->interrupts, run->interrupt->index);
    if (G_UNLIKELY(!*place)) {
        struct row *row = *place =
            row_create(figures, SUBJECT_INTERRUPT, sizeof(struct interrupt_details));
        row->interrupt = run->interrupt;
        ((struct interrupt_details *)row->details)->last_entries =
            g_array_new(false, true, sizeof(struct last_time));
    }
    struct row *row = *place;
    row->cells[INTERRUPT_COUNT].number++;
    row->cells[INTERRUPT_NESTED].number += run->depth > 1;
    row->cells[INTERRUPT_DEPTH].number = MAX(row->cells[INTERRUPT_DEPTH].number, run->depth);
    struct sample sample = sample_between(run->extent, run->begin_ns, run->end_ns, NULL);
    sample.cpu = run->cpu;
    measure(figures, row, INTERRUPT_DURATION, sample);
    measure(figures, row, INTERRUPT_EXECUTION, sample_with(sample, run->execution_ns));

    GArray *entries = ((struct interrupt_details *)row->details)->last_entries;
    if (G_UNLIKELY(run->cpu->index >= entries->len))
        g_array_set_size(entries, run->cpu->index + 1);
    struct last_time *last = &g_array_index(entries, struct last_time, run->cpu->index);
    measure_spacing(figures, row, INTERRUPT_SPACING, last, run->begin_ns, run->cpu->clear_ns, NULL);
    if (G_UNLIKELY(run->extent == UNMEASURED))
        *last = (struct last_time){0};
}

static void on_call(struct observer *observer, const struct call *call)
{
    struct figures *figures = schedule_of(observer)->figures;
    void **place = array_place(schedule_of(observer)->functions, call->function->index);
    if (G_UNLIKELY(!*place)) {
        *place = row_create(figures, SUBJECT_FUNCTION, 0);
        ((struct row *)*place)->function = call->function;
    }
    struct row *row = *place;
    row->cells[FUNCTION_CALLS].number++;
    struct sample sample = sample_between(call->extent, call->begin_ns, call->end_ns, call->thread);
    measure(figures, row, FUNCTION_ELAPSED, sample);
    measure(figures, row, FUNCTION_SELF, sample_with(sample, call->self_ns));
    if (call->execution_ns != UNKNOWN_NS)
        measure(figures, row, FUNCTION_EXECUTION, sample_with(sample, call->execution_ns));
}

static void on_latency(struct observer *observer, const struct latency *latency)
{
    struct schedule_figures *schedule = schedule_of(observer);
    measure(schedule->figures, thread_row(schedule, latency->thread), THREAD_WAKEUP_LATENCY,
            sample_between(latency->extent, latency->begin_ns, latency->end_ns, latency->thread));
}

static int64_t find_deadline_ns(const struct figures *figures, const struct thread *thread)
{
    const GArray *deadlines = figures->options.deadlines;
    uint64_t id = (uint64_t)thread->id;
    int64_t found_ns = NO_VALUE;
    for (unsigned i = 0; deadlines && i < deadlines->len; i++) {
        const struct deadline *deadline = &g_array_index(deadlines, struct deadline, i);
        if ((found_ns == NO_VALUE || deadline->ns < found_ns) &&
            name_matches(deadline->threads, thread->name, &id))
            found_ns = deadline->ns;
    }
    return found_ns;
}

static void note_miss(struct row *row, int64_t time_ns)
{
    int64_t *first_ns = &row->cells[THREAD_FIRST_MISS_AT].number;
    *first_ns = *first_ns == NO_VALUE ? time_ns : MIN(*first_ns, time_ns);
}

static void judge_job(const struct figures *figures, struct row *row, const struct job *job)
{
    struct thread_details *details = row->details;
    int64_t deadline_ns = find_deadline_ns(figures, job->thread);
    details->has_rule = deadline_ns != NO_VALUE;
    if (!details->has_rule && job->release.period_ns == 0)
        return;
    deadline_ns = details->has_rule ? deadline_ns : job->release.period_ns;
    row->cells[THREAD_DEADLINE].number = deadline_ns;
    if (job->end_ns - job->release.time_ns > deadline_ns) {
        details->late_jobs++;
        note_miss(row, job->release.time_ns + deadline_ns);
    }
}

/* Once a thread has shown a period, its wake-ups between releases would only blur these figures. */
static void become_periodic(struct figures *figures, struct row *row)
{
    history_settle(figures->history);
    g_clear_pointer(&row->cells[THREAD_PERIOD].distribution, distribution_destroy);
    g_clear_pointer(&row->cells[THREAD_START_DELAY].distribution, distribution_destroy);
    struct thread_details *details = row->details;
    details->is_periodic = true;
    details->last_release = (struct last_time){0};
}

static void on_job(struct observer *observer, const struct job *job)
{
    struct figures *figures = schedule_of(observer)->figures;
    struct row *row = thread_row(schedule_of(observer), job->thread);
    struct thread_details *details = row->details;
    const struct release *release = &job->release;
    if (job->extent == UNMEASURED)
        return;
    measure(figures, row, THREAD_RESPONSE,
            sample_between(job->extent, release->time_ns, job->end_ns, job->thread));
    judge_job(figures, row, job);
    if (release->period_ns > 0 && !details->is_periodic)
        become_periodic(figures, row);
    if (release->period_ns == 0 && details->is_periodic)
        return;
    measure_spacing(figures, row, THREAD_PERIOD, &details->last_release, release->time_ns,
                    tracker_clear_ns(figures->tracker), job->thread);
    if (release->has_started)
        measure(figures, row, THREAD_START_DELAY,
                sample_between(MEASURED, release->time_ns, release->start_ns, job->thread));
}

static void on_period_miss(struct observer *observer, const struct thread *thread, int64_t time_ns)
{
    struct schedule_figures *schedule = schedule_of(observer);
    if (find_deadline_ns(schedule->figures, thread) != NO_VALUE)
        return;
    struct row *row = thread_row(schedule, thread);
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
    struct figures *figures = schedule_of(observer)->figures;
    if (inversion->extent == UNMEASURED)
        return;
    struct row *waiter = thread_row(schedule_of(observer), inversion->waiter);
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
    struct row *row = thread_row(schedule_of(observer), sample->thread);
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

static int64_t share(int64_t part, int64_t whole)
{
    return whole > 0 ? (int64_t)(((__int128)part * WHOLE_SHARE + whole - 1) / whole) : NO_VALUE;
}

static void identify(struct row *row, uint64_t id, char *name)
{
    row->has_id = true;
    row->id = id;
    row_set_name(row, name);
}

static void settle_cpu(struct row *row)
{
    const struct load_meter *meter = &((struct cpu_details *)row->details)->meter;
    int64_t id = MAX(row->cpu->id, 0);
    if (row->cpu->is_shown)
        identify(row, (uint64_t)id, g_strdup_printf("%" PRId64, id));
    row->cells[CPU_LOAD].number =
        share(row->cells[CPU_BUSY].number, row->cells[CPU_MEASURED].number);
    bool has_peak = meter->peak_ns >= 0;
    row->cells[CPU_PEAK_LOAD].number =
        has_peak ? share(meter->peak_ns, meter->window_ns) : NO_VALUE;
    row->cells[CPU_PEAK_AT].number = has_peak ? meter->peak_at_ns : NO_VALUE;
}

static int compare_waits(const void *left, const void *right)
{
    int64_t left_ns = ((const struct blocked_time *)left)->ns;
    int64_t right_ns = ((const struct blocked_time *)right)->ns;
    return (left_ns < right_ns) - (left_ns > right_ns);
}

static void settle_thread(const struct figures *figures, struct row *row)
{
    const struct thread_details *details = row->details;
    union cell *cells = row->cells;
    identify(row, (uint64_t)row->thread->id, g_strdup(row->thread->name));
    cells[THREAD_LOAD].number = share(cells[THREAD_CPU_TIME].number, figures->duration_ns);
    const struct distribution *delay = cells[THREAD_START_DELAY].distribution;
    cells[THREAD_JITTER].number = delay ? delay->max_ns - delay->min_ns : NO_VALUE;
    /* The target reports the same misses, and also those whose job a gap has hidden. */
    int64_t misses = MAX(details->late_jobs, details->reported_misses);
    bool has_deadline = cells[THREAD_DEADLINE].number != NO_VALUE || misses > 0;
    cells[THREAD_MISSES].number = has_deadline ? misses : NO_VALUE;
    if (details->waits && details->waits->len > 1)
        g_array_sort(details->waits, compare_waits);
}

void schedule_figures_settle(struct schedule_figures *schedule)
{
    struct figures *figures = schedule->figures;
    if (schedule->is_in_recording)
        bring_recording_to(schedule, tracker_now_ns(figures->tracker));
    figures->duration_ns = 0;
    for (unsigned i = 0; i < figures->recordings->len; i++) {
        const struct recording_span *span =
            &g_array_index(figures->recordings, struct recording_span, i);
        figures->duration_ns += span->end_ns - span->begin_ns;
    }
    const GPtrArray *cpus = tracker_cpus(figures->tracker);
    for (unsigned i = 0; i < cpus->len; i++)
        settle_cpu(cpu_row(schedule, cpus->pdata[i]));

    for (unsigned i = 0; i < figures->all_rows->len; i++) {
        struct row *row = figures->all_rows->pdata[i];
        if (row->subject == SUBJECT_THREAD)
            settle_thread(figures, row);
        else if (row->subject == SUBJECT_INTERRUPT)
            identify(row, (uint64_t)row->interrupt->number,
                     g_strdup(row->interrupt->is_soft ? "softirq" : row->interrupt->name));
        else if (row->subject == SUBJECT_FUNCTION)
            identify(row, row->function->address, g_strdup(row->function->name));
        else if (row->subject == SUBJECT_INVERSION)
            identify(row, (uint64_t)row->thread->id, g_strdup(row->thread->name));
    }
}

const GArray *thread_row_waits(const struct row *row)
{
    return ((const struct thread_details *)row->details)->waits;
}

const struct wait *inversion_row_wait(const struct row *row)
{
    return row->details;
}

bool cpu_row_has_gap(const struct row *row)
{
    return ((const struct cpu_details *)row->details)->has_gap;
}

struct schedule_figures *schedule_figures_create(struct figures *figures, struct tracker *tracker)
{
    struct schedule_figures *schedule = g_new(struct schedule_figures, 1);
    *schedule = (struct schedule_figures){
        .observer = {.recording_begun = on_recording_begun,
                     .recording_ended = on_recording_ended,
                     .state = on_state,
                     .slice = on_slice,
                     .thread_switch = on_switch,
                     .handler_run = on_handler_run,
                     .call = on_call,
                     .latency = on_latency,
                     .job = on_job,
                     .period_miss = on_period_miss,
                     .inversion = on_inversion,
                     .stack = on_stack,
                     .gap = on_gap},
        .figures = figures,
        .cpus = g_ptr_array_new(),
        .interrupts = g_ptr_array_new(),
        .threads = g_ptr_array_new(),
        .functions = g_ptr_array_new(),
    };
    tracker_add_observer(tracker, &schedule->observer);
    return schedule;
}

void schedule_figures_destroy(struct schedule_figures *schedule)
{
    const GPtrArray *rows = schedule->figures->all_rows;
    for (unsigned i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        if (row->subject == SUBJECT_CPU) {
            load_meter_deinit(&((struct cpu_details *)row->details)->meter);
        } else if (row->subject == SUBJECT_INTERRUPT) {
            g_array_unref(((struct interrupt_details *)row->details)->last_entries);
        } else if (row->subject == SUBJECT_THREAD) {
            struct thread_details *details = row->details;
            g_clear_pointer(&details->waits, g_array_unref);
            g_slist_free(details->inversions);
        }
    }
    g_ptr_array_unref(schedule->cpus);
    g_ptr_array_unref(schedule->interrupts);
    g_ptr_array_unref(schedule->threads);
    g_ptr_array_unref(schedule->functions);
    g_free(schedule);
}
