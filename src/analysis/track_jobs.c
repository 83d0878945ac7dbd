/* Jobs, and the waits for locks inside them. */
#include "analysis/tracking.h"

/* Under lasting overload a thread never waits, and its oldest jobs are given up as unfinished. */
#define MAX_OPEN_JOBS 256

void jobs_end(struct tracker *tracker, struct thread *thread, unsigned count, enum extent extent)
{
    if (count == 0)
        return;
    for (unsigned i = 0; i < count && is_shown(thread->cpu); i++) {
        const struct release *release = &thread->releases[i];
        struct job job = {
            .thread = thread,
            .extent =
                extent_from(tracker, release->time_ns, release->is_guess ? UNFINISHED : extent),
            .release = *release,
            .end_ns = tracker->now_ns,
            .is_starved = i == 0 && !release->has_started && thread->activity == ACTIVITY_READY,
        };
        NOTIFY(tracker, job, &job);
    }
    thread->release_count -= count;
    memmove(thread->releases, thread->releases + count,
            thread->release_count * sizeof *thread->releases);
}

void jobs_release(struct tracker *tracker, struct thread *thread, int64_t period_ns)
{
    if (thread->release_count == MAX_OPEN_JOBS)
        jobs_end(tracker, thread, 1, UNFINISHED);
    if (!thread->releases || thread->release_count > 0)
        thread->releases = g_renew(struct release, thread->releases, thread->release_count + 1);
    bool starts_now = thread->activity == ACTIVITY_RUNNING && thread->release_count == 0;
    thread->releases[thread->release_count++] =
        (struct release){tracker->now_ns, tracker->now_ns, period_ns, starts_now, false};
    thread_watch(tracker, thread);
}

void track_release(struct tracker *tracker)
{
    tracker->evidence |= HAS_PERIODS;
    struct thread *thread = thread_find(tracker, PART_TID, PART_COMM);
    if (!thread || thread->activity == ACTIVITY_ENDED || is_in_gap(tracker))
        return;
    if (thread->release_count > 0 && thread->releases[0].period_ns == 0)
        thread->release_count = 0; /* The period's release stands for the wake-up. */
    jobs_release(tracker, thread, MAX(part_value(tracker, PART_NUMBER)->i, 1));
}

void track_miss(struct tracker *tracker)
{
    tracker->evidence |= HAS_PERIODS;
    const struct thread *thread = thread_find(tracker, PART_TID, PART_COMM);
    if (thread && is_shown(thread->cpu))
        NOTIFY(tracker, period_miss, thread, tracker->now_ns);
}

static const struct object *find_object(struct tracker *tracker)
{
    uint64_t id = part_value(tracker, PART_NUMBER)->u;
    const struct value *name = has_part(tracker, PART_NAME) ? part_value(tracker, PART_NAME) : NULL;
    bool is_named = name && name->length > 0;
    struct object *object = id_map_find(&tracker->objects_by_id, id);
    if (object && is_named && !*object->name) {
        g_free(object->name);
        object->name = part_copy_text(tracker, PART_NAME);
    }
    if (object && (!is_named || (strlen(object->name) == name->length &&
                                 memcmp(object->name, name->text, name->length) == 0)))
        return object;

    const struct field *kind = tracker->meaning->parts[PART_DETAIL];
    const char *label = kind ? field_label(kind, part_value(tracker, PART_DETAIL)->u) : NULL;
    object = g_new(struct object, 1);
    *object = (struct object){id, part_copy_text(tracker, PART_NAME), label ? label : "other"};
    g_ptr_array_add(tracker->objects, object);
    id_map_set(&tracker->objects_by_id, id, object);
    return object;
}

static inline int64_t ready_ns(const struct tracker *tracker, const struct thread *thread)
{
    return thread->ready_ns +
           (thread->activity == ACTIVITY_READY ? tracker->now_ns - thread->since_ns : 0);
}

void track_lock_wait(struct tracker *tracker)
{
    tracker->evidence |= HAS_LOCKS;
    if (G_UNLIKELY(tracker->observer_of_locks))
        tracker_admit_observer_of_locks(tracker);
    struct thread *thread = thread_find(tracker, PART_TID, PART_COMM);
    if (!thread)
        return;
    struct thread *owner = thread_find(tracker, PART_OTHER_TID, PART_OTHER_COMM);
    if (owner && (owner->id == 0 || owner == thread))
        owner = NULL;
    const struct object *object = find_object(tracker);
    thread->next_wait = (struct wait){
        .object = object,
        .owner = owner,
        .is_for_lock = owner || g_str_equal(object->kind, "mutex"),
    };
    thread_watch(tracker, thread);
}

static bool has_less_urgent_owner(const struct thread *waiter)
{
    const struct thread *owner = waiter->wait.owner;
    return MAX(owner->priority, owner->switch_priority) > waiter->priority;
}

void lock_wait_begin(struct tracker *tracker, struct thread *thread)
{
    const struct thread *owner = thread->wait.owner;
    if (!owner || thread->priority == PRIORITY_UNKNOWN)
        return;
    thread->awaits_owner_priority = owner->priority == PRIORITY_UNKNOWN;
    thread->is_inverted = thread->awaits_owner_priority || has_less_urgent_owner(thread);
    thread->inverted_ns = tracker->now_ns;
    thread->owner_ready_ns = ready_ns(tracker, owner);
}

void lock_wait_end(struct tracker *tracker, struct thread *thread, enum extent extent)
{
    if (!thread->is_inverted)
        return;
    thread->is_inverted = false;
    if (thread->awaits_owner_priority && !has_less_urgent_owner(thread))
        return;
    struct inversion inversion = {
        .waiter = thread,
        .wait = &thread->wait,
        .extent = extent_from(tracker, thread->inverted_ns, extent),
        .begin_ns = thread->inverted_ns,
        .end_ns = tracker->now_ns,
        .owner_preempted_ns = ready_ns(tracker, thread->wait.owner) - thread->owner_ready_ns,
    };
    if (is_shown(thread->cpu))
        NOTIFY(tracker, inversion, &inversion);
}
