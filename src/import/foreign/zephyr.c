/*
 * Zephyr's CTF tracing, and its function instrumentation. A switch comes as two events, and most
 * others leave out which thread they are about, so this follows the threads. Classes are known by
 * their names, since the ids differ between versions.
 */
#include "base/id_map.h"
#include "import/foreign/dialect.h"

enum {
    CPU_COUNT = 32,  /* The instrumentation has five bits for it. */
    TIMED_OUT = -11, /* -EAGAIN */
};

/* The values of vocab_type_labels(VOCAB_TYPE_LOCK_KIND). */
enum zephyr_object {
    OBJECT_MUTEX,
    OBJECT_SEMAPHORE,
    OBJECT_QUEUE,
    OBJECT_OTHER,
};

struct zephyr_thread {
    struct cached_label name;
    unsigned gap_count; /* The trace's, when an event last named it. */
    bool is_named;
    bool is_idle;
    bool is_waiting; /* It has left the run queue, or is about to. */
    bool is_in_sleep_call;
    bool has_left_ready;
    bool has_ended;
};

struct zephyr_lock {
    struct thread_label name;
    struct zephyr_thread *owner; /* Of a mutex. */
    unsigned count;
};

struct zephyr_cpu {
    struct zephyr_thread *running; /* NULL if it is not known. */
    struct zephyr_thread *leaving; /* Between the two halves of a switch. */
    struct zephyr_thread *ended;   /* While it is not known whether that is the running one. */
    bool has_sleeper;              /* The running thread is not known, and is about to sleep. */
    int32_t interrupt_depth;
};

struct zephyr_state {
    bool has_states; /* The version tells whenever a thread becomes ready. */
    unsigned gap_count;
    uint64_t last_cycles;
    struct id_map threads;
    struct id_map locks;
    struct zephyr_cpu cpus[CPU_COUNT];
    struct thread_label idle;
    struct thread_label unknown;
    struct thread_label handler;
    struct env_entry env[4];
};

struct zephyr_event {
    struct zephyr_state *state;
    const struct zephyr_meaning *meaning;
    const struct value *values;
    struct moment moment;
    struct zephyr_cpu *cpu;
    struct zephyr_thread *thread; /* That it names, or else the running one. May be NULL. */
};

struct zephyr_row {
    const char *name;
    void (*take)(const struct zephyr_event *event);
    const char *fields[2]; /* Numbers that it needs. */
    enum {
        KEPT, /* The original stays beside what is made of it. */
        REPLACED,
        OF_THREAD, /* Replaced too, and it must name a thread. */
    } role;
    enum zephyr_object object;
};

struct zephyr_meaning {
    const struct zephyr_row *row; /* NULL for a class that means nothing to us. */
    const struct field *thread_id;
    const struct field *thread_name;
    uint32_t slots[2];
};

static inline const struct value *argument(const struct zephyr_event *event, unsigned index)
{
    return &event->values[event->meaning->slots[index]];
}

static const struct thread_label *label_of(const struct zephyr_event *event,
                                           const struct zephyr_thread *thread)
{
    return !thread           ? &event->state->unknown
           : thread->is_idle ? &event->state->idle
                             : &thread->name.label;
}

/* ---- Threads ---- */

static bool is_idle_name(const char *name)
{
    return g_str_equal(name, "idle") ||
           (g_str_has_prefix(name, "idle ") && name[5 + strspn(name + 5, "0123456789")] == '\0');
}

static struct zephyr_thread *find_thread(const struct zephyr_event *event)
{
    const struct zephyr_meaning *meaning = event->meaning;
    uint32_t id = (uint32_t)event->values[meaning->thread_id->slot].u;
    struct zephyr_thread *thread = id_map_find(&event->state->threads, id);
    bool is_new = !thread;
    if (G_UNLIKELY(is_new))
        id_map_set(&event->state->threads, id, thread = g_new0(struct zephyr_thread, 1));
    /* In a gap it may have woken, or ended and left its id to another. */
    bool is_known = !is_new && thread->gap_count == event->state->gap_count;
    if (G_UNLIKELY(!is_known))
        *thread = (struct zephyr_thread){.gap_count = event->state->gap_count,
                                         .is_idle = thread->is_idle};
    /* Zephyr says "unknown" for a thread with no name. */
    struct value name = meaning->thread_name ? event->values[meaning->thread_name->slot]
                                             : (struct value){.text = ""};
    if (name.length == strlen("unknown") && memcmp(name.text, "unknown", name.length) == 0)
        name.length = 0;
    if (G_LIKELY(!cached_label_update(&thread->name, (int32_t)id, name.text, name.length)))
        return thread;
    thread->is_named = name.length > 0;
    thread->is_idle |= is_new && is_idle_name(thread->name.text);
    if (is_known && !thread->is_idle && !thread->has_ended)
        VOCAB_WRITE(RENAME, event->moment, .thread = &thread->name.label);
    return thread;
}

static void take_name(G_GNUC_UNUSED const struct zephyr_event *event)
{
    /* Finding the thread has done it. */
}

static void write_pending_end(const struct zephyr_event *event)
{
    const struct zephyr_thread *thread = g_steal_pointer(&event->cpu->ended);
    if (G_UNLIKELY(thread))
        VOCAB_WRITE(FREE, event->moment, .thread = &thread->name.label);
}

static void take_creation(const struct zephyr_event *event)
{
    write_pending_end(event);
    struct zephyr_thread *thread = event->thread;
    thread->has_ended = thread->has_left_ready = thread->is_in_sleep_call = false;
    thread->is_waiting = true;
    struct moment moment = event->moment;
    moment.thread = label_of(event, event->cpu->running);
    if (!thread->is_idle)
        vocabulary_write_fork(moment, &thread->name.label);
}

/* A thread that ends itself does so at its last switch, which may be what shows that it ran. */
static void take_abort(const struct zephyr_event *event)
{
    struct zephyr_thread *thread = event->thread;
    if (thread->has_ended || thread->is_idle)
        return;
    write_pending_end(event);
    thread->has_ended = true;
    event->cpu->ended = thread;
    if (event->cpu->running)
        write_pending_end(event);
}

static void take_priority(const struct zephyr_event *event)
{
    VOCAB_WRITE(PRIORITY, event->moment, .thread = label_of(event, event->thread),
                .newprio = (int16_t)argument(event, 0)->i);
}

static enum prev_state leaving_state(const struct zephyr_state *state,
                                     const struct zephyr_thread *thread)
{
    if (!thread || thread->is_idle)
        return THREAD_READY;
    if (thread->has_ended)
        return THREAD_DEAD;
    if (!state->has_states)
        return THREAD_WAITING_UNKNOWN;
    return thread->is_waiting ? THREAD_BLOCKED : THREAD_READY;
}

static void write_unseen_wait(const struct zephyr_event *event)
{
    for (unsigned is_over = 0; is_over <= 1; is_over++)
        VOCAB_WRITE(COVERAGE, event->moment, .recorded = is_over, .scope = GAP_EVENT,
                    .cause = GAP_UNKNOWN, .name = vocab_rows[VOCAB_WAKING].name);
}

static void take_switch_out(const struct zephyr_event *event)
{
    struct zephyr_thread *thread = event->thread;
    /* That it waits for a lock may have been told before it was known to be running. */
    if (!event->cpu->running && thread->is_waiting && event->state->has_states)
        write_unseen_wait(event);
    thread->is_waiting |= event->cpu->has_sleeper;
    event->cpu->has_sleeper = false;
    /* What it leaves for may have been told in a gap. */
    bool is_in_doubt = !event->cpu->running && event->state->gap_count > 0 &&
                       event->state->has_states && !thread->is_waiting && !thread->has_ended;
    event->cpu->leaving = is_in_doubt ? NULL : thread;
}

/* The time between the two halves is the leaving thread's. */
static void take_switch_in(const struct zephyr_event *event)
{
    struct zephyr_cpu *cpu = event->cpu;
    struct zephyr_thread *next = event->thread;
    struct zephyr_thread *previous = g_steal_pointer(&cpu->leaving);
    if (next == cpu->running && (!previous || previous == next))
        return;
    /* The first half was dropped, and who knows what else. This contradiction makes it a gap. */
    if (!previous && cpu->running)
        previous = next;
    enum prev_state state = leaving_state(event->state, previous);
    VOCAB_WRITE(BARE_SWITCH, event->moment, .prev_thread = label_of(event, previous),
                .prev_state = state, .next_thread = label_of(event, next));
    if (previous)
        previous->has_left_ready = state == THREAD_READY;
    /* It was preempted on its way into a sleep, which is still to come. */
    next->is_waiting = next->is_in_sleep_call;
    next->has_left_ready = cpu->has_sleeper = false;
    cpu->running = next;
    cpu->interrupt_depth = 0;
    write_pending_end(event);
}

/* Without thread names, only this tells which is the idle thread. */
static void take_idle(const struct zephyr_event *event)
{
    struct zephyr_thread *thread = event->cpu->running;
    if (!thread || thread->is_named || thread->is_idle)
        return;
    VOCAB_WRITE(BARE_SWITCH, event->moment, .prev_thread = &thread->name.label,
                .prev_state = THREAD_DEAD, .next_thread = &event->state->idle);
    thread->is_idle = true;
}

/* ---- Readiness ---- */

static void take_ready(const struct zephyr_event *event)
{
    struct zephyr_thread *thread = event->thread;
    if (thread->is_idle)
        return;
    if (thread->has_left_ready)
        write_unseen_wait(event);
    thread->is_waiting = thread->has_left_ready = thread->is_in_sleep_call = false;
    VOCAB_WRITE(WAKING, event->moment, .thread = &thread->name.label);
}

static void take_pend(const struct zephyr_event *event)
{
    event->thread->is_waiting = true;
    event->thread->has_left_ready = false;
}

/* The resumption needs no row: if it makes the thread ready, the kernel tells of that too. */
static void take_suspension(const struct zephyr_event *event)
{
    struct zephyr_thread *thread = event->thread;
    if (event->state->has_states && thread != event->cpu->running && !thread->is_waiting)
        VOCAB_WRITE(SUSPEND, event->moment, .thread = label_of(event, thread));
    take_pend(event);
}

static void set_sleeping(const struct zephyr_event *event, bool is_sleeping)
{
    if (event->thread)
        event->thread->is_waiting = event->thread->is_in_sleep_call = is_sleeping;
    else
        event->cpu->has_sleeper = is_sleeping;
}

/* A sleep leaves the run queue with no event of its own. One of no length only yields. */
static void take_sleep(const struct zephyr_event *event)
{
    set_sleeping(event, argument(event, 0)->u != 0);
}

static void take_sleep_end(const struct zephyr_event *event)
{
    set_sleeping(event, false);
}

/* ---- Interrupts and calls ---- */

/* Zephyr does not say which it is, so they are numbered by how deep they are nested. */
static void take_interrupt_entry(const struct zephyr_event *event)
{
    struct zephyr_cpu *cpu = event->cpu;
    VOCAB_WRITE(IRQ_ENTRY, event->moment, .irq = cpu->interrupt_depth,
                .name = &event->state->handler);
    cpu->interrupt_depth = MIN(cpu->interrupt_depth + 1, UINT8_MAX);
}

static void take_interrupt_exit(const struct zephyr_event *event)
{
    struct zephyr_cpu *cpu = event->cpu;
    cpu->interrupt_depth = MAX(cpu->interrupt_depth - 1, 0);
    VOCAB_WRITE(IRQ_EXIT, event->moment, .irq = cpu->interrupt_depth, .ret = IRQ_HANDLED);
}

static struct moment in_thread(const struct zephyr_event *event)
{
    struct moment moment = event->moment;
    moment.thread = label_of(event, event->thread);
    return moment;
}

static void take_call(const struct zephyr_event *event)
{
    VOCAB_WRITE(FUNCTION_ENTRY, in_thread(event), .addr = argument(event, 0)->u);
}

static void take_return(const struct zephyr_event *event)
{
    VOCAB_WRITE(FUNCTION_EXIT, in_thread(event), .addr = argument(event, 0)->u);
}

/* ---- Locks ---- */

static struct zephyr_lock *find_lock(const struct zephyr_event *event)
{
    uint32_t id = (uint32_t)argument(event, 0)->u;
    struct zephyr_lock *lock = id_map_find(&event->state->locks, id);
    if (G_UNLIKELY(!lock)) {
        id_map_set(&event->state->locks, id, lock = g_new0(struct zephyr_lock, 1));
        thread_label_set(&lock->name, (int32_t)id, "");
    }
    return lock;
}

/* With no wake-up to end it, a wait could not be measured. */
static void take_blocking(const struct zephyr_event *event)
{
    if (!event->thread || !event->state->has_states)
        return;
    const struct zephyr_lock *lock = find_lock(event);
    VOCAB_WRITE(LOCK_WAIT, event->moment, .thread = label_of(event, event->thread),
                .lock = (uint32_t)lock->name.tid, .lock_name = &lock->name,
                .kind = event->meaning->row->object, .owner_thread = label_of(event, lock->owner));
}

static void take_wait_end(const struct zephyr_event *event)
{
    if (!event->thread || (int32_t)argument(event, 1)->i != TIMED_OUT)
        return;
    const struct zephyr_lock *lock = find_lock(event);
    VOCAB_WRITE(WAIT_TIMEOUT, event->moment, .thread = label_of(event, event->thread),
                .lock = (uint32_t)lock->name.tid, .lock_name = &lock->name);
}

static void take_lock(const struct zephyr_event *event)
{
    take_wait_end(event);
    if (!event->thread || argument(event, 1)->u != 0)
        return;
    struct zephyr_lock *lock = find_lock(event);
    lock->count = lock->owner == event->thread ? lock->count + 1 : 1;
    lock->owner = event->thread;
    if (lock->count == 1)
        VOCAB_WRITE(LOCK_TAKE, event->moment, .thread = label_of(event, event->thread),
                    .lock = (uint32_t)lock->name.tid, .lock_name = &lock->name);
}

/* At the call's entry, since the next owner may run before it returns. */
static void take_unlock(const struct zephyr_event *event)
{
    struct zephyr_lock *lock = find_lock(event);
    if (!event->thread || (lock->owner && (lock->owner != event->thread || --lock->count > 0)))
        return;
    lock->owner = NULL;
    VOCAB_WRITE(LOCK_RELEASE, event->moment, .thread = label_of(event, event->thread),
                .lock = (uint32_t)lock->name.tid, .lock_name = &lock->name);
}

/* ---- The dialect ---- */

static const struct zephyr_row rows[] = {
    {"thread_switched_out", take_switch_out, .role = OF_THREAD},
    {"thread_switched_in", take_switch_in, .role = OF_THREAD},
    {"thread_create", take_creation, .role = OF_THREAD},
    {"thread_name_set", take_name, .role = OF_THREAD},
    {"thread_abort", take_abort, .role = OF_THREAD},
    {"thread_sched_abort", take_abort, .role = OF_THREAD},
    {"thread_priority_set", take_priority, {"prio"}, .role = OF_THREAD},
    {"thread_sched_priority_set", take_priority, {"prio"}, .role = OF_THREAD},
    {"thread_ready", take_ready, .role = OF_THREAD},
    {"thread_sched_ready", take_ready, .role = OF_THREAD},
    {"thread_pending", take_pend, .role = OF_THREAD},
    {"thread_sched_pend", take_pend, .role = OF_THREAD},
    {"thread_suspend", take_suspension, .role = OF_THREAD},
    {"thread_sched_suspend", take_suspension, .role = OF_THREAD},
    {"k_sleep_enter", take_sleep, {"timeout"}, .role = KEPT},
    {"thread_usleep_enter", take_sleep, {"us"}, .role = KEPT},
    {"thread_sleep_ticks_enter", take_sleep, {"timeout"}, .role = KEPT},
    {"thread_sleep_ticks_exit", take_sleep_end, .role = KEPT},
    {"k_sleep_exit", take_sleep_end, .role = KEPT},
    {"thread_usleep_exit", take_sleep_end, .role = KEPT},
    {"idle", take_idle, .role = KEPT},
    {"isr_enter", take_interrupt_entry, .role = REPLACED},
    {"isr_exit", take_interrupt_exit, .role = REPLACED},
    {"isr_exit_to_scheduler", take_interrupt_exit, .role = REPLACED},
    {"mutex_lock_exit", take_lock, {"id", "ret"}, .role = KEPT},
    {"semaphore_take_exit", take_wait_end, {"id", "ret"}, .role = KEPT},
    {"mutex_unlock_enter", take_unlock, {"id"}, .role = KEPT},
    {"mutex_lock_blocking", take_blocking, {"id"}, .object = OBJECT_MUTEX},
    {"semaphore_take_blocking", take_blocking, {"id"}, .object = OBJECT_SEMAPHORE},
    {"msgq_get_blocking", take_blocking, {"id"}, .object = OBJECT_QUEUE},
    {"msgq_put_blocking", take_blocking, {"id"}, .object = OBJECT_QUEUE},
    {"msgq_put_front_blocking", take_blocking, {"id"}, .object = OBJECT_QUEUE},
    {"mem_slab_alloc_blocking", take_blocking, {"id"}, .object = OBJECT_OTHER},
    {"event_wait_blocking", take_blocking, {"event_id"}, .object = OBJECT_OTHER},
    /* The instrumentation */
    {"sched_switched_out", take_switch_out, .role = OF_THREAD},
    {"sched_switched_in", take_switch_in, .role = OF_THREAD},
    {"func_entry_with_context", take_call, {"callee"}, .role = OF_THREAD},
    {"func_exit_with_context", take_return, {"callee"}, .role = OF_THREAD},
};

static bool has_class(const struct schema *schema, const char *name)
{
    const struct stream_class *stream =
        schema->stream_classes->len == 1 ? schema->stream_classes->pdata[0] : NULL;
    for (unsigned i = 0; stream && i < stream->event_classes->len; i++) {
        if (g_strcmp0(((const struct event_class *)stream->event_classes->pdata[i])->name, name) ==
            0)
            return true;
    }
    return false;
}

static bool recognises(const struct schema *schema)
{
    return !schema_find_env(schema, "tracer_name") &&
           (has_class(schema, "thread_switched_in") ||
            has_class(schema, "func_entry_with_context") || has_class(schema, "sched_switched_in"));
}

static void *create(const struct schema *schema, struct vocab_target *target)
{
    /* Older metadata declares thread_ready, but the kernel does not record it. */
    bool has_states = has_class(schema, "thread_sched_ready");
    struct zephyr_state *state = g_new(struct zephyr_state, 1);
    *state = (struct zephyr_state){
        .has_states = has_states,
        .env = {{.name = "source", .text = "zephyr"},
                {.name = "priorities", .text = "unknown"},
                {.name = has_states ? NULL : "thread_states", .text = "inferred"}},
    };
    thread_label_set(&state->idle, TID_IDLE, "idle");
    thread_label_set(&state->unknown, TID_UNKNOWN, "");
    thread_label_set(&state->handler, 0, "isr");
    target->env = state->env;
    return state;
}

static void destroy(void *data)
{
    struct zephyr_state *state = data;
    id_map_free_values(&state->threads);
    id_map_free_values(&state->locks);
    g_free(state);
}

static const struct field *find_field(const struct event_plan *plan, const char *name,
                                      enum type_kind kind)
{
    const struct field *field = field_find(plan->scopes[SCOPE_PAYLOAD], name);
    return field && field->type->kind == kind ? field : NULL;
}

static bool bind_row(struct zephyr_meaning *meaning, const struct zephyr_row *row,
                     const struct event_plan *plan)
{
    for (size_t i = 0; i < G_N_ELEMENTS(row->fields) && row->fields[i]; i++) {
        const struct field *field = find_field(plan, row->fields[i], TYPE_INTEGER);
        if (!field)
            return false;
        meaning->slots[i] = field->slot;
    }
    if (row->role != OF_THREAD)
        return true;
    meaning->thread_id = find_field(plan, "thread_id", TYPE_INTEGER);
    meaning->thread_name =
        find_field(plan, "name", TYPE_STRING) ?: find_field(plan, "thread_name", TYPE_STRING);
    return meaning->thread_id != NULL;
}

static void *bind_class(const struct event_plan *plan)
{
    struct zephyr_meaning *meaning = g_new0(struct zephyr_meaning, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (g_str_equal(rows[i].name, plan->name) && bind_row(meaning, &rows[i], plan))
            meaning->row = &rows[i];
    }
    return meaning;
}

static bool translate(void *data, const void *class, const struct event *original,
                      struct moment moment)
{
    struct zephyr_state *state = data;
    const struct zephyr_meaning *meaning = class;
    if (!meaning->row || moment.cpu >= CPU_COUNT)
        return false;
    struct zephyr_event event = {state, meaning, original->values, moment, &state->cpus[moment.cpu],
                                 NULL};
    event.thread = meaning->thread_id ? find_thread(&event) : event.cpu->running;
    meaning->row->take(&event);
    return meaning->row->role != KEPT;
}

/* Events in a gap may have changed any of this. */
static void forget(void *data)
{
    struct zephyr_state *state = data;
    state->gap_count++;
    memset(state->cpus, 0, sizeof state->cpus);
    id_map_free_values(&state->locks);
}

/*
 * A stamp that begins again looks like a wrap, but then a thread that lives is created again. Older
 * versions may not tell of a thread's end, so there it counts only at the wrap itself.
 */
static bool shows_restart(void *data, const void *class, const struct event *original)
{
    struct zephyr_state *state = data;
    const struct zephyr_meaning *meaning = class;
    bool has_wrapped = (original->cycles ^ state->last_cycles) > UINT32_MAX;
    state->last_cycles = original->cycles;
    if (!meaning->row || meaning->row->take != take_creation || !(has_wrapped || state->has_states))
        return false;
    const struct zephyr_thread *thread =
        id_map_find(&state->threads, (uint32_t)original->values[meaning->thread_id->slot].u);
    return thread && thread->gap_count == state->gap_count && !thread->has_ended;
}

const struct foreign_dialect zephyr_dialect = {
    .recognises = recognises,
    .create = create,
    .destroy = destroy,
    .bind = bind_class,
    .translate = translate,
    .forget = forget,
    .shows_restart = shows_restart,
    .cpu_field = "cpu",
    .time_field = "timestamp",
};
