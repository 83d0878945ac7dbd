/* For how long each mutex was held, and how long threads waited for it or for a semaphore. */
#include "analysis/modules/lock_times.h"
#include "analysis/tables/estimates.h"
#include "analysis/tables/json.h"
#include "analysis/tables/text.h"
#include "analysis/tables/wording.h"

struct locks {
    struct kernel_objects objects;
    int64_t unseen_wait_ns; /* The longest in the recording in hand, or -1. */
};

#define UNPAIRED "a take or a release of the lock is missing"

static const struct column columns[] = {
    {"contentions", "contentions", CELL(lock_times, contentions), UNIT_COUNT, 0, "Locks",
     .title = "Contentions", .needs = HAS_LOCK_WAITS, .aspects = OF_ASPECT(WAITS)},
    {"timeouts", "timeouts", CELL(lock_times, timeouts), UNIT_COUNT, IS_FIRST_SEEN | IS_FAULT_COUNT,
     "Locks", .title = "Timeouts", .needs = HAS_LOCK_HOLDS, .aspects = OF_ASPECT(OBJECTS),
     .time = "first_timeout_at"},
    {"first_timeout_at", "first_timeout_at_ns", CELL(lock_times, first_timeout_at), UNIT_TIME, 0,
     "Locks", "first at", "First timeout at", .needs = HAS_LOCK_HOLDS},
    {"hold", "hold", CELL(lock_times, hold), UNIT_NS,
     IS_DISTRIBUTION | IS_BOUNDED | IS_EXPLAINED | IS_PROMINENT, "Lock timing",
     .title = "Hold time", .needs = HAS_LOCK_HOLDS, .aspects = OF_ASPECT(OBJECTS),
     .absence = "the trace has no hold of it; a semaphore has none, and RTEMS's own mutexes need "
                "'contrail link --rtems-all-locks'"},
    {"wait", "wait", CELL(lock_times, wait), UNIT_NS,
     IS_DISTRIBUTION | IS_BOUNDED | IS_EXPLAINED | COUNTS_UNFINISHED, "Lock timing",
     .title = "Wait time", .needs = HAS_LOCK_WAITS, .aspects = OF_ASPECT(WAITS)},
    {0},
};

static const struct column *const hold_column = &columns[3];

static void end_hold(struct analysis *analysis, struct lock_times *lock, enum extent extent,
                     int64_t end_ns)
{
    struct duration hold =
        tracker_duration(analysis->figures->tracker, extent, lock->since_ns, end_ns);
    const struct thread *holder = g_steal_pointer(&lock->holder);
    hold.longer_ns = add_or_unbounded(hold.longer_ns, lock->earlier_ns);
    if (hold.extent == EXTENT_UNTIMED || !lock->object.row->span->is_chosen)
        return;
    measure(analysis, lock, &lock->hold, sample_of(&hold, holder, NULL));
    highlight(analysis, (struct highlight){"holds", .thread = holder, .begin_ns = hold.begin_ns,
                                           .end_ns = hold.end_ns, .row = lock->object.row});
}

static void forget(struct kernel_objects *self, struct kernel_object *object, int64_t time_ns)
{
    struct lock_times *lock = (struct lock_times *)object;
    wrapped_mutex_forget(&self->analysis, lock, EXTENT_CUT, time_ns);
    if (!lock->holder)
        return;
    object->doubt_ns = MIN(lock->since_ns - MIN(lock->earlier_ns, lock->since_ns), time_ns);
    end_hold(&self->analysis, lock, EXTENT_CUT, time_ns);
}

/* A thread that a gap hid may have been handed the lock at any time since it was last free. */
static int64_t find_earlier_ns(const struct lock_times *lock, const struct kernel_event *event)
{
    const struct gap_set *gaps = &event->cpu->span->gaps[ASPECT_WAITS];
    if (gaps->clear_ns == NO_TIME || event->cpu->span->capabilities->waiters_take_locks ||
        event->thread->last_active_ns > gaps->clear_ns ||
        event->thread->last_ready_ns < lock->since_ns)
        return 0;
    int64_t doubt_ns = lock->object.doubt_ns;
    return gap_set_longest_between(gaps, doubt_ns == NO_TIME ? lock->since_ns : doubt_ns,
                                   event->time_ns);
}

static void take(struct analysis *analysis, struct lock_times *lock,
                 const struct kernel_event *event)
{
    bool was_handed_over = lock->holder && lock->is_handed_over;
    lock->is_handed_over = false;
    if (was_handed_over && lock->holder == event->thread)
        return;
    if (lock->object.doubt_ns != NO_TIME)
        objects_allow_unseen(analysis, &lock->hold, lock->object.doubt_ns,
                             objects_clear_ns(event->cpu->span), NULL);
    else if (lock->holder && !was_handed_over)
        objects_allow_unseen(analysis, &lock->hold, lock->since_ns, event->time_ns, UNPAIRED);
    lock->earlier_ns = find_earlier_ns(lock, event);
    lock->holder = event->thread;
    lock->since_ns = event->time_ns;
}

static void release(struct analysis *analysis, struct lock_times *lock,
                    const struct kernel_event *event)
{
    if (lock->holder)
        end_hold(analysis, lock, EXTENT_WHOLE, event->time_ns);
    else if (lock->object.doubt_ns != NO_TIME)
        objects_allow_unseen(analysis, &lock->hold, lock->object.doubt_ns, event->time_ns, NULL);
    else /* It may have been made held, or taken before the trace began. */
        objects_allow_unseen(analysis, &lock->hold,
                             lock->has_holds ? lock->since_ns : event->cpu->span->start_ns,
                             event->time_ns, UNPAIRED);
    lock->since_ns = event->time_ns;
}

static void follow_hold(struct kernel_objects *self, const struct kernel_event *event)
{
    G_STATIC_ASSERT((int)LOCK_TAKE_LOCK == LOCK_RELEASE_LOCK);
    G_STATIC_ASSERT((int)LOCK_TAKE_LOCK == LOCK_REQUEST_LOCK);
    struct lock_times *lock =
        objects_find_in_event(self, event, LOCK_TAKE_LOCK, LOCK_TAKE_LOCK_NAME);
    bool is_wrapped = event->binding->is_of_process;
    if (event->thread && event->time_ns >= objects_clear_ns(event->cpu->span) &&
        (!is_wrapped || wrapped_mutex_follow(&self->analysis, lock, event))) {
        (event->kind == VOCAB_LOCK_TAKE ? take : release)(&self->analysis, lock, event);
        objects_mark_known(self, &lock->object);
    }
    lock->has_holds = true;
}

/* The tracker's waits are also for queues, and for what has no kind and no owner. */
static bool is_lock(const struct wait *wait)
{
    return wait->object && (wait->is_for_lock || g_str_equal(wait->object->kind, "semaphore"));
}

static void count_timeout(struct kernel_objects *self, const struct kernel_event *event)
{
    const struct thread *thread = event->thread;
    bool is_known_lock =
        id_map_find(&self->latest, kernel_event_value(event, WAIT_TIMEOUT_LOCK)->u);
    if (!event->cpu->span->is_chosen ||
        !(is_known_lock ||
          (thread && thread->activity == ACTIVITY_BLOCKED && is_lock(&thread->wait))))
        return;
    struct lock_times *lock =
        objects_find_in_event(self, event, WAIT_TIMEOUT_LOCK, WAIT_TIMEOUT_LOCK_NAME);
    if (lock->timeouts.value++ == 0)
        lock->first_timeout_at.value = event->time_ns;
}

static void on_kernel_event(struct observer *observer, const struct kernel_event *event)
{
    if (event->kind == VOCAB_LOCK_TAKE || event->kind == VOCAB_LOCK_RELEASE ||
        (event->kind == VOCAB_LOCK_REQUEST && event->binding->is_of_process))
        follow_hold((struct kernel_objects *)observer, event);
    else if (event->kind == VOCAB_WAIT_TIMEOUT)
        count_timeout((struct kernel_objects *)observer, event);
}

static void on_object_wait(struct observer *observer, const struct object_wait *wait)
{
    const struct object *object = wait->wait->object;
    const struct recording_span *span = wait->waiter->span;
    if (!is_lock(wait->wait))
        return;
    struct lock_times *lock = objects_find((struct kernel_objects *)observer, object->id,
                                           object->name, strlen(object->name));
    if (wait->waker && lock->has_holds && !lock->holder && lock->object.doubt_ns == NO_TIME &&
        !span->capabilities->waiters_take_locks) {
        lock->holder = wait->waiter;
        lock->since_ns = wait->duration.end_ns;
        lock->earlier_ns = 0;
        lock->is_handed_over = true;
    }
    if (!span->is_chosen)
        return;
    lock->contentions.value += wait->duration.begin_ns >= span->chosen_begin_ns;
    measure(analysis_of(observer), lock, &lock->wait,
            sample_of(&wait->duration, wait->waiter, NULL));
}

/* A thread's unseen wait may have been for any lock. */
static void on_unseen(struct observer *observer, const struct unseen *unseen)
{
    struct locks *self = (struct locks *)observer;
    if (unseen->kind == UNSEEN_OBJECT_WAITS)
        self->unseen_wait_ns = MAX(self->unseen_wait_ns, unseen->longest_ns);
}

static void close_lock(struct kernel_objects *self, struct kernel_object *object)
{
    struct analysis *analysis = &self->analysis;
    struct lock_times *lock = (struct lock_times *)object;
    const struct recording_span *span = object->row->span;
    wrapped_mutex_forget(analysis, lock, EXTENT_OPEN, span->end_ns);
    if (lock->holder)
        end_hold(analysis, lock, EXTENT_OPEN, span->end_ns);
    else if (object->doubt_ns != NO_TIME && lock->has_holds)
        objects_allow_unseen(analysis, &lock->hold, object->doubt_ns, span->end_ns, NULL);
    if (span->revoked_ns > 0 && lock->hold)
        distribution_blur(lock->hold, span->revoked_ns);

    struct gap_summary gaps = row_gaps(analysis->figures, object->row, OF_ASPECT(WAITS), NULL);
    int64_t unseen_ns =
        MAX(((struct locks *)self)->unseen_wait_ns, gaps.has_any ? gaps.longest_ns : -1);
    if (unseen_ns >= 0)
        allow_unseen(&lock->wait, unseen_ns, !gaps.has_any, NULL);
}

static void on_recording_found(struct observer *observer, const struct recording_span *span)
{
    objects_begin_recording(observer, span);
    ((struct locks *)observer)->unseen_wait_ns = -1;
}

static void on_recording_ended(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    objects_visit((struct kernel_objects *)observer, close_lock);
}

static void settle(struct analysis *analysis, struct row *row)
{
    const struct lock_times *lock = row_part(analysis, row);
    row->weight = has_instances(lock->hold) ? lock->hold->whole.max : -1;
    row->is_always_shown = row->is_alarming = lock->timeouts.value > 0;
}

static const struct thread *longest_holder(const struct row *row)
{
    const struct instance *longest = row_worst_instance(row, hold_column);
    return longest ? longest->thread : NULL;
}

static void add_json(G_GNUC_UNUSED const struct analysis *analysis, const struct row *row,
                     struct text_buffer *json)
{
    json_add_thread(json, "longest_holder", longest_holder(row));
}

static void write_text(const struct analysis *analysis, const GPtrArray *rows,
                       struct output *output)
{
    AUTO(grid) grid = grid_create_for(analysis->table);
    grid_add_column(grid, "<by");
    grid_add_column(grid, "for");
    for (unsigned i = 0; i < rows->len; i++) {
        const struct instance *longest = row_worst_instance(rows->pdata[i], hold_column);
        if (!longest)
            continue;
        grid_add_row_name(grid, rows->pdata[i], true);
        grid_add(grid, describe_thread(longest->thread));
        grid_add(grid, describe_value(longest->end_ns - longest->begin_ns, UNIT_NS));
    }
    grid_write(grid, "Held longest", output);
}

static bool init(struct analysis *analysis, G_GNUC_UNUSED GError **error)
{
    struct kernel_objects *self = (struct kernel_objects *)analysis;
    objects_init(self);
    self->forget = forget;
    return true;
}

static void deinit_part(struct analysis *analysis, void *part)
{
    g_clear_pointer(&((struct lock_times *)part)->callers, g_array_unref);
    objects_deinit_part(analysis, part);
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct lock_times),
    .state_size = sizeof(struct locks),
    .observer = {.recording_found = on_recording_found,
                 .recording_ended = on_recording_ended,
                 .gap_begun = objects_begin_gap,
                 .kernel_event = on_kernel_event,
                 .object_wait = on_object_wait,
                 .unseen = on_unseen,
                 .early_topics = OBJECT_TOPICS | TOPIC_BIT(object_wait)},
    .init = init,
    .deinit = objects_deinit,
    .deinit_part = deinit_part,
    .settle = settle,
    .add_json = add_json,
    .write_text = write_text,
};

const struct subject lock_subject = {
    .name = "lock",
    .alias = "mutex",
    .key = "locks",
    .title = "Locks",
    .modules = {&module},
    .needs = HAS_LOCKS | HAS_LOCK_HOLDS,
    .outlasts_gaps = true,
    .hiding_aspects = OF_ASPECT(OBJECTS) | OF_ASPECT(WAITS),
    .identify = objects_identify,
};
