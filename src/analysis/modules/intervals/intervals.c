/* The time from one event or call to another, through any hops between. */
#include "analysis/modules/intervals/crossings.h"
#include "analysis/modules/intervals/hop_text.h"
#include "analysis/modules/intervals/pairs.h"
#include "analysis/modules/subjects.h"

#define NO_KEY_FIELD "a hop's event has no integer or text with the key's name"

struct intervals {
    struct analysis analysis;
    struct selectors *selectors;
    GPtrArray *list;
    struct wakings *wakings; /* NULL unless the worst cases are to be explained. */
};

static const struct column columns[] = {
    {"duration", "duration", CELL(interval_times, duration), UNIT_NS,
     IS_DISTRIBUTION | IS_BOUNDED | IS_EXPLAINED | IS_PROMINENT, "Intervals", .title = "Duration"},
    {"dropped", "dropped", CELL(interval_times, dropped), UNIT_COUNT,
     STARTS_UNKNOWN | IS_BOUNDED | IS_FIRST_SEEN | IS_FAULT_COUNT, "Items", .title = "Dropped",
     .aspects = OF_ASPECT(EVENTS), .cause = "some that have not arrived may still be under way",
     .absence =
         "only a key tells which items were dropped, as in send{sequence}..receive{sequence}"},
    {"count", "count", CELL(interval_times, count), UNIT_COUNT, 0, "Items", "arrived", "Count",
     .aspects = OF_ASPECT(EVENTS)},
    {0},
};

static void pass(struct intervals *self, struct interval *interval, struct passage *passage,
                 const struct event *event)
{
    if (interval->pairs)
        pairs_pass(interval->pairs, passage);
    else
        items_pass(interval->items, passage, interval_gaps(interval, passage->span)->clear_ns);
    if (interval->crossings)
        crossings_add(interval->crossings, passage, event);
    ((struct interval_times *)row_part(&self->analysis, interval->row))->seen_hops |= passage->hops;
}

/* The selectors of one interval come together. One event may be several of its hops. */
static void take_event(struct intervals *self, struct selector *const *each,
                       const struct occurrence *occurrence)
{
    const struct cpu *cpu = occurrence->cpu;
    struct passage passage = {occurrence->time_ns, 0, 0, cpu->span, occurrence->thread, cpu,
                              self->wakings};
    for (; *each; each++) {
        struct hop *hop = (*each)->owner;
        uint64_t key = 0;
        bool is_hop = selector_accepts(*each, occurrence->event);
        if (is_hop && hop->key && !hop_read_key(hop, occurrence->event, &key)) {
            ((struct interval_times *)row_part(&self->analysis, hop->interval->row))->obstacle =
                NO_KEY_FIELD;
        } else if (is_hop) {
            if (passage.hops && key != passage.key) {
                pass(self, hop->interval, &passage, occurrence->event);
                passage.hops = 0;
            }
            passage.key = key;
            passage.hops |= 1U << hop->index;
        }
        if (passage.hops &&
            (!each[1] || ((struct hop *)each[1]->owner)->interval != hop->interval)) {
            pass(self, hop->interval, &passage, occurrence->event);
            passage.hops = 0;
        }
    }
}

static void on_any_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct intervals *self = (struct intervals *)observer;
    struct selector *const *found = selectors_of_occurrence(self->selectors, occurrence);
    if (*found)
        take_event(self, found, occurrence);
}

static void on_wakeup(struct observer *observer, const struct wakeup *wakeup)
{
    struct intervals *self = (struct intervals *)observer;
    if (self->wakings)
        wakings_add(self->wakings, wakeup);
    for (unsigned i = 0; i < self->list->len; i++) {
        const struct interval *interval = self->list->pdata[i];
        if (interval->pairs)
            pairs_wake(interval->pairs, wakeup);
    }
}

static void on_gap_begun(struct observer *observer, const struct gap *gap)
{
    struct intervals *self = (struct intervals *)observer;
    selectors_begin_gap(self->selectors, gap);
    for (unsigned i = 0; i < self->list->len; i++) {
        struct interval *interval = self->list->pdata[i];
        if (interval_gaps(interval, current_span(&self->analysis))->clear_ns < gap->end_ns)
            continue;
        interval->first_gap_ns = MIN(interval->first_gap_ns, gap->begin_ns);
        if (interval->pairs)
            pairs_begin_gap(interval->pairs, gap);
    }
}

static void on_gap_closed(struct observer *observer, const struct gap *gap)
{
    selectors_close_gap(((struct intervals *)observer)->selectors, gap);
}

static void on_recording_found(struct observer *observer, const struct recording_span *span)
{
    struct intervals *self = (struct intervals *)observer;
    selectors_begin_recording(self->selectors);
    for (unsigned i = 0; i < self->list->len; i++) {
        struct interval *interval = self->list->pdata[i];
        if (!interval->row || interval->row->machine != span->machine)
            interval->row = table_add_row(self->analysis.table, interval, span->machine, NULL);
        interval->first_gap_ns = UNBOUNDED;
        g_clear_pointer(&interval->items, items_destroy);
        if (interval->pairs)
            pairs_begin_recording(interval->pairs);
        else
            interval->items = items_create(&self->analysis, interval);
    }
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct intervals *self = (struct intervals *)observer;
    for (unsigned i = 0; i < self->list->len; i++) {
        struct interval *interval = self->list->pdata[i];
        const struct gap_set *gaps = interval_gaps(interval, span);
        struct chain_coverage coverage = {span->begin_ns,        span->end_ns,
                                          span->chosen_begin_ns, interval->first_gap_ns,
                                          gaps->clear_ns,        gaps->unknown_length_until_ns,
                                          span->goes_on};
        if (interval->pairs)
            pairs_end_recording(interval->pairs, span);
        else if (span->is_chosen)
            items_end(interval->items, &coverage);
        if (interval->crossings && span->is_chosen)
            crossings_end_recording(interval->crossings, span, &coverage);
    }
}

static void interval_destroy(struct interval *interval)
{
    g_clear_pointer(&interval->pairs, pairs_destroy);
    g_clear_pointer(&interval->items, items_destroy);
    g_clear_pointer(&interval->crossings, crossings_destroy);
    g_ptr_array_unref(interval->hops);
    g_free(interval);
}

static bool check_pattern(const char *text, GError **error)
{
    g_autoptr(GPtrArray) hops = hops_parse(text, error);
    return hops != NULL;
}

/* An event ends an item before it begins one, so the last hop's selector comes first. */
static bool add_selectors(struct intervals *self, struct interval *interval, GError **error)
{
    for (unsigned i = interval->hops->len; i-- > 0;) {
        struct hop *hop = interval->hops->pdata[i];
        hop->interval = interval;
        hop->selector = selectors_add(self->selectors, hop->text, strlen(hop->text), hop, error);
        if (!hop->selector)
            return false;
    }
    return true;
}

static bool add_interval(struct intervals *self, const char *text, GError **error)
{
    GPtrArray *hops = hops_parse(text, error);
    if (!hops)
        return false;
    struct interval *interval = g_new(struct interval, 1);
    *interval =
        (struct interval){text, hops, ((struct hop *)hops->pdata[0])->key != NULL, .row = NULL};
    g_ptr_array_add(self->list, interval);
    if (!interval->has_keys && hops->len == 2)
        interval->pairs = pairs_create(&self->analysis, interval);
    if (interval->has_keys && self->analysis.figures->options.has_several_machines)
        interval->crossings = crossings_create();
    return add_selectors(self, interval, error);
}

static bool init(struct analysis *analysis, GError **error)
{
    struct intervals *self = (struct intervals *)analysis;
    const GArray *requests = analysis->figures->options.requests;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    self->selectors = selectors_create(analysis->figures);
    self->list = g_ptr_array_new_with_free_func((GDestroyNotify)interval_destroy);
    for (unsigned i = 0; requests && i < requests->len; i++) {
        const struct request *request = &g_array_index(requests, struct request, i);
        if (request->subject == &interval_subject &&
            g_hash_table_add(known, (char *)request->pattern) &&
            !add_interval(self, request->pattern, error))
            return false;
    }
    if (self->list->len == 0)
        return true;
    analysis->observer.any_event = on_any_event;
    analysis->observer.wakeup = on_wakeup;
    if (figures_explain(analysis->figures, columns))
        self->wakings = wakings_create();
    return true;
}

static void deinit(struct analysis *analysis)
{
    struct intervals *self = (struct intervals *)analysis;
    g_clear_pointer(&self->selectors, selectors_destroy);
    g_clear_pointer(&self->list, g_ptr_array_unref);
    g_clear_pointer(&self->wakings, wakings_destroy);
}

static void deinit_part(struct analysis *analysis, void *part)
{
    interval_forget_legs(analysis, part);
}

static void settle(struct analysis *analysis, struct row *row)
{
    struct interval_times *part = row_part(analysis, row);
    if (part->obstacle) {
        interval_forget_legs(analysis, part);
        measure_afresh(analysis, &part->duration);
        allow_unseen(&part->duration, UNBOUNDED, false, part->obstacle);
        part->count = part->dropped = (struct number){0, 0, UNBOUNDED};
    }
    hops_settle(analysis, row);
}

static const struct instance *find_instance(const struct analysis *analysis, const struct row *row,
                                            const struct column *column)
{
    const struct interval_times *part = row_part(analysis, row);
    bool has_drop = part->first_drop.span && !part->obstacle;
    return has_drop && row_cell(row, column) == &part->dropped ? &part->first_drop : NULL;
}

static void conclude(const struct analysis *analysis, struct report *report)
{
    selectors_conclude(((const struct intervals *)analysis)->selectors, report);
    for (unsigned i = 0; i < analysis->table->rows->len; i++) {
        const struct row *row = analysis->table->rows->pdata[i];
        const struct interval_times *part = row_part(analysis, row);
        if (part->obstacle)
            report_add(report, REPORT_WARNING, "'%s' cannot be measured: %s", row->name,
                       part->obstacle);
    }
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct interval_times),
    .state_size = sizeof(struct intervals),
    .observer = {.recording_found = on_recording_found,
                 .recording_ended = on_recording_ended,
                 .gap_begun = on_gap_begun,
                 .gap_closed = on_gap_closed,
                 .early_topics = SELECTOR_TOPICS | TOPIC_BIT(wakeup)},
    .init = init,
    .deinit = deinit,
    .deinit_part = deinit_part,
    .settle = settle,
    .conclude = conclude,
    .add_json = hops_add_json,
    .find_instance = find_instance,
    .list_portions = hops_list_portions,
};

static struct interval_times *part_at(const struct table *table, unsigned at)
{
    return row_part(table->analyses[0], table->all_rows->pdata[at]);
}

static bool is_row_of(const struct table *table, unsigned at, const struct interval *interval)
{
    return ((const struct row *)table->all_rows->pdata[at])->entity == interval;
}

/* It does if all machines together have every hop, and none alone has. */
static bool crosses_machines(const struct table *table, const struct interval *interval)
{
    uint32_t seen = 0;
    for (unsigned i = 0; i < table->all_rows->len; i++) {
        uint32_t own = is_row_of(table, i, interval) ? part_at(table, i)->seen_hops : 0;
        if (own == interval_all_hops(interval))
            return false;
        seen |= own;
    }
    return seen == interval_all_hops(interval);
}

static void add_row_of_all_machines(struct table *table, struct interval *interval)
{
    const char *obstacle = NULL;
    for (unsigned i = 0; i < table->all_rows->len; i++) {
        if (!is_row_of(table, i, interval))
            continue;
        part_at(table, i)->is_replaced = true;
        obstacle = obstacle ?: part_at(table, i)->obstacle;
    }
    interval->row = table_add_row(table, interval, NULL, NULL);
    struct interval_times *part = row_part(table->analyses[0], interval->row);
    part->seen_hops = interval_all_hops(interval);
    part->obstacle =
        crossings_follow(interval->crossings, table->analyses[0], interval) ?: obstacle;
}

static void add_rows(struct table *table)
{
    const GPtrArray *list = ((struct intervals *)table->analyses[0])->list;
    for (unsigned i = 0; i < list->len; i++) {
        struct interval *interval = list->pdata[i];
        if (interval->crossings && crosses_machines(table, interval))
            add_row_of_all_machines(table, interval);
    }
}

static void identify(struct row *row)
{
    const struct interval *interval = row->entity;
    const struct interval_times *part = row_part(row->table->analyses[0], row);
    if (!part->is_replaced && (!row->machine || row->machine->spans->len > 0))
        row_set_name(row, g_strdup(interval->text), NULL);
    row->is_always_shown = row->needs_exact_name = true;
    row->is_absent = false;
    for (unsigned i = 0; i < interval->hops->len; i++)
        row->is_absent |= !interval_hop(interval, i)->selector->has_matched;
}

const struct subject interval_subject = {
    .name = "interval",
    .alias = "chain",
    .key = "intervals",
    .title = "Intervals",
    .modules = {&module},
    .lists_empty_rows = true,
    .add_rows = add_rows,
    .identify = identify,
    .check_pattern = check_pattern,
};
