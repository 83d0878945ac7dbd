/*
 * The time from one event to another. Where several first events are waiting, any of them may be
 * the one that a second answers, so the interval's bounds are the newest and the oldest.
 */
#include "analysis/modules/selectors.h"
#include "analysis/modules/subjects.h"
#include "base/error.h"

/* Threads that have unanswered first events, and such events of one thread. */
#define MAX_BACKLOGS 256
#define MAX_BACKLOG_LENGTH 4096

#define AMBIGUOUS "several first events were unanswered at once, and any may be the one"

/* One thread's unanswered first events. */
struct backlog_of_thread {
    const struct thread *thread;
    GArray *times;           /* The oldest first, as though each answer took the oldest. */
    int64_t oldest_ns;       /* Any since this one may really be unanswered. */
    int64_t fresh_ns;        /* The oldest since the last answer, or NO_TIME. */
    struct duration longest; /* With each answer taking the oldest, which is the best pairing. */
};

struct interval {
    const char *text;
    struct selector *from;
    struct selector *to;
    struct row *row;
    GArray *backlogs;
    int64_t doubt_ns; /* A first event since then may be waiting unseen. Or NO_TIME. */
    int64_t first_doubt_ns;
    bool has_queued;
};

struct interval_times {
    struct number count;
    struct distribution *duration;
};

struct intervals {
    struct analysis analysis;
    struct selectors *selectors;
    GPtrArray *list;
};

static const struct column columns[] = {
    {"count", "count", CELL(interval_times, count), UNIT_COUNT, .title = "Count",
     .aspects = OF_ASPECT(EVENTS)},
    {"duration", "duration", CELL(interval_times, duration), UNIT_NS,
     IS_DISTRIBUTION | IS_BOUNDED | IS_EXPLAINED | IS_PROMINENT, "Intervals", .title = "Duration",
     .cause = AMBIGUOUS},
    {0},
};

static struct backlog_of_thread *backlog_at(const struct interval *interval, unsigned at)
{
    return &g_array_index(interval->backlogs, struct backlog_of_thread, at);
}

static int64_t time_at(const struct backlog_of_thread *backlog, unsigned at)
{
    return g_array_index(backlog->times, int64_t, at);
}

static struct backlog_of_thread *find_backlog(const struct interval *interval,
                                              const struct thread *thread)
{
    for (unsigned i = 0; i < interval->backlogs->len; i++) {
        if (backlog_at(interval, i)->thread == thread)
            return backlog_at(interval, i);
    }
    return NULL;
}

static const struct gap_set *gaps_of(const struct interval *interval,
                                     const struct recording_span *span)
{
    const struct gap_set *from = &interval->from->gaps;
    const struct gap_set *to = &interval->to->gaps;
    return latest_gaps(from->clear_ns > to->clear_ns ? from : to, span);
}

static void time_interval(struct analysis *analysis, const struct interval *interval,
                          struct duration duration, const struct thread *thread)
{
    const struct recording_span *span = current_span(analysis);
    struct interval_times *part = row_part(analysis, interval->row);
    if (!span->is_chosen || duration.end_ns < span->begin_ns)
        return;
    if (duration.begin_ns < span->begin_ns)
        duration.extent = EXTENT_MARGINAL;
    part->count.value += duration.extent == EXTENT_WHOLE;
    measure(analysis, part, &part->duration, sample_of(&duration, thread, NULL));
}

static void allow_since(struct analysis *analysis, const struct interval *interval,
                        int64_t begin_ns, int64_t end_ns)
{
    const struct recording_span *span = current_span(analysis);
    struct interval_times *part = row_part(analysis, interval->row);
    if (span->is_chosen && end_ns > span->chosen_begin_ns)
        allow_unseen(&part->duration,
                     gap_set_longest_between(gaps_of(interval, span), begin_ns, end_ns), false,
                     NULL);
}

static void open_interval(struct analysis *analysis, struct interval *interval,
                          const struct occurrence *occurrence)
{
    int64_t now_ns = occurrence->time_ns;
    if (gap_set_covers(gaps_of(interval, occurrence->cpu->span), now_ns))
        return;
    struct backlog_of_thread *backlog = find_backlog(interval, occurrence->thread);
    if (backlog ? backlog->times->len == MAX_BACKLOG_LENGTH
                : interval->backlogs->len == MAX_BACKLOGS) {
        struct interval_times *part = row_part(analysis, interval->row);
        allow_unseen(&part->duration, UNBOUNDED, false, "too many first events were unanswered");
        if (!backlog)
            return;
        g_array_remove_range(backlog->times, 0, MAX_BACKLOG_LENGTH / 2);
    }
    if (!backlog) {
        struct backlog_of_thread added = {occurrence->thread,
                                          g_array_new(false, false, sizeof now_ns), now_ns,
                                          .fresh_ns = NO_TIME};
        g_array_append_val(interval->backlogs, added);
        backlog = backlog_at(interval, interval->backlogs->len - 1);
    }
    interval->has_queued |= backlog->times->len > 0;
    backlog->fresh_ns = backlog->fresh_ns == NO_TIME ? now_ns : backlog->fresh_ns;
    g_array_append_val(backlog->times, now_ns);
}

/* For an answer from another thread. It may be to any, so all share their doubts from here on. */
static struct backlog_of_thread *find_oldest(struct interval *interval, int64_t *newest_ns)
{
    struct backlog_of_thread *oldest = backlog_at(interval, 0);
    int64_t oldest_ns = oldest->oldest_ns;
    for (unsigned i = 0; i < interval->backlogs->len; i++) {
        struct backlog_of_thread *each = backlog_at(interval, i);
        oldest = time_at(each, 0) < time_at(oldest, 0) ? each : oldest;
        oldest_ns = MIN(oldest_ns, each->oldest_ns);
        *newest_ns = MAX(*newest_ns, time_at(each, each->times->len - 1));
    }
    for (unsigned i = 0; i < interval->backlogs->len; i++)
        backlog_at(interval, i)->oldest_ns = oldest_ns;
    return oldest;
}

static void answer(struct analysis *analysis, struct interval *interval,
                   const struct occurrence *occurrence)
{
    struct backlog_of_thread *backlog = find_backlog(interval, occurrence->thread);
    int64_t now_ns = occurrence->time_ns;
    int64_t newest_ns = backlog ? time_at(backlog, backlog->times->len - 1) : NO_TIME;
    if (!backlog)
        backlog = find_oldest(interval, &newest_ns);
    int64_t begin_ns = backlog->fresh_ns != NO_TIME ? backlog->fresh_ns : time_at(backlog, 0);
    time_interval(analysis, interval,
                  (struct duration){EXTENT_WHOLE, begin_ns, now_ns, newest_ns - begin_ns,
                                    begin_ns - backlog->oldest_ns},
                  occurrence->thread);
    if (now_ns - time_at(backlog, 0) > duration_ns(&backlog->longest))
        backlog->longest = (struct duration){EXTENT_MARGINAL, time_at(backlog, 0), now_ns, 0, 0};
    backlog->fresh_ns = NO_TIME;
    g_array_remove_index(backlog->times, 0);
    if (backlog->times->len > 0)
        return;
    if (interval->has_queued && backlog->longest.extent == EXTENT_MARGINAL)
        time_interval(analysis, interval, backlog->longest, occurrence->thread);
    g_array_remove_index(interval->backlogs, (unsigned)(backlog - backlog_at(interval, 0)));
}

/* After a gap, a second event may answer a first that was lost. A whole pair shows the end of that.
 */
static void close_interval(struct analysis *analysis, struct interval *interval,
                           const struct occurrence *occurrence)
{
    bool has_first = interval->backlogs->len > 0;
    if (interval->doubt_ns != NO_TIME)
        allow_since(analysis, interval, interval->doubt_ns, occurrence->time_ns);
    if (!has_first)
        return;
    interval->doubt_ns = NO_TIME;
    answer(analysis, interval, occurrence);
}

static void on_any_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct intervals *self = (struct intervals *)observer;
    for (struct selector *const *each =
             selectors_of_class(self->selectors, occurrence->event->plan);
         *each; each++) {
        struct interval *interval = (*each)->owner;
        if (selector_accepts(*each, occurrence->event))
            (*each == interval->to ? close_interval : open_interval)(&self->analysis, interval,
                                                                     occurrence);
    }
}

/* Only a first event with no second after it is sure to be unanswered. */
static void end_backlogs(struct analysis *analysis, struct interval *interval, enum extent extent,
                         int64_t end_ns)
{
    for (unsigned i = 0; i < interval->backlogs->len; i++) {
        const struct backlog_of_thread *backlog = backlog_at(interval, i);
        bool is_fresh = backlog->fresh_ns != NO_TIME;
        int64_t begin_ns = is_fresh ? backlog->fresh_ns : backlog->oldest_ns;
        struct duration duration = {is_fresh ? extent : EXTENT_MARGINAL, begin_ns,
                                    MAX(end_ns, begin_ns), is_fresh ? 0 : end_ns - begin_ns,
                                    begin_ns - backlog->oldest_ns};
        time_interval(analysis, interval, duration, backlog->thread);
    }
    g_array_set_size(interval->backlogs, 0);
}

static void on_gap_begun(struct observer *observer, const struct gap *gap)
{
    struct intervals *self = (struct intervals *)observer;
    selectors_begin_gap(self->selectors, gap);
    for (unsigned i = 0; i < self->list->len; i++) {
        struct interval *interval = self->list->pdata[i];
        if (gaps_of(interval, current_span(&self->analysis))->clear_ns < gap->end_ns)
            continue;
        int64_t doubt_ns = interval->doubt_ns == NO_TIME ? gap->begin_ns : interval->doubt_ns;
        for (unsigned j = 0; j < interval->backlogs->len; j++)
            doubt_ns = MIN(doubt_ns, backlog_at(interval, j)->oldest_ns);
        interval->doubt_ns = doubt_ns;
        interval->first_doubt_ns = MIN(interval->first_doubt_ns, doubt_ns);
        end_backlogs(&self->analysis, interval, EXTENT_CUT, gap->begin_ns);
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
        interval->doubt_ns = NO_TIME;
        interval->first_doubt_ns = UNBOUNDED;
        g_array_set_size(interval->backlogs, 0);
    }
}

/* Where first events queue up, a gap may have left any number in the queue for good. */
static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct intervals *self = (struct intervals *)observer;
    for (unsigned i = 0; i < self->list->len; i++) {
        struct interval *interval = self->list->pdata[i];
        end_backlogs(&self->analysis, interval, EXTENT_OPEN, span->end_ns);
        if (interval->has_queued && interval->first_doubt_ns != UNBOUNDED)
            interval->doubt_ns = interval->first_doubt_ns;
        if (interval->doubt_ns != NO_TIME)
            allow_since(&self->analysis, interval, interval->doubt_ns, span->end_ns);
        if (gaps_of(interval, span)->clear_ns > span->chosen_begin_ns)
            ((struct interval_times *)row_part(&self->analysis, interval->row))->count.above =
                UNBOUNDED;
    }
}

static void clear_backlog(struct backlog_of_thread *backlog)
{
    g_array_unref(backlog->times);
}

static void interval_destroy(struct interval *interval)
{
    g_array_unref(interval->backlogs);
    g_free(interval);
}

static bool check_pattern(const char *text, GError **error)
{
    return strstr(text, "..") ||
           error_set(error, ERROR_USAGE,
                     "'%s' is not an interval: expected two events, like USER_1..USER_2", text);
}

/* An event that is both ends answers before it asks, so the second selector comes first. */
static bool add_interval(struct intervals *self, const char *text, GError **error)
{
    if (!check_pattern(text, error))
        return false;
    const char *dots = strstr(text, "..");
    struct interval *interval = g_new(struct interval, 1);
    *interval = (struct interval){
        text, .backlogs = g_array_new(false, false, sizeof(struct backlog_of_thread))};
    g_array_set_clear_func(interval->backlogs, (GDestroyNotify)clear_backlog);
    g_ptr_array_add(self->list, interval);
    self->analysis.observer.any_event = on_any_event;
    interval->to = selectors_add(self->selectors, dots + 2, strlen(dots + 2), interval, error);
    interval->from =
        interval->to ? selectors_add(self->selectors, text, (size_t)(dots - text), interval, error)
                     : NULL;
    return interval->from != NULL;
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
    return true;
}

static void deinit(struct analysis *analysis)
{
    struct intervals *self = (struct intervals *)analysis;
    g_clear_pointer(&self->selectors, selectors_destroy);
    g_clear_pointer(&self->list, g_ptr_array_unref);
}

static void conclude(const struct analysis *analysis, struct report *report)
{
    selectors_conclude(((const struct intervals *)analysis)->selectors, report);
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct interval_times),
    .state_size = sizeof(struct intervals),
    .observer = {.recording_found = on_recording_found,
                 .recording_ended = on_recording_ended,
                 .gap_begun = on_gap_begun,
                 .gap_closed = on_gap_closed,
                 .early_topics = SELECTOR_TOPICS},
    .init = init,
    .deinit = deinit,
    .conclude = conclude,
};

static void identify(struct row *row)
{
    const struct interval *interval = row->entity;
    if (row->machine->spans->len > 0)
        row_set_name(row, g_strdup(interval->text), NULL);
    row->is_always_shown = row->needs_exact_name = true;
    row->is_absent = !interval->from->has_matched || !interval->to->has_matched;
}

const struct subject interval_subject = {
    .name = "interval",
    .key = "intervals",
    .title = "Intervals",
    .modules = {&module},
    .lists_empty_rows = true,
    .identify = identify,
    .check_pattern = check_pattern,
};
