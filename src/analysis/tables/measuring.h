/* What modules fill their cells with. */
#ifndef CONTRAIL_ANALYSIS_TABLES_MEASURING_H
#define CONTRAIL_ANALYSIS_TABLES_MEASURING_H

#include "analysis/tables/figures.h"

static inline struct analysis *analysis_of(struct observer *observer)
{
    return (struct analysis *)observer;
}

/* The recording in hand. It is not yet chosen before --begin. */
static inline const struct recording_span *current_span(const struct analysis *analysis)
{
    return analysis->figures->span;
}

/* Rounds up, so that no load passes a limit by rounding. */
static inline int64_t share_of(int64_t part, int64_t whole)
{
    return whole > 0 ? (int64_t)(((__int128)part * WHOLE_SHARE + whole - 1) / whole) : NO_VALUE;
}

/* Gives the number these bounds. */
static inline void number_set_range(struct number *number, int64_t low, int64_t high)
{
    number->below = MAX(number->value - low, 0);
    number->above = high == UNBOUNDED ? UNBOUNDED : MAX(high - number->value, 0);
}

/* Makes a number the share of the whole that another is, bounds and all. The whole may be larger.
 */
void number_set_share(struct number *share, const struct number *part, int64_t whole,
                      int64_t whole_above);

/* The thread's time explains it, or else the CPU's. Either may be NULL. */
static inline struct sample sample_of(const struct duration *duration, const struct thread *thread,
                                      const struct cpu *cpu)
{
    return (struct sample){duration->extent,
                           duration_ns(duration),
                           duration->shorter_ns,
                           duration->longer_ns,
                           NULL,
                           {duration->begin_ns, duration->end_ns, thread, cpu, .span = NULL},
                           false};
}

static inline struct sample sample_of_job(const struct job *job)
{
    struct sample sample = sample_of(&job->duration, job->thread, NULL);
    sample.is_borderline = job->is_borderline;
    return sample;
}

static inline struct sample sample_with(struct sample sample, int64_t value)
{
    sample.value = value;
    return sample;
}

void measure_slowly(struct analysis *analysis, void *part, struct distribution **cell,
                    struct sample sample);

/* The cell lies in the part, which is the analysis's own in some row. */
__attribute__((always_inline)) static inline void
measure(struct analysis *analysis, void *part, struct distribution **cell, struct sample sample)
{
    struct distribution *distribution = *cell;
    if (G_LIKELY(sample.extent == EXTENT_WHOLE && (sample.below | sample.above) == 0 &&
                 distribution && !distribution->has_bounds &&
                 sample.value >= distribution->whole.min &&
                 sample.value <= distribution->whole.max)) {
        samples_store(&distribution->whole, sample.value);
        if (G_UNLIKELY(distribution->series))
            series_add(distribution->series, sample.value, sample.instance.begin_ns,
                       sample.instance.end_ns, sample.instance.thread);
    } else if (sample.extent != EXTENT_UNTIMED) {
        measure_slowly(analysis, part, cell, sample);
    }
}

/* As distribution_allow(). */
void allow_unseen(struct distribution **cell, int64_t longest, bool is_marginal, const char *cause);

static inline void allow_for(struct distribution **cell, const struct unseen *unseen)
{
    allow_unseen(cell, unseen->longest_ns, unseen->is_marginal, unseen->cause);
}

/* Drops what has been measured so far. */
void measure_afresh(struct analysis *analysis, struct distribution **cell);

/* Makes `kept` the instance, and has it explained if the column is to be. */
void keep_instance(struct analysis *analysis, const struct column *column, struct instance *kept,
                   const struct instance *instance);

/* When something last happened. Starts zeroed. */
struct last_time {
    const struct recording_span *span;
    int64_t time_ns;
    bool is_repeat; /* It had happened before, so another is expected. */
};

void measure_spacing_slowly(struct analysis *analysis, void *part, struct distribution **cell,
                            const struct last_time *last, int64_t time_ns,
                            const struct gap_set *gaps, const struct thread *thread);

/* Measures the time since the last, and remembers this one. The gaps may hide others between. */
__attribute__((always_inline)) static inline void
measure_spacing(struct analysis *analysis, void *part, struct distribution **cell,
                struct last_time *last, const struct recording_span *span, int64_t time_ns,
                const struct gap_set *gaps, const struct thread *thread)
{
    struct duration spacing = {EXTENT_WHOLE, last->time_ns, time_ns, 0, 0};
    if (G_LIKELY(last->span == span &&
                 last->time_ns >= MAX(gaps->clear_ns, span->chosen_begin_ns) &&
                 last->time_ns <= time_ns && gaps->unknown_length_until_ns < last->time_ns))
        measure(analysis, part, cell, sample_of(&spacing, thread, NULL));
    else
        measure_spacing_slowly(analysis, part, cell, last, time_ns, gaps, thread);
    *last = (struct last_time){span, time_ns, last->span == span};
}

/*
 * At a recording's end, or the subject's. If another was expected, the time since the last is a
 * spacing that is still open.
 */
void close_spacing(struct analysis *analysis, void *part, struct distribution **cell,
                   const struct last_time *last, int64_t end_ns, const struct gap_set *gaps,
                   bool is_expected);

static inline bool has_instances(const struct distribution *distribution)
{
    return distribution && distribution->whole.count > 0;
}

void highlight(const struct analysis *analysis, struct highlight found);

#endif
