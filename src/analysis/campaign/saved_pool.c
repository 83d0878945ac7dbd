#include "analysis/campaign/saved_pool.h"

#include "analysis/tables/json.h"
#include "analysis/tables/saved_rows.h"
#include "analysis/tables/saved_samples.h"
#include "base/error.h"
#include "base/id_map.h"

struct pool_reading {
    struct pool *pool;
    const struct json_object *root;
    bool is_of_pool;
    struct bounded duration; /* Of all of one run's recordings. */
    struct id_map spans;     /* By their number. */
};

static unsigned read_run_number(const struct pool_reading *reading, const struct json_object *saved)
{
    return (unsigned)CLAMP(saved_count(saved, "run"), 1, reading->pool->runs->len);
}

/* `bounds` is NULL where the value is exact. */
static struct bounded read_range(const struct json_object *saved, const struct json_object *bounds,
                                 enum unit unit)
{
    int64_t value = saved_amount(saved, unit);
    if (!bounds)
        return value == NO_VALUE ? NO_NUMBER : (struct bounded){value, value, value};
    int64_t high = saved_amount(saved_element(bounds, 1), unit);
    return (struct bounded){value, MAX(saved_amount(saved_element(bounds, 0), unit), -UNBOUNDED),
                            high == NO_VALUE ? UNBOUNDED : high};
}

static void read_number(const struct pool_reading *reading, const struct subject *subject,
                        struct pooled_cell *cell, const struct json_object *row)
{
    const struct column *column = cell->column;
    const struct column *time = subject_find_column(subject, column->time);
    const struct json_object *value = saved_member(row, column->key);
    const struct json_object *bounds = saved_member(row, value ? "bounds" : "unseen");
    cell->number = read_range(value, saved_member(bounds, column->key), column->unit);
    /* A maximum that a run may not have says nothing of how low that of the others is. */
    if (!value && cell->number.low == 0 && column_pooling(column) == POOL_MAX)
        cell->number.low = -UNBOUNDED;
    cell->run =
        read_run_number(reading, saved_member(saved_member(row, "worst_runs"), column->key));
    if (time)
        cell->time_ns = saved_amount(saved_member(row, time->key), UNIT_TIME);
}

static void read_worst(const struct pool_reading *reading, const struct column *column,
                       struct worst_case *worst, struct json_object *saved)
{
    int64_t value = saved_amount(
        saved_member(saved, column->unit == UNIT_NS ? "duration_ns" : "value"), column->unit);
    if (value != NO_VALUE)
        *worst = (struct worst_case){read_run_number(reading, saved),
                                     column_shown_value(column, value), json_object_get(saved)};
}

/* The silence before a run's end is no spacing that could grow with more runs. */
static void read_growth(const struct pool_reading *reading, const struct column *column,
                        struct pooled_distribution *pooled, const struct json_object *saved)
{
    int64_t max =
        MAX(pooled->worst.value, column->flags & IS_SPACING ? NO_VALUE : pooled->unfinished.value);
    if (!reading->is_of_pool && max != NO_VALUE)
        g_array_append_val(pooled->growth, ((struct rise){1, max}));
    for (size_t i = 0; reading->is_of_pool && i < saved_length(saved); i++) {
        const struct json_object *pair = saved_element(saved, i);
        struct rise rise = {
            (unsigned)CLAMP(json_object_get_int64(saved_element(pair, 0)), 1,
                            reading->pool->runs->len),
            column_shown_value(
                column, MAX(saved_amount(saved_element(pair, 1), column->unit), -UNBOUNDED))};
        g_array_append_val(pooled->growth, rise);
    }
}

static void read_ranges(const struct column *column, struct bounded *ranges,
                        const struct json_object *saved, const struct json_object *bounds)
{
    for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++) {
        const char *key = statistic_key(column, each);
        struct bounded range = read_range(saved_member(saved, key), saved_member(bounds, key),
                                          gauge_unit((struct gauge){NULL, column, each}));
        range.low = MAX(range.low, column_floor(column, each));
        enum statistic least = column->flags & IS_NEGATED ? STATISTIC_MAX : STATISTIC_MIN;
        bool can_be = each != least || ranges[STATISTIC_COUNT].high > 0;
        if (statistic_poolings[each] && can_be)
            bounded_merge(&ranges[each], range, statistic_poolings[each]);
    }
}

static bool read_distribution(const struct pool_reading *reading, struct pooled_cell *cell,
                              const struct json_object *row)
{
    const struct column *column = cell->column;
    const struct json_object *saved = saved_member(row, column->key);
    const struct json_object *bounds = saved
                                           ? saved_member(saved, "bounds")
                                           : saved_member(saved_member(row, "unseen"), column->key);
    if (!saved && !bounds)
        return true;
    struct pooled_distribution *pooled = pooled_cell_use_distribution(cell);
    read_ranges(column, pooled->ranges, saved, bounds);
    read_worst(reading, column, &pooled->worst, saved_member(saved, "worst"));
    read_worst(reading, column, &pooled->unfinished, saved_member(saved, "unfinished"));
    read_growth(reading, column, pooled, saved_member(saved, "growth"));
    const struct samples *whole = &pooled->instances->whole;
    return distribution_add_saved(pooled->instances, saved_member(saved, "instances")) &&
           whole->count == (uint64_t)saved_count(saved, "count") &&
           whole->max == pooled->worst.value;
}

/* A figure that the run could not show, or that its release did not have, may have been anything.
 */
static bool read_cell(const struct pool_reading *reading, const struct pooled_table *table,
                      unsigned index, struct pooled_cell *cell, const struct json_object *row)
{
    const struct column *column = cell->column;
    if (column->unit == UNIT_TIME || column->ratio_of)
        return true;
    if (!json_object_object_get_ex(row, column->key, NULL) ||
        (!reading->is_of_pool && table->reasons->pdata[index]))
        pooled_cell_allow_unseen(cell, UNBOUNDED);
    else if (column->flags & IS_DISTRIBUTION)
        return read_distribution(reading, cell, row);
    else
        read_number(reading, table->subject, cell, row);
    return true;
}

static struct json_object *copy_identity(const struct subject *subject,
                                         const struct json_object *row)
{
    const char *const keys[] = {subject->id_key ? subject->id_key : "id", "name", "object",
                                "owner"};
    struct json_object *identity = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        struct json_object *value;
        if (json_object_object_get_ex(row, keys[i], &value))
            json_object_object_add(identity, keys[i], json_object_get(value));
    }
    return identity;
}

static struct bounded read_span(const struct json_object *span)
{
    __int128 length = (__int128)json_object_get_int64(saved_member(span, "end_ns")) -
                      json_object_get_int64(saved_member(span, "begin_ns"));
    int64_t ns = (int64_t)CLAMP(length, 0, UNBOUNDED);
    return (struct bounded){ns, ns, add_or_unbounded(ns, saved_count(span, "silence_ns"))};
}

static struct bounded read_duration(struct pool_reading *reading, const struct json_object *row)
{
    if (reading->is_of_pool || saved_member(row, "recorded_ns"))
        return read_range(saved_member(row, "recorded_ns"),
                          saved_member(saved_member(row, "bounds"), "recorded_ns"), UNIT_NS);
    const struct json_object *span =
        id_map_find(&reading->spans, (uint64_t)saved_count(row, "recording"));
    return span ? read_span(span) : reading->duration;
}

static bool read_row(struct pool_reading *reading, struct pooled_table *table,
                     const struct json_object *saved, unsigned place, GError **error)
{
    g_autofree char *label = saved_text(saved, "label") && reading->is_of_pool
                                 ? g_strdup(saved_text(saved, "label"))
                                 : saved_row_label(table->subject, saved);
    struct pooled_row *row = pooled_row_create(table, label);
    row->identity = copy_identity(table->subject, saved);
    row->rank = reading->is_of_pool ? (unsigned)saved_count(saved, "rank") : place;
    row->duration = read_duration(reading, saved);
    for (unsigned i = 0; i < table->columns->len; i++) {
        if (read_cell(reading, table, i, &row->cells[i], saved))
            continue;
        error_set(error, ERROR_INVALID, "the instances of '%s' of %s %s do not fit its figures",
                  row->cells[i].column->key, table->subject->name, label);
        pooled_row_destroy(table, row);
        return false;
    }
    pooled_table_join(table, row, 0)->run_count =
        (unsigned)CLAMP(saved_count(saved, "runs"), 1, reading->pool->runs->len);
    return true;
}

static void read_reasons(const struct json_object *unknowns, struct pooled_table *table)
{
    for (size_t i = 0; i < saved_length(unknowns); i++) {
        const struct json_object *unknown = saved_element(unknowns, i);
        if (g_strcmp0(saved_text(unknown, "subject"), table->subject->key) != 0)
            continue;
        for (unsigned j = 0; j < table->columns->len; j++) {
            const struct column *column = table->columns->pdata[j];
            if (g_strcmp0(saved_text(unknown, "figure"), column->key) == 0 &&
                !table->reasons->pdata[j])
                table->reasons->pdata[j] = g_strdup(saved_text(unknown, "reason"));
        }
    }
}

static bool read_table(struct pool_reading *reading, struct pooled_table *table, GError **error)
{
    const char *key = table->subject->key;
    const struct json_object *rows = saved_member(reading->root, key);
    struct json_object *gap = NULL;
    if (!rows ||
        json_object_object_get_ex(saved_member(reading->root, "hiding_gaps_ns"), key, &gap))
        table->hiding_gap_ns = gap ? MAX(json_object_get_int64(gap), 0) : UNBOUNDED;
    read_reasons(saved_member(reading->root, "unknown"), table);
    for (size_t i = 0; i < saved_length(rows); i++) {
        if (!read_row(reading, table, saved_element(rows, i), (unsigned)i, error))
            return false;
    }
    return true;
}

static void read_run(struct pool *pool, const struct json_object *saved)
{
    struct pooled_run run = {
        .input = g_strdup(saved_text(saved, "input") ?: ""),
        .error = g_strdup(saved_text(saved, "error")),
        .filter = g_strdup(saved_text(saved, "filter")),
        .duration_ns = saved_count(saved, "duration_ns"),
        .gap_count = saved_count(saved, "gaps"),
        .lost_events = saved_count(saved, "lost"),
        .is_damaged = json_object_get_boolean(saved_member(saved, "is_damaged")),
    };
    g_array_append_val(pool->runs, run);
}

static void read_runs(struct pool_reading *reading)
{
    const struct json_object *runs = saved_member(reading->root, "runs");
    const struct json_object *spans = saved_member(reading->root, "spans");
    reading->is_of_pool = saved_length(runs) > 0;
    for (size_t i = 0; i < MAX(saved_length(runs), 1); i++)
        read_run(reading->pool, reading->is_of_pool ? saved_element(runs, i) : reading->root);
    for (size_t i = 0; i < saved_length(spans); i++) {
        struct json_object *span = saved_element(spans, i);
        bounded_merge(&reading->duration, read_span(span), POOL_SUM);
        if (saved_count(span, "recording") > 0)
            id_map_set(&reading->spans, (uint64_t)saved_count(span, "recording"), span);
    }
}

static bool check_version(const struct json_object *root, GError **error)
{
    int64_t version = saved_count(root, "pooling_version");
    if (version != POOLING_VERSION)
        return error_set(error, ERROR_UNSUPPORTED,
                         "saved by %s; run 'contrail stats --json' on its trace again",
                         version == 0 ? "an earlier release, which kept neither the instances nor "
                                        "the bounds that pooling needs"
                                      : "another release");
    return saved_length(saved_member(root, "runs")) <= MAX_RUNS ||
           error_set(error, ERROR_UNSUPPORTED, "a pool holds at most %d runs", MAX_RUNS);
}

struct pool *pool_create_from_snapshot(const struct subject *const *subjects,
                                       const struct snapshot *snapshot, GError **error)
{
    if (!check_version(snapshot->root, error))
        return NULL;
    AUTO(pool) pool = pool_create(subjects);
    struct pool_reading reading = {pool, snapshot->root, .duration = {0, 0, 0}};
    pool->load_window_ns = saved_count(snapshot->root, "load_window_ns");
    read_runs(&reading);
    bool is_valid = true;
    for (unsigned i = 0; is_valid && i < pool->tables->len; i++)
        is_valid = read_table(&reading, pool->tables->pdata[i], error);
    id_map_clear(&reading.spans);
    return is_valid ? g_steal_pointer(&pool) : NULL;
}
