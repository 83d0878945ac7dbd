/*
 * The tables of many runs, with their rows joined by name. docs/campaigns.md defines the figures.
 *
 * A run enters as its JSON, whether that was saved or made just now, and a pool's own JSON can
 * enter in the same way. So there is one merge, and traces and saved files cannot disagree.
 */
#ifndef CONTRAIL_ANALYSIS_CAMPAIGN_POOL_H
#define CONTRAIL_ANALYSIS_CAMPAIGN_POOL_H

#include "analysis/campaign/cell.h"

#define MAX_RUNS 100000

struct pooled_run {
    char *input;
    char *error; /* Why it could not be read, or NULL. */
    char *filter;
    int64_t duration_ns;
    int64_t gap_count;
    int64_t lost_events;
    bool is_damaged;
};

struct pooled_row {
    char *label;
    struct json_object *identity; /* The members that name it, from the first run that has it. */
    unsigned run_count;
    unsigned rank;           /* Its best place in any run's table. */
    struct bounded duration; /* Of the recordings that have it. */
    struct pooled_cell cells[];
};

#define NO_HIDING_GAP (-1)

struct pooled_table {
    const struct subject *subject;
    GPtrArray *columns;    /* In the order of a row's cells. */
    GPtrArray *reasons;    /* For each, why some run could not show it, or NULL. */
    GHashTable *rows;      /* By label. */
    int64_t hiding_gap_ns; /* The longest in which a run may have had a row that it lacks. */
};

struct pool {
    GArray *runs; /* Of struct pooled_run. */
    GPtrArray *tables;
    int64_t load_window_ns; /* 0 until a run could be read. */
};

/* The subjects end with NULL. */
struct pool *pool_create(const struct subject *const *subjects);
void pool_destroy(struct pool *pool);
DEFINE_AUTO(pool)

/* A pool of one run that could not be read, and may have held anything. */
struct pool *pool_create_unreadable(const struct subject *const *subjects, const char *input,
                                    const char *reason);

/* Adds the other's runs after its own, and may take parts of it. A failure changes nothing. */
bool pool_merge(struct pool *pool, struct pool *other, GError **error);

struct pooled_row *pooled_row_create(const struct pooled_table *table, const char *label);
void pooled_row_destroy(const struct pooled_table *table, struct pooled_row *row);

/* Takes the row over. Returns the table's row of that name, to which it has been added. */
struct pooled_row *pooled_table_join(struct pooled_table *table, struct pooled_row *row,
                                     unsigned earlier_runs);

/* The most telling first. */
GPtrArray *pooled_table_list_rows(const struct pooled_table *table);

/* The cell whose run a figure comes from: its own or, for a time, that of the figure it dates. */
const struct pooled_cell *pooled_row_source(const struct pooled_table *table,
                                            const struct pooled_row *row, unsigned column);
struct estimate pooled_row_estimate(const struct pooled_table *table, const struct pooled_row *row,
                                    unsigned column, enum statistic statistic);

/* The sums of the runs' figures. It has no texts. */
struct pooled_run pool_sum_runs(const struct pool *pool);

/* Runs count from 1. */
static inline const struct pooled_run *pool_run(const struct pool *pool, unsigned run)
{
    return &g_array_index(pool->runs, struct pooled_run, run - 1);
}

#endif
