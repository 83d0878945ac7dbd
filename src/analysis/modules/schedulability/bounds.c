#include "analysis/modules/schedulability/bounds.h"

/* A CPU that is all but full converges slowly. Giving up finds no bound, which is safe. */
#define MAX_STEPS 4096
#define MAX_WINDOW_NS (INT64_C(1) << 50)

struct task_set {
    const struct task *tasks;
    unsigned count;
    int64_t scale;
    int64_t *jitters_ns; /* How late in its job a task that suspends itself may do all its work. */
};

static __int128 scaled(const struct task_set *set, int64_t ns)
{
    return ((__int128)MIN(ns, MAX_WINDOW_NS) * set->scale + AS_MEASURED - 1) / AS_MEASURED;
}

static int64_t longest_run_ns(const struct arrivals *arrivals)
{
    return MAX(arrivals->spans_ns[arrivals->count - 1], 1);
}

static int64_t most_arrivals(const struct arrivals *arrivals, int64_t window_ns)
{
    int64_t runs = (window_ns - 1) / longest_run_ns(arrivals);
    int64_t rest_ns = window_ns - runs * longest_run_ns(arrivals);
    unsigned more = 1;
    while (more < arrivals->count && arrivals->spans_ns[more - 1] < rest_ns)
        more++;
    return runs * arrivals->count + more;
}

/* From the first arrival, which is number 0. */
static __int128 earliest_arrival_ns(const struct arrivals *arrivals, unsigned number)
{
    unsigned rest = number % arrivals->count;
    return (__int128)(number / arrivals->count) * longest_run_ns(arrivals) +
           (rest > 0 ? arrivals->spans_ns[rest - 1] : 0);
}

/* Without a bound on its jitter, a task's own waits count as work. */
static __int128 interference_ns(const struct task_set *set, unsigned index, int64_t window_ns)
{
    const struct task *own = &set->tasks[index];
    __int128 sum_ns = 0;
    for (unsigned i = 0; i < set->count && set->tasks[i].priority <= own->priority; i++) {
        const struct task *other = &set->tasks[i];
        if (other->owner == own->owner)
            continue;
        bool has_jitter = other->priority < own->priority && set->jitters_ns[i] != UNBOUNDED;
        sum_ns +=
            (scaled(set, other->execution_ns) + (has_jitter ? 0 : other->suspension_ns)) *
            most_arrivals(&other->arrivals, window_ns + (has_jitter ? set->jitters_ns[i] : 0));
    }
    return sum_ns;
}

static int64_t respond(const struct task_set *set, unsigned index, int64_t limit_ns)
{
    const struct task *task = &set->tasks[index];
    __int128 blocking_ns = scaled(set, task->blocking_ns);
    __int128 job_ns =
        scaled(set, task->execution_ns) + task->suspension_ns + blocking_ns * task->suspensions;
    int64_t window_ns = 1;
    int64_t worst_ns = 0;
    for (unsigned step = 0, jobs = 1; step < MAX_STEPS; step++) {
        __int128 demand_ns = blocking_ns + jobs * job_ns + interference_ns(set, index, window_ns);
        __int128 response_ns = demand_ns - earliest_arrival_ns(&task->arrivals, jobs - 1);
        if (demand_ns > MAX_WINDOW_NS || response_ns > limit_ns)
            break;
        if (demand_ns > window_ns) {
            window_ns = (int64_t)demand_ns;
            continue;
        }
        worst_ns = (int64_t)MAX(worst_ns, response_ns);
        if (demand_ns <= earliest_arrival_ns(&task->arrivals, jobs++))
            return worst_ns;
    }
    return UNBOUNDED;
}

int64_t task_response_ns(const struct task *tasks, unsigned count, unsigned index, int64_t scale,
                         int64_t limit_ns)
{
    g_autofree int64_t *jitters_ns = g_new0(int64_t, count);
    struct task_set set = {tasks, count, scale, jitters_ns};
    for (unsigned i = 0; tasks[i].priority < tasks[index].priority; i++) {
        if (tasks[i].suspension_ns == 0)
            continue;
        int64_t response_ns = respond(&set, i, MAX_WINDOW_NS);
        jitters_ns[i] = response_ns == UNBOUNDED
                            ? UNBOUNDED
                            : response_ns - (int64_t)scaled(&set, tasks[i].execution_ns);
    }
    return respond(&set, index, limit_ns);
}

int64_t task_growth(const struct task *tasks, unsigned count, unsigned index, int64_t deadline_ns)
{
    int64_t low = 0;
    for (int64_t high = MAX_GROWTH; low < high;) {
        int64_t middle = (low + high + 1) / 2;
        if (task_response_ns(tasks, count, index, middle, deadline_ns) <= deadline_ns)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
