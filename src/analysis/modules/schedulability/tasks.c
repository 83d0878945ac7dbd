/* Turns the measured workload into the tasks of the analysis. */
#include "analysis/modules/schedulability/loads.h"

/* A thread that is handed a lock is switched in to take it, and out again after its release. */
#define DISPATCHES_PER_HOLD 2

const struct periodic_load *workload_find_periodic(const struct workload *workload,
                                                   const struct thread *thread)
{
    const struct thread_load *load = g_hash_table_lookup(workload->threads, thread);
    return load && load->periodic.count > 0 ? &load->summary : NULL;
}

const char *workload_why_unbounded(const struct workload *workload, const struct thread *thread)
{
    const struct thread_load *load = g_hash_table_lookup(workload->threads, thread);
    for (unsigned i = 0; i < load->uses->len; i++) {
        const struct used_lock *lock = g_array_index(load->uses, struct lock_use, i).lock;
        if (lock->oddity)
            return lock->oddity;
    }
    return load->oddity;
}

/* Whoever waits for a lock also waits for those that are taken inside it. */
static bool spread_through_nesting(const struct workload *workload)
{
    bool has_changed = false;
    for (unsigned i = 0; i < workload->locks->len; i++) {
        struct used_lock *inner = workload->locks->pdata[i];
        for (unsigned j = 0; j < inner->outer_locks->len; j++) {
            struct used_lock *outer = inner->outer_locks->pdata[j];
            has_changed |= outer->ceiling < inner->ceiling || (inner->oddity && !outer->oddity);
            inner->ceiling = MIN(inner->ceiling, outer->ceiling);
            outer->oddity = outer->oddity ?: inner->oddity;
        }
    }
    return has_changed;
}

static int64_t least_priority_of(const struct thread_load *load)
{
    int64_t priority = thread_base_priority(load->thread);
    if (load->periodic.has_priority)
        priority = MAX(priority, load->periodic.least_priority);
    return load->sporadic.has_priority ? MAX(priority, load->sporadic.least_priority) : priority;
}

/* Each less urgent thread can be inside one lock, and one of them may hold the CPU itself. */
static int64_t find_blocking_ns(const struct workload *workload, const GList *loads,
                                int64_t priority)
{
    int64_t locks_ns = 0;
    int64_t cpu_ns = workload->tick_ns;
    for (; loads; loads = loads->next) {
        const struct thread_load *load = loads->data;
        int64_t longest_ns = 0;
        if (least_priority_of(load) <= priority)
            continue;
        for (unsigned i = 0; i < load->uses->len; i++) {
            const struct lock_use *use = &g_array_index(load->uses, struct lock_use, i);
            if (use->lock->ceiling <= priority)
                longest_ns =
                    MAX(longest_ns, use->longest_ns + DISPATCHES_PER_HOLD * workload->dispatch_ns);
        }
        locks_ns = add_or_unbounded(locks_ns, longest_ns);
        cpu_ns = MAX(cpu_ns, load->unpreemptible_ns);
    }
    return add_or_unbounded(locks_ns, add_or_unbounded(cpu_ns, workload->dispatch_ns));
}

/* What came only once comes once in the length of the span. A period holds however few it had. */
static void add_task(GArray *tasks, struct task task, int64_t period_ns, int64_t span_ns)
{
    struct arrivals *arrivals = &task.arrivals;
    for (unsigned i = 0; period_ns > 0 && i < ARRIVAL_RUNS; i++) {
        int64_t next_ns = add_or_unbounded(i > 0 ? arrivals->spans_ns[i - 1] : 0, period_ns);
        arrivals->spans_ns[i] = i < arrivals->count ? MIN(arrivals->spans_ns[i], next_ns) : next_ns;
    }
    if (period_ns > 0)
        arrivals->count = ARRIVAL_RUNS;
    else if (arrivals->count < ARRIVAL_RUNS)
        arrivals->spans_ns[arrivals->count++] = span_ns;
    g_array_append_val(tasks, task);
}

static void add_thread(const struct workload *workload, const struct thread_load *load,
                       int64_t span_ns, GArray *tasks)
{
    const struct demand *demands[] = {&load->periodic, &load->sporadic};
    for (size_t i = 0; i < G_N_ELEMENTS(demands); i++) {
        struct task task = demands[i]->task;
        task.owner = load->thread;
        task.is_periodic = demands[i] == &load->periodic;
        if (!demands[i]->has_priority)
            task.priority = thread_base_priority(load->thread);
        task.execution_ns =
            add_or_unbounded(task.execution_ns, task.is_periodic ? load->changeover_ns : 0);
        if (workload_why_unbounded(workload, load->thread))
            task.suspension_ns = UNBOUNDED;
        if (demands[i]->count > 0)
            add_task(tasks, task, task.is_periodic ? load->summary.period_ns : 0, span_ns);
    }
}

static int compare_tasks(const void *left, const void *right)
{
    int64_t left_priority = ((const struct task *)left)->priority;
    int64_t right_priority = ((const struct task *)right)->priority;
    return (left_priority > right_priority) - (left_priority < right_priority);
}

GArray *workload_list_tasks(struct workload *workload)
{
    const struct recording_span *span = tracker_span(workload->tracker);
    int64_t span_ns = span->end_ns - span->begin_ns;
    for (unsigned i = 0; i < workload->locks->len; i++)
        workload_end_hold(workload, workload->locks->pdata[i]);
    while (spread_through_nesting(workload))
        ;
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(struct task));
    g_autoptr(GList) demands = g_hash_table_get_values(workload->interrupts);
    for (const GList *each = demands; each; each = each->next)
        add_task(tasks, ((const struct demand *)each->data)->task, 0, span_ns);
    g_autoptr(GList) loads = g_hash_table_get_values(workload->threads);
    for (const GList *each = loads; each; each = each->next)
        add_thread(workload, each->data, span_ns, tasks);
    if (workload->has_too_many_locks || tasks->len > MAX_TASKS)
        return NULL;
    g_array_sort(tasks, compare_tasks);
    for (unsigned i = 0; i < tasks->len; i++) {
        struct task *task = &g_array_index(tasks, struct task, i);
        task->blocking_ns = find_blocking_ns(workload, loads, task->priority);
    }
    return g_steal_pointer(&tasks);
}
