#include "output/arrow/analysis_tables.h"

#include "analysis/rules/verdict_text.h"
#include "analysis/tables/estimates.h"
#include "base/error.h"

#define MAX_COLUMNS 18
#define ROWS_BETWEEN_CHECKS 256

enum table_index {
    STATES,
    JOBS,
    CALLS,
    INTERRUPTS,
    WAITS,
    LATENCIES,
    GAPS,
    RECORDINGS,
    THREADS,
    FIGURES,
    VERDICTS,
    TABLE_COUNT,
};

/* clang-format off */
#define INTEGER(name) {name, ARROW_INT64}
#define TEXT(name) {name, ARROW_TEXT}
#define FLAG(name) {name, ARROW_BOOLEAN}
#define RECORDING {"recording", ARROW_INT32}
#define THREAD(role) TEXT(role), INTEGER(role "_id"), INTEGER(role "_index")
#define DURATION INTEGER("begin_ns"), INTEGER("end_ns"), INTEGER("duration_ns"), TEXT("extent"), \
                 INTEGER("low_ns"), INTEGER("high_ns")
#define ESTIMATE INTEGER("value"), INTEGER("low"), INTEGER("high"), TEXT("unit")

static const struct {
    const char *name;
    struct {
        const char *name;
        enum arrow_type type;
    } columns[MAX_COLUMNS + 1];
} layouts[TABLE_COUNT] = {
    [STATES] = {"states", {RECORDING, THREAD("thread"), TEXT("state"), INTEGER("begin_ns"),
                           INTEGER("end_ns"), INTEGER("duration_ns"), INTEGER("cpu"),
                           INTEGER("interrupted_ns"), TEXT("reason"), TEXT("object")}},
    [JOBS] = {"jobs", {RECORDING, THREAD("thread"), DURATION, INTEGER("start_ns"),
                       INTEGER("execution_ns"), INTEGER("period_ns")}},
    [CALLS] = {"calls", {RECORDING, THREAD("thread"), TEXT("function"), {"address", ARROW_UINT64},
                         DURATION, INTEGER("self_ns"), INTEGER("execution_ns"), INTEGER("depth"),
                         TEXT("caller")}},
    [INTERRUPTS] = {"interrupts", {RECORDING, INTEGER("cpu"), INTEGER("irq"), TEXT("name"),
                                   FLAG("is_soft"), DURATION, INTEGER("execution_ns"),
                                   INTEGER("depth")}},
    [WAITS] = {"waits", {RECORDING, THREAD("thread"), TEXT("object"), {"object_id", ARROW_UINT64},
                         TEXT("kind"), DURATION, THREAD("owner")}},
    [LATENCIES] = {"latencies", {RECORDING, THREAD("thread"), DURATION}},
    [GAPS] = {"gaps", {RECORDING, INTEGER("begin_ns"), INTEGER("end_ns"), INTEGER("cpu"),
                       TEXT("kind"), TEXT("cause"), TEXT("hides"), TEXT("name"),
                       INTEGER("lost_events"), FLAG("has_unknown_length")}},
    [RECORDINGS] = {"recordings", {RECORDING, TEXT("machine"), INTEGER("boot"), INTEGER("begin_ns"),
                                   INTEGER("end_ns"), FLAG("is_cut"), INTEGER("gaps"),
                                   INTEGER("lost_events")}},
    [THREADS] = {"threads", {RECORDING, THREAD("thread"), INTEGER("priority")}},
    [FIGURES] = {"figures", {RECORDING, TEXT("machine"), TEXT("subject"), TEXT("name"),
                             {"id", ARROW_UINT64}, TEXT("figure"), ESTIMATE}},
    [VERDICTS] = {"verdicts", {INTEGER("line"), TEXT("rule"), TEXT("verdict"), TEXT("reason"),
                               TEXT("name"), ESTIMATE}},
};
/* clang-format on */

struct analysis_tables {
    struct observer observer;
    const struct figures *figures;
    const struct rules *rules;
    struct arrow_table *tables[TABLE_COUNT]; /* NULL where it is not wanted. */
    size_t uncounted[TABLE_COUNT];
};

/* Zeroed, it is null. */
struct cell {
    bool is_known;
    uint64_t number;
    const char *text;
};

static struct cell number_if(bool is_known, int64_t value)
{
    return (struct cell){is_known, (uint64_t)value, NULL};
}

static struct cell number(int64_t value)
{
    return number_if(value > -UNBOUNDED && value < UNBOUNDED, value);
}

static struct cell text(const char *value)
{
    return (struct cell){.text = value && *value ? value : NULL};
}

static struct cell cpu_of(const struct cpu *cpu)
{
    return number_if(cpu && cpu->id != CPU_UNKNOWN, cpu ? cpu->id : 0);
}

static struct cell time_of(const struct analysis_tables *self, const struct recording_span *span,
                           int64_t time_ns)
{
    return number_if(number(time_ns).is_known, figures_shown_time_ns(self->figures, span, time_ns));
}

static void count_rows(struct analysis_tables *self, enum table_index index)
{
    arrow_table_grow(self->tables[index], self->uncounted[index], NULL);
    self->uncounted[index] = 0;
}

static void add_row(struct analysis_tables *self, enum table_index index, const struct cell *cells)
{
    struct arrow_table *table = self->tables[index];
    if (!table)
        return;
    for (unsigned i = 0; i < table->chosen->len; i++) {
        const struct cell *cell = &cells[arrow_table_chosen(table, i)];
        struct arrow_column *column = arrow_column_child(table->all, arrow_table_chosen(table, i));
        if (column->type == ARROW_TEXT) {
            arrow_column_add_text(column, cell->text);
            continue;
        }
        if (!cell->is_known)
            arrow_column_set_null(column, column->length);
        arrow_column_add_numbers(column, &cell->number, 1);
    }
    if (++self->uncounted[index] == ROWS_BETWEEN_CHECKS)
        count_rows(self, index);
}

static const char *const extents[] = {
    [EXTENT_WHOLE] = "whole", [EXTENT_OPEN] = "open",       [EXTENT_MARGINAL] = "marginal",
    [EXTENT_CUT] = "cut",     [EXTENT_UNTIMED] = "untimed",
};

/* What was not seen from end to end has no length, so that no mean takes a part for the whole. */
static bool is_complete(const struct duration *duration)
{
    return duration->extent == EXTENT_WHOLE;
}

static struct cell low_of(const struct duration *duration)
{
    return number(duration->extent == EXTENT_UNTIMED
                      ? 0
                      : MAX(subtract_or_unbounded(duration_ns(duration), duration->shorter_ns), 0));
}

static struct cell high_of(const struct duration *duration)
{
    return number(is_complete(duration)
                      ? add_or_unbounded(duration_ns(duration), duration->longer_ns)
                      : UNBOUNDED);
}

#define ROW(index, ...) add_row(self, index, (const struct cell[]){__VA_ARGS__})
#define OF_THREAD(thread)                                                                          \
    text((thread) ? (thread)->name : NULL), number((thread) ? (thread)->id : NO_VALUE),            \
        number((thread) ? (int64_t)(thread)->index : NO_VALUE)
#define OF_DURATION(span, duration)                                                                \
    time_of(self, span, (duration)->extent == EXTENT_UNTIMED ? NO_TIME : (duration)->begin_ns),    \
        time_of(self, span, (duration)->end_ns),                                                   \
        number_if(is_complete(duration), duration_ns(duration)),                                   \
        text(extents[(duration)->extent]), low_of(duration), high_of(duration)

static void on_state(struct observer *observer, const struct state *state)
{
    static const char *const activities[] = {
        [ACTIVITY_UNKNOWN] = "unknown", [ACTIVITY_ENDED] = "ended",
        [ACTIVITY_RUNNING] = "running", [ACTIVITY_READY] = "ready",
        [ACTIVITY_BLOCKED] = "blocked", [ACTIVITY_OFF_CPU] = "off_cpu",
    };
    struct analysis_tables *self = (struct analysis_tables *)observer;
    const struct recording_span *span = state->thread->span;
    const struct wait *wait = state->activity == ACTIVITY_BLOCKED ? state->wait : NULL;
    bool is_running = state->activity == ACTIVITY_RUNNING;
    if (state->cpu && !state->cpu->is_shown)
        return;
    ROW(STATES, number(span->number), OF_THREAD(state->thread), text(activities[state->activity]),
        time_of(self, span, state->begin_ns), time_of(self, span, state->end_ns),
        number(state->end_ns - state->begin_ns), cpu_of(state->cpu),
        number_if(is_running, state->interrupted_ns), text(wait ? wait->reason : NULL),
        text(wait && wait->object ? wait->object->name : NULL));
}

static void on_job(struct observer *observer, const struct job *job)
{
    struct analysis_tables *self = (struct analysis_tables *)observer;
    const struct recording_span *span = job->thread->span;
    bool is_exact = job->less_execution_ns == 0 && job->more_execution_ns == 0;
    ROW(JOBS, number(span->number), OF_THREAD(job->thread), OF_DURATION(span, &job->duration),
        time_of(self, span, job->release.start_ns),
        number_if(is_complete(&job->duration) && is_exact && job->execution_ns >= 0,
                  job->execution_ns),
        number_if(job->release.period_ns > 0, job->release.period_ns));
}

static void on_call(struct observer *observer, const struct call *call)
{
    struct analysis_tables *self = (struct analysis_tables *)observer;
    const struct recording_span *span = tracker_span(self->figures->tracker);
    bool is_whole = is_complete(&call->duration);
    ROW(CALLS, number(span->number), OF_THREAD(call->thread), text(call->function->name),
        number_if(true, (int64_t)call->function->address), OF_DURATION(span, &call->duration),
        number_if(is_whole && !call->may_hide_callees, call->self_ns),
        number_if(is_whole && call->execution_ns != UNKNOWN_NS && !call->may_hide_interrupts,
                  call->execution_ns),
        number(call->depth),
        text(call->depth > 0 ? call->callers[call->depth - 1].function->name : NULL));
}

static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    struct analysis_tables *self = (struct analysis_tables *)observer;
    const struct recording_span *span = run->cpu->span;
    ROW(INTERRUPTS, number(span->number), cpu_of(run->cpu), number(run->interrupt->number),
        text(run->interrupt->name), number(run->interrupt->is_soft),
        OF_DURATION(span, &run->duration),
        number_if(is_complete(&run->duration), run->execution_ns), number(run->depth));
}

static void on_object_wait(struct observer *observer, const struct object_wait *wait)
{
    struct analysis_tables *self = (struct analysis_tables *)observer;
    const struct recording_span *span = wait->waiter->span;
    const struct object *object = wait->wait->object;
    ROW(WAITS, number(span->number), OF_THREAD(wait->waiter), text(object->name),
        number_if(true, (int64_t)object->id), text(object->kind),
        OF_DURATION(span, &wait->duration), OF_THREAD(wait->wait->owner));
}

static void on_latency(struct observer *observer, const struct latency *latency)
{
    struct analysis_tables *self = (struct analysis_tables *)observer;
    const struct recording_span *span = latency->thread->span;
    ROW(LATENCIES, number(span->number), OF_THREAD(latency->thread),
        OF_DURATION(span, &latency->duration));
}

static void add_gap(struct analysis_tables *self, const struct recording_span *span,
                    const struct gap *gap)
{
    static const char *const kinds[] = {
        [GAP_KIND_LOSS] = "loss",
        [GAP_KIND_DAMAGE] = "damage",
        [GAP_KIND_DOUBT] = "doubtful_time",
        [GAP_KIND_UNRECORDED] = "unrecorded",
    };
    static const char *const aspects[ASPECT_COUNT] = {
        [ASPECT_SWITCHES] = "switches",     [ASPECT_WAITS] = "waits",
        [ASPECT_INTERRUPTS] = "interrupts", [ASPECT_CALLS] = "calls",
        [ASPECT_EVENTS] = "events",         [ASPECT_OBJECTS] = "objects",
    };
    g_autoptr(GString) hidden = g_string_new(NULL);
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (gap->aspects >> aspect & 1)
            g_string_append_printf(hidden, "%s%s", hidden->len > 0 ? "|" : "", aspects[aspect]);
    }
    ROW(GAPS, number(span->number), time_of(self, span, gap->begin_ns),
        time_of(self, span, gap->end_ns), cpu_of(gap->cpu), text(kinds[gap->kind]),
        text(gap->cause), text(hidden->str), text(gap->name),
        number_if(gap->lost_events > 0, (int64_t)gap->lost_events),
        number(gap->has_unknown_length));
}

static void on_gap(struct observer *observer, const struct gap *gap)
{
    struct analysis_tables *self = (struct analysis_tables *)observer;
    add_gap(self, tracker_span(self->figures->tracker), gap);
}

static const char *machine_name(const struct traced_machine *machine)
{
    return machine ? machine->name : NULL;
}

static void add_recording(struct analysis_tables *self, const struct recording_span *span)
{
    const char *unplaced = span->unplaced_gap ?: self->figures->unplaced_gap;
    if (unplaced)
        add_gap(self, span,
                &(struct gap){GAP_KIND_DAMAGE, unplaced, ALL_ASPECTS, .begin_ns = span->begin_ns,
                              .end_ns = span->end_ns});
    ROW(RECORDINGS, number(span->number), text(machine_name(span->machine)), number(span->boot),
        time_of(self, span, span->begin_ns), time_of(self, span, span->end_ns),
        number(span->cut_ns != NO_TIME), number((int64_t)span->gap_count + (unplaced != NULL)),
        number((int64_t)span->lost_events));
}

static struct cell unit_of(struct gauge gauge)
{
    static const char *const units[] = {[UNIT_COUNT] = "count",
                                        [UNIT_NS] = "ns",
                                        [UNIT_BYTES] = "bytes",
                                        [UNIT_SHARE] = "ppm",
                                        [UNIT_TIME] = "time_ns"};
    return text(units[gauge_unit(gauge)]);
}

static void add_figure(struct analysis_tables *self, const struct row *row, struct gauge gauge)
{
    struct estimate estimate = row_estimate(row, gauge.column, gauge.statistic);
    if (estimate.value == NO_VALUE && !estimate.is_unfinished)
        return;
    g_autofree char *name = gauge_name(gauge);
    ROW(FIGURES, number(row->span ? (int64_t)row->span->number : NO_VALUE),
        text(machine_name(row->machine)), text(gauge.subject->name), text(row->name),
        number_if(row->has_id, (int64_t)row->id), text(name), number(estimate.value),
        number(estimate.low), number(estimate.high), unit_of(gauge));
}

static void add_figures(struct analysis_tables *self, const struct row *row)
{
    const struct subject *subject = row->table->subject;
    FOR_EACH_COLUMN (column, subject) {
        if (column->unit == UNIT_TIME || column_why_unknown(self->figures, column, row))
            continue;
        if (!(column->flags & IS_DISTRIBUTION))
            add_figure(self, row, (struct gauge){subject, column, STATISTIC_NONE});
        else if (row_distribution(row, column))
            for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++)
                add_figure(self, row, (struct gauge){subject, column, each});
    }
}

static void add_verdict(struct analysis_tables *self, const struct verdict *verdict,
                        const struct ruling *ruling)
{
    static const struct estimate none = {NO_VALUE, NO_VALUE, NO_VALUE, NULL, false};
    const struct finding *finding = ruling_finding(ruling, 0);
    const struct estimate *estimate = finding->row && !finding->lack ? &finding->estimate : &none;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    describe_finding(lines, verdict, ruling, finding);
    ROW(VERDICTS, number(ruling->rule->line), text(ruling->rule->text),
        text(outcome_keys[finding->outcome]), text(lines->pdata[0]),
        text(finding->row ? finding->row->name : NULL), number(estimate->value),
        number(estimate->low), number(estimate->high),
        unit_of(estimate == &none ? ruling->rule->gauge : finding->gauge));
}

void analysis_tables_finish(struct analysis_tables *self)
{
    for (unsigned i = 0; i < self->figures->spans->len; i++)
        add_recording(self, self->figures->spans->pdata[i]);
    const GPtrArray *threads = tracker_threads(self->figures->tracker);
    for (unsigned i = 0; i < threads->len; i++) {
        const struct thread *thread = threads->pdata[i];
        ROW(THREADS, number(thread->span->number), OF_THREAD(thread),
            number(thread->priority == PRIORITY_UNKNOWN ? NO_VALUE
                                                        : thread_shown_priority(thread)));
    }
    FOR_EACH_TABLE (table, self->figures) {
        for (unsigned i = 0; self->tables[FIGURES] && i < table->rows->len; i++)
            add_figures(self, table->rows->pdata[i]);
    }
    AUTO(verdict)
    verdict = self->tables[VERDICTS] ? verdict_create(self->rules, self->figures) : NULL;
    for (unsigned i = 0; verdict && i < verdict->rulings->len; i++)
        add_verdict(self, verdict, &g_array_index(verdict->rulings, struct ruling, i));
    for (enum table_index i = 0; i < TABLE_COUNT; i++) {
        if (self->tables[i]) {
            count_rows(self, i);
            arrow_table_flush(self->tables[i]);
        }
    }
}

bool analysis_has_table(const char *name)
{
    for (enum table_index i = 0; i < TABLE_COUNT; i++) {
        if (g_str_equal(name, layouts[i].name))
            return true;
    }
    return false;
}

char *analysis_list_tables(void)
{
    const char *names[TABLE_COUNT + 1] = {0};
    for (enum table_index i = 0; i < TABLE_COUNT; i++)
        names[i] = layouts[i].name;
    return g_strjoinv(", ", (char **)names);
}

static struct arrow_table *create_table(const struct arrow_request *request, enum table_index index,
                                        GError **error)
{
    struct arrow_column *all = arrow_column_create(ARROW_STRUCT, "");
    for (unsigned i = 0; layouts[index].columns[i].name; i++)
        g_ptr_array_add(all->children, arrow_column_create(layouts[index].columns[i].type,
                                                           layouts[index].columns[i].name));
    return arrow_table_create(request, layouts[index].name, all, error);
}

struct analysis_tables *analysis_tables_create(const struct arrow_request *request,
                                               const struct figures *figures,
                                               const struct rules *rules, GError **error)
{
    if (!rules && g_strcmp0(request->table, layouts[VERDICTS].name) == 0) {
        error_set(error, ERROR_USAGE, "there are no verdicts without rules");
        return NULL;
    }
    AUTO(analysis_tables) self = g_new0(struct analysis_tables, 1);
    for (enum table_index i = 0; i < TABLE_COUNT; i++) {
        if (request->table ? !g_str_equal(request->table, layouts[i].name)
                           : i == VERDICTS && !rules)
            continue;
        self->tables[i] = create_table(request, i, error);
        if (!self->tables[i])
            return NULL;
    }
    self->figures = figures;
    self->rules = rules;
    self->observer = (struct observer){
        .state = self->tables[STATES] ? on_state : NULL,
        .job = self->tables[JOBS] ? on_job : NULL,
        .call = self->tables[CALLS] ? on_call : NULL,
        .handler_run = self->tables[INTERRUPTS] ? on_handler_run : NULL,
        .object_wait = on_object_wait,
        .latency = self->tables[LATENCIES] ? on_latency : NULL,
        .gap = on_gap,
        .named_gap = on_gap,
    };
    tracker_add_observer(figures->tracker, &self->observer);
    return g_steal_pointer(&self);
}

void analysis_tables_destroy(struct analysis_tables *self)
{
    for (enum table_index i = 0; i < TABLE_COUNT; i++)
        arrow_table_destroy(self->tables[i]);
    g_free(self);
}
