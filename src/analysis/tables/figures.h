/*
 * The tables of one input. docs/timing.md defines their figures.
 *
 *     AUTO(figures) figures = figures_create(tracker, all_subjects, &options, &error);
 *     tracker_run(tracker, reader, &error);
 *     figures_settle(figures);
 *     figures_write_json(figures, &output);
 */
#ifndef CONTRAIL_ANALYSIS_TABLES_FIGURES_H
#define CONTRAIL_ANALYSIS_TABLES_FIGURES_H

#include "analysis/tables/table.h"

#define DEFAULT_LOAD_WINDOW_NS (100 * 1000 * 1000)

/* What a rule or an option has asked about. A module may need to know it from the start. */
struct request {
    const struct subject *subject;
    const char *pattern;
    const struct column *column; /* NULL for an option. */
    int64_t limit;
};

/* All may be zero. What they point to must outlive the figures. */
struct figures_options {
    int64_t load_window_ns;
    enum time_base time_base;
    const char *filter; /* As it was typed. */
    const GArray *requests;
    bool keeps_series;
    bool has_several_machines; /* Is known before the first event. */
    bool explains_all;
    bool explains_requests; /* Explaining is dear with many threads. */
};

/*
 * Something that a module has found, for a timeline to draw on a thread's row, or on one for a row
 * of a table. Such a row has the lanes "level", which is `value` from `begin_ns` on, and "holds",
 * in which `thread` has it.
 */
struct highlight {
    const char *lane;
    unsigned part; /* Those of one part come in order. */
    const struct thread *thread;
    int64_t begin_ns;
    int64_t end_ns;
    uint64_t value;
    const struct row *row; /* NULL for the thread's own. */
};

struct figures {
    struct observer observer;
    struct figures_options options;
    struct tracker *tracker;
    struct history *history;
    GPtrArray *tables;
    GPtrArray *spans;                  /* Those that lie in the chosen times. */
    const struct recording_span *span; /* The one in hand. */
    bool has_several_machines;

    void (*highlight)(void *context, const struct highlight *highlight); /* May be NULL. */
    void *highlight_context;

    /* After figures_settle(). */
    int64_t duration_ns;
    uint64_t gap_count;
    uint64_t lost_events;
    unsigned evidence;
    bool has_chosen_cpu;
    const char *unplaced_gap; /* Of all spans, as their own. */

    /*
     * For an instance that no one thread explains, an array of struct portion in the order of time.
     * One with no instance is the heading of those after it.
     */
    GHashTable *outlines;

    /* The rest is private. */
    GHashTable *explained; /* Columns. */
};

/* The subjects end with NULL. */
struct figures *figures_create(struct tracker *tracker, const struct subject *const *subjects,
                               const struct figures_options *options, GError **error);
void figures_destroy(struct figures *figures);
DEFINE_AUTO(figures)

/* Brings the rows up to date. It may be called again after more of a live trace. */
void figures_settle(struct figures *figures);

/* Warns of what was asked for in vain, and allows for damage that no gap accounts for. */
void figures_conclude(struct figures *figures, struct report *report);

/* Whether some of the chosen times are damaged or cut off. */
bool figures_have_damage(const struct figures *figures);

struct table *figures_table(const struct figures *figures, const struct subject *subject);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_TABLE(table, figures)                                                             \
    for (struct table *const *place_ = (void *)(figures)->tables->pdata, *table;                   \
         place_ < (struct table **)(figures)->tables->pdata + (figures)->tables->len &&            \
         (table = *place_);                                                                        \
         place_++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Up to now, if it has not ended. */
int64_t figures_span_end_ns(const struct figures *figures, const struct recording_span *span);

static inline int64_t figures_span_length_ns(const struct figures *figures,
                                             const struct recording_span *span)
{
    return figures_span_end_ns(figures, span) - span->begin_ns;
}

/* A time as users see it, in the options' time base. */
static inline int64_t figures_shown_time_ns(const struct figures *figures,
                                            const struct recording_span *span, int64_t time_ns)
{
    return time_in_base(figures->options.time_base, time_ns, span->clock_offset_ns, span->start_ns);
}

static inline bool figures_explain(const struct figures *figures, const struct column *column)
{
    return figures->options.explains_all || column->flags & IS_ALWAYS_EXPLAINED ||
           g_hash_table_contains(figures->explained, column);
}

/* The column whose worst instance explains this one. It may be the same. */
const struct column *figures_witness(const struct subject *subject, const struct column *column);

#endif
