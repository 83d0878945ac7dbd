/* The list of subjects, and the rows of the two that several modules share. */
#include "analysis/modules/subjects.h"

#include "analysis/tables/json.h"
#include "analysis/tables/wording.h"

#include <inttypes.h>

const struct subject *const all_subjects[] = {
    &cpu_subject,       &interrupt_subject,
    &thread_subject,    &function_subject,
    &event_subject,     &interval_subject,
    &inversion_subject, &lock_subject,
    &queue_subject,     &heap_subject,
    &allocator_subject, &counter_subject,
    &schedule_subject,  NULL,
};

int64_t unseen_interrupt_ns(const struct figures *figures, const struct recording_span *span)
{
    if (span->capabilities->interrupts >= INTERRUPTS_NO_TICK)
        return figures_span_length_ns(figures, span);
    struct gap_summary gaps = {0};
    if (span->has_gap_of_interrupts_alone)
        span_summarise_gaps(span, figures_span_end_ns(figures, span), OF_ASPECT(INTERRUPTS), NULL,
                            &gaps);
    return gaps.total_ns;
}

struct row *cpu_row_create(struct table *table, const struct cpu *cpu)
{
    return *table_place(table, cpu->index) =
               table_add_row(table, cpu, cpu->span->machine, cpu->span);
}

static void identify_cpu(struct row *row)
{
    const struct cpu *cpu = row->entity;
    row->has_id = row->is_always_shown = true;
    row->id = (uint64_t)MAX(cpu->id, 0);
    row->weight = -((int64_t)row->span->number << 32) - (uint32_t)row->id;
    if (cpu->is_shown && cpu->is_in_use)
        row_set_name(row, g_strdup_printf("%" PRIu64, row->id), NULL);
}

const struct subject cpu_subject = {
    .name = "cpu",
    .key = "cpus",
    .title = "CPUs",
    .modules = {&cpu_load_module, &cpu_overhead_module, &interrupt_stack_module,
                &cpu_latency_module, &crash_module},
    .needs_every_row = true,
    .hiding_aspects = OF_ASPECT(SWITCHES),
    .identify = identify_cpu,
};

struct row *thread_row_create(struct table *table, const struct thread *thread)
{
    struct row *row = table_add_row(table, thread, thread->span->machine, thread->span);
    row->thread = thread;
    return *table_place(table, thread->index) = row;
}

static void add_quiet_threads(struct table *table)
{
    const GPtrArray *threads = tracker_threads(table->figures->tracker);
    for (unsigned i = 0; i < threads->len; i++) {
        const struct thread *thread = threads->pdata[i];
        if (thread->id > 0)
            thread_row(table, thread);
    }
}

static void identify_thread(struct row *row)
{
    const struct thread *thread = row->thread;
    if (thread->id < 0 || thread->last_ns < thread->span->begin_ns)
        return;
    row_set_name(row, g_strdup(thread->name), *thread->name ? NULL : describe_thread(thread));
    row->has_id = true;
    row->id = (uint64_t)thread->id;
    row->former_names = thread->former_names;
    row->rule_prefix = thread->id == 0 ? "IDLE" : NULL;
}

static char *describe_thread_id(const struct row *row)
{
    g_autofree char *id = describe_id(row->id);
    return row->thread->life > 1 ? g_strdup_printf("%s#%u", id, row->thread->life)
                                 : g_steal_pointer(&id);
}

static void add_thread_json(const struct row *row, struct text_buffer *json)
{
    const struct thread *thread = row->thread;
    json_add_unsigned(json, "index", thread->index);
    json_add_unsigned(json, "life", thread->life);
    json_add_amount(json, "priority",
                    thread->priority == PRIORITY_UNKNOWN ? NO_VALUE : thread_shown_priority(thread),
                    UNIT_COUNT);
}

const struct subject thread_subject = {
    .name = "thread",
    .alias = "task",
    .key = "threads",
    .title = "Threads",
    .modules = {&thread_time_module, &thread_stack_module, &jobs_module, &budgets_module,
                &thread_inversion_module, &totals_module},
    .hiding_aspects = OF_ASPECT(SWITCHES),
    .add_rows = add_quiet_threads,
    .identify = identify_thread,
    .describe_id = describe_thread_id,
    .add_json = add_thread_json,
};
