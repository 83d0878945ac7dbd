/* The lives and states of threads. */
#include "analysis/tracking.h"

#include <inttypes.h>

/* Bits of prev_state. Linux marks preemption with a bit above these that moves between versions. */
enum {
    STATE_INTERRUPTIBLE = 1,
    STATE_UNINTERRUPTIBLE = 2, /* Contrail's importers use it for a lock. */
    STATE_DEAD = 16 | 32 | 64,
    STATE_MASK = 0xff,
};

struct thread *thread_create(struct tracker *tracker, int64_t id)
{
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){
        .index = tracker->threads->len,
        .id = id,
        .life = 1,
        .recording = tracker->span.number,
        .name = g_strdup(""),
        .priority = PRIORITY_UNKNOWN,
        .switch_priority = PRIORITY_UNKNOWN,
        .first_ns = tracker->now_ns,
        .last_ns = INT64_MAX,
    };
    g_ptr_array_add(tracker->threads, thread);
    return thread;
}

void thread_destroy(struct thread *thread)
{
    g_free(thread->name);
    g_free(thread->frames);
    g_free(thread->releases);
    g_free(thread);
}

int64_t thread_clock_ns(const struct tracker *tracker, const struct thread *thread)
{
    const struct cpu *cpu = thread->cpu;
    bool is_executing = cpu && cpu->thread == thread && cpu->depth == 0;
    return thread->clock_ns + (is_executing ? tracker->now_ns - cpu->since_ns : 0);
}

struct state tracker_current_state(const struct tracker *tracker, const struct thread *thread)
{
    struct state state = {
        thread, thread->activity, thread->since_ns, tracker->now_ns, thread->cpu, &thread->wait, 0};
    if (thread->activity == ACTIVITY_RUNNING)
        state.interrupted_ns = state.end_ns - state.begin_ns -
                               (thread_clock_ns(tracker, thread) - thread->since_clock_ns);
    return state;
}

void thread_end_state(struct tracker *tracker, struct thread *thread)
{
    if (thread->activity >= ACTIVITY_RUNNING && tracker->now_ns > thread->since_ns) {
        struct state state = tracker_current_state(tracker, thread);
        if (thread->activity == ACTIVITY_READY)
            thread->ready_ns += state.end_ns - state.begin_ns;
        NOTIFY(tracker, state, &state);
    }
    thread->since_ns = tracker->now_ns;
    thread->since_clock_ns = thread->clock_ns;
}

static inline void set_activity(struct tracker *tracker, struct thread *thread,
                                enum activity activity)
{
    thread_end_state(tracker, thread);
    thread->activity = activity;
    thread_watch(tracker, thread);
}

static void end_latency(struct tracker *tracker, struct thread *thread, enum extent extent)
{
    struct latency latency = {thread, extent_from(tracker, thread->woken_ns, extent),
                              thread->woken_ns, tracker->now_ns};
    if (thread->was_woken && is_shown(thread->cpu))
        NOTIFY(tracker, latency, &latency);
    thread->was_woken = false;
}

void thread_forget(struct tracker *tracker, struct thread *thread)
{
    if (thread->cpu && thread->cpu->thread == thread) {
        cpu_end_slice(tracker, thread->cpu);
        thread->cpu->thread = NULL;
    }
    calls_abandon(tracker, thread);
    lock_wait_end(tracker, thread, UNFINISHED);
    end_latency(tracker, thread, UNFINISHED);
    jobs_end(tracker, thread, thread->release_count, UNFINISHED);
    thread_end_state(tracker, thread);
    thread->next_wait = (struct wait){0};
    thread->is_new = false;
    if (thread->activity != ACTIVITY_ENDED)
        thread->activity = ACTIVITY_UNKNOWN;
}

static void end_life(struct tracker *tracker, struct thread *thread)
{
    thread_forget(tracker, thread);
    thread->activity = ACTIVITY_ENDED;
    thread->last_ns = MIN(thread->last_ns, tracker->now_ns);
    g_clear_pointer(&thread->frames, g_free);
    g_clear_pointer(&thread->releases, g_free);
    thread->frame_capacity = 0;
}

static struct thread *begin_life(struct tracker *tracker, int64_t id, struct thread *earlier)
{
    struct thread *thread = thread_create(tracker, id);
    if (earlier) {
        end_life(tracker, earlier);
        thread->life = earlier->life + 1;
    }
    id_map_set(&tracker->threads_by_id, (uint64_t)id, thread);
    return thread;
}

static void set_name(struct thread *thread, char *name)
{
    g_free(thread->name);
    thread->name = name;
    thread->naming++;
    thread->name_length = strlen(name);
}

static inline bool is_named_otherwise(const struct tracker *tracker, const struct thread *thread,
                                      enum part name)
{
    if (!has_part(tracker, name))
        return false;
    const struct value *value = part_value(tracker, name);
    return value->length != thread->name_length ||
           (value->length > 0 && memcmp(value->text, thread->name, value->length) != 0);
}

static struct thread *find_idle(struct tracker *tracker, struct cpu *cpu)
{
    if (G_UNLIKELY(!cpu->idle)) {
        cpu->idle = thread_create(tracker, 0);
        set_name(cpu->idle, g_strdup_printf("IDLE/%" PRId64, MAX(cpu->id, 0)));
    }
    return cpu->idle;
}

struct thread *thread_find(struct tracker *tracker, enum part id_part, enum part name)
{
    int64_t id = part_value(tracker, id_part)->i;
    if (id == 0 || id == -1)
        return id == 0 ? find_idle(tracker, tracker->cpu) : NULL;
    if (id < 0) /* An address, squeezed into the vocabulary's signed 32 bits. */
        id = (uint32_t)id;
    struct thread *thread = id_map_find(&tracker->threads_by_id, (uint64_t)id);
    if (G_UNLIKELY(!thread))
        thread = begin_life(tracker, id, NULL);
    if (G_LIKELY(!is_named_otherwise(tracker, thread, name)))
        return thread;

    /* Importers announce each new name, so here a gap hid the end of one life and the next's start.
     */
    if (tracker->meaning->is_converted && tracker->meaning->verb != VERB_NAME &&
        thread->name_length > 0 && thread->activity <= ACTIVITY_ENDED &&
        tracker->clear_ns > thread->first_ns)
        thread = begin_life(tracker, id, thread);
    if (part_value(tracker, name)->length > 0)
        set_name(thread, part_copy_text(tracker, name));
    return thread;
}

/* For an event which shows that the thread is alive. */
static inline struct thread *find_living(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PART_TID, PART_COMM);
    if (G_LIKELY(!thread || thread->activity != ACTIVITY_ENDED))
        return thread;
    if (thread->is_freed) {
        begin_life(tracker, thread->id, thread);
        return thread_find(tracker, PART_TID, PART_COMM);
    }
    thread->activity = ACTIVITY_UNKNOWN; /* Restarted, or parked by Linux. */
    thread->last_ns = INT64_MAX;
    return thread;
}

static inline void take_priority(const struct tracker *tracker, struct thread *thread,
                                 enum part part)
{
    if (has_part(tracker, part))
        thread->priority = (int32_t)part_value(tracker, part)->i;
}

static inline enum activity activity_after(const struct tracker *tracker, uint64_t state)
{
    if (state == 0)
        return ACTIVITY_READY;
    if (state & (STATE_INTERRUPTIBLE | STATE_UNINTERRUPTIBLE))
        return ACTIVITY_BLOCKED;
    if (state & STATE_DEAD)
        return ACTIVITY_ENDED;
    return tracker->meaning->infers_states ? ACTIVITY_OFF_CPU : ACTIVITY_BLOCKED;
}

static const char *find_reason(const struct tracker *tracker, uint64_t state)
{
    const struct field *detail = tracker->meaning->parts[PART_DETAIL];
    if (detail)
        return field_label(detail, part_value(tracker, PART_DETAIL)->u);
    if (tracker->meaning->is_converted)
        return NULL;
    return state & STATE_INTERRUPTIBLE     ? "INTERRUPTIBLE"
           : state & STATE_UNINTERRUPTIBLE ? "UNINTERRUPTIBLE"
                                           : "STOPPED";
}

static void block(struct tracker *tracker, struct thread *thread, uint64_t state)
{
    thread->wait = thread->next_wait;
    thread->wait.reason = find_reason(tracker, state);
    thread->wait.is_for_lock |= tracker->meaning->is_converted && state == STATE_UNINTERRUPTIBLE;
    if (thread->wait.is_for_lock)
        lock_wait_begin(tracker, thread);
    else if (thread->release_count > 0)
        jobs_end(tracker, thread, thread->release_count, MEASURED);
    if (tracker->meaning->is_converted) /* A system call outlasts its waits. */
        thread->next_wait = (struct wait){0};
}

static inline void switch_out(struct tracker *tracker, struct thread *thread,
                              enum activity activity, uint64_t state)
{
    take_priority(tracker, thread, PART_OTHER_PRIORITY);
    thread->switch_priority = thread->priority;
    if (G_UNLIKELY(thread->activity == ACTIVITY_UNKNOWN)) {
        /* It has run since before all that is known of it, so its calls and jobs stand. */
        if (thread->release_count > 0)
            thread->releases->has_started = true;
        thread->is_new = false;
    } else if (G_UNLIKELY(thread->activity != ACTIVITY_RUNNING)) {
        if (thread->activity == ACTIVITY_ENDED)
            return;
        thread_forget(tracker, thread); /* It ran unseen. */
    } else if (G_UNLIKELY(thread->cpu != tracker->cpu)) {
        return; /* Its next CPU has spoken first. */
    }
    thread->cpu = tracker->cpu;

    if (G_UNLIKELY(activity == ACTIVITY_ENDED ||
                   (thread->is_freed && activity != ACTIVITY_READY))) {
        jobs_end(tracker, thread, thread->release_count, MEASURED);
        end_life(tracker, thread);
    } else if (thread->id == 0) {
        set_activity(tracker, thread, ACTIVITY_UNKNOWN);
    } else if (G_UNLIKELY(is_in_gap(tracker))) {
        thread_forget(tracker, thread);
    } else {
        set_activity(tracker, thread, activity);
        if (activity == ACTIVITY_BLOCKED)
            block(tracker, thread, state);
    }
}

static inline void switch_in(struct tracker *tracker, struct thread *thread)
{
    struct cpu *cpu = tracker->cpu;
    take_priority(tracker, thread, PART_PRIORITY);
    thread->switch_priority = thread->priority;
    if (G_UNLIKELY(cpu_is_in_gap(tracker, cpu))) {
        thread_forget(tracker, thread);
        thread->cpu = cpu;
        return;
    }
    if (G_UNLIKELY(thread->activity == ACTIVITY_RUNNING && thread->cpu->thread == thread)) {
        cpu_end_slice(tracker, thread->cpu);
        thread->cpu->thread = NULL;
    }
    if (thread->was_woken) {
        thread->cpu = cpu;
        end_latency(tracker, thread, MEASURED);
    }
    if (G_UNLIKELY(thread->is_inverted))
        lock_wait_end(tracker, thread, MEASURED);
    jobs_start(tracker, thread);
    set_activity(tracker, thread, ACTIVITY_RUNNING);
    thread->cpu = cpu;
    cpu->thread = thread;
}

static void take_stack_room(struct tracker *tracker, const struct thread *thread)
{
    struct stack_sample sample = {thread, tracker->now_ns, -1, tracker->cpu->stack_room};
    tracker->cpu->stack_room = -1;
    tracker->evidence |= HAS_STACK_ROOM;
    if (thread)
        NOTIFY(tracker, stack, &sample);
}

void track_switch(struct tracker *tracker)
{
    struct cpu *cpu = tracker->cpu;
    tracker->evidence |= HAS_SWITCHES | (tracker->meaning->infers_states ? 0 : HAS_STATES);
    struct thread *previous = thread_find(tracker, PART_OTHER_TID, PART_OTHER_COMM);
    struct thread *next = find_living(tracker);
    uint64_t state = part_value(tracker, PART_NUMBER)->u & STATE_MASK;
    enum activity activity = activity_after(tracker, state);
    struct thread_switch change = {
        .cpu = cpu,
        .previous = previous,
        .next = next,
        .time_ns = tracker->now_ns,
        .activity = activity,
        .is_uninterruptible = state & STATE_UNINTERRUPTIBLE,
        .is_preemption = activity == ACTIVITY_READY,
        .is_migration = next && next->cpu && next->cpu != cpu,
    };
    if (cpu->is_shown)
        NOTIFY(tracker, thread_switch, &change);
    if (cpu->stack_room >= 0)
        take_stack_room(tracker, previous);

    cpu_end_slice(tracker, cpu);
    if (G_UNLIKELY(cpu->thread != previous) && cpu->thread)
        thread_forget(tracker, cpu->thread);
    if (G_UNLIKELY(cpu->stranger))
        calls_abandon(tracker, cpu->stranger);
    if (previous)
        switch_out(tracker, previous, activity, state);
    cpu->thread = NULL;
    if (next && next->activity != ACTIVITY_ENDED)
        switch_in(tracker, next);
}

/* A thread can be woken before it has left its CPU. It did wait, for no time. */
static void wake_running(struct tracker *tracker, struct thread *thread)
{
    if (!tracker->meaning->is_converted)
        return;
    if (!thread->next_wait.is_for_lock && thread->release_count > 1) {
        jobs_end(tracker, thread, thread->release_count - 1, MEASURED);
        jobs_start(tracker, thread);
    }
    thread->next_wait = (struct wait){0};
}

void track_wake(struct tracker *tracker)
{
    tracker->evidence |= HAS_WAKEUPS;
    struct thread *thread = find_living(tracker);
    if (!thread || thread->id == 0 || thread->activity == ACTIVITY_READY)
        return;
    take_priority(tracker, thread, PART_PRIORITY);
    if (thread->activity == ACTIVITY_RUNNING) {
        wake_running(tracker, thread);
        return;
    }
    const struct cpu *cpu = tracker->cpu;
    struct wakeup wakeup = {thread, cpu, cpu->depth == 0 ? cpu->thread : NULL,
                            cpu->levels[cpu->depth].interrupt, tracker->now_ns};
    NOTIFY(tracker, wakeup, &wakeup);
    if (is_in_gap(tracker))
        return;

    bool is_release = thread->activity != ACTIVITY_BLOCKED || !thread->wait.is_for_lock;
    /* After a gap, nobody knows whether the wait was for a lock, in the middle of a job. */
    bool is_guess =
        thread->activity != ACTIVITY_BLOCKED && tracker->meaning->is_converted && !thread->is_new;
    lock_wait_end(tracker, thread, MEASURED);
    set_activity(tracker, thread, ACTIVITY_READY);
    thread->was_woken = true;
    thread->woken_ns = tracker->now_ns;
    if (!is_release || thread->release_count > 0)
        return;
    jobs_release(tracker, thread, 0);
    thread->releases->is_guess = is_guess;
}

void track_fork(struct tracker *tracker)
{
    int64_t id = part_value(tracker, PART_TID)->i;
    if (id == 0 || id == -1)
        return;
    id = id < 0 ? (uint32_t)id : id;
    struct thread *thread =
        begin_life(tracker, id, id_map_find(&tracker->threads_by_id, (uint64_t)id));
    set_name(thread, part_copy_text(tracker, PART_COMM));
    thread->is_new = !is_in_gap(tracker);
    thread_watch(tracker, thread);
}

void track_free(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PART_TID, PART_COMM);
    if (!thread || thread->id == 0)
        return;
    thread->is_freed = true;
    if (thread->activity != ACTIVITY_RUNNING)
        end_life(tracker, thread);
}

void track_name(struct tracker *tracker)
{
    if (part_value(tracker, PART_TID)->i != 0)
        find_living(tracker);
}

void track_priority(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PART_TID, PART_COMM);
    if (thread)
        take_priority(tracker, thread, PART_PRIORITY);
}

void track_stack_use(struct tracker *tracker)
{
    int64_t used = (uint32_t)part_value(tracker, PART_NUMBER)->u;
    int64_t size = (uint32_t)part_value(tracker, PART_DETAIL)->u;
    struct stack_sample sample = {thread_find(tracker, PART_TID, PART_COMM), tracker->now_ns, used,
                                  size > 0 ? MAX(size - used, 0) : -1};
    tracker->evidence |= HAS_STACK_USE | HAS_STACK_ROOM;
    if (sample.thread)
        NOTIFY(tracker, stack, &sample);
}
