#include "analysis/history.h"

#include "analysis/id_table.h"

enum {
    STATES_KEPT = 1 << 17,
    SLICES_KEPT = 1 << 16, /* For each CPU. */
    SETTLE_STEP = 1 << 14,
    MAX_CAUSES = 32,
    MAX_OWNER_CHAIN = 3,
    MANY_SLICES = 64,
};

/* Records are numbered from 1, and lie in their ring at that number modulo its size. */
struct state_record {
    int64_t begin_ns;
    int64_t end_ns;
    uint64_t previous; /* The same thread's. */
    const struct cpu *cpu;
    enum activity activity;
    struct wait wait;
};

struct slice_record {
    int64_t begin_ns;
    int64_t end_ns;
    uint32_t thread;    /* Its index plus 1, or 0 for none. */
    uint32_t interrupt; /* The same. */
};

struct slice_ring {
    uint64_t last;
    uint64_t capacity; /* It grows until it wraps, since a trace may have many CPUs. */
    struct slice_record *records;
};

struct history {
    struct observer observer;
    const struct tracker *tracker;
    GPtrArray *waiting;
    GPtrArray *slices;   /* By the CPU's index. */
    GArray *last_states; /* By the thread's index. */
    uint64_t last_state;
    struct state_record *states;
    GPtrArray *interrupts; /* As the slices number them. */
    GArray *thread_ns;     /* Room for add_many_slices(), numbered likewise. */
    GArray *interrupt_ns;
};

static void clear_cause(struct cause *cause)
{
    g_clear_pointer(&cause->meanwhile, g_array_unref);
}

static GArray *create_causes(void)
{
    GArray *causes = g_array_new(false, false, sizeof(struct cause));
    g_array_set_clear_func(causes, (GDestroyNotify)clear_cause);
    return causes;
}

static struct cause *add_cause(GArray *causes, struct cause cause)
{
    struct cause *known = (struct cause *)causes->data;
    for (unsigned i = 0; i < causes->len; i++, known++) {
        if (known->thread == cause.thread && known->kind == cause.kind &&
            known->interrupt == cause.interrupt && known->wait.reason == cause.wait.reason &&
            known->wait.object == cause.wait.object && known->wait.owner == cause.wait.owner) {
            known->ns += cause.ns;
            return known;
        }
    }
    if (causes->len >= MAX_CAUSES && cause.thread)
        return add_cause(causes, (struct cause){.kind = cause.kind, .ns = cause.ns});
    g_array_append_val(causes, cause);
    return &g_array_index(causes, struct cause, causes->len - 1);
}

/* A stretch of time to be explained. */
struct query {
    GArray *causes;
    int64_t begin_ns;
    int64_t end_ns;
};

static struct query narrow(struct query query, int64_t begin_ns, int64_t end_ns)
{
    return (struct query){query.causes, MAX(query.begin_ns, begin_ns), MIN(query.end_ns, end_ns)};
}

static struct slice_record record_slice(const struct history *history, const struct slice *slice)
{
    uint32_t interrupt = slice->interrupt ? slice->interrupt->index + 1 : 0;
    *array_place(history->interrupts, interrupt) = (void *)slice->interrupt;
    return (struct slice_record){slice->begin_ns, slice->end_ns,
                                 slice->thread ? slice->thread->index + 1 : 0, interrupt};
}

static int64_t add_slice(const struct history *history, struct query query, enum cause_kind kind,
                         const struct slice_record *slice)
{
    query = narrow(query, slice->begin_ns, slice->end_ns);
    struct cause cause = {.kind = kind, .ns = query.end_ns - query.begin_ns};
    if (cause.ns <= 0)
        return 0;
    if (slice->interrupt && kind != CAUSE_OFF_CPU) {
        cause.kind = CAUSE_INTERRUPT;
        cause.interrupt = history->interrupts->pdata[slice->interrupt];
    } else if (slice->thread) {
        cause.thread = tracker_threads(history->tracker)->pdata[slice->thread - 1];
    }
    add_cause(query.causes, cause);
    return cause.ns;
}

static inline const struct slice_record *slice_at(const struct slice_ring *ring, uint64_t number)
{
    return &ring->records[number % SLICES_KEPT];
}

/* The number of the first slice that ends after the time. */
static uint64_t find_slice(const struct slice_ring *ring, int64_t time_ns)
{
    uint64_t low = ring->last > SLICES_KEPT ? ring->last - SLICES_KEPT + 1 : 1;
    for (uint64_t high = ring->last + 1; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (slice_at(ring, middle)->end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t *make_room(GArray *sums, unsigned count)
{
    g_array_set_size(sums, MAX(sums->len, count));
    return (uint64_t *)(void *)sums->data;
}

/*
 * As add_slice() for each of some whole slices, once no more threads can be named. With thousands
 * of threads, each waits for thousands of slices. Only the sums that will be read are zeroed.
 */
static int64_t add_many_slices(const struct history *history, GArray *causes, enum cause_kind kind,
                               const struct slice_ring *ring, uint64_t number, uint64_t end)
{
    uint64_t *thread_ns = make_room(history->thread_ns, tracker_threads(history->tracker)->len + 1);
    uint64_t *interrupt_ns = make_room(history->interrupt_ns, history->interrupts->len);
    memset(interrupt_ns, 0, history->interrupts->len * sizeof *interrupt_ns);
    struct cause *first = (struct cause *)causes->data;
    for (const struct cause *cause = first; cause < first + causes->len; cause++)
        thread_ns[cause->thread ? cause->thread->index + 1 : 0] = 0;

    uint32_t interrupt_mask = kind == CAUSE_OFF_CPU ? 0 : UINT32_MAX;
    int64_t total_ns = 0;
    for (; number < end; number++) {
        const struct slice_record *slice = slice_at(ring, number);
        uint32_t interrupt = slice->interrupt & interrupt_mask;
        uint64_t *sums[] = {&thread_ns[slice->thread], &interrupt_ns[interrupt]};
        *sums[interrupt > 0] += (uint64_t)(slice->end_ns - slice->begin_ns);
        total_ns += slice->end_ns - slice->begin_ns;
    }

    int64_t rest_ns = total_ns;
    for (struct cause *cause = first; cause < first + causes->len; cause++) {
        int64_t ns =
            cause->thread && cause->kind == kind ? (int64_t)thread_ns[cause->thread->index + 1] : 0;
        cause->ns += ns;
        rest_ns -= ns;
    }
    for (unsigned i = 1; i < history->interrupts->len; i++) {
        if (interrupt_ns[i] > 0)
            add_cause(causes, (struct cause){CAUSE_INTERRUPT, (int64_t)interrupt_ns[i],
                                             .interrupt = history->interrupts->pdata[i]});
        rest_ns -= (int64_t)interrupt_ns[i];
    }
    if (rest_ns > 0)
        add_cause(causes, (struct cause){.kind = kind, .ns = rest_ns});
    return total_ns;
}

/* Returns how much of the time the CPU's slices account for. */
static int64_t add_slices(const struct history *history, struct query query, enum cause_kind kind,
                          const struct cpu *cpu)
{
    struct slice_record current =
        record_slice(history, &(struct slice){cpu, cpu->thread, cpu->levels[cpu->depth].interrupt,
                                              cpu->since_ns, tracker_now_ns(history->tracker)});
    int64_t found_ns = add_slice(history, query, kind, &current);
    const struct slice_ring *ring = *array_place(history->slices, cpu->index);
    if (!ring)
        return found_ns;
    for (uint64_t number = find_slice(ring, query.begin_ns);
         number <= ring->last && slice_at(ring, number)->begin_ns < query.end_ns;) {
        found_ns += add_slice(history, query, kind, slice_at(ring, number++));
        if (query.causes->len >= MAX_CAUSES && number + MANY_SLICES <= ring->last &&
            slice_at(ring, number + MANY_SLICES)->end_ns <= query.end_ns) {
            uint64_t end = find_slice(ring, query.end_ns);
            found_ns += add_many_slices(history, query.causes, kind, ring, number, end);
            number = end;
        }
    }
    return found_ns;
}

static void add_thread(const struct history *history, struct query query,
                       const struct thread *thread, unsigned chain);

static int64_t add_state(const struct history *history, struct query query,
                         const struct state_record *state, unsigned chain)
{
    query = narrow(query, state->begin_ns, state->end_ns);
    int64_t length_ns = query.end_ns - query.begin_ns;
    if (length_ns <= 0 || state->activity < ACTIVITY_RUNNING)
        return 0;
    if (state->activity == ACTIVITY_RUNNING)
        return add_slices(history, query, CAUSE_RUNNING, state->cpu);
    if (state->activity == ACTIVITY_BLOCKED) {
        struct cause *cause =
            add_cause(query.causes, (struct cause){CAUSE_BLOCKED, length_ns, .wait = state->wait});
        if (state->wait.owner && chain < MAX_OWNER_CHAIN) {
            query.causes = cause->meanwhile = cause->meanwhile ? cause->meanwhile : create_causes();
            add_thread(history, query, state->wait.owner, chain + 1);
        }
        return length_ns;
    }
    enum cause_kind kind = state->activity == ACTIVITY_READY ? CAUSE_PREEMPTED : CAUSE_OFF_CPU;
    int64_t rest_ns = length_ns - (state->cpu ? add_slices(history, query, kind, state->cpu) : 0);
    if (rest_ns > 0)
        add_cause(query.causes, (struct cause){.kind = kind, .ns = rest_ns});
    return length_ns;
}

static void add_unknown(struct query query, int64_t found_ns)
{
    int64_t rest_ns = query.end_ns - query.begin_ns - found_ns;
    if (rest_ns > 0)
        add_cause(query.causes, (struct cause){.kind = CAUSE_UNKNOWN, .ns = rest_ns});
}

static void add_thread(const struct history *history, struct query query,
                       const struct thread *thread, unsigned chain)
{
    struct state_record current = {
        thread->since_ns, tracker_now_ns(history->tracker), 0, thread->cpu, thread->activity,
        thread->wait};
    int64_t found_ns = add_state(history, query, &current, chain);
    uint64_t number = thread->index < history->last_states->len
                          ? g_array_index(history->last_states, uint64_t, thread->index)
                          : 0;
    while (number > 0 && history->last_state - number < STATES_KEPT) {
        const struct state_record *state = &history->states[number % STATES_KEPT];
        if (state->end_ns <= query.begin_ns)
            break;
        found_ns += add_state(history, query, state, chain);
        number = state->previous;
    }
    add_unknown(query, found_ns);
}

static int compare_causes(const void *left, const void *right)
{
    int64_t left_ns = ((const struct cause *)left)->ns;
    int64_t right_ns = ((const struct cause *)right)->ns;
    return (left_ns < right_ns) - (left_ns > right_ns);
}

static void sort_causes(GArray *causes)
{
    g_array_sort(causes, compare_causes);
    for (unsigned i = 0; i < causes->len; i++) {
        if (g_array_index(causes, struct cause, i).meanwhile)
            sort_causes(g_array_index(causes, struct cause, i).meanwhile);
    }
}

void history_settle(struct history *history)
{
    for (unsigned i = 0; i < history->waiting->len; i++) {
        struct instance *instance = history->waiting->pdata[i];
        g_clear_pointer(&instance->causes, g_array_unref);
        instance->awaits_causes = false;
        if (!instance->thread && !instance->cpu)
            continue;
        instance->causes = create_causes();
        struct query query = {instance->causes, instance->begin_ns, instance->end_ns};
        const struct thread *thread = instance->thread;
        if (instance->cpu || thread->id < 0)
            add_unknown(query, add_slices(history, query, CAUSE_RUNNING,
                                          instance->cpu ? instance->cpu : thread->cpu));
        else
            add_thread(history, query, thread, 0);
        sort_causes(instance->causes);
    }
    g_ptr_array_set_size(history->waiting, 0);
}

void history_explain_later(struct history *history, struct instance *instance)
{
    if (!instance->awaits_causes)
        g_ptr_array_add(history->waiting, instance);
    instance->awaits_causes = true;
}

static void on_state(struct observer *observer, const struct state *state)
{
    struct history *history = (struct history *)observer;
    if (history->last_state % SETTLE_STEP == 0) /* First: this is still its thread's current one. */
        history_settle(history);
    if (state->thread->index >= history->last_states->len)
        g_array_set_size(history->last_states, state->thread->index + 1);
    uint64_t *last = &g_array_index(history->last_states, uint64_t, state->thread->index);
    history->states[++history->last_state % STATES_KEPT] = (struct state_record){
        state->begin_ns, state->end_ns, *last, state->cpu, state->activity, *state->wait};
    *last = history->last_state;
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
    struct history *history = (struct history *)observer;
    void **place = array_place(history->slices, slice->cpu->index);
    struct slice_ring *ring = *place ? *place : (*place = g_new0(struct slice_ring, 1));
    if (G_UNLIKELY(++ring->last >= ring->capacity) && ring->capacity < SLICES_KEPT) {
        ring->capacity = MAX(4 * ring->capacity, SLICES_KEPT >> 10);
        ring->records = g_renew(struct slice_record, ring->records, ring->capacity);
    }
    ring->records[ring->last % SLICES_KEPT] = record_slice(history, slice);
    if (ring->last % SETTLE_STEP == 0)
        history_settle(history);
}

static void on_recording_ended(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    struct history *history = (struct history *)observer;
    history_settle(history);
    g_ptr_array_set_size(history->slices, 0);
}

static void slice_ring_destroy(void *ring)
{
    if (ring)
        g_free(((struct slice_ring *)ring)->records);
    g_free(ring);
}

struct history *history_create(struct tracker *tracker, bool keeps_all)
{
    struct history *history = g_new(struct history, 1);
    *history = (struct history){
        .observer = {.state = on_state, .slice = on_slice, .recording_ended = on_recording_ended},
        .tracker = tracker,
        .waiting = g_ptr_array_new(),
        .slices = g_ptr_array_new_with_free_func(slice_ring_destroy),
        .last_states = g_array_new(false, true, sizeof(uint64_t)),
        .states = g_new(struct state_record, STATES_KEPT),
        .interrupts = g_ptr_array_new(),
        .thread_ns = g_array_new(false, true, sizeof(uint64_t)),
        .interrupt_ns = g_array_new(false, true, sizeof(uint64_t)),
    };
    if (keeps_all)
        tracker_add_observer(tracker, &history->observer);
    else
        tracker_add_observer_of_locks(tracker, &history->observer);
    return history;
}

void history_destroy(struct history *history)
{
    g_ptr_array_unref(history->waiting);
    g_ptr_array_unref(history->slices);
    g_array_unref(history->last_states);
    g_free(history->states);
    g_ptr_array_unref(history->interrupts);
    g_array_unref(history->thread_ns);
    g_array_unref(history->interrupt_ns);
    g_free(history);
}
