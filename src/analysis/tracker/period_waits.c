/*
 * Tells a thread's wait for its period from its waits in mid-job, for a source that has no
 * period_wait event. The wait for the period is the one that the next release ends. Where the
 * events allow both readings, the job gets both lengths as its bounds.
 */
#include "analysis/tracker/tracking.h"

/* As shares of the period: how soon a release's own wake-up follows it, and how early that is. */
#define PROMPT_SHARE 64
#define EARLY_SHARE 16

struct period_clues {
    int64_t wait_ns;  /* Of the thread's latest wait, if that may be the one. Or NO_TIME. */
    int64_t woken_ns; /* The end of that wait, or NO_TIME. */
    int64_t released_ns;
    struct wait wait;
    struct wait known_wait; /* The last that was for the period, if `has_known_wait`. */
    unsigned releases;      /* Since the wait began. */
    unsigned waits;         /* In this job, */
    unsigned most_waits;    /* and in any earlier one. */
    bool has_known_wait;
    bool reports_own_releases;
};

struct period_clues *period_clues_create(void)
{
    struct period_clues *clues = g_new(struct period_clues, 1);
    *clues = (struct period_clues){.wait_ns = NO_TIME, .woken_ns = NO_TIME};
    return clues;
}

static const struct release *newest(const struct thread *thread)
{
    return &thread->jobs.releases[thread->jobs.count - 1];
}

/* Such a kernel reports every release and miss as it is due, and names the wait for the period. */
static const char *kernel_reason(const struct thread *thread)
{
    return thread->span->capabilities->period_wait_reason;
}

static bool is_overdue(const struct tracker *tracker, const struct thread *thread)
{
    const struct release *release = newest(thread);
    return tracker->now_ns - release->time_ns > release->period_ns + release->period_ns / 2;
}

static unsigned count_released_before_wait(const struct thread *thread)
{
    return thread->jobs.count - MIN(thread->jobs.clues->releases, thread->jobs.count);
}

/* The open jobs may have ended at the latest wait. */
static void allow_end_at_wait(struct thread *thread)
{
    struct period_clues *clues = thread->jobs.clues;
    for (unsigned i = 0; clues->wait_ns != NO_TIME && i < count_released_before_wait(thread); i++) {
        if (thread->jobs.releases[i].maybe_end_ns == NO_TIME)
            thread->jobs.releases[i].maybe_end_ns = clues->wait_ns;
    }
    clues->wait_ns = NO_TIME;
}

/* The latest wait was for the period, so the jobs before it ended there. */
static void confirm(struct tracker *tracker, struct thread *thread, int64_t clear_ns)
{
    struct period_clues *clues = thread->jobs.clues;
    if (clues->wait_ns != NO_TIME) {
        clues->known_wait = clues->wait;
        clues->has_known_wait = true;
        clues->most_waits = MAX(clues->most_waits, clues->waits);
        clear_ns = clues->wait_ns;
    }
    jobs_end(tracker, thread, count_released_before_wait(thread), EXTENT_WHOLE, clear_ns);
    jobs_resolve_doubt(tracker, thread, clear_ns);
    clues->wait_ns = NO_TIME;
    clues->waits = 0;
}

void period_waits_block(struct tracker *tracker, struct thread *thread)
{
    struct job_queue *jobs = &thread->jobs;
    struct period_clues *clues = jobs->clues;
    if (clues->wait_ns != NO_TIME && jobs->count > 0 && is_overdue(tracker, thread))
        allow_end_at_wait(thread); /* No release followed the last wait: did the period stop? */
    clues->wait_ns = tracker->now_ns;
    clues->woken_ns = NO_TIME;
    clues->wait = thread->wait;
    clues->releases = 0;
    clues->waits++;
    if (kernel_reason(thread) && g_strcmp0(kernel_reason(thread), thread->wait.reason) == 0) {
        confirm(tracker, thread, tracker->now_ns);
    } else if (jobs->count > 0 && newest(thread)->period_ns == 0) {
        jobs_end(tracker, thread, jobs->count, EXTENT_WHOLE, tracker->now_ns);
    } else if (jobs->count > 0 && kernel_reason(thread) && is_overdue(tracker, thread)) {
        /* With no miss, the period was cancelled at some time before it ran out. */
        tell_unseen(tracker, (struct unseen){UNSEEN_JOBS, thread, .is_marginal = true,
                                             .longest_ns = newest(thread)->period_ns,
                                             .cause = "the trace does not show when the period "
                                                      "was cancelled"});
        jobs->count = 0;
        jobs->is_periodic = false;
    }
}

void period_waits_miss(struct thread *thread)
{
    thread->jobs.clues->wait_ns = NO_TIME;
}

static bool follows_release_promptly(const struct tracker *tracker, const struct thread *thread)
{
    const struct period_clues *clues = thread->jobs.clues;
    const struct cpu *cpu = tracker->cpu;
    int64_t prompt_ns = newest(thread)->period_ns / PROMPT_SHARE;
    if (thread->jobs.missed_ns >= clues->released_ns - prompt_ns ||
        gaps_in_waits(tracker, thread)->clear_ns >= clues->released_ns - prompt_ns)
        return false;
    return tracker->now_ns - clues->released_ns <= prompt_ns ||
           (cpu->depth > 0 && cpu->levels[cpu->depth].begin_ns <= clues->released_ns);
}

void period_waits_wake(struct tracker *tracker, struct thread *thread)
{
    struct period_clues *clues = thread->jobs.clues;
    bool is_candidate = clues->wait_ns != NO_TIME;
    clues->woken_ns = tracker->now_ns;
    if (thread->jobs.count == 0)
        return;
    if (thread->activity == ACTIVITY_UNKNOWN && follows_release_promptly(tracker, thread)) {
        clues->releases = 1;
        confirm(tracker, thread, newest(thread)->time_ns);
    } else if (is_candidate && clues->releases == 1 && follows_release_promptly(tracker, thread)) {
        confirm(tracker, thread, tracker->now_ns);
    } else if (is_candidate && clues->releases > 0) {
        allow_end_at_wait(thread);
    } else if (is_candidate && kernel_reason(thread) && is_overdue(tracker, thread)) {
        confirm(tracker, thread, tracker->now_ns); /* With no miss, the period was cancelled. */
        thread->jobs.is_periodic = false;
    }
}

/* A thread may report its release itself, once its wait for it is over. */
void period_waits_release(struct tracker *tracker, struct thread *thread, struct release *release)
{
    struct period_clues *clues = thread->jobs.clues;
    const struct cpu *cpu = tracker->cpu;
    bool is_own = cpu->thread == thread && cpu->depth == 0;
    bool follows_wake = clues->wait_ns != NO_TIME && clues->woken_ns != NO_TIME &&
                        !kernel_reason(thread) &&
                        (is_own || thread->scheduling.woken_ns == clues->woken_ns);
    int64_t due_ns = thread->jobs.count > 0 ? newest(thread)->time_ns + newest(thread)->period_ns
                                            : clues->woken_ns;
    if (follows_wake && clues->woken_ns >= due_ns - release->period_ns / EARLY_SHARE) {
        clues->releases = 0;
        clues->reports_own_releases = is_own;
        confirm(tracker, thread, tracker->now_ns);
        release->time_ns = MIN(release->time_ns, clues->woken_ns);
        release->earlier_ns = 0;
        release->start_ns = is_own ? MAX(thread->since_ns, release->time_ns) : NO_TIME;
    } else if (is_own && thread->jobs.missed_ns > due_ns + release->period_ns / PROMPT_SHARE &&
               thread->jobs.count > 0 && !kernel_reason(thread)) {
        /* No timer reported this miss. The thread did, as it found no time left to wait. */
        jobs_end(tracker, thread, thread->jobs.count, EXTENT_WHOLE, tracker->now_ns);
        release->time_ns = MIN(release->time_ns, due_ns);
        clues->waits = 0;
    } else if (follows_wake && (is_own || clues->reports_own_releases)) {
        allow_end_at_wait(thread);
    } else if (clues->woken_ns != NO_TIME) {
        clues->wait_ns = NO_TIME;
    }
    clues->releases++;
    clues->released_ns = tracker->now_ns;
}

static bool looks_like_known_wait(const struct period_clues *clues)
{
    return clues->wait.reason == clues->known_wait.reason &&
           clues->wait.object == clues->known_wait.object && clues->waits >= clues->most_waits;
}

/* However usual a wait looks, the thread may have hung in it if its release has failed to come. */
static bool seems_to_await_period(const struct thread *thread, int64_t time_ns)
{
    const struct period_clues *clues = thread->jobs.clues;
    const struct release *release = thread->jobs.count > 0 ? newest(thread) : NULL;
    if (release &&
        time_ns - release->time_ns > release->period_ns + release->period_ns / EARLY_SHARE)
        return false;
    return !clues->has_known_wait || looks_like_known_wait(clues);
}

void period_waits_forget(struct tracker *tracker, struct thread *thread, int64_t since_ns)
{
    const struct period_clues *clues = thread->jobs.clues;
    if (clues->wait_ns != NO_TIME && clues->wait_ns <= since_ns && clues->woken_ns == NO_TIME &&
        clues->has_known_wait && seems_to_await_period(thread, since_ns) &&
        thread->jobs.doubt_ns == NO_TIME)
        confirm(tracker, thread, since_ns);
    allow_end_at_wait(thread);
}

/* A kernel that has hung reports no release either, so only a living one shows a cancellation. */
static bool has_skipped_release(const struct tracker *tracker, const struct thread *thread)
{
    int64_t alive_ns = NO_TIME;
    for (unsigned i = 0; i < tracker->present_cpus->len; i++) {
        const struct cpu *cpu = tracker->present_cpus->pdata[i];
        alive_ns = MAX(alive_ns, cpu->switched_ns);
    }
    const struct release *release = newest(thread);
    return alive_ns > release->time_ns + release->period_ns + release->period_ns / 2;
}

/* No release will say what the last wait was for. */
void period_waits_close(struct tracker *tracker, struct thread *thread)
{
    const struct period_clues *clues = thread->jobs.clues;
    if (thread->jobs.count == 0 || clues->wait_ns == NO_TIME)
        return;
    bool is_due = tracker->now_ns - newest(thread)->time_ns > newest(thread)->period_ns;
    bool is_waiting = clues->woken_ns == NO_TIME;
    bool is_done = kernel_reason(thread) ? has_skipped_release(tracker, thread)
                                         : seems_to_await_period(thread, tracker->now_ns);
    if (is_waiting && is_done) {
        thread->jobs.is_periodic = !kernel_reason(thread); /* With no miss, it was cancelled. */
        confirm(tracker, thread, tracker->now_ns);
    } else if (is_due || (!kernel_reason(thread) && (is_waiting || clues->reports_own_releases))) {
        allow_end_at_wait(thread);
    }
}
