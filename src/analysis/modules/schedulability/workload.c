/* Measures the workload as the trace is read. */
#include "analysis/modules/schedulability/loads.h"

#include "analysis/tables/wording.h"

static void thread_load_destroy(struct thread_load *load)
{
    g_array_unref(load->pauses);
    g_array_unref(load->uses);
    g_ptr_array_unref(load->held);
    g_free(load);
}

static void used_lock_destroy(struct used_lock *lock)
{
    g_ptr_array_unref(lock->outer_locks);
    g_free(lock);
}

static struct thread_load *load_of(struct workload *self, const struct thread *thread)
{
    struct thread_load *load = g_hash_table_lookup(self->threads, thread);
    if (load)
        return load;
    load = g_new0(struct thread_load, 1);
    load->thread = thread;
    load->pauses = g_array_new(false, false, sizeof(struct pause));
    load->uses = g_array_new(false, false, sizeof(struct lock_use));
    load->held = g_ptr_array_new();
    g_hash_table_insert(self->threads, (void *)thread, load);
    return load;
}

static void arrive(struct demand *demand, int64_t time_ns, int64_t execution_ns)
{
    struct arrivals *arrivals = &demand->task.arrivals;
    for (unsigned i = 0; i < MIN(demand->count, ARRIVAL_RUNS); i++) {
        int64_t span_ns =
            MAX(time_ns - demand->latest_ns[(demand->count - 1 - i) % ARRIVAL_RUNS], 0);
        arrivals->spans_ns[i] = i < arrivals->count ? MIN(arrivals->spans_ns[i], span_ns) : span_ns;
    }
    arrivals->count = (unsigned)MIN(demand->count, ARRIVAL_RUNS);
    demand->latest_ns[demand->count++ % ARRIVAL_RUNS] = time_ns;
    demand->task.execution_ns = MAX(demand->task.execution_ns, execution_ns);
}

static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    struct workload *self = (struct workload *)observer;
    struct demand *demand = g_hash_table_lookup(self->interrupts, run->interrupt);
    if (!demand) {
        demand = g_new0(struct demand, 1);
        demand->task = (struct task){.owner = run->interrupt, .priority = INTERRUPT_PRIORITY};
        g_hash_table_insert(self->interrupts, (void *)run->interrupt, demand);
    }
    arrive(demand, run->duration.begin_ns, run->execution_ns);
}

/* A wait for a lock whose holds are known counts as blocking, and any other as the thread's own. */
static void on_state(struct observer *observer, const struct state *state)
{
    struct workload *self = (struct workload *)observer;
    const struct object *object = state->activity == ACTIVITY_BLOCKED ? state->wait->object : NULL;
    if (state->activity != ACTIVITY_BLOCKED ||
        (object && id_map_find(&self->locks_by_id, object->id)))
        return;
    struct thread_load *load = load_of(self, state->thread);
    g_array_append_val(load->pauses, ((struct pause){state->begin_ns, state->end_ns}));
    if (load->held->len == 0)
        return;
    g_autofree char *name = describe_thread(state->thread);
    g_autofree char *text = g_strdup_printf("a lock that %s holds while it waits", name);
    for (unsigned i = 0; i < load->held->len; i++)
        ((struct used_lock *)load->held->pdata[i])->oddity =
            g_string_chunk_insert_const(self->texts, text);
}

static void take_pauses(struct workload *self, struct thread_load *load, struct task *task,
                        const struct job *job)
{
    if (job->duration.extent != EXTENT_WHOLE) {
        struct state state = tracker_current_state(self->tracker, job->thread);
        on_state(&self->observer, &state);
    }
    int64_t sum_ns = 0;
    int64_t count = 0;
    for (unsigned i = 0; i < load->pauses->len && job->release.start_ns != NO_TIME; i++) {
        const struct pause *pause = &g_array_index(load->pauses, struct pause, i);
        if (pause->begin_ns >= job->release.start_ns && pause->end_ns > pause->begin_ns &&
            pause->begin_ns < job->duration.end_ns + job->duration.longer_ns) {
            sum_ns += pause->end_ns - pause->begin_ns;
            count++;
        }
    }
    task->suspension_ns = MAX(task->suspension_ns, sum_ns);
    task->suspensions = MAX(task->suspensions, count);
}

static void take_priority(struct demand *demand, int32_t priority)
{
    demand->task.priority = demand->has_priority ? MIN(demand->task.priority, priority) : priority;
    demand->least_priority =
        demand->has_priority ? MAX(demand->least_priority, priority) : priority;
    demand->has_priority = true;
}

static void take_job(struct workload *self, struct thread_load *load, const struct job *job,
                     int64_t between_ns)
{
    bool is_periodic = job->release.period_ns > 0;
    struct demand *demand = is_periodic ? &load->periodic : &load->sporadic;
    arrive(demand, job->release.time_ns,
           add_or_unbounded(job->execution_ns, job->more_execution_ns));
    take_pauses(self, load, &demand->task, job);
    if (job->duration.extent == EXTENT_WHOLE) /* So it holds no lock, and inherits nothing. */
        take_priority(demand, job->thread->priority);
    load->summary.changes_priority = load->periodic.task.priority != load->periodic.least_priority;
    if (!is_periodic)
        return;
    if (load->odd_pause && job->release.start_ns != NO_TIME &&
        load->odd_pause_ns >= job->release.start_ns)
        load->oddity = load->odd_pause;
    load->summary.period_ns = MIN(load->summary.period_ns ?: UNBOUNDED, job->release.period_ns);
    load->summary.observed_ns = MAX(load->summary.observed_ns, duration_ns(&job->duration));
    if (load->was_periodic)
        load->changeover_ns = MAX(load->changeover_ns, between_ns);
    else if (between_ns > 0 && job->duration.extent != EXTENT_MARGINAL) /* Its start-up. */
        arrive(&load->sporadic, job->release.time_ns - between_ns, between_ns);
}

static void on_job(struct observer *observer, const struct job *job)
{
    struct workload *self = (struct workload *)observer;
    struct thread_load *load = load_of(self, job->thread);
    int64_t clock_ns = tracker_clock_ns(self->tracker, job->thread);
    if (job->duration.extent != EXTENT_UNTIMED)
        take_job(self, load, job, clock_ns - load->end_clock_ns - job->execution_ns);
    load->end_clock_ns = clock_ns;
    load->was_periodic = job->release.period_ns > 0 &&
                         (load->was_periodic || job->duration.extent != EXTENT_UNTIMED);
    g_array_set_size(load->pauses, 0);
}

static struct lock_use *use_of(struct thread_load *load, struct used_lock *lock)
{
    for (unsigned i = 0; i < load->uses->len; i++) {
        if (g_array_index(load->uses, struct lock_use, i).lock == lock)
            return &g_array_index(load->uses, struct lock_use, i);
    }
    g_array_append_val(load->uses, ((struct lock_use){lock, 0}));
    return &g_array_index(load->uses, struct lock_use, load->uses->len - 1);
}

/* Holds that overlap, as hand over hand, can block a thread one after the other. */
static void pass_on_hold(struct thread_load *load, const struct used_lock *lock)
{
    for (unsigned i = load->held->len; i-- > 0 && load->held->pdata[i] != lock;) {
        struct used_lock *later = load->held->pdata[i];
        later->take_clock_ns = MIN(later->take_clock_ns, lock->take_clock_ns);
    }
}

/* A ceiling protocol shows as the holder's priority. */
void workload_end_hold(struct workload *self, struct used_lock *lock)
{
    const struct thread *holder = g_steal_pointer(&lock->holder);
    if (!holder)
        return;
    struct thread_load *load = load_of(self, holder);
    pass_on_hold(load, lock);
    g_ptr_array_remove(load->held, lock);
    lock->release_priority = holder->priority;
    if (!holder->span->is_chosen)
        return;
    struct lock_use *use = use_of(load, lock);
    use->longest_ns =
        MAX(use->longest_ns, tracker_clock_ns(self->tracker, holder) - lock->take_clock_ns);
    lock->ceiling = MIN(lock->ceiling, holder->priority);
}

static void begin_hold(struct workload *self, struct used_lock *lock, const struct thread *thread)
{
    struct thread_load *load = load_of(self, thread);
    struct used_lock *outer = load->held->len > 0 ? load->held->pdata[load->held->len - 1] : NULL;
    if (outer && !g_ptr_array_find(lock->outer_locks, outer, NULL))
        g_ptr_array_add(lock->outer_locks, outer);
    /* What it inherits through this lock then lasts until it has released the outer one too. */
    if (outer && thread->span->capabilities->keeps_inheritance &&
        !g_ptr_array_find(outer->outer_locks, lock, NULL))
        g_ptr_array_add(outer->outer_locks, lock);
    g_ptr_array_add(load->held, lock);
    lock->holder = thread;
    lock->take_clock_ns = tracker_clock_ns(self->tracker, thread);
}

static void follow_lock(struct workload *self, const struct kernel_event *event)
{
    uint64_t id = kernel_event_value(event, LOCK_TAKE_LOCK)->u;
    struct used_lock *lock = id_map_find(&self->locks_by_id, id);
    self->has_too_many_locks |= !lock && self->locks->len == MAX_LOCKS;
    if (self->has_too_many_locks)
        return;
    if (!lock) {
        lock = g_new(struct used_lock, 1);
        *lock = (struct used_lock){.ceiling = INT64_MAX, .outer_locks = g_ptr_array_new()};
        g_ptr_array_add(self->locks, lock);
        id_map_set(&self->locks_by_id, id, lock);
    }
    workload_end_hold(self, lock);
    if (event->kind == VOCAB_LOCK_TAKE)
        begin_hold(self, lock, event->thread);
}

/* Only its waits are recorded. One that signals has some, so one with none may serve as a lock. */
static void note_name(struct workload *self, const struct kernel_event *event)
{
    const struct capabilities *capabilities = event->cpu->span->capabilities;
    uint32_t id = (uint32_t)kernel_event_value(event, OBJECT_NAME_ID)->u;
    const struct value *name = kernel_event_value(event, OBJECT_NAME_NAME);
    if (capabilities->semaphore_id_mask != 0 &&
        (id & capabilities->semaphore_id_mask) == capabilities->semaphore_id_bits &&
        !g_hash_table_contains(self->semaphores, GUINT_TO_POINTER(id)))
        g_hash_table_insert(self->semaphores, GUINT_TO_POINTER(id),
                            g_strndup(name->length > 0 ? name->text : "", name->length));
}

const char *workload_find_idle_semaphore(const struct workload *self)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, self->semaphores);
    for (void *id, *name; g_hash_table_iter_next(&iterator, &id, &name);) {
        if (name && !id_map_find(&self->locks_by_id, GPOINTER_TO_UINT(id)))
            return name;
    }
    return NULL;
}

static void on_kernel_event(struct observer *observer, const struct kernel_event *event)
{
    struct workload *self = (struct workload *)observer;
    if (event->kind == VOCAB_LOCK_RELEASE || event->kind == VOCAB_PREEMPTION_ON)
        self->yield_ns = event->time_ns;
    if ((event->kind == VOCAB_LOCK_TAKE || event->kind == VOCAB_LOCK_RELEASE) && event->thread)
        follow_lock(self, event);
    else if (event->kind == VOCAB_OBJECT_NAME)
        note_name(self, event);
    else if (event->kind == VOCAB_CLOCK_TICK && event->cpu->span->is_chosen)
        self->tick_ns = MAX(self->tick_ns, kernel_event_amount(event, CLOCK_TICK_LATE_NS));
}

/* What of a release's lateness lies before the interrupt that makes it. */
static void on_notable_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct workload *self = (struct workload *)observer;
    const struct binding *binding = occurrence->binding;
    const struct cpu *cpu = occurrence->cpu;
    if (binding->event != VOCAB_PERIOD_RELEASE || !binding_has(binding, PERIOD_RELEASE_LATE_NS) ||
        cpu->depth == 0)
        return;
    int64_t late_ns = binding_value(binding, PERIOD_RELEASE_LATE_NS, occurrence->event->values)->i;
    self->tick_ns = MAX(self->tick_ns,
                        MAX(late_ns, 0) - (occurrence->time_ns - cpu->levels[cpu->depth].begin_ns));
}

/* Such a semaphore may serve as a lock. Its holds are not recorded, and it passes on no priority.
 */
static void note_semaphore_wait(struct workload *self, const struct object_wait *wait)
{
    if (!g_str_equal(wait->wait->object->kind, "semaphore") || !wait->waker ||
        thread_base_priority(wait->waker) <= wait->waiter_priority)
        return;
    struct thread_load *load = load_of(self, wait->waiter);
    g_autofree char *name = describe_object(wait->wait->object);
    g_autofree char *text = g_strdup_printf("%s, which a less urgent thread gives", name);
    load->odd_pause = g_string_chunk_insert_const(self->texts, text);
    load->odd_pause_ns = wait->duration.begin_ns;
}

static void on_object_wait(struct observer *observer, const struct object_wait *wait)
{
    struct workload *self = (struct workload *)observer;
    struct used_lock *lock = id_map_find(&self->locks_by_id, wait->wait->object->id);
    g_hash_table_insert(self->semaphores, GUINT_TO_POINTER(wait->wait->object->id), NULL);
    if (!lock) {
        note_semaphore_wait(self, wait);
        return;
    }
    use_of(load_of(self, wait->waiter), lock);
    lock->ceiling = MIN(lock->ceiling, wait->waiter_priority);
    if ((lock->holder ? lock->holder->priority : lock->release_priority) <= wait->waiter_priority)
        return;
    g_autofree char *name = describe_object(wait->wait->object);
    g_autofree char *text = g_strdup_printf("%s, which has no priority inheritance", name);
    lock->oddity = g_string_chunk_insert_const(self->texts, text);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
    struct workload *self = (struct workload *)observer;
    if (slice->interrupt)
        return;
    if (slice->thread != self->unpreemptible)
        self->unpreemptible_ns = 0;
    self->unpreemptible = slice->thread->has_preemption_off ? slice->thread : NULL;
    if (!self->unpreemptible)
        return;
    struct thread_load *load = load_of(self, slice->thread);
    self->unpreemptible_ns += slice->end_ns - slice->begin_ns;
    load->unpreemptible_ns = MAX(load->unpreemptible_ns, self->unpreemptible_ns);
}

/* The end of a switch is charged to the thread that leaves, which may be less urgent. */
static void on_switch(struct observer *observer, const struct thread_switch *change)
{
    struct workload *self = (struct workload *)observer;
    const struct thread *next = change->next;
    const struct thread *previous = change->previous;
    if (!next || !previous || next->activity != ACTIVITY_READY ||
        (previous->id != 0 && previous->priority <= next->priority))
        return;
    int64_t since_ns = MAX(change->cpu->since_ns, self->yield_ns);
    if (!next->wait.is_for_lock || self->yield_ns < change->cpu->since_ns)
        since_ns = MAX(since_ns, next->since_ns);
    if (!previous->has_preemption_off)
        self->dispatch_ns = MAX(self->dispatch_ns, change->time_ns - since_ns);
}

static void on_recording_found(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    struct workload *self = (struct workload *)observer;
    g_hash_table_remove_all(self->threads);
    g_hash_table_remove_all(self->interrupts);
    g_hash_table_remove_all(self->semaphores);
    g_ptr_array_set_size(self->locks, 0);
    id_map_clear(&self->locks_by_id);
    self->has_too_many_locks = false;
    self->tick_ns = self->dispatch_ns = 0;
    self->yield_ns = NO_TIME;
}

struct workload *workload_create(struct tracker *tracker)
{
    struct workload *self = g_new(struct workload, 1);
    *self = (struct workload){
        .observer = {.recording_found = on_recording_found,
                     .handler_run = on_handler_run,
                     .state = on_state,
                     .job = on_job,
                     .kernel_event = on_kernel_event,
                     .notable_event = on_notable_event,
                     .object_wait = on_object_wait,
                     .slice = on_slice,
                     .thread_switch = on_switch,
                     .early_topics =
                         TOPIC_BIT(recording_found) | TOPIC_BIT(job) | TOPIC_BIT(kernel_event)},
        .tracker = tracker,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)thread_load_destroy),
        .interrupts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .locks = g_ptr_array_new_with_free_func((GDestroyNotify)used_lock_destroy),
        .semaphores = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .texts = g_string_chunk_new(256),
    };
    tracker_add_observer(tracker, &self->observer);
    return self;
}

void workload_destroy(struct workload *self)
{
    g_hash_table_unref(self->threads);
    g_hash_table_unref(self->interrupts);
    g_hash_table_unref(self->semaphores);
    g_ptr_array_unref(self->locks);
    id_map_clear(&self->locks_by_id);
    g_string_chunk_free(self->texts);
    g_free(self);
}
