/* Waits for locks, semaphores, queues and the like. */
#include "analysis/tracker/tracking.h"

static const struct object *find_object(struct tracker *tracker)
{
    uint64_t id = value_of(tracker, LOCK_WAIT_LOCK)->u;
    const struct value *name =
        has_field(tracker, LOCK_WAIT_LOCK_NAME) ? value_of(tracker, LOCK_WAIT_LOCK_NAME) : NULL;
    bool is_named = name && name->length > 0;
    struct object *object = id_map_find(&tracker->objects_by_id, id);
    if (object && is_named && !*object->name)
        object->name = keep(tracker, copy_text(tracker, LOCK_WAIT_LOCK_NAME));
    if (object && (!is_named || (strlen(object->name) == name->length &&
                                 memcmp(object->name, name->text, name->length) == 0)))
        return object;

    const char *kind = binding_label(&tracker->class->binding, LOCK_WAIT_KIND, tracker->values);
    object = keep(tracker, g_new(struct object, 1));
    *object = (struct object){id, keep(tracker, copy_text(tracker, LOCK_WAIT_LOCK_NAME)),
                              kind ? kind : "other"};
    id_map_set(&tracker->objects_by_id, id, object);
    return object;
}

void track_lock_wait(struct tracker *tracker)
{
    tracker->span->evidence |= HAS_LOCKS;
    if (G_UNLIKELY(tracker->observer_of_locks))
        tracker_admit_observer_of_locks(tracker);
    struct thread *thread = thread_find(tracker, LOCK_WAIT_TID, LOCK_WAIT_COMM);
    /* With its switch unrecorded, it would be taken for the cause of a later one. */
    if (!thread || is_left_out(tracker, thread) ||
        gap_set_covers(&tracker->cpu->gaps[ASPECT_SWITCHES], tracker->now_ns))
        return;
    struct thread *owner = thread_find(tracker, LOCK_WAIT_OWNER_TID, LOCK_WAIT_OWNER_COMM);
    if (owner && (owner->id == 0 || owner == thread))
        owner = NULL;
    const struct object *object = find_object(tracker);
    thread->scheduling.next_wait = (struct wait){
        .object = object,
        .owner = owner,
        .is_for_lock = owner || g_str_equal(object->kind, "mutex"),
    };
    thread_watch(tracker, thread);
}

static inline int64_t ready_ns(const struct tracker *tracker, const struct thread *thread)
{
    return thread->scheduling.ready_ns +
           (thread->activity == ACTIVITY_READY ? MAX(tracker->now_ns - thread->since_ns, 0) : 0);
}

/* A gap may hide a change of priority, until the thread's next event. */
static int32_t known_priority(const struct tracker *tracker, const struct thread *thread)
{
    return thread->activity == ACTIVITY_UNKNOWN &&
                   has_gap_since(tracker, ASPECT_WAITS, thread->since_ns)
               ? PRIORITY_UNKNOWN
               : thread_base_priority(thread);
}

void object_wait_begin(struct tracker *tracker, struct thread *thread)
{
    const struct thread *owner = thread->wait.owner;
    thread->object_wait = (struct pending_wait){
        .begin_ns = tracker->now_ns,
        .last_begin_ns = tracker->now_ns,
        .owner_ready_ns = owner ? ready_ns(tracker, owner) : 0,
        .owner_priority = owner ? known_priority(tracker, owner) : PRIORITY_UNKNOWN,
        .waiter_priority = thread->priority,
    };
}

void object_wait_end(struct tracker *tracker, struct thread *thread, enum extent extent,
                     int64_t end_ns, const struct thread *waker)
{
    struct pending_wait *pending = &thread->object_wait;
    if (pending->begin_ns == NO_TIME)
        return;
    const struct thread *owner = thread->wait.owner;
    struct object_wait wait = {
        .waiter = thread,
        .wait = &thread->wait,
        .waker = waker,
        .duration = thread_duration(tracker, thread, extent, pending->begin_ns, end_ns),
        .last_owner_priority = owner
                                   ? known_priority(tracker, waker && waker->id > 0 ? waker : owner)
                                   : PRIORITY_UNKNOWN,
        .may_hide_waker = has_gap_since(tracker, ASPECT_WAITS, pending->begin_ns) ||
                          (waker && waker->scheduling.unseen_ready_ns > pending->begin_ns),
        .waiter_priority = pending->waiter_priority,
        .owner_priority = pending->owner_priority,
        .owner_ready_ns = owner ? MAX(ready_ns(tracker, owner) - pending->owner_ready_ns, 0) : 0,
    };
    /* An owner that is as urgent by now may have inherited that. */
    if (owner && wait.owner_priority == PRIORITY_UNKNOWN &&
        known_priority(tracker, owner) > wait.waiter_priority)
        wait.owner_priority = thread_base_priority(owner);
    pending->begin_ns = NO_TIME;
    NOTIFY(tracker, object_wait, &wait);
}
