/* Switches and wake-ups, and the states of threads between them. */
#include "analysis/tracker/tracking.h"

static inline struct state current_state(const struct tracker *tracker, const struct thread *thread)
{
    struct state state = {
        thread, thread->activity, thread->since_ns, tracker->now_ns, thread->cpu, &thread->wait, 0};
    if (thread->activity == ACTIVITY_RUNNING)
        state.interrupted_ns =
            state.end_ns - state.begin_ns -
            (thread_clock_ns(tracker, thread) - thread->scheduling.since_clock_ns);
    return state;
}

struct state tracker_current_state(const struct tracker *tracker, const struct thread *thread)
{
    return current_state(tracker, thread);
}

void thread_end_state(struct tracker *tracker, struct thread *thread)
{
    if (thread->activity < ACTIVITY_RUNNING)
        return;
    if (tracker->now_ns > thread->since_ns) {
        struct state state = current_state(tracker, thread);
        if (thread->activity == ACTIVITY_READY) {
            thread->scheduling.ready_ns += state.end_ns - state.begin_ns;
            thread->last_ready_ns = state.end_ns;
        } else if (thread->activity == ACTIVITY_RUNNING) {
            thread->last_active_ns = state.end_ns;
            if (thread->cpu->is_shown)
                thread->scheduling.shown_ns = state.end_ns;
        }
        NOTIFY(tracker, state, &state);
    }
    thread->since_ns = tracker->now_ns;
    thread->scheduling.since_clock_ns = thread->clock_ns;
}

static inline void set_activity(struct tracker *tracker, struct thread *thread,
                                enum activity activity)
{
    thread_end_state(tracker, thread);
    thread->activity = activity;
    thread->since_ns = tracker->now_ns;
    thread->scheduling.since_clock_ns = thread->clock_ns;
    thread_watch(tracker, thread);
}

void thread_end_latency(struct tracker *tracker, struct thread *thread, enum extent extent,
                        int64_t end_ns)
{
    int64_t woken_ns = thread->scheduling.woken_ns;
    if (woken_ns == NO_TIME)
        return;
    struct latency latency = {thread, thread_duration(tracker, thread, extent, woken_ns, end_ns)};
    thread->scheduling.woken_ns = NO_TIME;
    NOTIFY(tracker, latency, &latency);
}

void thread_vacate_cpu(struct tracker *tracker, struct thread *thread)
{
    if (thread->cpu && thread->cpu->thread == thread) {
        cpu_end_slice(tracker, thread->cpu);
        thread->cpu->thread = NULL;
    }
}

static inline void take_priority(const struct tracker *tracker, struct thread *thread,
                                 unsigned field)
{
    if (has_field(tracker, field))
        thread->priority = priority_in(tracker, field);
}

/* The thread's wait is over. A wait for anything but a lock was between two jobs. */
static inline void end_wait(struct tracker *tracker, struct thread *thread,
                            const struct thread *waker, int64_t earliest_ns)
{
    if (G_UNLIKELY(thread->object_wait.begin_ns != NO_TIME))
        object_wait_end(tracker, thread, EXTENT_WHOLE, tracker->now_ns, waker);
    if (thread->wait.is_for_lock)
        return;
    thread->calls.doubt_ns = NO_TIME;
    if (infers_period_waits(thread))
        period_waits_wake(tracker, thread);
    if (thread->jobs.count == 0)
        jobs_push(tracker, thread, release_at(tracker->now_ns, earliest_ns));
}

static void make_ready(struct tracker *tracker, struct thread *thread, int64_t woken_ns)
{
    set_activity(tracker, thread, ACTIVITY_READY);
    thread->scheduling.woken_ns = woken_ns;
    thread->scheduling.early_wake_ns = NO_TIME;
}

/* Its wake-up overtook it on its way off the CPU, so it has been ready since it left. */
static void take_early_wake(struct tracker *tracker, struct thread *thread)
{
    int64_t now_ns = tracker->now_ns;
    tracker->now_ns = thread->since_ns;
    end_wait(tracker, thread, NULL, tracker->now_ns);
    make_ready(tracker, thread, thread->scheduling.early_wake_ns);
    tracker->now_ns = now_ns;
}

static void block(struct tracker *tracker, struct thread *thread, const struct departure *departure)
{
    const struct bound_class *class = tracker->class;
    thread->wait = thread->scheduling.next_wait;
    thread->wait.reason = has_field(tracker, SWITCH_PREV_REASON)
                              ? binding_label(&class->binding, SWITCH_PREV_REASON, tracker->values)
                              : departure->reason;
    thread->wait.is_for_lock |= departure->is_for_lock;
    if (class->capabilities->marks_lock_waits) { /* Else it is a system call, which may go on. */
        thread->scheduling.next_wait = (struct wait){0};
        if (thread->wait.object)
            object_wait_begin(tracker, thread);
    }
    if (!thread->wait.is_for_lock && class->capabilities->has_thread_states)
        jobs_block(tracker, thread);
    /* Events of one instant on two CPUs come in any order. */
    if (G_UNLIKELY(thread->scheduling.early_wake_ns == tracker->now_ns))
        take_early_wake(tracker, thread);
    else if (class->capabilities->wakes_only_waiters)
        thread->scheduling.early_wake_ns = NO_TIME;
}

/* The CPU's thread was unknown, so this one has run there since the last gap. */
static void find_running(struct tracker *tracker, struct thread *thread)
{
    if (thread->activity != ACTIVITY_UNKNOWN) { /* A wake-up found it on its way off the CPU. */
        thread->scheduling.woken_ns = NO_TIME;
        thread->activity = ACTIVITY_UNKNOWN;
        thread->since_ns = thread->doubt.blocked_ns;
        thread->jobs.count = thread->jobs.is_periodic ? thread->jobs.count : 0;
        thread->object_wait.begin_ns = NO_TIME;
    }
    thread->cpu = tracker->cpu;
    thread_reveal(tracker, thread, ACTIVITY_RUNNING);
    set_activity(tracker, thread, ACTIVITY_RUNNING);
}

/* The event that tells what a thread will wait for comes before its switch. */
static inline bool may_hide_lock_wait(const struct tracker *tracker, const struct thread *thread)
{
    return gaps_in_waits(tracker, thread)->clear_ns >= tracker->cpu->switched_ns &&
           tracker->class->capabilities->marks_lock_waits && !thread->scheduling.next_wait.object &&
           !thread->jobs.awaits_period;
}

static inline void switch_out(struct tracker *tracker, struct thread *thread,
                              enum activity activity, const struct departure *departure)
{
    take_priority(tracker, thread, SWITCH_PREV_PRIO);
    thread->scheduling.switch_priority = thread->priority;
    thread->scheduling.switched_ns = tracker->now_ns;
    if (G_UNLIKELY(thread->activity != ACTIVITY_RUNNING)) {
        if (thread->activity == ACTIVITY_ENDED)
            return;
        if (tracker->cpu->expected == thread)
            return; /* It has been on its next CPU, and left that too. */
        if (thread->id != 0 && !is_out_of_sight(tracker, thread))
            find_running(tracker, thread);
    } else if (G_UNLIKELY(thread->cpu != tracker->cpu)) {
        return; /* Its next CPU has spoken first. */
    }
    thread->cpu = tracker->cpu;
    if (G_UNLIKELY(thread->scheduling.unwoken_ns != NO_TIME))
        thread_doubt_wake(tracker, thread);

    if (G_UNLIKELY(activity == ACTIVITY_ENDED ||
                   (thread->scheduling.is_freed && activity != ACTIVITY_READY))) {
        int64_t last_run_ns = thread->since_ns; /* It cannot mark its stack after its end. */
        jobs_end(tracker, thread, thread->jobs.count, EXTENT_WHOLE, tracker->now_ns);
        thread_end_life(tracker, thread);
        thread->last_active_ns = last_run_ns;
    } else if (thread->id == 0) {
        set_activity(tracker, thread, ACTIVITY_UNKNOWN);
    } else if (G_UNLIKELY(is_out_of_sight(tracker, thread))) {
        thread_forget(tracker, thread, tracker->now_ns);
    } else if (G_UNLIKELY(may_hide_lock_wait(tracker, thread)) && activity == ACTIVITY_BLOCKED) {
        thread_forget(tracker, thread, gaps_in_waits(tracker, thread)->clear_ns);
    } else {
        set_activity(tracker, thread, activity);
        if (activity == ACTIVITY_BLOCKED)
            block(tracker, thread, departure);
        else
            thread->scheduling.early_wake_ns = NO_TIME;
    }
}

/* Its wake-up is missing, unless another CPU has it for this very instant. */
static void run_unwoken(struct tracker *tracker, struct thread *thread)
{
    if (thread->scheduling.early_wake_ns != NO_TIME) {
        take_early_wake(tracker, thread);
    } else if (tracker->class->capabilities->has_thread_states) {
        thread->scheduling.unwoken_ns = thread->since_ns;
        end_wait(tracker, thread, NULL, thread->since_ns);
    }
}

static inline void switch_in(struct tracker *tracker, struct thread *thread)
{
    struct cpu *cpu = tracker->cpu;
    if (thread->activity == ACTIVITY_BLOCKED)
        run_unwoken(tracker, thread);
    else if (G_UNLIKELY(thread->activity == ACTIVITY_RUNNING))
        thread_vacate_cpu(tracker, thread);
    else if (thread->activity == ACTIVITY_UNKNOWN && G_UNLIKELY(thread->id != 0))
        thread_reveal(tracker, thread, ACTIVITY_READY);
    if (thread->scheduling.woken_ns != NO_TIME) {
        thread->cpu = cpu;
        thread_end_latency(tracker, thread, EXTENT_WHOLE, tracker->now_ns);
    }
    jobs_start(thread, tracker->now_ns);
    set_activity(tracker, thread, ACTIVITY_RUNNING);
    thread->cpu = cpu;
    cpu->expected = cpu->thread = thread;
    cpu->has_idled |= thread->id == 0;
}

/* Neither thread is where it was thought to be, so some switch is missing. */
static void check_previous(struct tracker *tracker, struct cpu *cpu, const struct thread *previous)
{
    if (previous && cpu->expected && cpu->expected->id != previous->id &&
        cpu->expected->activity != ACTIVITY_ENDED)
        gap_contradiction(tracker, cpu, OF_ASPECT(SWITCHES) | OF_ASPECT(WAITS), cpu->switched_ns,
                          "a switch is missing");
    else if (cpu->thread)
        thread_forget(tracker, cpu->thread, tracker->now_ns);
}

static inline bool may_have_run_unseen(const struct tracker *tracker, const struct thread *thread)
{
    const struct gap_set *gaps =
        thread->scheduling.is_chosen ? tracker->anywhere : tracker->span->gaps;
    return G_UNLIKELY(gaps[ASPECT_SWITCHES].clear_ns > thread->scheduling.switched_ns) &&
           thread->id != 0;
}

void track_switch(struct tracker *tracker)
{
    static const enum activity activities[] = {
        [DEPARTURE_READY] = ACTIVITY_READY,
        [DEPARTURE_BLOCKED] = ACTIVITY_BLOCKED,
        [DEPARTURE_OFF_CPU] = ACTIVITY_OFF_CPU,
        [DEPARTURE_ENDED] = ACTIVITY_ENDED,
    };
    struct cpu *cpu = tracker->cpu;
    const struct capabilities *capabilities = tracker->class->capabilities;
    tracker->span->evidence |= HAS_SWITCHES | (capabilities->has_thread_states ? HAS_STATES : 0);
    tracker->span->edge_count++;
    struct thread *previous = thread_find(tracker, SWITCH_PREV_TID, SWITCH_PREV_COMM);
    struct thread *next = thread_find_living(tracker, SWITCH_NEXT_TID, SWITCH_NEXT_COMM);
    if (G_UNLIKELY(cpu->thread != previous))
        check_previous(tracker, cpu, previous);
    if (G_UNLIKELY(cpu->depth > 0 || cpu->nesting_doubt.since_ns != NO_TIME))
        cpu_check_nesting(tracker, cpu);

    struct departure departure =
        capabilities_read_state(capabilities, value_of(tracker, SWITCH_PREV_STATE)->u);
    struct thread_switch change = {
        .cpu = cpu,
        .previous = previous,
        .next = next,
        .time_ns = tracker->now_ns,
        .activity = activities[departure.kind],
        .is_uninterruptible = departure.is_uninterruptible,
        .is_preemption = departure.kind == DEPARTURE_READY,
        .is_migration = next && next->cpu && next->cpu != cpu,
        .doubts_migration = next && may_have_run_unseen(tracker, next),
        .is_followed = next && !gap_set_covers(&cpu->gaps[ASPECT_SWITCHES], tracker->now_ns) &&
                       !is_left_out(tracker, next),
    };
    if (cpu->is_shown)
        NOTIFY(tracker, thread_switch, &change);
    if (cpu->stack_room >= 0)
        stack_take_room(tracker, previous);

    cpu_end_slice(tracker, cpu);
    if (G_UNLIKELY(cpu->unnamed))
        calls_forget(tracker, cpu->unnamed, tracker->now_ns, NULL);
    if (previous)
        switch_out(tracker, previous, change.activity, &departure);
    cpu->expected = cpu->thread = NULL;
    cpu->switched_ns = tracker->now_ns;
    if (!next || next->activity == ACTIVITY_ENDED)
        return;
    take_priority(tracker, next, SWITCH_NEXT_PRIO);
    next->scheduling.switch_priority = next->priority;
    next->scheduling.switched_ns = tracker->now_ns;
    if (G_LIKELY(change.is_followed)) {
        switch_in(tracker, next);
    } else {
        thread_forget(tracker, next, tracker->now_ns);
        next->cpu = cpu;
    }
}

static void wake_running(struct tracker *tracker, struct thread *thread)
{
    struct thread_scheduling *scheduling = &thread->scheduling;
    if (scheduling->unwoken_ns != NO_TIME && thread->since_ns == tracker->now_ns) {
        scheduling->unwoken_ns = NO_TIME;
        scheduling->woken_ns = tracker->now_ns;
        thread_end_latency(tracker, thread, EXTENT_WHOLE, tracker->now_ns);
        if (thread->jobs.count > 0 && thread->jobs.releases->time_ns == tracker->now_ns)
            *thread->jobs.releases = (struct release){
                tracker->now_ns,         thread->jobs.releases->period_ns,  tracker->now_ns, true,
                .maybe_end_ns = NO_TIME, .start_clock_ns = thread->clock_ns};
        return;
    }
    scheduling->early_wake_ns = tracker->now_ns;
    if (tracker->class->capabilities->wakes_only_waiters) { /* It did wait, for no time. */
        if (!scheduling->next_wait.is_for_lock)
            jobs_wake_running(tracker, thread);
        scheduling->next_wait = (struct wait){0};
    }
}

void track_wake(struct tracker *tracker)
{
    tracker->span->evidence |= HAS_WAKEUPS;
    struct thread *thread = thread_find_living(tracker, WAKING_TID, WAKING_COMM);
    if (!thread || thread->id == 0 || thread->activity == ACTIVITY_READY)
        return;
    take_priority(tracker, thread, WAKING_PRIO);
    if (thread->activity == ACTIVITY_RUNNING) {
        wake_running(tracker, thread);
        return;
    }
    const struct cpu *cpu = tracker->cpu;
    bool is_by_handler = cpu->depth > 0 || (has_field(tracker, WAKING_BY_HANDLER) &&
                                            value_of(tracker, WAKING_BY_HANDLER)->u);
    struct wakeup wakeup = {thread, cpu, is_by_handler ? NULL : cpu->thread,
                            cpu->levels[cpu->depth].interrupt, tracker->now_ns};
    NOTIFY(tracker, wakeup, &wakeup);
    if (G_UNLIKELY(is_out_of_sight(tracker, thread)))
        return;
    if (G_UNLIKELY(thread->activity == ACTIVITY_UNKNOWN))
        thread_reveal(tracker, thread, ACTIVITY_BLOCKED);
    else
        end_wait(tracker, thread, wakeup.waker, tracker->now_ns);
    make_ready(tracker, thread, tracker->now_ns);
}

/* Its job goes on, since the wait is not its own. */
void track_suspend(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, SUSPEND_TID, SUSPEND_COMM);
    if (thread && thread->id > 0 && thread->activity == ACTIVITY_UNKNOWN)
        thread_doubt_readiness(tracker, thread);
    if (!thread || thread->activity != ACTIVITY_READY)
        return;
    thread_end_latency(tracker, thread, EXTENT_MARGINAL, tracker->now_ns);
    set_activity(tracker, thread, ACTIVITY_BLOCKED);
    thread->wait = (struct wait){.reason = "SUSPENDED"};
}
