/* Each periodic thread's calculated worst response, and how far all work may grow. */
#include "analysis/modules/schedulability/workload.h"
#include "analysis/modules/subjects.h"
#include "analysis/tables/estimates.h"
#include "analysis/tables/json.h"
#include "analysis/tables/wording.h"

struct thread_bound {
    struct number period, deadline, execution, suspension, blocking, observed, bound, growth;
    char *unmodelled; /* What keeps it from having a bound, or NULL. */
    char *semaphore;  /* One whose holds would add to the bound, if it is a lock. Or NULL. */
};

struct schedule {
    struct analysis analysis;
    struct workload *workload; /* NULL unless it was asked for. */
};

#define SECTION "Schedulability, calculated from what was observed"
#define CALCULATED (STARTS_UNKNOWN | IS_BOUNDED), SECTION
#define NO_BOUND                                                                                   \
    .absence = "it has no bound; 'contrail stats --schedulability' says why",                      \
    .cause = "a semaphore that nothing waited for may serve as a lock"

static const struct column columns[] = {
    {"period", "period_ns", CELL(thread_bound, period), UNIT_NS, CALCULATED, .title = "Period",
     .drift = MAY_SHRINK},
    {"execution", "execution_ns", CELL(thread_bound, execution), UNIT_NS, CALCULATED,
     .title = "Execution time", .drift = MAY_MOVE, NO_BOUND},
    {"suspension", "suspension_ns", CELL(thread_bound, suspension), UNIT_NS, CALCULATED,
     "own waits", "Own waits", .drift = MAY_MOVE, NO_BOUND},
    {"blocking", "blocking_ns", CELL(thread_bound, blocking), UNIT_NS, CALCULATED,
     .title = "Blocking", .drift = MAY_MOVE, NO_BOUND},
    {"observed", "observed_ns", CELL(thread_bound, observed), UNIT_NS, STARTS_UNKNOWN, SECTION,
     .title = "Observed response", .pooling = POOL_MAX},
    {"bound", "bound_ns", CELL(thread_bound, bound), UNIT_NS, CALCULATED,
     .title = "Calculated response", .drift = MAY_MOVE, NO_BOUND},
    {"deadline", "deadline_ns", CELL(thread_bound, deadline), UNIT_NS, CALCULATED,
     .title = "Deadline", .drift = MAY_SHRINK},
    {"growth", "growth_percent", CELL(thread_bound, growth), UNIT_SHARE, CALCULATED,
     "work may grow to", "Work may grow to", .drift = MAY_SHRINK, NO_BOUND},
    {0},
};

static const char *why_not_modelled(const struct figures *figures,
                                    const struct recording_span *span, const GArray *tasks)
{
    const GPtrArray *cpus = tracker_cpus(figures->tracker);
    unsigned cpu_count = 0;
    for (unsigned i = 0; i < cpus->len; i++) {
        const struct cpu *cpu = cpus->pdata[i];
        cpu_count += cpu->span == span && cpu->is_in_use;
    }
    struct gap_summary gaps = {0};
    span_summarise_gaps(span, span->end_ns, ALL_ASPECTS & ~(OF_ASPECT(CALLS) | OF_ASPECT(EVENTS)),
                        NULL, &gaps);
    if (cpu_count > 1)
        return "scheduling on several CPUs";
    if (gaps.has_any || span->unplaced_gap)
        return "what a gap hides; --begin and --end can choose a span that has none";
    if ((span->evidence & HAS_JOBS) != HAS_JOBS || !span->capabilities->has_priorities)
        return "a trace without wake-ups or priorities";
    if (!tasks)
        return "more than " G_STRINGIFY(MAX_TASKS) " threads and interrupts, or " G_STRINGIFY(
            MAX_LOCKS) " locks";
    for (unsigned i = 0; i < tasks->len; i++) {
        if (g_array_index(tasks, struct task, i).priority == PRIORITY_UNKNOWN)
            return "a thread whose priority is not known";
    }
    return NULL;
}

/* Nothing bounds the wait for such a lock, nor then when the waiter preempts others. */
static char *find_odd_lock(const struct workload *workload, const GArray *tasks, int64_t priority)
{
    for (unsigned i = 0; i < tasks->len; i++) {
        const struct task *task = &g_array_index(tasks, struct task, i);
        if (task->priority > priority || task->suspension_ns != UNBOUNDED)
            continue;
        g_autofree char *name = describe_thread(task->owner);
        return g_strdup_printf("%s's waits for %s", name,
                               workload_why_unbounded(workload, task->owner));
    }
    return NULL;
}

static void calculate(const struct workload *workload, const GArray *list,
                      const struct thread *thread, struct thread_bound *part)
{
    const struct task *tasks = (const struct task *)list->data;
    unsigned index = 0;
    while (tasks[index].owner != thread || !tasks[index].is_periodic)
        index++;
    part->execution.value = tasks[index].execution_ns;
    part->unmodelled = find_odd_lock(workload, list, tasks[index].priority);
    if (part->unmodelled)
        return;
    part->suspension.value = tasks[index].suspension_ns;
    part->blocking.value = tasks[index].blocking_ns;
    int64_t bound_ns = task_response_ns(tasks, list->len, index, AS_MEASURED, UNBOUNDED);
    if (bound_ns < part->observed.value) {
        part->unmodelled = g_strdup("whatever made a job take longer than fixed priorities allow");
        return;
    }
    part->bound.value = bound_ns == UNBOUNDED ? NO_VALUE : bound_ns;
    part->growth.value =
        task_growth(tasks, list->len, index, part->deadline.value) * (WHOLE_SHARE / AS_MEASURED);
    part->semaphore = g_strdup(workload_find_idle_semaphore(workload));
    if (part->semaphore) {
        part->blocking.above = part->bound.above = UNBOUNDED;
        part->growth.below = part->growth.value;
    }
}

/* A rule's deadline replaces the period. */
static int64_t find_deadline_ns(const struct figures *figures, const struct thread *thread,
                                int64_t period_ns)
{
    const struct number *deadline =
        row_cell(thread_row(figures_table(figures, &thread_subject), thread),
                 subject_find_column(&thread_subject, "deadline"));
    return deadline->value == NO_VALUE ? period_ns : MIN(deadline->value, period_ns);
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct schedule *self = (struct schedule *)observer;
    const struct figures *figures = self->analysis.figures;
    const GPtrArray *threads = tracker_threads(figures->tracker);
    g_autoptr(GArray) tasks = workload_list_tasks(self->workload);
    const char *unmodelled = why_not_modelled(figures, span, tasks);
    for (unsigned i = threads->len;
         i-- > 0 && ((const struct thread *)threads->pdata[i])->span == span;) {
        const struct thread *thread = threads->pdata[i];
        const struct periodic_load *load = workload_find_periodic(self->workload, thread);
        if (!load)
            continue;
        struct row *row = table_add_row(self->analysis.table, NULL, span->machine, span);
        struct thread_bound *part = row_part(&self->analysis, row);
        row->thread = thread;
        row->entity = part;
        part->period.value = load->period_ns;
        part->deadline.value = find_deadline_ns(figures, thread, load->period_ns);
        part->observed.value = load->observed_ns;
        part->unmodelled =
            g_strdup(unmodelled
                         ?: load->changes_priority ? "a priority that changes from job to job"
                                                   : NULL);
        if (!part->unmodelled)
            calculate(self->workload, tasks, thread, part);
    }
}

static void write_reasons(const GPtrArray *rows, struct output *output)
{
    for (unsigned i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        const struct thread_bound *part = row->entity;
        if (part->unmodelled)
            output_line(output, "  %s has no bound. Not modelled: %s.", row_label(row),
                        part->unmodelled);
        else if (part->bound.value == NO_VALUE)
            output_line(output, "  %s has no bound: the worst cases together fill the CPU.",
                        row_label(row));
    }
}

static void write_text(const struct analysis *analysis, const GPtrArray *rows,
                       struct output *output)
{
    if (!((const struct schedule *)analysis)->workload)
        return;
    if (rows->len == 0) {
        output_line(output, "%s", "");
        output_line(output, "No schedulability analysis: no thread has a period in this span.");
        return;
    }
    write_reasons(rows, output);
    const struct row *tightest = rows->pdata[0];
    for (unsigned i = 1; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        if (((const struct thread_bound *)row->entity)->growth.value <
            ((const struct thread_bound *)tightest->entity)->growth.value)
            tightest = row;
    }
    int64_t growth = ((const struct thread_bound *)tightest->entity)->growth.value;
    const char *semaphore = ((const struct thread_bound *)tightest->entity)->semaphore;
    if (semaphore)
        output_line(
            output,
            "  Nothing waited for the semaphore '%s'. If it is a lock, its holds add to these.",
            semaphore);
    else if (growth != NO_VALUE)
        output_line(
            output,
            growth >= WHOLE_SHARE
                ? "  All work may grow by a factor of %.3f before %s can miss its deadline."
                : "  All work must shrink by a factor of %.3f, or %s can miss its deadline.",
            (double)growth / WHOLE_SHARE, row_label(tightest));
}

static void add_json(G_GNUC_UNUSED const struct analysis *analysis, const struct row *row,
                     struct text_buffer *json)
{
    json_add_text(json, "not_modelled", ((const struct thread_bound *)row->entity)->unmodelled);
}

static bool init(struct analysis *analysis, G_GNUC_UNUSED GError **error)
{
    struct schedule *self = (struct schedule *)analysis;
    const GArray *requests = analysis->figures->options.requests;
    for (unsigned i = 0; requests && i < requests->len && !self->workload; i++) {
        if (g_array_index(requests, struct request, i).subject != &schedule_subject)
            continue;
        self->workload = workload_create(analysis->figures->tracker);
        analysis->observer.recording_ended = on_recording_ended;
    }
    return true;
}

static void deinit(struct analysis *analysis)
{
    g_clear_pointer(&((struct schedule *)analysis)->workload, workload_destroy);
}

static void deinit_part(G_GNUC_UNUSED struct analysis *analysis, void *part)
{
    g_free(((struct thread_bound *)part)->unmodelled);
    g_free(((struct thread_bound *)part)->semaphore);
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct thread_bound),
    .state_size = sizeof(struct schedule),
    .init = init,
    .deinit = deinit,
    .deinit_part = deinit_part,
    .add_json = add_json,
    .write_text = write_text,
};

static void identify(struct row *row)
{
    const struct thread *thread = row->thread;
    const struct thread_bound *part = row->entity;
    row_set_name(row, g_strdup(thread->name), *thread->name ? NULL : describe_thread(thread));
    row->has_id = row->is_always_shown = true;
    row->id = (uint64_t)thread->id;
    row->former_names = thread->former_names;
    row->is_alarming = part->growth.value != NO_VALUE && part->growth.value < WHOLE_SHARE;
    row->weight = -((int64_t)row->span->number << 32) - thread_base_priority(thread);
}

const struct subject schedule_subject = {
    .name = "schedule",
    .key = "schedulability",
    .title = "Schedulability",
    .modules = {&module},
    .needs_every_row = true,
    .hiding_aspects = OF_ASPECT(WAITS),
    .identify = identify,
};
