/* The subjects that Contrail has tables of, and their modules. */
#ifndef CONTRAIL_ANALYSIS_MODULES_SUBJECTS_H
#define CONTRAIL_ANALYSIS_MODULES_SUBJECTS_H

#include "analysis/tables/measuring.h"

extern const struct subject cpu_subject, interrupt_subject, thread_subject, function_subject,
    event_subject, interval_subject, inversion_subject, lock_subject, queue_subject, heap_subject,
    allocator_subject, counter_subject, schedule_subject;

/* In the order in which they are shown, up to a NULL. */
extern const struct subject *const all_subjects[];

/* Those of the subjects that have several. */
extern const struct module cpu_load_module, interrupt_stack_module, cpu_latency_module,
    cpu_overhead_module, crash_module;
extern const struct module thread_time_module, thread_stack_module, jobs_module, budgets_module,
    thread_inversion_module, totals_module;
extern const struct module function_overhead_module;

struct row *cpu_row_create(struct table *table, const struct cpu *cpu);
struct row *thread_row_create(struct table *table, const struct thread *thread);

static inline struct row *cpu_row(struct table *table, const struct cpu *cpu)
{
    struct row *row = *table_place(table, cpu->index);
    return G_LIKELY(row && row->entity == cpu) ? row : cpu_row_create(table, cpu);
}

static inline struct row *thread_row(struct table *table, const struct thread *thread)
{
    struct row *row = *table_place(table, thread->index);
    return G_LIKELY(row) ? row : thread_row_create(table, thread);
}

static inline void *cpu_part(const struct analysis *analysis, const struct cpu *cpu)
{
    return row_part(analysis, cpu_row(analysis->table, cpu));
}

static inline void *thread_part(const struct analysis *analysis, const struct thread *thread)
{
    return row_part(analysis, thread_row(analysis->table, thread));
}

/* The most time that may have gone to interrupts which the recording does not show. */
int64_t unseen_interrupt_ns(const struct figures *figures, const struct recording_span *span);

#endif
