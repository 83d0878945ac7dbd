/* The spacing of events, and the intervals between those that the user names. */
#include "analysis/measuring.h"

#include "base/error.h"
#include "read/condition.h"

/* Beyond this many threads with an unanswered first event, further ones are not timed. */
#define MAX_OPEN_INTERVALS 256

struct selector {
    char *text;
    char *glob;
    struct condition *condition; /* Or NULL. */
    bool has_matched;
};

struct opening {
    int64_t time_ns;
    const struct thread *thread;
};

/* The details of a row. The selectors are empty unless the user asked for it. */
struct request {
    struct selector from;
    struct selector to; /* Unused for a spacing. */
    struct last_time last;
    const struct thread *last_thread;
    GArray *openings; /* The oldest first. */
};

/* A request that names a class of events, at one end or at both. */
struct interest {
    struct row *row; /* NULL after the last. */
    bool is_from;
    bool is_to;
};

struct event_figures {
    struct observer observer;
    struct figures *figures;
    GPtrArray *requested; /* Rows. */
    GPtrArray *interests; /* A list for each plan, by its index. */
    GPtrArray *by_plan;
    GHashTable *by_name;
};

static bool selector_init(struct selector *selector, const char *text, size_t length,
                          GError **error)
{
    selector->text = g_strstrip(g_strndup(text, length));
    selector->glob = g_strdup(selector->text);
    char *test = g_str_has_suffix(selector->glob, "]") ? strchr(selector->glob, '[') : NULL;
    if (!test || !strpbrk(test, "=<>")) /* Else the brackets belong to the glob. */
        return *selector->glob || error_set(error, ERROR_USAGE, "an event's name is missing");
    *test++ = '\0';
    test[strlen(test) - 1] = '\0';
    g_strchomp(selector->glob);
    selector->condition = condition_create(test, error);
    return selector->condition != NULL;
}

static void selector_deinit(struct selector *selector)
{
    g_free(selector->text);
    g_free(selector->glob);
    g_clear_pointer(&selector->condition, condition_destroy);
}

static inline bool passes_test(struct selector *selector, const struct event *event)
{
    if (selector->condition && !condition_holds(selector->condition, event))
        return false;
    return selector->has_matched = true;
}

/* A thread's time explains a spacing only if it recorded both ends. */
static void count_event(struct figures *figures, struct row *row,
                        const struct occurrence *occurrence)
{
    struct request *request = row->details;
    const struct thread *thread = occurrence->thread;
    row->cells[SERIES_COUNT].number++;
    measure_spacing(figures, row, SERIES_LENGTH, &request->last, occurrence->time_ns,
                    tracker_clear_ns(figures->tracker),
                    thread == request->last_thread ? thread : NULL);
    request->last_thread = thread;
}

static struct row *find_event_row(struct event_figures *events, const char *name)
{
    struct row *row = g_hash_table_lookup(events->by_name, name);
    if (row)
        return row;
    row = row_create(events->figures, SUBJECT_EVENT, sizeof(struct request));
    row->name = g_strdup(name);
    g_hash_table_insert(events->by_name, row->name, row);
    return row;
}

static void on_notable_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct event_figures *events = (struct event_figures *)observer;
    if (!occurrence->is_plain)
        return;
    const struct event_plan *plan = occurrence->event->plan;
    void **place = array_place(events->by_plan, plan->index);
    if (G_UNLIKELY(!*place))
        *place = find_event_row(events, plan->name);
    struct row *row = *place;
    struct request *request = row->details;
    if (G_LIKELY(!request->from.text))
        count_event(events->figures, row, occurrence);
}

static unsigned find_opening(const GArray *openings, const struct thread *thread)
{
    unsigned at = 0;
    while (at < openings->len && g_array_index(openings, struct opening, at).thread != thread)
        at++;
    return at;
}

static void open_interval(const struct figures *figures, struct row *row,
                          const struct occurrence *occurrence)
{
    GArray *openings = ((struct request *)row->details)->openings;
    if (occurrence->time_ns < tracker_clear_ns(figures->tracker) ||
        find_opening(openings, occurrence->thread) < openings->len)
        return;
    if (openings->len == MAX_OPEN_INTERVALS)
        row->untimed_ns = INT64_MAX;
    else
        g_array_append_val(openings, ((struct opening){occurrence->time_ns, occurrence->thread}));
}

/* The second event answers its own thread's first event, or else the oldest. */
static void close_interval(struct figures *figures, struct row *row,
                           const struct occurrence *occurrence)
{
    GArray *openings = ((struct request *)row->details)->openings;
    unsigned at = find_opening(openings, occurrence->thread);
    at = at < openings->len ? at : 0;
    int64_t begin_ns = g_array_index(openings, struct opening, at).time_ns;
    row->cells[SERIES_COUNT].number++;
    measure(figures, row, SERIES_LENGTH,
            sample_between(MEASURED, begin_ns, occurrence->time_ns, occurrence->thread));
    g_array_remove_index(openings, at);
}

static struct interest *list_interests(const GPtrArray *requested, const char *name)
{
    GArray *list = g_array_new(true, false, sizeof(struct interest));
    for (unsigned i = 0; i < requested->len; i++) {
        struct row *row = requested->pdata[i];
        const struct request *request = row->details;
        struct interest interest = {row, name_matches(request->from.glob, name, NULL),
                                    request->openings &&
                                        name_matches(request->to.glob, name, NULL)};
        if (interest.is_from || interest.is_to)
            g_array_append_val(list, interest);
    }
    return (struct interest *)(void *)g_array_free(list, false);
}

static void on_any_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct event_figures *events = (struct event_figures *)observer;
    const struct event *event = occurrence->event;
    void **place = array_place(events->interests, event->plan->index);
    if (G_UNLIKELY(!*place))
        *place = list_interests(events->requested, event->plan->name);
    for (const struct interest *interest = *place; interest->row; interest++) {
        struct row *row = interest->row;
        struct request *request = row->details;
        GArray *openings = request->openings;
        if (interest->is_to && passes_test(&request->to, event) && openings->len > 0)
            close_interval(events->figures, row, occurrence);
        if (!interest->is_from || !passes_test(&request->from, event))
            continue;
        if (!openings)
            count_event(events->figures, row, occurrence);
        else
            open_interval(events->figures, row, occurrence);
    }
}

static void cut_intervals(struct event_figures *events, int64_t time_ns)
{
    for (unsigned i = 0; i < events->requested->len; i++) {
        struct row *row = events->requested->pdata[i];
        GArray *openings = ((struct request *)row->details)->openings;
        if (!openings)
            continue;
        for (unsigned j = 0; j < openings->len; j++) {
            struct opening opening = g_array_index(openings, struct opening, j);
            measure(events->figures, row, SERIES_LENGTH,
                    sample_between(UNFINISHED, opening.time_ns, time_ns, opening.thread));
        }
        g_array_set_size(openings, 0);
    }
}

static void on_gap(struct observer *observer, const struct gap *gap)
{
    cut_intervals((struct event_figures *)observer, gap->begin_ns);
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    cut_intervals((struct event_figures *)observer, span->end_ns);
}

static bool request_spacing(struct event_figures *events, const char *text, GError **error)
{
    if (g_hash_table_contains(events->by_name, text))
        return true;
    struct row *row = find_event_row(events, text);
    g_ptr_array_add(events->requested, row);
    return selector_init(&((struct request *)row->details)->from, text, strlen(text), error);
}

static bool request_interval(struct event_figures *events, const char *text, GError **error)
{
    const char *dots = strstr(text, "..");
    if (!dots)
        return error_set(error, ERROR_USAGE,
                         "'%s' is not an interval: expected two events, like USER_1..USER_2", text);
    if (g_hash_table_contains(events->by_name, text))
        return true;
    struct row *row = row_create(events->figures, SUBJECT_INTERVAL, sizeof(struct request));
    row->name = g_strdup(text);
    g_hash_table_insert(events->by_name, row->name, row);
    g_ptr_array_add(events->requested, row);
    struct request *request = row->details;
    request->openings = g_array_new(false, false, sizeof(struct opening));
    return selector_init(&request->from, text, (size_t)(dots - text), error) &&
           selector_init(&request->to, dots + 2, strlen(dots + 2), error);
}

struct event_figures *event_figures_create(struct figures *figures, struct tracker *tracker,
                                           GError **error)
{
    AUTO(event_figures) events = g_new(struct event_figures, 1);
    *events = (struct event_figures){
        .observer = {.notable_event = on_notable_event,
                     .gap = on_gap,
                     .recording_ended = on_recording_ended},
        .figures = figures,
        .requested = g_ptr_array_new(),
        .interests = g_ptr_array_new_with_free_func(g_free),
        .by_plan = g_ptr_array_new(),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
    };
    const struct figures_options *options = &figures->options;
    for (unsigned i = 0; options->intervals && i < options->intervals->len; i++) {
        if (!request_interval(events, options->intervals->pdata[i], error))
            return NULL;
    }
    for (unsigned i = 0; options->spacings && i < options->spacings->len; i++) {
        if (!request_spacing(events, options->spacings->pdata[i], error))
            return NULL;
    }
    if (events->requested->len > 0)
        events->observer.any_event = on_any_event;
    tracker_add_observer(tracker, &events->observer);
    return g_steal_pointer(&events);
}

void event_figures_destroy(struct event_figures *events)
{
    for (unsigned i = 0; i < events->requested->len; i++) {
        struct request *request = ((struct row *)events->requested->pdata[i])->details;
        selector_deinit(&request->from);
        selector_deinit(&request->to);
        g_clear_pointer(&request->openings, g_array_unref);
    }
    g_ptr_array_unref(events->requested);
    g_ptr_array_unref(events->interests);
    g_ptr_array_unref(events->by_plan);
    g_hash_table_unref(events->by_name);
    g_free(events);
}

static void conclude_selector(const struct selector *selector, struct report *report)
{
    if (selector->text && !selector->has_matched)
        report_add(report, REPORT_WARNING, "no event matches '%s'", selector->text);
    if (selector->condition)
        condition_conclude(selector->condition, report);
}

void event_figures_conclude(const struct event_figures *events, struct report *report)
{
    for (unsigned i = 0; i < events->requested->len; i++) {
        const struct request *request = ((struct row *)events->requested->pdata[i])->details;
        conclude_selector(&request->from, report);
        conclude_selector(&request->to, report);
    }
}

bool event_row_is_requested(const struct row *row)
{
    return ((const struct request *)row->details)->from.text != NULL;
}

bool event_row_has_matched(const struct row *row)
{
    const struct request *request = row->details;
    return !request->from.text ||
           (request->from.has_matched && (!request->to.text || request->to.has_matched));
}

static bool any_has_test(const GPtrArray *texts)
{
    for (unsigned i = 0; texts && i < texts->len; i++) {
        if (strchr(texts->pdata[i], '['))
            return true;
    }
    return false;
}

bool figures_read_fields(const struct figures_options *options)
{
    return any_has_test(options->intervals) || any_has_test(options->spacings);
}
