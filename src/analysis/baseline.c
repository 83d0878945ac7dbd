#include "analysis/baseline.h"

#include "analysis/figures_json.h"
#include "analysis/table.h"
#include "analysis/wording.h"
#include "base/error.h"
#include "os/text_file.h"

#include "os/file.h"
#include <inttypes.h>
#include <json.h>
#include <math.h>

#define MAX_FILE_SIZE (256 << 20)
#define SNIFFED_SIZE 64

struct snapshot {
    struct json_object *root;
};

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

bool snapshot_is_saved_at(const char *path)
{
    if (g_str_has_suffix(path, ".json"))
        return true;
    char start[SNIFFED_SIZE];
    size_t size = file_peek(path, start, sizeof start);
    for (size_t i = 0; i < size; i++) {
        char byte = start[i];
        if (!strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", byte)) /* A zero byte is skipped too. */
            return byte == '{';
    }
    return false;
}

/* Has no root unless the text is one JSON value. Sets `*end` to where reading stopped. */
static struct snapshot *parse(const char *text, const char **end)
{
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    struct json_tokener *tokener = json_tokener_new();
    snapshot->root = json_tokener_parse_ex(tokener, text, -1);
    *end = text + json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (**end)
        g_clear_pointer(&snapshot->root, json_object_put);
    return snapshot;
}

struct snapshot *snapshot_create(const struct figures *figures)
{
    struct output output = {.fd = OUTPUT_KEEP};
    figures_write_json(figures, &output);
    text_buffer_append(&output.text, "", 1);
    g_autofree char *text = output.text.start;
    return parse(text, &(const char *){NULL});
}

static struct json_object *member(const struct json_object *object, const char *key)
{
    struct json_object *value = NULL;
    json_object_object_get_ex(object, key, &value);
    return value;
}

struct snapshot *snapshot_create_from_file(const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, MAX_FILE_SIZE, error);
    if (!text)
        return NULL;
    const char *end;
    AUTO(snapshot) snapshot = parse(text, &end);
    if (*end) {
        unsigned line = 1;
        for (const char *at = text; at < end; at++)
            line += *at == '\n';
        error_set(error, ERROR_INVALID,
                  "%s:%u: expected the output of one 'contrail stats --json', and nothing else",
                  path, line);
        return NULL;
    }
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        if (!json_object_is_type(member(snapshot->root, subjects[subject].key), json_type_array)) {
            error_set(error, ERROR_INVALID, "%s is not the whole output of 'contrail stats --json'",
                      path);
            return NULL;
        }
    }
    return g_steal_pointer(&snapshot);
}

void snapshot_destroy(struct snapshot *snapshot)
{
    json_object_put(snapshot->root);
    g_free(snapshot);
}

static void append_name(GString *text, const struct json_object *object)
{
    const char *name = json_object_get_string(member(object, "name"));
    struct json_object *id = member(object, member(object, "address") ? "address" : "id");
    if (name)
        g_string_append(text, name);
    else
        g_string_append_printf(text, "0x%" PRIx64, json_object_get_uint64(id));
}

/* Ids and addresses move from build to build, so rows are known by their names. */
static GString *name_row(const struct json_object *row, enum subject subject)
{
    GString *text = g_string_new(NULL);
    if (subject == SUBJECT_INTERRUPT) {
        const char *name = json_object_get_string(member(row, "name"));
        g_string_printf(text, "%" PRId64 "%s%s", json_object_get_int64(member(row, "id")),
                        name ? " " : "", name ? name : "");
        return text;
    }
    append_name(text, row);
    if (subject == SUBJECT_INVERSION) {
        append_name(g_string_append(text, " on "), member(row, "object"));
        append_name(g_string_append(text, " held by "), member(row, "owner"));
    }
    return text;
}

/* Rows that share a name are paired in their order, which is by weight. */
static GHashTable *index_rows(const struct snapshot *snapshot, enum subject subject)
{
    GHashTable *rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct json_object *list = member(snapshot->root, subjects[subject].key);
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        struct json_object *row = json_object_array_get_idx(list, i);
        GString *name = name_row(row, subject);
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
    struct json_object *value = member(row, gauge_figure(gauge)->key);
    return gauge.statistic ? member(value, statistics[gauge.statistic].key) : value;
}

static void compare_gauge(GArray *changes, struct change change, const struct json_object *old,
                          const struct json_object *new)
{
    change.old = read_gauge(old, change.gauge);
    change.new = read_gauge(new, change.gauge);
    double before = json_object_get_double(change.old);
    double after = json_object_get_double(change.new);
    if (!change.old ==
        !change.new &&fabs(after - before) * 100 <= before * CHANGE_THRESHOLD_PERCENT)
        return;
    change.ratio = change.old && change.new &&before > 0 ? after / before - 1 : INFINITY;
    g_array_append_val(changes, change);
}

static void compare_rows(GArray *changes, struct change change, const struct json_object *old,
                         const struct json_object *new)
{
    static const enum statistic compared[] = {STATISTIC_MEAN, STATISTIC_P99, STATISTIC_MAX};
    struct gauge *gauge = &change.gauge;
    for (; gauge->figure < subjects[gauge->subject].figure_count; gauge->figure++) {
        enum unit unit = gauge_figure(*gauge)->unit;
        size_t count = unit == UNIT_DISTRIBUTION ? G_N_ELEMENTS(compared) : unit != UNIT_TIME;
        for (size_t i = 0; i < count; i++) {
            gauge->statistic = unit == UNIT_DISTRIBUTION ? compared[i] : STATISTIC_NONE;
            compare_gauge(changes, change, old, new);
        }
    }
}

/* Missed deadlines lead, then timings, then sums and counts, then whole rows. */
static int rank_of(const struct change *change)
{
    if (change->fate)
        return 0;
    if (change->gauge.subject == SUBJECT_THREAD && change->gauge.figure == THREAD_MISSES)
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
                                 enum subject subject)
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
    if (!value)
        return describe_value(NO_VALUE, unit);
    return describe_value(unit == UNIT_SHARE
                              ? llround(json_object_get_double(value) * WHOLE_SHARE / 100)
                              : json_object_get_int64(value),
                          unit);
}

static void add_change(struct table *table, const struct change *change)
{
    table_add(table, g_strdup(change->name));
    table_add(table, change->fate ? g_strdup(change->fate) : gauge_name(change->gauge));
    table_add(table, describe_member(change->old, gauge_unit(change->gauge)));
    table_add(table, describe_member(change->new, gauge_unit(change->gauge)));
    table_add(table, change->fate || isinf(change->ratio)
                         ? g_strdup("")
                         : g_strdup_printf("%+.1f%%", change->ratio * 100));
}

static char *describe_run(const struct snapshot *snapshot)
{
    g_autofree char *duration = describe_member(member(snapshot->root, "duration_ns"), UNIT_NS);
    int64_t gaps = json_object_get_int64(member(snapshot->root, "gaps"));
    return gaps ? g_strdup_printf("%s with %" PRId64 " gaps", duration, gaps)
                : g_steal_pointer(&duration);
}

void changes_write_text(const struct snapshot *old, const struct snapshot *new, unsigned top,
                        struct output *output)
{
    g_autofree char *before = describe_run(old);
    g_autofree char *after = describe_run(new);
    output_line(output, "The baseline has %s of trace, this run %s.", before, after);
    bool has_changed = false;
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        static const char *const headings[] = {"<name", "<figure", "before", "after", "change"};
        AUTO_COMPARISON comparison = compare(old, new, subject);
        AUTO(table) table = table_create();
        for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
            table_add_column(table, headings[i]);
        unsigned shown[2] = {0}; /* Of figures, and of whole rows. */
        for (unsigned i = 0; i < comparison.changes->len; i++) {
            const struct change *change = &g_array_index(comparison.changes, struct change, i);
            if (shown[change->fate != NULL] < top) {
                shown[change->fate != NULL]++;
                add_change(table, change);
            }
        }
        g_autofree char *title = g_strconcat("Changes in ", subjects[subject].key, NULL);
        table_write(table, title, output);
        if (shown[0] + shown[1] < comparison.changes->len)
            output_line(output, "  (%u of %u; --top=0 shows all)", shown[0] + shown[1],
                        comparison.changes->len);
        has_changed |= comparison.changes->len > 0;
    }
    if (!has_changed)
        output_line(output, "No figure has changed by more than %d%%.", CHANGE_THRESHOLD_PERCENT);
}

static struct json_object *change_to_json(const struct change *change)
{
    struct json_object *object = json_object_new_object();
    json_object_object_add(object, "subject",
                           json_object_new_string(subjects[change->gauge.subject].key));
    json_object_object_add(object, "name", json_object_new_string(change->name));
    json_object_object_add(object, "change",
                           json_object_new_string(change->fate ? change->fate : "changed"));
    if (!change->fate) {
        g_autofree char *figure = gauge_name(change->gauge);
        json_object_object_add(object, "figure", json_object_new_string(figure));
        json_object_object_add(object, "before", json_object_get(change->old));
        json_object_object_add(object, "after", json_object_get(change->new));
    }
    return object;
}

void changes_write_json(const struct snapshot *old, struct snapshot *new, struct output *output)
{
    struct json_object *list = json_object_new_array();
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        AUTO_COMPARISON comparison = compare(old, new, subject);
        for (unsigned i = 0; i < comparison.changes->len; i++)
            json_object_array_add(
                list, change_to_json(&g_array_index(comparison.changes, struct change, i)));
    }
    json_object_object_add(new->root, "changes", list);
    text_buffer_add(&output->text,
                    json_object_to_json_string_ext(new->root, JSON_C_TO_STRING_NOSLASHESCAPE));
    text_buffer_add(&output->text, "\n");
}
