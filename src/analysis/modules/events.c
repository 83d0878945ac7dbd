/* The count and the spacing of the application's events, and of any that the user names. */
#include "analysis/modules/selectors.h"
#include "analysis/modules/subjects.h"

struct event_times {
    struct number count;
    struct distribution *spacing;
    struct last_time last;
    const struct thread *last_thread;
    const struct selector *selector; /* If the user named it. */
    bool is_applications;            /* In a trace that has the kernel's own events too. */
};

/* It has a row on each machine. */
struct named_event {
    struct selector *selector;
    struct row *row;
};

struct events {
    struct analysis analysis;
    struct selectors *selectors;
    GHashTable *named;   /* Of struct named_event, by its text. */
    GHashTable *by_name; /* The rows, by their machine and name. */
};

static const struct column columns[] = {
    {"count", "count", CELL(event_times, count), UNIT_COUNT, .title = "Count",
     .aspects = OF_ASPECT(EVENTS)},
    {"spacing", "spacing", CELL(event_times, spacing), UNIT_NS,
     IS_DISTRIBUTION | IS_BOUNDED | IS_EXPLAINED | IS_SPACING, "Events", .title = "Spacing",
     .aspects = OF_ASPECT(EVENTS)},
    {0},
};

static struct row *find_row(struct events *self, const char *name)
{
    const struct recording_span *span = current_span(&self->analysis);
    g_autofree char *key = g_strdup_printf("%u %s", span->machine->index, name);
    struct row *row = g_hash_table_lookup(self->by_name, key);
    if (row)
        return row;
    row = table_add_row(self->analysis.table, strchr(key, ' ') + 1, span->machine, NULL);
    g_hash_table_insert(self->by_name, g_steal_pointer(&key), row);
    struct event_times *part = row_part(&self->analysis, row);
    const struct named_event *named = g_hash_table_lookup(self->named, name);
    const char *prefix = span->capabilities->application_prefix;
    part->selector = named ? named->selector : NULL;
    part->is_applications = prefix && g_str_has_prefix(name, prefix);
    return row;
}

/* Those that hide this event and not all others. */
static inline const struct gap_set *own_gaps(const struct row *row, const struct event_times *part,
                                             const struct recording_span *span)
{
    if (part->selector)
        return &part->selector->gaps;
    return G_UNLIKELY(span->has_named_gaps) ? g_hash_table_lookup(span->named_gaps, row->entity)
                                            : NULL;
}

/* A thread's time explains a spacing only if it recorded both ends. */
static inline void count_event(struct analysis *analysis, const struct row *row,
                               const struct occurrence *occurrence)
{
    struct event_times *part = row_part(analysis, row);
    const struct recording_span *span = occurrence->cpu->span;
    const struct thread *thread = occurrence->thread;
    part->count.value += span->is_chosen;
    measure_spacing(analysis, part, &part->spacing, &part->last, span, occurrence->time_ns,
                    latest_gaps(own_gaps(row, part, span), span),
                    thread == part->last_thread ? thread : NULL);
    part->last_thread = thread;
}

static void on_notable_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct events *self = (struct events *)observer;
    if (!occurrence->is_plain)
        return;
    const struct event_plan *plan = occurrence->event->plan;
    struct row **row = table_place(self->analysis.table, plan->index);
    if (G_UNLIKELY(!*row || (*row)->machine != occurrence->cpu->span->machine))
        *row = find_row(self, plan->name);
    if (G_LIKELY(!((struct event_times *)row_part(&self->analysis, *row))->selector))
        count_event(&self->analysis, *row, occurrence);
}

static void on_any_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct events *self = (struct events *)observer;
    for (struct selector *const *each =
             selectors_of_class(self->selectors, occurrence->event->plan);
         *each; each++) {
        if (selector_accepts(*each, occurrence->event))
            count_event(&self->analysis, ((const struct named_event *)(*each)->owner)->row,
                        occurrence);
    }
}

static void on_recording_found(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    struct events *self = (struct events *)observer;
    const GArray *requests = self->analysis.figures->options.requests;
    selectors_begin_recording(self->selectors);
    for (unsigned i = 0; requests && i < requests->len; i++) {
        const char *text = g_array_index(requests, struct request, i).pattern;
        struct named_event *named = g_hash_table_lookup(self->named, text);
        if (named)
            named->row = find_row(self, text);
    }
}

static void on_gap_begun(struct observer *observer, const struct gap *gap)
{
    selectors_begin_gap(((struct events *)observer)->selectors, gap);
}

static void on_gap_closed(struct observer *observer, const struct gap *gap)
{
    selectors_close_gap(((struct events *)observer)->selectors, gap);
}

/* An event that has come twice, or that the user named, was expected again. */
static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct analysis *analysis = analysis_of(observer);
    for (unsigned i = 0; i < analysis->table->all_rows->len; i++) {
        const struct row *row = analysis->table->all_rows->pdata[i];
        struct event_times *part = row_part(analysis, row);
        if (row->machine != span->machine)
            continue;
        const struct gap_set *own = own_gaps(row, part, span);
        if (own && own->clear_ns > span->chosen_begin_ns)
            part->count.above = UNBOUNDED;
        if (part->selector && part->last.span != span)
            allow_unseen(&part->spacing, span->end_ns - span->begin_ns, true,
                         "the event never came in one of the boots");
        close_spacing(analysis, part, &part->spacing, &part->last, span->end_ns,
                      latest_gaps(own, span),
                      part->selector || part->last.is_repeat || has_instances(part->spacing));
    }
}

/* A rule's glob is for the rows that there are. Any other text names events, of any kind. */
static bool names_events(const struct request *request)
{
    return !request->column || strpbrk(request->pattern, "=<>") ||
           !strpbrk(request->pattern, "*?[");
}

static bool init(struct analysis *analysis, GError **error)
{
    struct events *self = (struct events *)analysis;
    const GArray *requests = analysis->figures->options.requests;
    self->selectors = selectors_create(analysis->figures);
    self->named = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    self->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; requests && i < requests->len; i++) {
        const struct request *request = &g_array_index(requests, struct request, i);
        const char *text = request->pattern;
        if (request->subject != &event_subject || !names_events(request) ||
            g_hash_table_contains(self->named, text))
            continue;
        struct named_event *named = g_new0(struct named_event, 1);
        g_hash_table_insert(self->named, (char *)text, named);
        named->selector = selectors_add(self->selectors, text, strlen(text), named, error);
        if (!named->selector)
            return false;
        analysis->observer.any_event = on_any_event;
    }
    return true;
}

static void deinit(struct analysis *analysis)
{
    struct events *self = (struct events *)analysis;
    g_clear_pointer(&self->selectors, selectors_destroy);
    g_clear_pointer(&self->named, g_hash_table_unref);
    g_clear_pointer(&self->by_name, g_hash_table_unref);
}

static void conclude(const struct analysis *analysis, struct report *report)
{
    selectors_conclude(((const struct events *)analysis)->selectors, report);
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct event_times),
    .state_size = sizeof(struct events),
    .observer = {.notable_event = on_notable_event,
                 .recording_found = on_recording_found,
                 .recording_ended = on_recording_ended,
                 .gap_begun = on_gap_begun,
                 .gap_closed = on_gap_closed,
                 .early_topics = SELECTOR_TOPICS | TOPIC_BIT(notable_event)},
    .init = init,
    .deinit = deinit,
    .conclude = conclude,
};

static void identify(struct row *row)
{
    const struct event_times *part = row_part(row->table->analyses[0], row);
    if (row->machine->spans->len == 0 ||
        (!part->selector && part->count.value == 0 && !part->spacing))
        return;
    row_set_name(row, g_strdup(row->entity), NULL);
    row->is_always_shown = part->selector != NULL;
    row->needs_exact_name = part->selector && strchr(row->name, '[');
    row->is_absent = part->selector && !part->selector->has_matched;
    row->weight = part->count.value + (part->is_applications ? INT64_MAX / 2 : 0);
}

const struct subject event_subject = {
    .name = "event",
    .key = "events",
    .title = "Events",
    .modules = {&module},
    .lists_empty_rows = true,
    .has_named_gaps = true,
    .hiding_aspects = OF_ASPECT(EVENTS),
    .identify = identify,
};
