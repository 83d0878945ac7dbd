/* Which thread an id stands for: lives, names and PID namespaces. */
#include "analysis/tracker/tracking.h"

#include <inttypes.h>

/* Stands for the namespace of a thread that only the CPU's own thread tells from its namesakes. */
#define UNKNOWN_NAMESPACE (UINT64_C(1) << 63)

#define RECENT_NAMES 32

struct thread *thread_create(struct tracker *tracker, int64_t id)
{
    int64_t start_ns = tracker->span->start_ns;
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){
        .index = tracker->threads->len,
        .id = id,
        .life = 1,
        .span = tracker->span,
        .name = g_strdup(""),
        .priority = PRIORITY_UNKNOWN,
        .first_ns = tracker->now_ns,
        .last_ns = INT64_MAX,
        .since_ns = start_ns,
        .last_active_ns = NO_TIME,
        .last_ready_ns = NO_TIME,
        .mode_ns = NO_TIME,
        .scheduling = {.woken_ns = NO_TIME,
                       .early_wake_ns = NO_TIME,
                       .unwoken_ns = NO_TIME,
                       .shown_ns = NO_TIME,
                       .switched_ns = NO_TIME,
                       .unseen_ready_ns = NO_TIME,
                       .switch_priority = PRIORITY_UNKNOWN},
        .jobs = {.doubt_ns = NO_TIME,
                 .unproven_ns = NO_TIME,
                 .finished_ns = NO_TIME,
                 .missed_ns = NO_TIME},
        .doubt = {0, start_ns, start_ns, false},
        .calls.doubt_ns = NO_TIME,
        .object_wait.begin_ns = NO_TIME,
    };
    g_ptr_array_add(tracker->threads, thread);
    return thread;
}

void thread_destroy(struct thread *thread)
{
    g_slist_free_full(thread->former_names, g_free);
    g_free(thread->name);
    g_free(thread->calls.frames);
    g_free(thread->jobs.releases);
    g_free(thread->jobs.clues);
    g_free(thread);
}

void thread_end_life(struct tracker *tracker, struct thread *thread)
{
    thread_close(tracker, thread, NULL);
    thread->activity = ACTIVITY_ENDED;
    thread->last_ns = MIN(thread->last_ns, tracker->now_ns);
    g_clear_pointer(&thread->calls.frames, g_free);
    g_clear_pointer(&thread->jobs.releases, g_free);
    thread->calls.capacity = 0;
}

/* Nothing of it is unknown before now. */
static void begin_here(struct tracker *tracker, struct thread *thread, int64_t since_ns)
{
    thread->since_ns = since_ns;
    thread->doubt = (struct state_doubt){tracker->span->vacant_ns, since_ns, since_ns, false};
}

static struct thread *begin_life(struct tracker *tracker, int64_t id, struct thread *earlier)
{
    struct thread *thread = thread_create(tracker, id);
    if (earlier) {
        thread->since_ns = thread->doubt.woken_ns = thread->doubt.blocked_ns = earlier->since_ns;
        thread_end_life(tracker, earlier);
        thread->life = earlier->life + 1;
    }
    id_map_set(&tracker->threads_by_id, (uint64_t)id, thread);
    return thread;
}

/* A thread that goes back and forth between a few names does not make its list grow. */
static bool had_name_lately(const struct thread *thread)
{
    const GSList *former = thread->former_names;
    for (unsigned i = 0; former && i < RECENT_NAMES; i++, former = former->next) {
        if (g_str_equal(former->data, thread->name))
            return true;
    }
    return false;
}

static void set_name(struct thread *thread, char *name)
{
    if (*thread->name && !had_name_lately(thread))
        thread->former_names = g_slist_prepend(thread->former_names, thread->name);
    else
        g_free(thread->name);
    thread->name = name;
    thread->naming++;
    thread->name_length = strlen(name);
}

static struct thread *find_idle(struct tracker *tracker, struct cpu *cpu)
{
    if (G_UNLIKELY(!cpu->idle)) {
        cpu->idle = thread_create(tracker, 0);
        set_name(cpu->idle, g_strdup_printf("IDLE/%" PRId64, MAX(cpu->id, 0)));
    }
    return cpu->idle;
}

/* A negative id is an address, squeezed into the vocabulary's signed 32 bits. */
static inline int64_t read_id(const struct tracker *tracker, unsigned field)
{
    int64_t id = value_of(tracker, field)->i;
    return id < TID_UNKNOWN ? (uint32_t)id : id;
}

static struct thread *rename_or_replace(struct tracker *tracker, struct thread *thread,
                                        unsigned name_field)
{
    enum vocab_event event = tracker->class->binding.event;
    /* Where each new name is announced, a gap may hide the end of one life and the next's start. */
    bool follows_gap = thread->name_length > 0 &&
                       (tracker->span->gaps[ASPECT_SWITCHES].clear_ns > thread->first_ns ||
                        (thread->activity == ACTIVITY_UNKNOWN && !thread->is_seen_from_creation &&
                         has_gap_since(tracker, ASPECT_SWITCHES, thread->since_ns)));
    bool is_unannounced = follows_gap && tracker->class->capabilities->announces_renames;
    bool is_notice = event == VOCAB_STATE_DUMP || event == VOCAB_RENAME;
    struct thread *earlier = thread;
    if (thread->activity == ACTIVITY_ENDED && (thread->scheduling.is_freed || is_unannounced)) {
        thread = begin_life(tracker, thread->id, earlier);
    } else if (is_unannounced && !is_notice && thread->activity == ACTIVITY_UNKNOWN) {
        thread = begin_life(tracker, thread->id, earlier);
        thread->may_be_part_of_life = earlier->may_be_part_of_life = true;
    } else {
        thread->may_be_two_lives |=
            is_unannounced || (follows_gap && thread->activity == ACTIVITY_UNKNOWN);
    }
    set_name(thread, copy_text(tracker, name_field));
    return thread;
}

struct thread *thread_look_up(struct tracker *tracker, unsigned id_field, unsigned name_field)
{
    int64_t id = read_id(tracker, id_field);
    if (id <= TID_IDLE)
        return id == TID_IDLE ? find_idle(tracker, tracker->cpu) : NULL;
    struct thread *thread = id_map_find(&tracker->threads_by_id, (uint64_t)id);
    if (G_UNLIKELY(!thread))
        thread = begin_life(tracker, id, NULL);
    return G_UNLIKELY(is_named_otherwise(tracker, thread, name_field))
               ? rename_or_replace(tracker, thread, name_field)
               : thread;
}

struct thread *thread_revive(struct tracker *tracker, struct thread *thread, unsigned id_field,
                             unsigned name_field)
{
    if (thread->scheduling.is_freed) {
        begin_life(tracker, thread->id, thread);
        return thread_find(tracker, id_field, name_field);
    }
    thread->activity = ACTIVITY_UNKNOWN; /* Restarted, or parked by Linux. */
    thread->scheduling.is_new = true;
    thread->last_ns = INT64_MAX;
    return thread;
}

static inline uint64_t namespace_key(uint64_t space, int64_t id)
{
    return space << 32 ^ (uint32_t)id;
}

static void enter_in_namespace(struct tracker *tracker, struct thread *thread, uint64_t space,
                               int64_t id)
{
    if (thread)
        id_map_set(&tracker->threads_by_namespace, namespace_key(space, id), thread);
}

/*
 * The kernel's thread of that id is not running, so the id is a container's. What the event's
 * thread does between its own events is then unknown.
 */
static struct thread *find_in_container(struct tracker *tracker, int64_t id)
{
    uint64_t key = UNKNOWN_NAMESPACE | namespace_key(tracker->cpu->thread->index, id);
    struct thread *thread = id_map_find(&tracker->threads_by_namespace, key);
    const struct thread *namesake = id_map_find(&tracker->threads_by_id, (uint64_t)id);
    if (!thread && namesake && namesake->activity == ACTIVITY_RUNNING)
        return NULL; /* It moved as it wrote the event. */
    if (!thread) {
        thread = thread_create(tracker, id);
        thread->scheduling.is_new = true;
        begin_here(tracker, thread, tracker->now_ns);
        set_name(thread, copy_text(tracker, CONTEXT_PROCNAME));
        id_map_set(&tracker->threads_by_namespace, key, thread);
    }
    return thread;
}

struct thread *thread_find_in_context(struct tracker *tracker)
{
    int64_t id = read_id(tracker, CONTEXT_VTID);
    struct thread *running = tracker->cpu->thread;
    struct thread *thread = NULL;
    if (G_LIKELY(running && running->id == id))
        return running;
    if (has_field(tracker, CONTEXT_PID_NS))
        thread = id_map_find(&tracker->threads_by_namespace,
                             namespace_key(value_of(tracker, CONTEXT_PID_NS)->u, id));
    if (!thread && running && running->namespace_id == id && id > 0)
        thread = running;
    /* An importer's own ids are the kernel's, and only a tie between streams makes them differ. */
    if (!thread && running && !tracker->class->capabilities->announces_renames)
        thread = find_in_container(tracker, id);
    return thread ? thread : thread_find(tracker, CONTEXT_VTID, CONTEXT_PROCNAME);
}

static void take_innermost_id(struct tracker *tracker, struct thread *thread)
{
    const struct value *ids = value_of(tracker, FORK_VTIDS);
    struct value scratch;
    const struct field *array = tracker->class->binding.fields[FORK_VTIDS];
    if (ids->length == 0 || array->children->type->kind != TYPE_INTEGER)
        return;
    thread->namespace_id =
        field_element(array, ids, ids->length - 1, &scratch)[array->children->slot].i;
    if (has_field(tracker, FORK_CHILD_NS_INUM))
        enter_in_namespace(tracker, thread, value_of(tracker, FORK_CHILD_NS_INUM)->u,
                           thread->namespace_id);
}

void track_fork(struct tracker *tracker)
{
    int64_t id = read_id(tracker, FORK_CHILD_TID);
    if (id <= TID_IDLE)
        return;
    struct thread *thread =
        begin_life(tracker, id, id_map_find(&tracker->threads_by_id, (uint64_t)id));
    set_name(thread, copy_text(tracker, FORK_CHILD_COMM));
    begin_here(tracker, thread, tracker->now_ns);
    thread->is_seen_from_creation = thread->scheduling.is_new = true;
    thread->mode_ns = thread->scheduling.switched_ns = tracker->now_ns;
    if (has_field(tracker, FORK_VTIDS))
        take_innermost_id(tracker, thread);
}

void track_free(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, FREE_TID, NO_FIELD);
    if (!thread || thread->id == 0)
        return;
    thread->scheduling.is_freed = true;
    if (thread->activity != ACTIVITY_RUNNING)
        thread_end_life(tracker, thread);
}

/* Its calls and jobs are given up, and count with their lengths so far. */
void track_restart(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, RESTART_TID, RESTART_COMM);
    if (!thread || thread->id == 0 || thread->activity == ACTIVITY_ENDED)
        return;
    calls_close(tracker, thread);
    jobs_end(tracker, thread, thread->jobs.count, EXTENT_OPEN, tracker->now_ns);
    thread->wait.is_for_lock = false;
    if (thread->activity == ACTIVITY_RUNNING || thread->activity == ACTIVITY_READY)
        jobs_push(tracker, thread, release_at(tracker->now_ns, tracker->now_ns));
    if (thread->activity == ACTIVITY_RUNNING)
        jobs_start(thread, tracker->now_ns);
}

void track_rename(struct tracker *tracker)
{
    if (read_id(tracker, RENAME_TID) != TID_IDLE)
        thread_find_living(tracker, RENAME_TID, RENAME_COMM);
}

static void take_namespace(struct tracker *tracker, struct thread *thread, unsigned id_field,
                           unsigned space_field)
{
    if (!thread || !has_field(tracker, id_field))
        return;
    int64_t id = value_of(tracker, id_field)->i;
    if (id != thread->id && thread->namespace_id == 0) /* The innermost comes first. */
        thread->namespace_id = id;
    if (has_field(tracker, space_field))
        enter_in_namespace(tracker, thread, value_of(tracker, space_field)->u, id);
}

void track_state_dump(struct tracker *tracker)
{
    tracker->span->names_threads |= tracker->class->capabilities->announces_renames;
    if (read_id(tracker, STATE_DUMP_TID) != TID_IDLE)
        take_namespace(tracker, thread_find_living(tracker, STATE_DUMP_TID, STATE_DUMP_NAME),
                       STATE_DUMP_VTID, STATE_DUMP_NS_INUM);
}

void track_pid_namespace(struct tracker *tracker)
{
    if (read_id(tracker, PID_NAMESPACE_TID) != TID_IDLE)
        take_namespace(tracker, thread_find(tracker, PID_NAMESPACE_TID, NO_FIELD),
                       PID_NAMESPACE_VTID, PID_NAMESPACE_NS_INUM);
}

void track_priority(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PRIORITY_TID, PRIORITY_COMM);
    if (!thread || !tracker->class->capabilities->has_priorities)
        return;
    thread->priority = priority_in(tracker, PRIORITY_NEWPRIO);
    /* It may lose a boost and get the next before it runs, as when a wait times out. */
    thread->scheduling.switch_priority = MAX(thread->scheduling.switch_priority, thread->priority);
}
