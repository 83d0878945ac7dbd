/* The least, the greatest and the last value of each of the application's counters. */
#include "analysis/modules/subjects.h"

struct counter_range {
    struct number last, min, min_at, max, max_at, samples;
    int64_t last_ns;
    bool has_unknown_start; /* A gap hides the value that it had at --begin. */
};

struct counters {
    struct analysis analysis;
    GHashTable *by_name; /* The rows of the recording in hand. */
};

#define LEVEL (STARTS_UNKNOWN | IS_SIGNED)
#define OF_EVENTS .aspects = OF_ASPECT(EVENTS)
#define UNSEEN_VALUE .cause = "a gap hides the value that it had as the span began"

static const struct column columns[] = {
    {"samples", "samples", CELL(counter_range, samples), UNIT_COUNT, 0, "Counters",
     .title = "Samples", OF_EVENTS},
    {"min", "min", CELL(counter_range, min), UNIT_COUNT, LEVEL, "Counters", .title = "Minimum",
     OF_EVENTS, .drift = MAY_SHRINK, UNSEEN_VALUE, .time = "min_at"},
    {"min_at", "min_at_ns", CELL(counter_range, min_at), UNIT_TIME, 0, "Counters", "at",
     .title = "Minimum at"},
    {"max", "max", CELL(counter_range, max), UNIT_COUNT, LEVEL, "Counters", .title = "Maximum",
     OF_EVENTS, UNSEEN_VALUE, .time = "max_at"},
    {"max_at", "max_at_ns", CELL(counter_range, max_at), UNIT_TIME, 0, "Counters", "at",
     .title = "Maximum at"},
    {"last", "last", CELL(counter_range, last), UNIT_COUNT, LEVEL | IS_BOUNDED, "Counters",
     .title = "Last value", OF_EVENTS, .drift = MAY_MOVE, UNSEEN_VALUE},
    {0},
};

/* The end of the latest gap that may hide one of its values. */
static int64_t find_clear_ns(const struct row *row)
{
    const struct gap_set *own = g_hash_table_lookup(row->span->named_gaps, row->entity);
    return MAX(row->span->gaps[ASPECT_EVENTS].clear_ns, own ? own->clear_ns : NO_TIME);
}

static struct row *find_row(struct counters *self, const struct event_plan *plan)
{
    const struct recording_span *span = current_span(&self->analysis);
    struct row **place = table_place(self->analysis.table, plan->index);
    if (G_LIKELY(*place && (*place)->span == span))
        return *place;
    *place = g_hash_table_lookup(self->by_name, plan->name);
    if (*place)
        return *place;
    *place = table_add_row(self->analysis.table, NULL, span->machine, span);
    row_set_name(*place, g_strdup(plan->name), NULL);
    (*place)->entity = (*place)->name;
    g_hash_table_insert(self->by_name, (*place)->name, *place);
    ((struct counter_range *)row_part(&self->analysis, *place))->has_unknown_start =
        span->is_chosen && find_clear_ns(*place) != NO_TIME;
    return *place;
}

static void widen(struct counter_range *part, int64_t time_ns)
{
    int64_t value = part->last.value;
    if (part->min.value == NO_VALUE || value < part->min.value) {
        part->min.value = value;
        part->min_at.value = time_ns;
    }
    if (value > part->max.value) {
        part->max.value = value;
        part->max_at.value = time_ns;
    }
}

static void on_counter(struct observer *observer, const struct counter_sample *sample)
{
    const struct row *row = find_row((struct counters *)observer, sample->plan);
    struct counter_range *part = row_part(analysis_of(observer), row);
    part->last.value = MAX(sample->value, -UNBOUNDED);
    part->last_ns = sample->time_ns;
    if (!row->span->is_chosen)
        return;
    part->samples.value++;
    widen(part, sample->time_ns);
}

static void on_recording_found(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    g_hash_table_remove_all(((struct counters *)observer)->by_name);
}

static void on_recording_begun(struct observer *observer, const struct recording_span *span)
{
    GHashTableIter iterator;
    struct row *row;
    g_hash_table_iter_init(&iterator, ((struct counters *)observer)->by_name);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&row)) {
        struct counter_range *part = row_part(analysis_of(observer), row);
        part->has_unknown_start = find_clear_ns(row) > part->last_ns;
        if (!part->has_unknown_start)
            widen(part, span->begin_ns);
    }
}

static void settle(struct analysis *analysis, struct row *row)
{
    struct counter_range *part = row_part(analysis, row);
    part->min.below = part->max.above = part->has_unknown_start ? UNBOUNDED : 0;
    part->last.below = part->last.above = find_clear_ns(row) > part->last_ns ? UNBOUNDED : 0;
    row->weight = part->samples.value;
}

static bool init(struct analysis *analysis, G_GNUC_UNUSED GError **error)
{
    ((struct counters *)analysis)->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return true;
}

static void deinit(struct analysis *analysis)
{
    g_clear_pointer(&((struct counters *)analysis)->by_name, g_hash_table_unref);
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct counter_range),
    .state_size = sizeof(struct counters),
    .observer = {.recording_found = on_recording_found,
                 .recording_begun = on_recording_begun,
                 .counter = on_counter,
                 .early_topics = TOPIC_BIT(recording_found) | TOPIC_BIT(counter)},
    .init = init,
    .deinit = deinit,
    .settle = settle,
};

const struct subject counter_subject = {
    .name = "counter",
    .key = "counters",
    .title = "Counters",
    .modules = {&module},
    .needs_every_row = true,
    .has_named_gaps = true,
    .hiding_aspects = OF_ASPECT(EVENTS),
};
