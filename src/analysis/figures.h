/*
 * The timing figures: an observer that keeps a row for each CPU, interrupt, thread, function,
 * event, interval and inversion. docs/timing.md defines them.
 *
 *     AUTO(figures) figures = figures_create(tracker, &options, &error);
 *     tracker_run(tracker, reader, &error);
 *     figures_settle(figures);
 *     figures_write_json(figures, &output);
 */
#ifndef CONTRAIL_ANALYSIS_FIGURES_H
#define CONTRAIL_ANALYSIS_FIGURES_H

#include "analysis/catalogue.h"
#include "analysis/history.h"

#define DEFAULT_LOAD_WINDOW_NS (100 * 1000 * 1000)
#define NO_VALUE INT64_MIN

struct deadline {
    const char *threads; /* As for row_matches(). */
    int64_t ns;
};

/* All may be zero. The arrays and their strings must outlive the figures. */
struct figures_options {
    int64_t load_window_ns;
    /* A bit for each figure whose worst instances get their causes. Inversions always do. */
    uint64_t explained[SUBJECT_COUNT];
    enum time_base time_base;
    const GArray *deadlines;    /* Of struct deadline. The shortest that matches holds. */
    const GPtrArray *intervals; /* "FROM..TO", each of which is "GLOB" or "GLOB[TEST]". */
    const GPtrArray *spacings;  /* The same, for one event. */
};

static inline void figures_options_explain_all(struct figures_options *options)
{
    memset(options->explained, 0xff, sizeof options->explained);
}

struct blocked_time {
    const char *reason;
    const struct object *object;
    uint64_t count;
    int64_t ns;
};

union cell {
    int64_t number;                    /* Or NO_VALUE. */
    struct distribution *distribution; /* NULL if it is empty. */
};

struct row {
    enum subject subject;
    unsigned recording; /* Of its times. */
    char *name;
    bool has_id;
    uint64_t id; /* A CPU's or interrupt's number, a thread's id, a function's address. */
    union {
        const struct cpu *cpu;
        const struct interrupt *interrupt;
        const struct thread *thread; /* For an inversion, the one that waited. */
        const struct function *function;
    };
    /* The most that an instance took whose end is unknown, and a call whose execution is. */
    int64_t untimed_ns;
    int64_t unfollowed_ns;
    int64_t weight; /* Orders the rows. */
    void *details;  /* The observer's own. */
    union cell cells[];
};

struct figures {
    struct figures_options options;
    const struct tracker *tracker;
    struct history *history;
    GArray *recordings; /* Of struct recording_span. */
    uint64_t gap_count;
    uint64_t lost_events;

    /* After figures_settle(). */
    int64_t duration_ns;
    unsigned evidence;
    GPtrArray *rows[SUBJECT_COUNT]; /* The most telling first. */

    /* The rest is private. */
    GPtrArray *all_rows;
    struct cpu_figures *cpus;
    struct thread_figures *threads;
    struct event_figures *events;
};

struct figures *figures_create(struct tracker *tracker, const struct figures_options *options,
                               GError **error);
void figures_destroy(struct figures *figures);
DEFINE_AUTO(figures)

/* Whether an interval or a spacing tests fields, so that tracker_needs_values() will not do. */
bool figures_read_fields(const struct figures_options *options);

/* Brings the rows up to date. It may be called again after more of a live trace. */
void figures_settle(struct figures *figures);

/* Warns of intervals and spacings that matched nothing. */
void figures_conclude(const struct figures *figures, struct report *report);

/* A time as users see it, in the options' time base. */
int64_t figures_shown_time_ns(const struct figures *figures, unsigned recording, int64_t time_ns);

/* The number, or NO_VALUE. */
int64_t figures_read(const struct figures *figures, const struct row *row, struct gauge gauge);

/* NULL if it is unknown or empty. Its count may be 0 if it has an unfinished instance. */
const struct distribution *figures_distribution(const struct figures *figures,
                                                const struct row *row, unsigned figure);

/* What the whole trace lacks for this figure and how to get it, or NULL. */
const char *figures_why_unknown(const struct figures *figures, enum subject subject,
                                unsigned figure);

/* By how much the job missed its deadline, or 0. */
int64_t figures_lateness_ns(const struct figures *figures, const struct job *job);

/* Of the thread's own recording, within the chosen times. */
int64_t thread_row_duration_ns(const struct figures *figures, const struct row *row);

/* The longest first. */
const struct blocked_time *thread_row_waits(const struct row *row, unsigned *count);
const struct wait *inversion_row_wait(const struct row *row);
bool cpu_row_has_gap(const struct row *row);

/* Whether it has a gap of no known length, such as the loss before a trace begins. */
bool cpu_row_has_instant_gap(const struct row *row);

/* The busiest window, or NULL. */
const struct instance *cpu_row_peak(const struct row *row);

/* For events and intervals: whether the user named it, and whether the trace has what was named. */
bool event_row_is_requested(const struct row *row);
bool event_row_has_matched(const struct row *row);

/* The pattern is a name, a glob, or an id in decimal or hexadecimal. */
bool name_matches(const char *pattern, const char *name, const uint64_t *id);

static inline bool row_matches(const struct row *row, const char *pattern)
{
    return name_matches(pattern, row->name, row->has_id ? &row->id : NULL);
}

#endif
