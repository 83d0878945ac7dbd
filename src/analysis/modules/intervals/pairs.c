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
#define QUEUED_BEFORE_START                                                                        \
    "first events from before the trace may have been waiting; a {key} would tell"

/* One thread's unanswered first events, or those of all while they are pooled. */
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
    bool is_pooled; /* Nobody knows whose first events are left, so there is one backlog. */
    bool has_queued;
    bool has_answered;
    bool has_crossed;           /* One thread or handler has answered another's first event. */
    bool may_have_queued;       /* It did so without having waited for that. */
    const struct thread *woken; /* By the sender of the newest first event, since that. */
    bool has_cut;          /* At a gap, which may later turn out to have hidden neither event. */
    bool has_older_thread; /* It may have sent first events before the recording. */
    int64_t doubt_ns;      /* A first event since then may be waiting unseen. Or UNBOUNDED. */
};

static void clear_backlog(struct backlog_of_thread *backlog)
{
    g_array_unref(backlog->times);
}

struct pairs *pairs_create(struct analysis *analysis, const struct interval *interval)
{
    struct pairs *pairs = g_new(struct pairs, 1);
    *pairs = (struct pairs){
        .analysis = analysis,
        .interval = interval,
        .backlogs = g_array_new(false, false, sizeof(struct backlog_of_thread)),
        .doubt_ns = UNBOUNDED,
    };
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
        if (pairs->is_pooled || backlog_at(pairs, i)->thread == thread)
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

static struct backlog_of_thread *add_backlog(struct pairs *pairs, const struct passage *passage)
{
    struct backlog_of_thread added = {passage->thread, g_array_new(false, false, sizeof(int64_t)),
                                      passage->time_ns, .fresh_ns = NO_TIME};
    g_array_append_val(pairs->backlogs, added);
    return backlog_at(pairs, pairs->backlogs->len - 1);
}

static void open_interval(struct pairs *pairs, const struct passage *passage)
{
    int64_t now_ns = passage->time_ns;
    if (gap_set_covers(interval_gaps(pairs->interval, passage->span), now_ns))
        return;
    struct backlog_of_thread *backlog = find_backlog(pairs, passage->thread);
    if (backlog ? backlog->times->len >= MAX_BACKLOG_LENGTH
                : pairs->backlogs->len == MAX_BACKLOGS) {
        struct interval_times *part = row_part(pairs->analysis, pairs->interval->row);
        allow_unseen(&part->duration, UNBOUNDED, false, "too many first events were unanswered");
        if (!backlog)
            return;
        g_array_remove_range(backlog->times, 0, MAX_BACKLOG_LENGTH / 2);
    }
    if (!backlog)
        backlog = add_backlog(pairs, passage);
    pairs->has_queued |= backlog->times->len > 0;
    pairs->woken = NULL;
    if (backlog->fresh_ns == NO_TIME) {
        backlog->fresh_ns = now_ns;
        backlog->thread = passage->thread;
    }
    g_array_append_val(backlog->times, now_ns);
}

static int compare_times(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

static void merge_backlog(struct backlog_of_thread *pool, const struct backlog_of_thread *other)
{
    if (other->fresh_ns != NO_TIME &&
        (pool->fresh_ns == NO_TIME || other->fresh_ns < pool->fresh_ns)) {
        pool->fresh_ns = other->fresh_ns;
        pool->thread = other->thread;
    }
    if (duration_ns(&other->longest) > duration_ns(&pool->longest))
        pool->longest = other->longest;
    pool->oldest_ns = MIN(pool->oldest_ns, other->oldest_ns);
    g_array_append_vals(pool->times, other->times->data, other->times->len);
}

/* For an answer from another thread. It may be to any, so all share their doubts from here on. */
static void pool_backlogs(struct pairs *pairs)
{
    struct backlog_of_thread *pool = backlog_at(pairs, 0);
    if (pairs->backlogs->len == 1)
        return;
    for (unsigned i = 1; i < pairs->backlogs->len; i++)
        merge_backlog(pool, backlog_at(pairs, i));
    g_array_sort(pool->times, compare_times);
    g_array_set_size(pairs->backlogs, 1);
    pairs->is_pooled = pairs->has_queued = true;
}

static void answer(struct pairs *pairs, const struct passage *passage)
{
    struct backlog_of_thread *backlog = find_backlog(pairs, passage->thread);
    if (!backlog) {
        pairs->may_have_queued |=
            !pairs->has_crossed && (!passage->thread || passage->thread != pairs->woken);
        pairs->has_crossed = true;
        pool_backlogs(pairs);
        backlog = backlog_at(pairs, 0);
    }
    int64_t now_ns = passage->time_ns;
    int64_t newest_ns = time_at(backlog, backlog->times->len - 1);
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
    pairs->has_answered = true;
    g_array_remove_index(backlog->times, 0);
    if (backlog->times->len > 0)
        return;
    if (pairs->has_queued && backlog->longest.extent == EXTENT_MARGINAL)
        time_interval(pairs, backlog->longest, passage->thread, NULL);
    pairs->is_pooled = false;
    g_array_remove_index(pairs->backlogs, (unsigned)(backlog - backlog_at(pairs, 0)));
}

/* An event that is both ends answers before it asks. */
void pairs_pass(struct pairs *pairs, const struct passage *passage)
{
    const struct thread *thread = passage->thread;
    pairs->has_older_thread |= thread ? thread->id > 0 && !thread->is_seen_from_creation
                                      : passage->span->has_older_threads;
    if (passage->hops & 2 && pairs->backlogs->len > 0)
        answer(pairs, passage);
    else if (passage->hops == 2) /* Its first event was waiting beside one that was seen. */
        pairs->may_have_queued |= pairs->has_answered;
    if (passage->hops & 1)
        open_interval(pairs, passage);
}

void pairs_wake(struct pairs *pairs, const struct wakeup *wakeup)
{
    if (!pairs->woken && find_backlog(pairs, wakeup->waker))
        pairs->woken = wakeup->thread;
}

/* Only a first event with no second after it is sure to be unanswered. */
static void end_backlog(struct pairs *pairs, const struct backlog_of_thread *backlog,
                        enum extent extent, int64_t end_ns)
{
    for (unsigned i = 0; i < backlog->times->len; i++) {
        bool is_sure = i == 0 && backlog->fresh_ns != NO_TIME;
        int64_t begin_ns = is_sure ? backlog->fresh_ns : backlog->oldest_ns;
        struct duration duration = {extent, begin_ns, MAX(end_ns, begin_ns), 0,
                                    begin_ns - backlog->oldest_ns};
        duration.shorter_ns = is_sure ? 0 : duration_ns(&duration);
        time_interval(pairs, duration, backlog->thread, NULL);
    }
}

static void end_backlogs(struct pairs *pairs, enum extent extent, int64_t end_ns)
{
    for (unsigned i = 0; i < pairs->backlogs->len; i++)
        end_backlog(pairs, backlog_at(pairs, i), extent, end_ns);
    g_array_set_size(pairs->backlogs, 0);
    pairs->is_pooled = false;
}

void pairs_begin_gap(struct pairs *pairs, const struct gap *gap)
{
    int64_t doubt_ns = MIN(pairs->doubt_ns, gap->begin_ns);
    for (unsigned i = 0; i < pairs->backlogs->len; i++)
        doubt_ns = MIN(doubt_ns, backlog_at(pairs, i)->oldest_ns);
    pairs->doubt_ns = doubt_ns;
    pairs->has_cut |= pairs->backlogs->len > 0;
    end_backlogs(pairs, EXTENT_CUT, gap->begin_ns);
}

void pairs_begin_recording(struct pairs *pairs)
{
    pairs->doubt_ns = UNBOUNDED;
    pairs->is_pooled = pairs->has_cut = pairs->has_older_thread = false;
    pairs->has_answered = pairs->has_crossed = pairs->may_have_queued = false;
    g_array_set_size(pairs->backlogs, 0);
}

/* Any second event may have answered one that went unseen, and left the seen one waiting. */
static void doubt_pairing(struct pairs *pairs, const struct recording_span *span, int64_t since_ns,
                          const char *cause)
{
    struct interval_times *part = row_part(pairs->analysis, pairs->interval->row);
    const struct gap_set *gaps = interval_gaps(pairs->interval, span);
    if (!span->is_chosen)
        return;
    allow_unseen(&part->duration, gap_set_longest_between(gaps, since_ns, span->end_ns), false,
                 cause);
    distribution_doubt_whole(part->duration, cause);
    part->count.below =
        cause || since_ns < span->chosen_begin_ns ? part->count.value : part->count.below;
    part->count.above = UNBOUNDED;
}

/* A first event in a gap may be unanswered for good. So may an earlier one, where they queue up. */
void pairs_end_recording(struct pairs *pairs, const struct recording_span *span)
{
    end_backlogs(pairs, EXTENT_OPEN, span->end_ns);
    if (pairs->doubt_ns != UNBOUNDED && interval_gaps(pairs->interval, span)->clear_ns != NO_TIME)
        doubt_pairing(pairs, span, pairs->doubt_ns, NULL);
    else if (pairs->has_cut)
        doubt_pairing(pairs, span, pairs->doubt_ns, "a gap began before both events had been seen");
    if ((pairs->has_queued || (pairs->may_have_queued && span->evidence & HAS_SWITCHES)) &&
        pairs->has_older_thread)
        doubt_pairing(pairs, span, span->start_ns, QUEUED_BEFORE_START);
}
