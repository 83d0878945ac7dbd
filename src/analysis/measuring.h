/* What the observers behind the figures share. Private to analysis/. */
#ifndef CONTRAIL_ANALYSIS_MEASURING_H
#define CONTRAIL_ANALYSIS_MEASURING_H

#include "analysis/figures.h"
#include "base/id_map.h"

/* Its numbers start at 0, its times with no value, and its `details` zeroed. */
struct row *row_create(struct figures *figures, enum subject subject, size_t details_size);

/* Takes over the name. A row is listed once it has one. */
void row_identify(struct row *row, uint64_t id, char *name);

/* Rounds up, so that no load passes a limit by rounding. */
static inline int64_t share_of(int64_t part, int64_t whole)
{
    return whole > 0 ? (int64_t)(((__int128)part * WHOLE_SHARE + whole - 1) / whole) : NO_VALUE;
}

/* An instance and its length, which may be less than its span. */
struct sample {
    enum extent extent;
    int64_t ns;
    int64_t begin_ns;
    int64_t end_ns;
    const struct thread *thread;
    const struct cpu *cpu;
};

void instance_set(struct figures *figures, const struct row *row, unsigned figure,
                  struct instance *instance, const struct sample *sample);
void measure_extreme(struct figures *figures, struct row *row, unsigned figure,
                     struct sample sample);

/* Drops what has been measured so far. */
void measure_afresh(struct figures *figures, struct row *row, unsigned figure);

__attribute__((always_inline)) static inline void measure(struct figures *figures, struct row *row,
                                                          unsigned figure, struct sample sample)
{
    struct distribution *distribution = row->cells[figure].distribution;
    if (G_LIKELY(sample.extent == MEASURED && distribution && sample.ns >= distribution->min_ns &&
                 sample.ns <= distribution->max_ns))
        distribution_store(distribution, sample.ns);
    else if (sample.extent != UNMEASURED)
        measure_extreme(figures, row, figure, sample);
}

static inline struct sample sample_between(enum extent extent, int64_t begin_ns, int64_t end_ns,
                                           const struct thread *thread)
{
    return (struct sample){extent, end_ns - begin_ns, begin_ns, end_ns, thread, NULL};
}

static inline struct sample sample_with(struct sample sample, int64_t ns)
{
    sample.ns = ns;
    return sample;
}

/* When something last happened, for its spacing. Starts zeroed. */
struct last_time {
    int64_t time_ns;
    unsigned recording;
};

static inline struct recording_span *latest_recording(const struct figures *figures)
{
    return &g_array_index(figures->recordings, struct recording_span, figures->recordings->len - 1);
}

/* NULL if none of it lies in the chosen times. */
const struct recording_span *find_recording(const struct figures *figures, unsigned number);

/* Measures the time since the last, unless a gap ended after that, and remembers this one. */
static inline void measure_spacing(struct figures *figures, struct row *row, unsigned figure,
                                   struct last_time *last, int64_t time_ns, int64_t clear_ns,
                                   const struct thread *thread)
{
    unsigned recording = latest_recording(figures)->number;
    if (last->recording == recording && last->time_ns >= clear_ns && last->time_ns <= time_ns)
        measure(figures, row, figure, sample_between(MEASURED, last->time_ns, time_ns, thread));
    *last = (struct last_time){time_ns, recording};
}

struct cpu_figures *cpu_figures_create(struct figures *figures, struct tracker *tracker);
void cpu_figures_destroy(struct cpu_figures *self);
void cpu_figures_settle(struct cpu_figures *self);

struct thread_figures *thread_figures_create(struct figures *figures, struct tracker *tracker);
void thread_figures_destroy(struct thread_figures *threads);
void thread_figures_settle(struct thread_figures *threads);

struct event_figures *event_figures_create(struct figures *figures, struct tracker *tracker,
                                           GError **error);
void event_figures_destroy(struct event_figures *events);
DEFINE_AUTO(event_figures)
void event_figures_conclude(const struct event_figures *events, struct report *report);

#endif
