/* The inside of the module of intervals, shared by its files. docs/chains.md defines the figures.
 */
#ifndef CONTRAIL_ANALYSIS_MODULES_INTERVALS_INTERVAL_H
#define CONTRAIL_ANALYSIS_MODULES_INTERVALS_INTERVAL_H

#include "analysis/modules/intervals/hops.h"
#include "analysis/modules/intervals/legs.h"

/* Two hops with no key have `pairs`. Any other chain has `items`. */
struct interval {
    const char *text;
    GPtrArray *hops;
    bool has_keys;
    struct row *row; /* Of the machine in hand. */
    struct pairs *pairs;
    struct items *items;
    struct crossings *crossings; /* NULL unless the hops may lie on several machines. */
    int64_t first_gap_ns;        /* In this recording, or UNBOUNDED. */
};

struct interval_times {
    struct distribution *duration;
    struct number dropped;
    struct instance first_drop; /* Until it was last seen. It has no span if there is none. */
    bool is_drop_certain;
    struct number count;
    uint32_t seen_hops;   /* A bit for each. */
    bool is_replaced;     /* By the row of all machines. */
    const char *obstacle; /* Why it has no figures, or NULL. */
    GArray *worst_legs;   /* Of struct leg, or NULL. */
    GArray *unfinished_legs;
};

/* A hop's event. */
struct passage {
    int64_t time_ns;
    uint64_t key;
    uint32_t hops; /* A bit for each that it may be. */
    const struct recording_span *span;
    const struct thread *thread;
    const struct cpu *cpu;
    const struct wakings *wakings; /* NULL if they are not followed. */
};

static inline const struct hop *interval_hop(const struct interval *interval, unsigned index)
{
    return interval->hops->pdata[index];
}

static inline uint32_t interval_all_hops(const struct interval *interval)
{
    return (1U << interval->hops->len) - 1;
}

/* Of the gaps that may hide a hop, the set that was last in the way. */
const struct gap_set *interval_gaps(const struct interval *interval,
                                    const struct recording_span *span);

/* Counts one instance, which began in the span. It keeps the legs, which may be NULL, if it is the
 * worst. */
void interval_measure(struct analysis *analysis, const struct interval *interval,
                      struct sample sample, const struct recording_span *span, GArray *legs);

/* Adds the stretches of a hop's time, which began in a handler if there is no thread. */
void interval_add_legs(GArray *legs, unsigned hop, const struct passage *from,
                       const struct passage *to);

void interval_forget_legs(struct analysis *analysis, struct interval_times *part);

#endif
