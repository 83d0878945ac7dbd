/* What a thread may have done while it was out of sight, and what is open when it all ends. */
#include "analysis/tracker/tracking.h"

#define BEFORE_START "the thread was active before the trace began"

void thread_forget(struct tracker *tracker, struct thread *thread, int64_t since_ns)
{
    struct thread_scheduling *scheduling = &thread->scheduling;
    if (thread->activity == ACTIVITY_ENDED)
        return;
    if (thread->activity == ACTIVITY_RUNNING || is_left_out(tracker, thread) ||
        gap_set_covers(&tracker->anywhere[ASPECT_CALLS], tracker->now_ns))
        calls_forget(tracker, thread, since_ns, NULL);
    jobs_forget(tracker, thread, since_ns);
    scheduling->next_wait = (struct wait){0};
    if (thread->activity == ACTIVITY_UNKNOWN)
        return;
    if (scheduling->unwoken_ns != NO_TIME)
        thread_doubt_wake(tracker, thread);
    bool waits_for_object = thread->activity == ACTIVITY_BLOCKED && thread->wait.object &&
                            thread->span->capabilities->marks_lock_waits;
    thread->doubt = (struct state_doubt){
        .vacant_ns = tracker->span->vacant_ns,
        .woken_ns =
            scheduling->woken_ns != NO_TIME ? MIN(scheduling->woken_ns, since_ns) : since_ns,
        .blocked_ns =
            waits_for_object ? MIN(thread->object_wait.last_begin_ns, since_ns) : since_ns,
        .was_resting = thread->activity == ACTIVITY_BLOCKED && !thread->wait.is_for_lock &&
                       !thread->jobs.is_periodic,
    };
    object_wait_end(tracker, thread, EXTENT_CUT, since_ns, NULL);
    thread_end_latency(tracker, thread, EXTENT_CUT, since_ns);
    thread_vacate_cpu(tracker, thread);
    thread_end_state(tracker, thread);
    thread->activity = ACTIVITY_UNKNOWN;
    thread->since_ns = since_ns;
    scheduling->early_wake_ns = NO_TIME;
    scheduling->switch_priority = PRIORITY_UNKNOWN;
    scheduling->is_new = false;
}

/* The most of the chosen times that can lie between two times. */
static int64_t chosen_part_ns(const struct tracker *tracker, int64_t begin_ns, int64_t end_ns)
{
    const struct recording_span *span = tracker->span;
    if (end_ns <= span->chosen_begin_ns)
        return 0;
    return longest_between(tracker, ASPECT_WAITS,
                           begin_ns > span->chosen_begin_ns ? begin_ns : span->chosen_begin_ns + 1,
                           end_ns + (begin_ns <= span->chosen_begin_ns));
}

/* Which activities the thread can have had from the last gap up to now. */
struct possibilities {
    bool running;
    bool ready;
    bool blocked;
};

static void tell_unseen_of(struct tracker *tracker, const struct thread *thread,
                           enum unseen_kind kind, int64_t begin_ns, int64_t end_ns, bool has_gap)
{
    if (end_ns > tracker->span->chosen_begin_ns && (has_gap || end_ns > begin_ns))
        tell_unseen(tracker, (struct unseen){kind, thread, .is_marginal = !has_gap,
                                             .cause = has_gap ? NULL : BEFORE_START,
                                             .longest_ns = longest_between(tracker, ASPECT_WAITS,
                                                                           begin_ns, end_ns)});
}

static void tell_unknown_state(struct tracker *tracker, struct thread *thread,
                               struct possibilities may_be, int64_t vacant_ns)
{
    int64_t since_ns = thread->since_ns;
    int64_t now_ns = tracker->now_ns;
    int64_t hidden_ns = hidden_until_ns(tracker, ASPECT_WAITS, since_ns);
    bool has_gap = has_gap_since(tracker, ASPECT_WAITS, since_ns);
    bool has_switch_gap = has_gap_since(tracker, ASPECT_SWITCHES, since_ns);
    int64_t running_end_ns =
        may_be.running ? now_ns : hidden_until_ns(tracker, ASPECT_SWITCHES, since_ns);
    struct unknown_state state = {
        .thread = thread,
        .running_ns = has_switch_gap || may_be.running
                          ? chosen_part_ns(tracker, since_ns, running_end_ns)
                          : 0,
        .ready_ns = chosen_part_ns(tracker, since_ns, may_be.ready ? now_ns : hidden_ns),
        .blocked_ns = chosen_part_ns(tracker, since_ns, may_be.blocked ? now_ns : hidden_ns),
        .hides_switches = has_switch_gap && hidden_ns > tracker->span->chosen_begin_ns,
    };
    if (has_switch_gap || may_be.running)
        thread->last_active_ns =
            longest_between(tracker, ASPECT_SWITCHES, now_ns, now_ns) == UNBOUNDED ? UNBOUNDED
                                                                                   : running_end_ns;
    if (state.running_ns != UNBOUNDED)
        state.running_ns = MIN(state.running_ns, vacant_ns - thread->doubt.vacant_ns);
    NOTIFY(tracker, unknown_state, &state);
    if (!(tracker->span->evidence & HAS_STATES) && tracker->span->evidence & HAS_SWITCHES)
        return;
    if (has_gap || may_be.ready)
        tell_unseen_of(tracker, thread, UNSEEN_LATENCIES, thread->doubt.woken_ns,
                       may_be.ready ? now_ns : hidden_ns, has_gap);
    if (has_gap)
        tell_unseen_of(tracker, thread, UNSEEN_OBJECT_WAITS, thread->doubt.blocked_ns,
                       may_be.blocked ? now_ns : hidden_ns, has_gap);
}

static void reveal_jobs(struct tracker *tracker, struct thread *thread, enum activity activity)
{
    int64_t since_ns = thread->since_ns;
    bool has_gap = has_gap_since(tracker, ASPECT_WAITS, since_ns);
    if (has_gap && thread->jobs.doubt_ns == NO_TIME)
        thread->jobs.doubt_ns = since_ns;
    if (activity != ACTIVITY_BLOCKED) {
        /* With no wake-up since the last gap, it has been active all that time. */
        bool is_certain = activity == ACTIVITY_RUNNING && !thread->scheduling.is_new;
        int64_t time_ns =
            is_certain ? hidden_until_ns(tracker, ASPECT_WAITS, since_ns) : tracker->now_ns;
        jobs_find_active(tracker, thread, time_ns, since_ns,
                         !has_gap && !thread->scheduling.is_new);
        if (has_gap && thread->calls.doubt_ns == NO_TIME)
            thread->calls.doubt_ns = thread->jobs.doubt_ns;
        if (activity == ACTIVITY_RUNNING)
            jobs_start(thread, time_ns);
        return;
    }
    if (infers_period_waits(thread))
        period_waits_wake(tracker, thread);
    /* Even an interrupt may end a wait for a lock, which has then timed out. */
    bool may_wake_from_lock =
        !thread->scheduling.is_new && tracker->class->capabilities->marks_lock_waits;
    if (!has_gap && !thread->scheduling.is_new) { /* It may have waited in mid-job. */
        thread->jobs.unproven_ns = since_ns;
        if (may_wake_from_lock)
            tell_unseen_of(tracker, thread, UNSEEN_OBJECT_WAITS, since_ns, tracker->now_ns, false);
    }
    if (!tracker->class->capabilities->marks_lock_waits)
        jobs_resolve_doubt(tracker, thread, hidden_until_ns(tracker, ASPECT_WAITS, since_ns));
    jobs_find_active(tracker, thread, tracker->now_ns,
                     may_wake_from_lock ? since_ns : tracker->now_ns, false);
}

void thread_reveal(struct tracker *tracker, struct thread *thread, enum activity activity)
{
    /* A new thread is dormant until something starts it. */
    bool is_dormant =
        thread->scheduling.is_new && !has_gap_since(tracker, ASPECT_WAITS, thread->since_ns);
    struct possibilities may_be = {activity == ACTIVITY_RUNNING, activity == ACTIVITY_READY,
                                   activity == ACTIVITY_BLOCKED && !is_dormant};
    tracker->span->has_older_threads |= !thread->is_seen_from_creation;
    tell_unknown_state(tracker, thread, may_be, cpus_survey(tracker).vacant_ns);
    if (may_be.ready)
        thread->scheduling.unseen_ready_ns = tracker->now_ns;
    if (tracker->class->capabilities->has_thread_states)
        reveal_jobs(tracker, thread, activity);
    thread->since_ns = tracker->now_ns;
}

void thread_doubt_wake(struct tracker *tracker, struct thread *thread)
{
    int64_t blocked_ns = thread->scheduling.unwoken_ns;
    int64_t part_ns = chosen_part_ns(tracker, blocked_ns, thread->since_ns);
    struct unknown_state state = {thread, .ready_ns = part_ns, .not_blocked_ns = part_ns};
    thread->scheduling.unwoken_ns = NO_TIME;
    NOTIFY(tracker, unknown_state, &state);
    tell_unseen(tracker, (struct unseen){UNSEEN_LATENCIES, thread, .cause = "a wake-up is missing",
                                         .longest_ns = thread->since_ns - blocked_ns});
}

void thread_doubt_readiness(struct tracker *tracker, const struct thread *thread)
{
    int64_t since_ns = thread->since_ns;
    struct unknown_state state = {thread,
                                  .ready_ns = chosen_part_ns(tracker, since_ns, tracker->now_ns)};
    NOTIFY(tracker, unknown_state, &state);
    tell_unseen_of(tracker, thread, UNSEEN_LATENCIES, thread->doubt.woken_ns, tracker->now_ns,
                   has_gap_since(tracker, ASPECT_WAITS, since_ns));
}

static void close_unknown(struct tracker *tracker, struct thread *thread,
                          const struct cpu_survey *survey)
{
    bool has_gap = has_gap_since(tracker, ASPECT_WAITS, thread->since_ns);
    if (thread->id <= 0 || (thread->scheduling.is_new && !has_gap))
        return;
    thread->may_have_ended_early = has_gap && thread->since_ns < tracker->span->chosen_begin_ns;
    /* It would have run before every CPU fell idle, had it been ready from the start. */
    struct possibilities may_be = {survey->has_vacancy, has_gap || !survey->have_all_idled, true};
    tell_unknown_state(tracker, thread, may_be, survey->vacant_ns);
    if (has_gap && thread->jobs.doubt_ns == NO_TIME)
        thread->jobs.doubt_ns = thread->since_ns;
    else if (!has_gap && (may_be.running || may_be.ready))
        tell_unseen_of(tracker, thread, UNSEEN_JOBS, thread->since_ns, tracker->now_ns, false);
}

static void allow_for_silence(struct tracker *tracker, const struct thread *thread)
{
    int64_t ns = tracker->span->silence_ns;
    struct unknown_state state = {thread, thread->activity == ACTIVITY_RUNNING ? ns : 0,
                                  thread->activity == ACTIVITY_READY ? ns : 0,
                                  .blocked_ns = thread->activity == ACTIVITY_BLOCKED ? ns : 0};
    if (ns > 0)
        NOTIFY(tracker, unknown_state, &state);
}

void thread_close(struct tracker *tracker, struct thread *thread, const struct cpu_survey *survey)
{
    calls_close(tracker, thread);
    if (thread->activity == ACTIVITY_ENDED)
        return;
    if (thread->activity == ACTIVITY_UNKNOWN) {
        struct cpu_survey own = survey ? *survey : cpus_survey(tracker);
        close_unknown(tracker, thread, &own);
    }
    if (thread->scheduling.unwoken_ns != NO_TIME)
        thread_doubt_wake(tracker, thread);
    object_wait_end(tracker, thread, EXTENT_OPEN, tracker->now_ns, NULL);
    thread_end_latency(tracker, thread, EXTENT_OPEN, tracker->now_ns);
    jobs_close(tracker, thread);
    allow_for_silence(tracker, thread);
    thread_vacate_cpu(tracker, thread);
    thread_end_state(tracker, thread);
    thread->activity = ACTIVITY_UNKNOWN;
    thread->since_ns = tracker->now_ns;
}
