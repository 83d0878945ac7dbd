#include "import/recorder/translate/gaps.h"

#include "base/heap.h"
#include "import/recorder/translate/system_events.h"

struct journal_gap {
    enum gap_scope scope;
    enum gap_cause cause;
    char *name;
    int32_t tid;
    unsigned count; /* Of the reasons for it: several events may share a name. */
    bool is_open;   /* In the trace. */
    bool has_changed;
};

struct gaps {
    struct names *names;
    const GPtrArray *descriptions;
    bool is_big_endian;
    GHashTable *all;
    GHashTable *events_off; /* Their gaps, by id. */
    GHashTable *chosen;     /* The gaps of threads that are chosen, and so closed. */
    GPtrArray *changed;
};

static guint hash_gap(gconstpointer key)
{
    const struct journal_gap *gap = key;
    return g_str_hash(gap->name) + (guint)gap->tid;
}

static gboolean are_same(gconstpointer a, gconstpointer b)
{
    const struct journal_gap *left = a;
    const struct journal_gap *right = b;
    return left->scope == right->scope && left->cause == right->cause && left->tid == right->tid &&
           g_str_equal(left->name, right->name);
}

static void free_gap(void *gap)
{
    g_free(((struct journal_gap *)gap)->name);
    g_free(gap);
}

struct gaps *gaps_create(struct names *names, const GPtrArray *descriptions, bool big_endian)
{
    struct gaps *gaps = g_new(struct gaps, 1);
    *gaps = (struct gaps){
        .names = names,
        .descriptions = descriptions,
        .is_big_endian = big_endian,
        .all = g_hash_table_new_full(hash_gap, are_same, free_gap, NULL),
        .events_off = g_hash_table_new(NULL, NULL),
        .chosen = g_hash_table_new(NULL, NULL),
        .changed = g_ptr_array_new(),
    };
    return gaps;
}

void gaps_destroy(struct gaps *gaps)
{
    g_ptr_array_unref(gaps->changed);
    g_hash_table_unref(gaps->chosen);
    g_hash_table_unref(gaps->events_off);
    g_hash_table_unref(gaps->all);
    g_free(gaps);
}

static struct journal_gap *find_gap(struct gaps *gaps, enum gap_scope scope, enum gap_cause cause,
                                    const char *name, int32_t tid)
{
    struct journal_gap key = {.scope = scope, .cause = cause, .name = (char *)name, .tid = tid};
    struct journal_gap *gap = g_hash_table_lookup(gaps->all, &key);
    if (gap)
        return gap;
    key.name = g_strdup(name);
    key.count = key.is_open = scope == GAP_THREAD;
    gap = heap_copy(&key, sizeof key);
    g_hash_table_add(gaps->all, gap);
    return gap;
}

static void set_count(struct gaps *gaps, struct journal_gap *gap, unsigned count)
{
    gap->count = count;
    if (!gap->has_changed)
        g_ptr_array_add(gaps->changed, gap);
    gap->has_changed = true;
}

/* Returns NULL for an event that nothing depends on. */
static struct journal_gap *find_event_gap(struct gaps *gaps, uint32_t id)
{
    GBytes *bytes = id < gaps->descriptions->len ? gaps->descriptions->pdata[id] : NULL;
    struct description event;
    if (!bytes || !description_read(&event, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                    gaps->is_big_endian))
        return find_gap(gaps, GAP_ALL, GAP_DISABLED, "", 0);
    g_autofree char *name = g_utf8_make_valid(event.name, -1);
    if (description_is_of_call(&event))
        return find_gap(gaps, GAP_FUNCTION, GAP_DISABLED,
                        description_is_of_any_function(&event) ? "*" : name, 0);
    const struct system_translation *translation = system_find_translation(&event);
    if (translation && translation->event == VOCAB_OTHER)
        return NULL;
    if (translation && translation->event == VOCAB_DATA) /* Of any name, or calls. */
        return find_gap(gaps, GAP_ALL, GAP_DISABLED, "", 0);
    return find_gap(gaps, GAP_EVENT, GAP_DISABLED,
                    translation ? vocab_rows[translation->event].name : name, 0);
}

static void set_event(struct gaps *gaps, uint32_t id, bool is_off)
{
    struct journal_gap *gap = g_hash_table_lookup(gaps->events_off, GUINT_TO_POINTER(id));
    if (gap && !is_off) {
        g_hash_table_remove(gaps->events_off, GUINT_TO_POINTER(id));
        set_count(gaps, gap, gap->count - 1);
    } else if (!gap && is_off && (gap = find_event_gap(gaps, id))) {
        g_hash_table_insert(gaps->events_off, GUINT_TO_POINTER(id), gap);
        set_count(gaps, gap, gap->count + 1);
    }
}

static void set_thread(struct gaps *gaps, uint32_t id, bool is_off)
{
    int32_t tid = names_thread(gaps->names, id)->tid;
    if (tid == TID_IDLE)
        return;
    struct journal_gap *gap = find_gap(gaps, GAP_THREAD, GAP_THREAD_RULE, "", tid);
    set_count(gaps, gap, is_off);
    if (is_off)
        g_hash_table_remove(gaps->chosen, gap);
    else
        g_hash_table_add(gaps->chosen, gap);
}

/* Empties a table whose values are gaps. */
static void set_all(struct gaps *gaps, GHashTable *table, unsigned count)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *gap; g_hash_table_iter_next(&iterator, NULL, &gap);) {
        set_count(gaps, gap, count);
        g_hash_table_iter_remove(&iterator);
    }
}

static void set_kind(struct gaps *gaps, unsigned kind, bool is_off)
{
    static const struct {
        enum gap_scope scope;
        enum gap_cause cause;
    } kinds[CONTRAIL_CHANGE_EVENT] = {
        [CHANGE_UNKNOWN] = {GAP_ALL, GAP_UNKNOWN},
        [CONTRAIL_CHANGE_PAUSED] = {GAP_ALL, GAP_PAUSED},
        [CONTRAIL_CHANGE_STOPPED] = {GAP_ALL, GAP_STOPPED},
        [CONTRAIL_CHANGE_FROZEN] = {GAP_ALL, GAP_FROZEN},
        [CONTRAIL_CHANGE_NOT_KEPT] = {GAP_ALL, GAP_NOT_KEPT},
        [CONTRAIL_CHANGE_CALL_FILTER] = {GAP_FUNCTION, GAP_CALL_FILTER},
        [CONTRAIL_CHANGE_THREAD_RULE] = {GAP_THREADS, GAP_THREAD_RULE},
        [CONTRAIL_CHANGE_PRIORITY_WINDOW] = {GAP_THREADS, GAP_PRIORITY_WINDOW},
    };
    if (kinds[kind].scope == GAP_THREADS && is_off)
        set_all(gaps, gaps->chosen, 1);
    set_count(gaps,
              find_gap(gaps, kinds[kind].scope, kinds[kind].cause,
                       kinds[kind].scope == GAP_FUNCTION ? "*" : "", 0),
              is_off);
}

void gaps_change(struct gaps *gaps, const struct contrail_change *change)
{
    if (change->kind == CHANGE_RESET) {
        set_all(gaps, gaps->events_off, 0);
        set_all(gaps, gaps->chosen, 1);
    } else if (change->kind == CONTRAIL_CHANGE_EVENT) {
        set_event(gaps, change->id, change->is_off);
    } else if (change->kind == CONTRAIL_CHANGE_THREAD) {
        set_thread(gaps, change->id, change->is_off);
    } else {
        set_kind(gaps, change->kind, change->is_off);
    }
}

static void write_gap(struct journal_gap *gap, struct moment moment)
{
    if (gap->is_open == (gap->count > 0))
        return;
    gap->is_open = gap->count > 0;
    VOCAB_WRITE(COVERAGE, moment, .recorded = !gap->is_open, .scope = gap->scope,
                .cause = gap->cause, .name = gap->name, .tid = gap->tid);
}

void gaps_write_openings(struct gaps *gaps, struct moment moment)
{
    for (guint i = 0; i < gaps->changed->len; i++) {
        struct journal_gap *gap = gaps->changed->pdata[i];
        if (gap->count > 0)
            write_gap(gap, moment);
    }
}

/* Chosen threads go first, so that they never seem to be left out. */
void gaps_write(struct gaps *gaps, struct moment moment)
{
    for (guint i = 0; i < gaps->changed->len; i++) {
        struct journal_gap *gap = gaps->changed->pdata[i];
        if (gap->scope == GAP_THREAD)
            write_gap(gap, moment);
    }
    gaps_write_openings(gaps, moment);
    for (guint i = 0; i < gaps->changed->len; i++) {
        struct journal_gap *gap = gaps->changed->pdata[i];
        write_gap(gap, moment);
        gap->has_changed = false;
    }
    g_ptr_array_set_size(gaps->changed, 0);
}

bool gaps_hide_switches(struct gaps *gaps)
{
    return find_gap(gaps, GAP_THREADS, GAP_THREAD_RULE, "", 0)->count > 0 ||
           find_gap(gaps, GAP_THREADS, GAP_PRIORITY_WINDOW, "", 0)->count > 0 ||
           find_gap(gaps, GAP_EVENT, GAP_DISABLED, vocab_rows[VOCAB_SWITCH].name, 0)->count > 0;
}
