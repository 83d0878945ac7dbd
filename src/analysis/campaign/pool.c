#include "analysis/campaign/pool.h"

#include "analysis/tables/measuring.h"
#include "base/error.h"

#include <json.h>

struct pooled_row *pooled_row_create(const struct pooled_table *table, const char *label)
{
    struct pooled_row *row = g_malloc(sizeof *row + table->columns->len * sizeof *row->cells);
    *row = (struct pooled_row){g_strdup(label), .rank = UINT_MAX, .duration = NO_NUMBER};
    for (unsigned i = 0; i < table->columns->len; i++)
        pooled_cell_init(&row->cells[i], table->columns->pdata[i]);
    return row;
}

void pooled_row_destroy(const struct pooled_table *table, struct pooled_row *row)
{
    for (unsigned i = 0; i < table->columns->len; i++)
        pooled_cell_deinit(&row->cells[i]);
    json_object_put(row->identity);
    g_free(row->label);
    g_free(row);
}

static struct pooled_table *pooled_table_create(const struct subject *subject)
{
    struct pooled_table *table = g_new(struct pooled_table, 1);
    *table =
        (struct pooled_table){subject, g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free),
                              g_hash_table_new(g_str_hash, g_str_equal), NO_HIDING_GAP};
    FOR_EACH_COLUMN (column, subject) {
        g_ptr_array_add(table->columns, (void *)column);
        g_ptr_array_add(table->reasons, NULL);
    }
    return table;
}

static void pooled_table_destroy(struct pooled_table *table)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table->rows);
    for (void *row; g_hash_table_iter_next(&iterator, NULL, &row);)
        pooled_row_destroy(table, row);
    g_hash_table_unref(table->rows);
    g_ptr_array_unref(table->columns);
    g_ptr_array_unref(table->reasons);
    g_free(table);
}

static void clear_run(struct pooled_run *run)
{
    g_free(run->input);
    g_free(run->error);
    g_free(run->filter);
}

struct pool *pool_create(const struct subject *const *subjects)
{
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){g_array_new(false, false, sizeof(struct pooled_run)),
                          g_ptr_array_new_with_free_func((GDestroyNotify)pooled_table_destroy), 0};
    g_array_set_clear_func(pool->runs, (GDestroyNotify)clear_run);
    for (; *subjects; subjects++)
        g_ptr_array_add(pool->tables, pooled_table_create(*subjects));
    return pool;
}

void pool_destroy(struct pool *pool)
{
    g_array_unref(pool->runs);
    g_ptr_array_unref(pool->tables);
    g_free(pool);
}

struct pool *pool_create_unreadable(const struct subject *const *subjects, const char *input,
                                    const char *reason)
{
    struct pool *pool = pool_create(subjects);
    struct pooled_run run = {g_strdup(input), g_strdup(reason), .is_damaged = true};
    g_array_append_val(pool->runs, run);
    for (unsigned i = 0; i < pool->tables->len; i++)
        ((struct pooled_table *)pool->tables->pdata[i])->hiding_gap_ns = UNBOUNDED;
    return pool;
}

static void allow_hidden_row(const struct pooled_table *table, struct pooled_row *row,
                             int64_t gap_ns)
{
    if (gap_ns == NO_HIDING_GAP)
        return;
    bounded_merge(&row->duration, (struct bounded){NO_VALUE, 0, UNBOUNDED}, POOL_SUM);
    for (unsigned i = 0; i < table->columns->len; i++)
        pooled_cell_allow_unseen(&row->cells[i], gap_ns);
}

/* An extreme that one side does not know, although it has the row, may lie there. */
static void join_cells(struct pooled_cell *joint, const struct pooled_cell *cell, bool is_first,
                       unsigned earlier_runs)
{
    bool is_known_in_part = !is_first && joint->column->absence &&
                            column_pooling(joint->column) != POOL_SUM &&
                            (joint->number.value == NO_VALUE) != (cell->number.value == NO_VALUE);
    pooled_cell_merge(joint, cell, earlier_runs);
    if (is_known_in_part)
        pooled_cell_allow_unseen(joint, UNBOUNDED);
}

struct pooled_row *pooled_table_join(struct pooled_table *table, struct pooled_row *row,
                                     unsigned earlier_runs)
{
    struct pooled_row *joint = g_hash_table_lookup(table->rows, row->label);
    bool is_first = !joint;
    if (is_first) {
        joint = pooled_row_create(table, row->label);
        joint->identity = g_steal_pointer(&row->identity);
        g_hash_table_insert(table->rows, joint->label, joint);
    }
    joint->run_count += row->run_count;
    joint->rank = MIN(joint->rank, row->rank);
    bounded_merge(&joint->duration, row->duration, POOL_SUM);
    for (unsigned i = 0; i < table->columns->len; i++)
        join_cells(&joint->cells[i], &row->cells[i], is_first, earlier_runs);
    pooled_row_destroy(table, row);
    return joint;
}

/* A row that only one side has may lie in a gap of the other. */
static void merge_tables(struct pooled_table *table, struct pooled_table *other,
                         unsigned earlier_runs)
{
    GHashTableIter iterator;
    void *label;
    void *row;
    g_hash_table_iter_init(&iterator, table->rows);
    while (other->hiding_gap_ns != NO_HIDING_GAP &&
           g_hash_table_iter_next(&iterator, &label, &row)) {
        if (!g_hash_table_contains(other->rows, label))
            allow_hidden_row(table, row, other->hiding_gap_ns);
    }
    g_hash_table_iter_init(&iterator, other->rows);
    while (g_hash_table_iter_next(&iterator, &label, &row)) {
        if (!g_hash_table_contains(table->rows, label))
            allow_hidden_row(table, row, table->hiding_gap_ns);
        g_hash_table_iter_steal(&iterator);
        pooled_table_join(table, row, earlier_runs);
    }
    table->hiding_gap_ns = MAX(table->hiding_gap_ns, other->hiding_gap_ns);
    for (unsigned i = 0; i < table->reasons->len; i++) {
        if (!table->reasons->pdata[i])
            table->reasons->pdata[i] = g_steal_pointer(&other->reasons->pdata[i]);
    }
}

bool pool_merge(struct pool *pool, struct pool *other, GError **error)
{
    if (pool->runs->len + other->runs->len > MAX_RUNS && other->load_window_ns)
        return error_set(error, ERROR_UNSUPPORTED, "a pool holds at most %d runs", MAX_RUNS);
    if (pool->load_window_ns && other->load_window_ns &&
        pool->load_window_ns != other->load_window_ns)
        return error_set(error, ERROR_INVALID,
                         "its peak loads are over another --window than those of the earlier runs");
    pool->load_window_ns = MAX(pool->load_window_ns, other->load_window_ns);
    for (unsigned i = 0; i < pool->tables->len; i++)
        merge_tables(pool->tables->pdata[i], other->tables->pdata[i], pool->runs->len);
    gsize count;
    g_autofree struct pooled_run *runs = g_array_steal(other->runs, &count);
    g_array_append_vals(pool->runs, runs, (unsigned)count);
    return true;
}

static int compare_rows(const void *left_place, const void *right_place)
{
    const struct pooled_row *left = *(struct pooled_row *const *)left_place;
    const struct pooled_row *right = *(struct pooled_row *const *)right_place;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return strcmp(left->label, right->label);
}

GPtrArray *pooled_table_list_rows(const struct pooled_table *table)
{
    GPtrArray *rows = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table->rows);
    for (void *row; g_hash_table_iter_next(&iterator, NULL, &row);)
        g_ptr_array_add(rows, row);
    g_ptr_array_sort(rows, compare_rows);
    return rows;
}

const struct pooled_cell *pooled_row_source(const struct pooled_table *table,
                                            const struct pooled_row *row, unsigned column)
{
    const struct column *own = table->columns->pdata[column];
    for (unsigned i = 0; own->unit == UNIT_TIME && i < table->columns->len; i++) {
        if (g_strcmp0(row->cells[i].column->time, own->name) == 0)
            return &row->cells[i];
    }
    return &row->cells[column];
}

static struct bounded find_range(const struct pooled_row *row, const char *name)
{
    const struct pooled_cell *cell = row->cells;
    while (!g_str_equal(cell->column->name, name))
        cell++;
    return cell->number;
}

/* The bounds are over all the time recorded, which has what the value's own whole may lack. */
static struct estimate estimate_ratio(const struct pooled_row *row, const struct column *column)
{
    struct bounded part = find_range(row, column->ratio_of);
    struct bounded time = row->duration;
    int64_t whole = column->ratio_to ? find_range(row, column->ratio_to).value : time.value;
    if (part.value < 0 || whole <= 0 || time.low <= 0)
        return (struct estimate){NO_VALUE, 1, 0, NULL, false};
    int64_t value = share_of(MIN(part.value, whole), whole);
    int64_t low = MAX(part.high, time.high) == UNBOUNDED
                      ? 0
                      : share_of(CLAMP(part.low, 0, time.high), time.high);
    int64_t high = share_of(CLAMP(part.high, 0, time.low), time.low);
    return (struct estimate){value, MIN(low, value), MAX(high, value), NULL, false};
}

struct estimate pooled_row_estimate(const struct pooled_table *table, const struct pooled_row *row,
                                    unsigned column, enum statistic statistic)
{
    const struct pooled_cell *cell = &row->cells[column];
    if (cell->column->ratio_of)
        return estimate_ratio(row, cell->column);
    if (cell->column->unit != UNIT_TIME)
        return pooled_cell_estimate(cell, statistic);
    int64_t time_ns = pooled_row_source(table, row, column)->time_ns;
    return (struct estimate){time_ns, time_ns == NO_VALUE ? 1 : time_ns,
                             time_ns == NO_VALUE ? 0 : time_ns, NULL, false};
}

struct pooled_run pool_sum_runs(const struct pool *pool)
{
    struct pooled_run sum = {0};
    for (unsigned number = 1; number <= pool->runs->len; number++) {
        const struct pooled_run *run = pool_run(pool, number);
        sum.duration_ns = add_or_unbounded(sum.duration_ns, run->duration_ns);
        sum.gap_count = add_or_unbounded(sum.gap_count, run->gap_count);
        sum.lost_events = add_or_unbounded(sum.lost_events, run->lost_events);
        sum.is_damaged |= run->is_damaged;
    }
    return sum;
}
