#include "analysis/catalogue.h"

#define HAS_JOBS (HAS_SWITCHES | HAS_STATES | HAS_WAKEUPS)

static const struct figure cpu_figures[] = {
    [CPU_LOAD] = {"load", "load_percent", .unit = UNIT_SHARE, HAS_SWITCHES, MAY_MOVE},
    [CPU_PEAK_LOAD] = {"peak_load", "peak_load_percent", .unit = UNIT_SHARE, HAS_SWITCHES, MAY_GROW,
                       CPU_PEAK_AT},
    [CPU_PEAK_AT] = {"peak_load_at", "peak_load_at_ns", .unit = UNIT_TIME, HAS_SWITCHES},
    [CPU_BUSY] = {"busy_time", "busy_ns", .unit = UNIT_NS, HAS_SWITCHES},
    [CPU_IN_INTERRUPTS] = {"interrupt_time", "interrupt_ns", .unit = UNIT_NS, HAS_INTERRUPTS},
    [CPU_MEASURED] = {"measured_time", "measured_ns", .unit = UNIT_NS},
    [CPU_SWITCHES] = {"switches", "switches", .unit = UNIT_COUNT, HAS_SWITCHES},
};

static const struct figure interrupt_figures[] = {
    [INTERRUPT_COUNT] = {"count", "count", .unit = UNIT_COUNT},
    [INTERRUPT_NESTED] = {"nested", "nested", .unit = UNIT_COUNT},
    [INTERRUPT_DEPTH] = {"depth", "depth", .unit = UNIT_COUNT},
    [INTERRUPT_DURATION] = {"duration", "duration", .unit = UNIT_DISTRIBUTION},
    [INTERRUPT_EXECUTION] = {"execution", "execution", .unit = UNIT_DISTRIBUTION},
    [INTERRUPT_SPACING] = {"spacing", "spacing", .unit = UNIT_DISTRIBUTION},
};

static const struct figure thread_figures[] = {
    [THREAD_CPU_TIME] = {"cpu_time", "cpu_ns", .unit = UNIT_NS, HAS_SWITCHES},
    [THREAD_LOAD] = {"load", "load_percent", .unit = UNIT_SHARE, HAS_SWITCHES, MAY_MOVE},
    [THREAD_INTERRUPTED] = {"interrupted_time", "interrupted_ns", .unit = UNIT_NS,
                            HAS_SWITCHES | HAS_INTERRUPTS},
    [THREAD_SWITCH_INS] = {"switch_ins", "switch_ins", .unit = UNIT_COUNT, HAS_SWITCHES},
    [THREAD_PREEMPTIONS] = {"preemptions", "preemptions", .unit = UNIT_COUNT,
                            HAS_SWITCHES | HAS_STATES},
    [THREAD_MIGRATIONS] = {"migrations", "migrations", .unit = UNIT_COUNT, HAS_SWITCHES},
    [THREAD_READY_TIME] = {"ready_time", "ready_ns", .unit = UNIT_NS, HAS_JOBS},
    [THREAD_BLOCKED_TIME] = {"blocked_time", "blocked_ns", .unit = UNIT_NS, HAS_JOBS},
    [THREAD_WAKEUP_LATENCY] = {"wakeup_latency", "wakeup_latency", .unit = UNIT_DISTRIBUTION,
                               HAS_JOBS},
    [THREAD_RESPONSE] = {"response", "response", .unit = UNIT_DISTRIBUTION, HAS_JOBS},
    [THREAD_START_DELAY] = {"start_delay", "start_delay", .unit = UNIT_DISTRIBUTION, HAS_JOBS},
    [THREAD_PERIOD] = {"period", "period", .unit = UNIT_DISTRIBUTION, HAS_JOBS},
    [THREAD_JITTER] = {"jitter", "jitter_ns", .unit = UNIT_NS, HAS_JOBS},
    [THREAD_DEADLINE] = {"deadline", "deadline_ns", .unit = UNIT_NS, HAS_JOBS},
    [THREAD_MISSES] = {"missed_deadlines", "missed_deadlines", .unit = UNIT_COUNT, HAS_JOBS,
                       MAY_GROW, THREAD_FIRST_MISS_AT},
    [THREAD_FIRST_MISS_AT] = {"first_miss_at", "first_miss_at_ns", .unit = UNIT_TIME, HAS_JOBS},
    [THREAD_INVERSION] = {"inversion", "inversion", .unit = UNIT_DISTRIBUTION,
                          HAS_JOBS | HAS_LOCKS},
    [THREAD_STACK_USED] = {"stack_used", "stack_used_bytes", .unit = UNIT_BYTES, HAS_STACK_USE,
                           MAY_GROW, THREAD_STACK_AT},
    [THREAD_STACK_FREE] = {"stack_free", "stack_free_bytes", .unit = UNIT_BYTES, HAS_STACK_ROOM,
                           MAY_SHRINK, THREAD_STACK_AT},
    [THREAD_STACK_AT] = {"stack_at", "stack_at_ns", .unit = UNIT_TIME, HAS_STACK_ROOM},
};

static const struct figure function_figures[] = {
    [FUNCTION_CALLS] = {"calls", "calls", .unit = UNIT_COUNT},
    [FUNCTION_ELAPSED] = {"elapsed", "elapsed", .unit = UNIT_DISTRIBUTION},
    [FUNCTION_SELF] = {"self", "self", .unit = UNIT_DISTRIBUTION},
    [FUNCTION_EXECUTION] = {"execution", "execution", .unit = UNIT_DISTRIBUTION},
};

static const struct figure event_figures[] = {
    [SERIES_COUNT] = {"count", "count", .unit = UNIT_COUNT},
    [SERIES_LENGTH] = {"spacing", "spacing", .unit = UNIT_DISTRIBUTION},
};

static const struct figure interval_figures[] = {
    [SERIES_COUNT] = {"count", "count", .unit = UNIT_COUNT},
    [SERIES_LENGTH] = {"duration", "duration", .unit = UNIT_DISTRIBUTION},
};

static const struct figure inversion_figures[] = {
    [SERIES_COUNT] = {"count", "count", .unit = UNIT_COUNT},
    [SERIES_LENGTH] = {"duration", "duration", .unit = UNIT_DISTRIBUTION},
    [INVERSION_OWNER_PREEMPTED] = {"owner_preempted_time", "owner_preempted_ns", .unit = UNIT_NS},
};

#define FIGURES(list) list, G_N_ELEMENTS(list)

const struct subject_kind subjects[SUBJECT_COUNT] = {
    [SUBJECT_CPU] = {"cpu", "cpus", FIGURES(cpu_figures)},
    [SUBJECT_INTERRUPT] = {"interrupt", "interrupts", FIGURES(interrupt_figures)},
    [SUBJECT_THREAD] = {"thread", "threads", FIGURES(thread_figures)},
    [SUBJECT_FUNCTION] = {"function", "functions", FIGURES(function_figures)},
    [SUBJECT_EVENT] = {"event", "events", FIGURES(event_figures)},
    [SUBJECT_INTERVAL] = {"interval", "intervals", FIGURES(interval_figures)},
    [SUBJECT_INVERSION] = {"inversion", "inversions", FIGURES(inversion_figures)},
};

const struct statistic_kind statistics[STATISTIC_END] = {
    [STATISTIC_COUNT] = {"count", "count", .drift = MAY_GROW},
    [STATISTIC_MIN] = {"min", "min_ns", .drift = MAY_SHRINK},
    [STATISTIC_MEAN] = {"mean", "mean_ns", .drift = MAY_MOVE},
    [STATISTIC_MAX] = {"max", "max_ns", .drift = MAY_GROW},
    [STATISTIC_TOTAL] = {"total", "total_ns", .drift = MAY_GROW},
    [STATISTIC_P50] = {"p50", "p50_ns", MAY_MOVE, 500},
    [STATISTIC_P90] = {"p90", "p90_ns", MAY_MOVE, 900},
    [STATISTIC_P99] = {"p99", "p99_ns", MAY_MOVE, 990},
    [STATISTIC_P999] = {"p999", "p999_ns", MAY_MOVE, 999},
};

char *gauge_name(struct gauge gauge)
{
    /* With no statistic, its name is NULL and ends the list. */
    return g_strjoin("_", gauge_figure(gauge)->name, statistics[gauge.statistic].name, NULL);
}

bool gauge_find(struct gauge *gauge, enum subject subject, const char *name)
{
    for (unsigned i = 0; i < subjects[subject].figure_count; i++) {
        const struct figure *figure = &subjects[subject].figures[i];
        bool is_distribution = figure->unit == UNIT_DISTRIBUTION;
        enum statistic end = is_distribution ? STATISTIC_END : STATISTIC_COUNT;
        for (enum statistic statistic = is_distribution; statistic < end; statistic++) {
            *gauge = (struct gauge){subject, i, statistic};
            g_autofree char *own = gauge_name(*gauge);
            if (g_ascii_strcasecmp(own, name) == 0 ||
                (!is_distribution && g_ascii_strcasecmp(figure->key, name) == 0))
                return true;
        }
    }
    return false;
}

enum unit gauge_unit(struct gauge gauge)
{
    return gauge.statistic == STATISTIC_NONE    ? gauge_figure(gauge)->unit
           : gauge.statistic == STATISTIC_COUNT ? UNIT_COUNT
                                                : UNIT_NS;
}

const char *evidence_advice(unsigned missing, bool is_stock_rtems)
{
    if (missing & HAS_SWITCHES)
        return "the trace has no thread switches; record sched_switch, or call "
               "contrail_thread_switch(); a function's elapsed time needs neither";
    if (missing & (HAS_STATES | HAS_WAKEUPS))
        return is_stock_rtems
                   ? "stock RTEMS records no thread states, wake-ups, periods or locks; link with "
                     "'contrail link --rtems', or time your own events with --interval"
                   : "the trace has no wake-ups; record sched_waking, or call "
                     "contrail_thread_wake()";
    if (missing & HAS_LOCKS)
        return "the trace has no wait for a lock; Contrail's recorder has contrail_lock_wait()";
    if (missing & HAS_INTERRUPTS)
        return is_stock_rtems ? "the trace has no interrupts, so they count as the threads' own "
                                "time; define CONFIGURE_RECORD_INTERRUPTS_ENABLED (RTEMS 6)"
                              : "the trace has no interrupts, so they count as the threads' own "
                                "time; record irq_handler_*, or call contrail_interrupt_entry()";
    return is_stock_rtems
               ? "stock RTEMS records only the free stack at switches, and on SMP that "
                 "of the wrong thread; link with 'contrail link --rtems'"
               : "the trace has no stack use; Contrail's recorder has contrail_thread_stack()";
}
