/*
 * The time from one event to another. Where several first events are waiting, any of them may be
 * the one that a second answers, so the interval's bounds are the newest and the oldest.
 */
#include "analysis/modules/intervals/pairs.h"

#include "analysis/tables/measuring.h"

/* Threads that have unanswered first events, and such events of one thread. */
#define MAX_BACKLOGS 256
#define MAX_BACKLOG_LENGTH 4096

#define AMBIGUOUS                                                                                  \
    "several first events were unanswered at once, and any may be the one; a {key} would tell"

/* One thread's unanswered first events. */
struct backlog_of_thread {
    const struct thread *thread;
    GArray *times;           /* The oldest first, as though each answer took the oldest. */
    int64_t oldest_ns;       /* Any since this one may really be unanswered. */
    int64_t fresh_ns;        /* The oldest since the last answer, or NO_TIME. */
    struct duration longest; /* With each answer taking the oldest, which is the best pairing. */
};

struct pairs {
    struct analysis *analysis;
    const struct interval *interval;
    GArray *backlogs;
    int64_t doubt_ns; /* A first event since then may be waiting unseen. Or UNBOUNDED. */
    bool has_queued;
};

static void clear_backlog(struct backlog_of_thread *backlog)
{
    g_array_unref(backlog->times);
}

struct pairs *pairs_create(struct analysis *analysis, const struct interval *interval)
{
    struct pairs *pairs = g_new(struct pairs, 1);
    *pairs = (struct pairs){analysis, interval,
                            g_array_new(false, false, sizeof(struct backlog_of_thread)), UNBOUNDED,
                            false};
    g_array_set_clear_func(pairs->backlogs, (GDestroyNotify)clear_backlog);
    return pairs;
}

void pairs_destroy(struct pairs *pairs)
{
    g_array_unref(pairs->backlogs);
    g_free(pairs);
}

static struct backlog_of_thread *backlog_at(const struct pairs *pairs, unsigned at)
{
    return &g_array_index(pairs->backlogs, struct backlog_of_thread, at);
}

static int64_t time_at(const struct backlog_of_thread *backlog, unsigned at)
{
    return g_array_index(backlog->times, int64_t, at);
}

static struct backlog_of_thread *find_backlog(const struct pairs *pairs,
                                              const struct thread *thread)
{
    for (unsigned i = 0; i < pairs->backlogs->len; i++) {
        if (backlog_at(pairs, i)->thread == thread)
            return backlog_at(pairs, i);
    }
    return NULL;
}

static void time_interval(const struct pairs *pairs, struct duration duration,
                          const struct thread *thread, GArray *legs)
{
    struct sample sample = sample_of(&duration, thread, NULL);
    sample.cause = AMBIGUOUS;
    interval_measure(pairs->analysis, pairs->interval, sample, current_span(pairs->analysis), legs);
}

static void allow_since(const struct pairs *pairs, int64_t begin_ns, int64_t end_ns)
{
    const struct recording_span *span = current_span(pairs->analysis);
    const struct gap_set *gaps = interval_gaps(pairs->interval, span);
    struct interval_times *part = row_part(pairs->analysis, pairs->interval->row);
    if (span->is_chosen && end_ns > span->chosen_begin_ns && gaps->clear_ns != NO_TIME)
        allow_unseen(&part->duration, gap_set_longest_between(gaps, begin_ns, end_ns), false, NULL);
}

static void open_interval(struct pairs *pairs, const struct passage *passage)
{
    int64_t now_ns = passage->time_ns;
    if (gap_set_covers(interval_gaps(pairs->interval, passage->span), now_ns))
        return;
    struct backlog_of_thread *backlog = find_backlog(pairs, passage->thread);
    if (backlog ? backlog->times->len == MAX_BACKLOG_LENGTH
                : pairs->backlogs->len == MAX_BACKLOGS) {
        struct interval_times *part = row_part(pairs->analysis, pairs->interval->row);
        allow_unseen(&part->duration, UNBOUNDED, false, "too many first events were unanswered");
        if (!backlog)
            return;
        g_array_remove_range(backlog->times, 0, MAX_BACKLOG_LENGTH / 2);
    }
    if (!backlog) {
        struct backlog_of_thread added = {passage->thread, g_array_new(false, false, sizeof now_ns),
                                          now_ns, .fresh_ns = NO_TIME};
        g_array_append_val(pairs->backlogs, added);
        backlog = backlog_at(pairs, pairs->backlogs->len - 1);
    }
    pairs->has_queued |= backlog->times->len > 0;
    backlog->fresh_ns = backlog->fresh_ns == NO_TIME ? now_ns : backlog->fresh_ns;
    g_array_append_val(backlog->times, now_ns);
}

/* For an answer from another thread. It may be to any, so all share their doubts from here on. */
static struct backlog_of_thread *find_oldest(struct pairs *pairs, int64_t *newest_ns)
{
    struct backlog_of_thread *oldest = backlog_at(pairs, 0);
    int64_t oldest_ns = oldest->oldest_ns;
    for (unsigned i = 0; i < pairs->backlogs->len; i++) {
        struct backlog_of_thread *each = backlog_at(pairs, i);
        oldest = time_at(each, 0) < time_at(oldest, 0) ? each : oldest;
        oldest_ns = MIN(oldest_ns, each->oldest_ns);
        *newest_ns = MAX(*newest_ns, time_at(each, each->times->len - 1));
    }
    for (unsigned i = 0; i < pairs->backlogs->len; i++)
        backlog_at(pairs, i)->oldest_ns = oldest_ns;
    return oldest;
}

static void answer(struct pairs *pairs, const struct passage *passage)
{
    struct backlog_of_thread *backlog = find_backlog(pairs, passage->thread);
    int64_t now_ns = passage->time_ns;
    int64_t newest_ns = backlog ? time_at(backlog, backlog->times->len - 1) : NO_TIME;
    if (!backlog)
        backlog = find_oldest(pairs, &newest_ns);
    int64_t begin_ns = backlog->fresh_ns != NO_TIME ? backlog->fresh_ns : time_at(backlog, 0);
    g_autoptr(GArray) legs =
        passage->wakings ? g_array_new(false, false, sizeof(struct leg)) : NULL;
    if (legs)
        interval_add_legs(
            legs, 1, &(struct passage){begin_ns, .span = passage->span, .thread = backlog->thread},
            passage);
    time_interval(pairs,
                  (struct duration){EXTENT_WHOLE, begin_ns, now_ns, newest_ns - begin_ns,
                                    begin_ns - backlog->oldest_ns},
                  passage->thread, legs);
    if (now_ns - time_at(backlog, 0) > duration_ns(&backlog->longest))
        backlog->longest = (struct duration){EXTENT_MARGINAL, time_at(backlog, 0), now_ns, 0, 0};
    backlog->fresh_ns = NO_TIME;
    g_array_remove_index(backlog->times, 0);
    if (backlog->times->len > 0)
        return;
    if (pairs->has_queued && backlog->longest.extent == EXTENT_MARGINAL)
        time_interval(pairs, backlog->longest, passage->thread, NULL);
    g_array_remove_index(pairs->backlogs, (unsigned)(backlog - backlog_at(pairs, 0)));
}

/* An event that is both ends answers before it asks. */
void pairs_pass(struct pairs *pairs, const struct passage *passage)
{
    if (passage->hops & 2 && pairs->backlogs->len > 0)
        answer(pairs, passage);
    if (passage->hops & 1)
        open_interval(pairs, passage);
}

/* Only a first event with no second after it is sure to be unanswered. */
static void end_backlogs(struct pairs *pairs, enum extent extent, int64_t end_ns)
{
    for (unsigned i = 0; i < pairs->backlogs->len; i++) {
        const struct backlog_of_thread *backlog = backlog_at(pairs, i);
        bool is_fresh = backlog->fresh_ns != NO_TIME;
        int64_t begin_ns = is_fresh ? backlog->fresh_ns : backlog->oldest_ns;
        struct duration duration = {is_fresh ? extent : EXTENT_MARGINAL, begin_ns,
                                    MAX(end_ns, begin_ns), is_fresh ? 0 : end_ns - begin_ns,
                                    begin_ns - backlog->oldest_ns};
        time_interval(pairs, duration, backlog->thread, NULL);
    }
    g_array_set_size(pairs->backlogs, 0);
}

void pairs_begin_gap(struct pairs *pairs, const struct gap *gap)
{
    int64_t doubt_ns = MIN(pairs->doubt_ns, gap->begin_ns);
    for (unsigned i = 0; i < pairs->backlogs->len; i++)
        doubt_ns = MIN(doubt_ns, backlog_at(pairs, i)->oldest_ns);
    pairs->doubt_ns = doubt_ns;
    end_backlogs(pairs, EXTENT_CUT, gap->begin_ns);
}

void pairs_begin_recording(struct pairs *pairs)
{
    pairs->doubt_ns = UNBOUNDED;
    g_array_set_size(pairs->backlogs, 0);
}

/* A first event in a gap, of whatever thread, may be unanswered for good. */
void pairs_end_recording(struct pairs *pairs, const struct recording_span *span)
{
    struct interval_times *part = row_part(pairs->analysis, pairs->interval->row);
    end_backlogs(pairs, EXTENT_OPEN, span->end_ns);
    if (pairs->doubt_ns != UNBOUNDED)
        allow_since(pairs, pairs->doubt_ns, span->end_ns);
    if (interval_gaps(pairs->interval, span)->clear_ns > span->chosen_begin_ns)
        part->count.above = UNBOUNDED;
}
