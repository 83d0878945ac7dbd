/* How often each interrupt came, and how long its handler took. */
#include "analysis/modules/subjects.h"
#include "analysis/tables/estimates.h"
#include "analysis/tables/saved_rows.h"
#include "analysis/tables/wording.h"

struct interrupt_times {
    struct number count, nested, depth;
    struct distribution *duration, *spacing, *execution;
    GArray *last_entries; /* Of struct last_time, by the CPU's index. */
};

struct interrupts {
    struct analysis analysis;
    bool has_nesting;
    bool may_hide_nesting; /* Some handler was entered unseen. */
};

#define OF_INTERRUPTS .aspects = OF_ASPECT(INTERRUPTS)
#define TIMES (IS_DISTRIBUTION | IS_BOUNDED)

static const struct column columns[] = {
    {"count", "count", CELL(interrupt_times, count), UNIT_COUNT, 0, "Interrupts", .title = "Count",
     OF_INTERRUPTS},
    {"nested", "nested", CELL(interrupt_times, nested), UNIT_COUNT, IS_INFERRED, "Interrupts",
     .title = "Nested", OF_INTERRUPTS},
    {"depth", "depth", CELL(interrupt_times, depth), UNIT_COUNT, IS_INFERRED, "Interrupts",
     "deepest", "Depth", OF_INTERRUPTS, .pooling = POOL_MAX},
    {"duration", "duration", CELL(interrupt_times, duration), UNIT_NS,
     TIMES | IS_EXPLAINED | IS_PROMINENT, "Interrupt timing", .title = "Duration", OF_INTERRUPTS},
    {"spacing", "spacing", CELL(interrupt_times, spacing), UNIT_NS, TIMES | IS_SPACING,
     "Interrupt timing", .title = "Spacing", OF_INTERRUPTS},
    {"execution", "execution", CELL(interrupt_times, execution), UNIT_NS, TIMES, "Interrupt timing",
     .title = "Execution time", OF_INTERRUPTS},
    {0},
};

static inline struct interrupt_times *find_part(struct analysis *analysis,
                                                const struct interrupt *interrupt)
{
    struct row **row = table_place(analysis->table, interrupt->index);
    if (G_UNLIKELY(!*row)) {
        *row = table_add_row(analysis->table, interrupt, current_span(analysis)->machine, NULL);
        ((struct interrupt_times *)row_part(analysis, *row))->last_entries =
            g_array_new(false, true, sizeof(struct last_time));
    }
    return row_part(analysis, *row);
}

static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    struct analysis *analysis = analysis_of(observer);
    struct interrupt_times *part = find_part(analysis, run->interrupt);
    const struct cpu *cpu = run->cpu;
    if (G_UNLIKELY(cpu->index >= part->last_entries->len))
        g_array_set_size(part->last_entries, cpu->index + 1);
    measure_spacing(analysis, part, &part->spacing,
                    &g_array_index(part->last_entries, struct last_time, cpu->index), cpu->span,
                    run->duration.begin_ns, &cpu->gaps[ASPECT_INTERRUPTS], NULL);
    if (G_UNLIKELY(!cpu->span->is_chosen))
        return;
    struct sample sample = sample_of(&run->duration, NULL, cpu);
    measure(analysis, part, &part->duration, sample);
    measure(analysis, part, &part->execution, sample_with(sample, run->execution_ns));
    part->depth.value = MAX(part->depth.value, run->depth);
    if (G_UNLIKELY(run->duration.extent == EXTENT_MARGINAL))
        return;
    part->count.value++;
    part->nested.value += run->depth > 1;
    ((struct interrupts *)analysis)->has_nesting |= run->depth > 1;
}

static void allow_runs(struct interrupt_times *part, const struct unseen *unseen)
{
    allow_for(&part->duration, unseen);
    allow_for(&part->execution, unseen);
}

static void on_unseen(struct observer *observer, const struct unseen *unseen)
{
    if (unseen->kind != UNSEEN_HANDLER_RUNS)
        return;
    ((struct interrupts *)observer)->may_hide_nesting = true;
    allow_runs(find_part(analysis_of(observer), unseen->interrupt), unseen);
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct analysis *analysis = analysis_of(observer);
    const GPtrArray *cpus = tracker_cpus(analysis->figures->tracker);
    for (unsigned i = 0; i < analysis->table->all_rows->len; i++) {
        const struct row *row = analysis->table->all_rows->pdata[i];
        struct interrupt_times *part = row_part(analysis, row);
        for (unsigned j = 0; row->machine == span->machine && j < cpus->len; j++) {
            const struct cpu *cpu = cpus->pdata[j];
            struct last_time last = j < part->last_entries->len
                                        ? g_array_index(part->last_entries, struct last_time, j)
                                        : (struct last_time){0};
            ((struct interrupts *)observer)->may_hide_nesting |=
                cpu->span == span && cpu->is_in_use && cpu_may_be_in_unseen_handler(cpu);
            if (cpu->span == span && cpu->is_shown)
                close_spacing(analysis, part, &part->spacing, &last, span->end_ns,
                              &cpu->gaps[ASPECT_INTERRUPTS],
                              last.is_repeat || (last.span && has_instances(part->spacing)));
        }
    }
}

static void settle(struct analysis *analysis, struct row *row)
{
    struct interrupt_times *part = row_part(analysis, row);
    for (unsigned i = 0; i < row->machine->spans->len; i++) {
        const struct recording_span *span = row->machine->spans->pdata[i];
        if (span->unseen_handler_ns >= 0)
            allow_runs(part, &(struct unseen){.longest_ns = span->unseen_handler_ns});
    }
    if (((struct interrupts *)analysis)->may_hide_nesting) {
        part->nested.above = part->count.value - part->nested.value;
        part->depth.above = UNBOUNDED;
    }
    row->weight = part->execution ? (int64_t)MIN(part->execution->whole.total, INT64_MAX) : 0;
}

/* Without nesting, the execution time is the duration, and the handler alone is its cause. */
static bool is_worth_showing(const struct analysis *analysis, const struct column *column,
                             bool with_causes)
{
    return ((const struct interrupts *)analysis)->has_nesting ||
           (!with_causes && column->offset != CELL(interrupt_times, execution));
}

static void deinit_part(G_GNUC_UNUSED struct analysis *analysis, void *part)
{
    g_array_unref(((struct interrupt_times *)part)->last_entries);
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct interrupt_times),
    .state_size = sizeof(struct interrupts),
    .observer = {.handler_run = on_handler_run,
                 .unseen = on_unseen,
                 .recording_ended = on_recording_ended,
                 .early_topics = TOPIC_BIT(handler_run)},
    .deinit_part = deinit_part,
    .settle = settle,
    .is_worth_showing = is_worth_showing,
};

static void identify(struct row *row)
{
    const struct interrupt *interrupt = row->entity;
    const struct interrupt_times *part = row_part(row->table->analyses[0], row);
    if (row->machine->spans->len == 0 ||
        (part->depth.value == 0 && !part->spacing && !part->duration))
        return;
    row_set_name(row, g_strdup(interrupt->is_soft ? "softirq" : interrupt->name),
                 describe_interrupt(interrupt));
    row->has_id = true;
    row->id = (uint64_t)interrupt->number;
    row->hides_id = interrupt->is_soft;
}

static char *name_saved_row(const struct json_object *row)
{
    const char *name = json_object_get_string(saved_member(row, "name"));
    return g_strdup_printf("%" PRId64 "%s%s", json_object_get_int64(saved_member(row, "id")),
                           name ? " " : "", name ? name : "");
}

const struct subject interrupt_subject = {
    .name = "interrupt",
    .alias = "irq",
    .key = "interrupts",
    .title = "Interrupts",
    .modules = {&module},
    .hiding_aspects = OF_ASPECT(INTERRUPTS),
    .identify = identify,
    .name_saved_row = name_saved_row,
};
