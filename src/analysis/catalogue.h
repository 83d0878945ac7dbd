/* The subjects and their figures, by the names that tables, JSON, rules and baselines share. */
#ifndef CONTRAIL_ANALYSIS_CATALOGUE_H
#define CONTRAIL_ANALYSIS_CATALOGUE_H

#include "analysis/model.h"

enum subject {
    SUBJECT_CPU,
    SUBJECT_INTERRUPT,
    SUBJECT_THREAD,
    SUBJECT_FUNCTION,
    SUBJECT_EVENT,
    SUBJECT_INTERVAL,
    SUBJECT_INVERSION,
    SUBJECT_COUNT,
};

enum cpu_figure {
    CPU_LOAD,
    CPU_PEAK_LOAD,
    CPU_PEAK_AT,
    CPU_BUSY,
    CPU_IN_INTERRUPTS,
    CPU_MEASURED,
    CPU_SWITCHES,
};

enum interrupt_figure {
    INTERRUPT_COUNT,
    INTERRUPT_NESTED,
    INTERRUPT_DEPTH,
    INTERRUPT_DURATION,
    INTERRUPT_EXECUTION,
    INTERRUPT_SPACING,
};

enum thread_figure {
    THREAD_CPU_TIME,
    THREAD_LOAD,
    THREAD_INTERRUPTED,
    THREAD_SWITCH_INS,
    THREAD_PREEMPTIONS,
    THREAD_MIGRATIONS,
    THREAD_READY_TIME,
    THREAD_BLOCKED_TIME,
    THREAD_WAKEUP_LATENCY,
    THREAD_RESPONSE,
    THREAD_START_DELAY,
    THREAD_PERIOD,
    THREAD_JITTER,
    THREAD_DEADLINE,
    THREAD_MISSES,
    THREAD_FIRST_MISS_AT,
    THREAD_INVERSION,
    THREAD_STACK_USED,
    THREAD_STACK_FREE,
    THREAD_STACK_AT,
};

enum function_figure {
    FUNCTION_CALLS,
    FUNCTION_ELAPSED,
    FUNCTION_SELF,
    FUNCTION_EXECUTION,
};

/* Of events, intervals and inversions. */
enum series_figure {
    SERIES_COUNT,
    SERIES_LENGTH,
    INVERSION_OWNER_PREEMPTED,
};

enum unit {
    UNIT_COUNT,
    UNIT_NS,
    UNIT_BYTES,
    UNIT_SHARE, /* In parts of WHOLE_SHARE. */
    UNIT_TIME,  /* When the figures before it had their worst moment. */
    UNIT_DISTRIBUTION,
};

#define WHOLE_SHARE 1000000

/* Which way the truth may lie when part of the trace is missing. */
enum drift {
    MAY_GROW,
    MAY_SHRINK,
    MAY_MOVE,
};

struct figure {
    const char *name;
    const char *key; /* In JSON. */
    enum unit unit;
    unsigned needs; /* Bits of enum evidence. */
    enum drift drift;
    unsigned time; /* The figure that dates this one, or 0. */
};

struct subject_kind {
    const char *name;
    const char *key;
    const struct figure *figures;
    unsigned figure_count;
};

extern const struct subject_kind subjects[SUBJECT_COUNT];

enum statistic {
    STATISTIC_NONE,
    STATISTIC_COUNT,
    STATISTIC_MIN,
    STATISTIC_MEAN,
    STATISTIC_MAX,
    STATISTIC_TOTAL,
    STATISTIC_P50,
    STATISTIC_P90,
    STATISTIC_P99,
    STATISTIC_P999,
    STATISTIC_END,
};

struct statistic_kind {
    const char *name;
    const char *key;
    enum drift drift;
    unsigned per_mille; /* Of a percentile. */
};

extern const struct statistic_kind statistics[STATISTIC_END];

/* One number of a row, such as `load` or `response_max`. */
struct gauge {
    enum subject subject;
    unsigned figure;
    enum statistic statistic;
};

/* The name may be in either case. */
bool gauge_find(struct gauge *gauge, enum subject subject, const char *name);
char *gauge_name(struct gauge gauge);
enum unit gauge_unit(struct gauge gauge);

static inline const struct figure *gauge_figure(struct gauge gauge)
{
    return &subjects[gauge.subject].figures[gauge.figure];
}

/* What the trace lacks and how to get it, for the first of these bits of enum evidence. */
const char *evidence_advice(unsigned missing, bool is_stock_rtems);

#endif
