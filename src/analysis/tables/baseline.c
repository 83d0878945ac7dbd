#include "analysis/tables/baseline.h"

#include "analysis/tables/grid.h"
#include "analysis/tables/json.h"
#include "analysis/tables/saved_rows.h"
#include "analysis/tables/wording.h"

struct change {
    const char *name;
    struct gauge gauge;
    const char *fate; /* "added" or "removed" for a whole row, else NULL. */
    struct json_object *old;
    struct json_object *new;
    double ratio; /* Less 1. Infinite if it has no meaning. */
};

/* A subject's changes, the largest first. */
struct comparison {
    GHashTable *old_rows; /* By name. */
    GHashTable *new_rows;
    GArray *changes;
};

/* Rows that share a name are paired in their order, which is by weight. */
static GHashTable *index_rows(const struct snapshot *snapshot, const struct subject *subject)
{
    GHashTable *rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct json_object *list = saved_member(snapshot->root, subject->key);
    for (size_t i = 0; i < saved_length(list); i++) {
        struct json_object *row = json_object_array_get_idx(list, i);
        g_autofree char *own = saved_row_label(subject, row);
        GString *name = g_string_new(own);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name->str)) + 1;
        g_hash_table_insert(counts, g_strdup(name->str), GUINT_TO_POINTER(count));
        if (count > 1)
            g_string_append_printf(name, " (%u)", count);
        g_hash_table_insert(rows, g_string_free(name, false), row);
    }
    return rows;
}

static struct json_object *read_gauge(const struct json_object *row, struct gauge gauge)
{
    struct json_object *value = saved_member(row, gauge.column->key);
    return gauge.statistic ? saved_member(value, statistic_key(gauge.column, gauge.statistic))
                           : value;
}

static void compare_gauge(GArray *changes, struct change change, const struct json_object *old,
                          const struct json_object *new)
{
    change.old = read_gauge(old, change.gauge);
    change.new = read_gauge(new, change.gauge);
    double before = json_object_get_double(change.old);
    double after = json_object_get_double(change.new);
    if (!change.old ==
        !change.new &&fabs(after - before) * 100 <= fabs(before) * CHANGE_THRESHOLD_PERCENT)
        return;
    change.ratio = change.old && change.new &&before > 0 ? after / before - 1 : INFINITY;
    g_array_append_val(changes, change);
}

static void compare_rows(GArray *changes, struct change change, const struct json_object *old,
                         const struct json_object *new)
{
    static const enum statistic compared[] = {STATISTIC_MEAN, STATISTIC_P99, STATISTIC_MAX};
    struct gauge *gauge = &change.gauge;
    FOR_EACH_COLUMN (column, gauge->subject) {
        bool is_distribution = column->flags & IS_DISTRIBUTION;
        size_t count = is_distribution ? G_N_ELEMENTS(compared) : column->unit != UNIT_TIME;
        if (!json_object_object_get_ex(old, column->key, NULL))
            continue; /* An earlier release saved it. */
        gauge->column = column;
        for (size_t i = 0; i < count; i++) {
            gauge->statistic = is_distribution ? compared[i] : STATISTIC_NONE;
            if (column->flags & IS_NEGATED && gauge->statistic == STATISTIC_MAX)
                gauge->statistic = STATISTIC_MIN;
            compare_gauge(changes, change, old, new);
        }
    }
}

/* Missed deadlines lead, then timings, then sums and counts, then whole rows. */
static int rank_of(const struct change *change)
{
    if (change->fate)
        return 0;
    if (change->gauge.column->flags & IS_FAULT_COUNT)
        return 3;
    return change->gauge.statistic ? 2 : 1;
}

/* A short time that doubles matters less than a long one that grows by half. */
static double size_of(const struct change *change)
{
    double before = json_object_get_double(change->old);
    double after = json_object_get_double(change->new);
    return fabs(after - before) * fabs(after - before) / MAX(MAX(before, after), 1);
}

static int compare_changes(const void *left_change, const void *right_change)
{
    const struct change *left = left_change;
    const struct change *right = right_change;
    if (rank_of(left) != rank_of(right))
        return rank_of(right) - rank_of(left);
    int order = (size_of(left) < size_of(right)) - (size_of(left) > size_of(right));
    return order ? order : strcmp(left->name, right->name);
}

static struct comparison compare(const struct snapshot *old, const struct snapshot *new,
                                 const struct subject *subject)
{
    struct comparison comparison = {index_rows(old, subject), index_rows(new, subject),
                                    g_array_new(false, false, sizeof(struct change))};
    struct change change = {.gauge.subject = subject};
    GHashTableIter iterator;
    void *row;
    g_hash_table_iter_init(&iterator, comparison.new_rows);
    while (g_hash_table_iter_next(&iterator, (void **)&change.name, &row)) {
        const struct json_object *old_row = g_hash_table_lookup(comparison.old_rows, change.name);
        change.fate = old_row ? NULL : "added";
        if (old_row)
            compare_rows(comparison.changes, change, old_row, row);
        else
            g_array_append_val(comparison.changes, change);
    }
    change.fate = "removed";
    g_hash_table_iter_init(&iterator, comparison.old_rows);
    while (g_hash_table_iter_next(&iterator, (void **)&change.name, NULL)) {
        if (!g_hash_table_contains(comparison.new_rows, change.name))
            g_array_append_val(comparison.changes, change);
    }
    g_array_sort(comparison.changes, compare_changes);
    return comparison;
}

static void comparison_deinit(struct comparison *comparison)
{
    g_hash_table_unref(comparison->old_rows);
    g_hash_table_unref(comparison->new_rows);
    g_array_unref(comparison->changes);
}

#define AUTO_COMPARISON __attribute__((cleanup(comparison_deinit))) struct comparison

static char *describe_member(const struct json_object *value, enum unit unit)
{
    return describe_value(saved_amount(value, unit), unit);
}

static void add_change(struct grid *grid, const struct change *change)
{
    grid_add(grid, g_strdup(change->name));
    grid_add(grid, change->fate ? g_strdup(change->fate) : gauge_name(change->gauge));
    enum unit unit = change->fate ? UNIT_COUNT : gauge_unit(change->gauge);
    grid_add(grid, describe_member(change->old, unit));
    grid_add(grid, describe_member(change->new, unit));
    grid_add(grid, change->fate || isinf(change->ratio)
                       ? g_strdup("")
                       : g_strdup_printf("%+.1f%%", change->ratio * 100));
}

static char *describe_run(const struct snapshot *snapshot)
{
    g_autofree char *duration =
        describe_member(saved_member(snapshot->root, "duration_ns"), UNIT_NS);
    int64_t gaps = json_object_get_int64(saved_member(snapshot->root, "gaps"));
    return gaps ? g_strdup_printf("%s with %" PRId64 " gaps", duration, gaps)
                : g_steal_pointer(&duration);
}

void changes_write_text(const struct snapshot *old, const struct snapshot *new,
                        const struct subject *const *subjects, unsigned top, struct output *output)
{
    g_autofree char *before = describe_run(old);
    g_autofree char *after = describe_run(new);
    output_line(output, "The baseline has %s of trace, this run %s.", before, after);
    bool has_changed = false;
    for (; *subjects; subjects++) {
        const struct subject *subject = *subjects;
        static const char *const headings[] = {"<name", "<figure", "before", "after", "change"};
        AUTO_COMPARISON comparison = compare(old, new, subject);
        AUTO(grid) grid = grid_create();
        for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
            grid_add_column(grid, headings[i]);
        unsigned shown[2] = {0}; /* Of figures, and of whole rows. */
        for (unsigned i = 0; i < comparison.changes->len; i++) {
            const struct change *change = &g_array_index(comparison.changes, struct change, i);
            if (shown[change->fate != NULL] < top) {
                shown[change->fate != NULL]++;
                add_change(grid, change);
            }
        }
        g_autofree char *title = g_strconcat("Changes in ", subject->key, NULL);
        grid_write(grid, title, output);
        if (shown[0] + shown[1] < comparison.changes->len)
            output_line(output, "  (%u of %u; --top=0 shows all)", shown[0] + shown[1],
                        comparison.changes->len);
        has_changed |= comparison.changes->len > 0;
    }
    if (!has_changed)
        output_line(output, "No figure has changed by more than %d%%.", CHANGE_THRESHOLD_PERCENT);
}

static void add_value(struct text_buffer *json, const char *key, const struct json_object *value,
                      enum unit unit)
{
    json_add_amount(json, key, saved_amount(value, unit), unit);
}

static void add_change_json(struct text_buffer *json, const struct change *change)
{
    json_begin_object(json, NULL);
    json_add_text(json, "subject", change->gauge.subject->key);
    json_add_string(json, "name", change->name);
    json_add_text(json, "change", change->fate ? change->fate : "changed");
    if (!change->fate) {
        g_autofree char *figure = gauge_name(change->gauge);
        json_add_text(json, "figure", figure);
        add_value(json, "before", change->old, gauge_unit(change->gauge));
        add_value(json, "after", change->new, gauge_unit(change->gauge));
    }
    json_end_object(json);
}

void changes_add_json(const struct snapshot *old, const struct snapshot *new,
                      const struct subject *const *subjects, struct text_buffer *json)
{
    json_begin_array(json, "changes");
    for (; *subjects; subjects++) {
        AUTO_COMPARISON comparison = compare(old, new, *subjects);
        for (unsigned i = 0; i < comparison.changes->len; i++)
            add_change_json(json, &g_array_index(comparison.changes, struct change, i));
    }
    json_end_array(json);
}
