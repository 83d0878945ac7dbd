/* Sums the history's records into causes. */
#include "analysis/explain/records.h"

enum {
    /* Of more threads than this, those with less than a hundredth of the time go unnamed. */
    CROWD_SIZE = 32,
    NAMED_SHARE = 100,
    MAX_OWNER_CHAIN = 3,

    /* The kinds before this one are summed in slots: one for each thread or interrupt, and none. */
    SLOTTED_KINDS = CAUSE_BLOCKED,
    UNKNOWN_SLOT = 0, /* That of nobody running. */
};

struct stretch {
    int64_t begin_ns;
    int64_t end_ns;
};

/* One list of causes in the making. The slots are shared, so only one at a time may use them. */
struct cause_tally {
    struct history *history;
    GArray *causes;   /* The waits, until the slots are collected. */
    GPtrArray *waits; /* The stretches of each. */
    int64_t total_ns;
    unsigned kind_shift;
    int64_t *sums_ns;
    uint32_t *used_slots;
    uint32_t used_count;
};

static void clear_cause(struct cause *cause)
{
    g_clear_pointer(&cause->meanwhile, g_array_unref);
}

static struct cause_tally begin_tally(struct history *history)
{
    unsigned count =
        MAX(tracker_threads(history->tracker)->len, tracker_interrupts(history->tracker)->len);
    unsigned shift = g_bit_storage(count);
    g_array_set_size(history->sums_ns, SLOTTED_KINDS << shift);
    g_array_set_size(history->used_slots, history->sums_ns->len + 1);
    struct cause_tally tally = {
        .history = history,
        .causes = g_array_new(false, false, sizeof(struct cause)),
        .kind_shift = shift,
        .sums_ns = (void *)history->sums_ns->data,
        .used_slots = (void *)history->used_slots->data,
    };
    g_array_set_clear_func(tally.causes, (GDestroyNotify)clear_cause);
    return tally;
}

static inline struct stretch overlap(struct stretch stretch, int64_t begin_ns, int64_t end_ns)
{
    begin_ns = MAX(stretch.begin_ns, begin_ns);
    return (struct stretch){begin_ns, MAX(MIN(stretch.end_ns, end_ns), begin_ns)};
}

static inline int64_t length_ns(struct stretch stretch)
{
    return stretch.end_ns - stretch.begin_ns;
}

/* A thread may wait for thousands of slices, in no order that a branch could learn. */
static inline void add_to_slot(struct cause_tally *tally, uint32_t slot, int64_t ns)
{
    tally->used_slots[tally->used_count] = slot;
    tally->used_count += (tally->sums_ns[slot] == 0) & (ns > 0);
    tally->sums_ns[slot] += ns;
}

static inline void add_slice(struct cause_tally *tally, enum cause_kind kind,
                             struct slice_record slice, int64_t ns)
{
    if (G_UNLIKELY(slice.has_preemption_off) && kind == CAUSE_PREEMPTED)
        kind = CAUSE_UNPREEMPTIBLE;
    uint32_t slots[] = {kind << tally->kind_shift | slice.thread,
                        CAUSE_INTERRUPT << tally->kind_shift | slice.interrupt};
    add_to_slot(tally, slots[(slice.interrupt != 0) & (kind != CAUSE_OFF_CPU)], ns);
}

/* The number of the first slice that ends after the time, and whose beginning is still known. */
static uint64_t find_slice(const struct ring *ring, int64_t time_ns)
{
    uint64_t low = ring->last - MIN(ring->last, ring->capacity) + 2;
    for (uint64_t high = ring->last + 1; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (slice_at(ring, middle)->end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns how much of the stretch the ring covers. */
static int64_t add_ring(struct cause_tally *shared, enum cause_kind kind, struct ring ring,
                        struct stretch stretch)
{
    uint64_t number = find_slice(&ring, stretch.begin_ns);
    if (number > ring.last)
        return 0;
    stretch =
        overlap(stretch, slice_at(&ring, number - 1)->end_ns, slice_at(&ring, ring.last)->end_ns);
    struct cause_tally tally = *shared; /* In registers. */
    for (int64_t time_ns = stretch.begin_ns; time_ns < stretch.end_ns; number++) {
        struct slice_record slice = *slice_at(&ring, number);
        add_slice(&tally, kind, slice, MIN(slice.end_ns, stretch.end_ns) - time_ns);
        time_ns = slice.end_ns;
    }
    shared->used_count = tally.used_count;
    return length_ns(stretch);
}

/* The CPU may be NULL. */
static void add_cpu(struct cause_tally *tally, enum cause_kind kind, const struct cpu *cpu,
                    struct stretch stretch)
{
    struct history *history = tally->history;
    int64_t found_ns = 0;
    if (cpu) {
        struct slice current = {cpu, cpu->thread, cpu->levels[cpu->depth].interrupt, cpu->since_ns,
                                tracker_now_ns(history->tracker)};
        found_ns = length_ns(overlap(stretch, current.begin_ns, current.end_ns));
        add_slice(tally, kind, record_slice(&current), found_ns);
    }
    if (cpu && cpu->index < history->slices->len)
        found_ns +=
            add_ring(tally, kind, g_array_index(history->slices, struct ring, cpu->index), stretch);
    add_to_slot(tally, kind << tally->kind_shift, length_ns(stretch) - found_ns);
}

static inline bool is_same_wait(const struct wait *left, const struct wait *right)
{
    return left->reason == right->reason && left->object == right->object &&
           left->owner == right->owner;
}

static void add_wait(struct cause_tally *tally, const struct wait *wait, struct stretch stretch)
{
    GArray *causes = tally->causes;
    unsigned at = 0;
    while (at < causes->len && !is_same_wait(&g_array_index(causes, struct cause, at).wait, wait))
        at++;
    if (at == causes->len) {
        g_array_append_val(causes, ((struct cause){CAUSE_BLOCKED, .wait = *wait}));
        g_ptr_array_add(tally->waits, g_array_new(false, false, sizeof stretch));
    }
    g_array_index(causes, struct cause, at).ns += length_ns(stretch);
    if (wait->owner)
        g_array_append_val(tally->waits->pdata[at], stretch);
}

/* Returns how much of the stretch the state covers. */
static int64_t add_state(struct cause_tally *tally, const struct state_record *state,
                         struct stretch stretch)
{
    static const enum cause_kind kinds[] = {
        [ACTIVITY_RUNNING] = CAUSE_RUNNING,
        [ACTIVITY_READY] = CAUSE_PREEMPTED,
        [ACTIVITY_OFF_CPU] = CAUSE_OFF_CPU,
    };
    stretch = overlap(stretch, state->begin_ns, state->end_ns);
    if (length_ns(stretch) == 0 || state->activity < ACTIVITY_RUNNING)
        return 0;
    if (state->awaits_tick)
        add_cpu(tally, CAUSE_MASKED, state->cpu, stretch);
    else if (state->activity == ACTIVITY_BLOCKED)
        add_wait(tally, &state->wait, stretch);
    else
        add_cpu(tally, kinds[state->activity], state->cpu, stretch);
    return length_ns(stretch);
}

static inline bool begins_from(const struct ring *ring, uint64_t number, int64_t time_ns)
{
    return ring_holds(ring, number) && state_at(ring, number)->begin_ns >= time_ns;
}

/* Goes back along a thread's records to the newest that begins before the time. */
static uint64_t find_state(const struct ring *ring, uint64_t number, int64_t time_ns)
{
    while (begins_from(ring, number, time_ns)) {
        const struct state_record *state = state_at(ring, number);
        number -= begins_from(ring, number - state->leap, time_ns) ? state->leap : state->step;
    }
    return number;
}

/* The stretches are in order, the latest first. */
static void add_thread(struct cause_tally *tally, const struct thread *thread,
                       const struct stretch *stretches, size_t count)
{
    const struct history *history = tally->history;
    const struct ring *ring = &history->states;
    struct state now = tracker_current_state(history->tracker, thread);
    struct state_record current;
    record_state(&current, &now);
    uint64_t newest = thread->index < history->trails->len
                          ? g_array_index(history->trails, struct trail, thread->index).last
                          : 0;
    for (const struct stretch *stretch = stretches; stretch < stretches + count; stretch++) {
        int64_t found_ns = add_state(tally, &current, *stretch);
        newest = find_state(ring, newest, stretch->end_ns);
        for (uint64_t number = newest;
             ring_holds(ring, number) && state_at(ring, number)->end_ns > stretch->begin_ns;
             number -= state_at(ring, number)->step)
            found_ns += add_state(tally, state_at(ring, number), *stretch);
        add_to_slot(tally, UNKNOWN_SLOT, length_ns(*stretch) - found_ns);
        tally->total_ns += length_ns(*stretch);
    }
}

/* How the slots of one kind become causes. */
struct crowd {
    uint32_t size;
    uint32_t largest_small_slot; /* It is named too, so that the largest never goes unnamed. */
    int64_t largest_small_ns;
    int64_t others_ns;
};

static inline uint32_t slot_number(const struct cause_tally *tally, uint32_t slot)
{
    return slot & ((1U << tally->kind_shift) - 1);
}

static void name_slot(struct cause_tally *tally, uint32_t slot, int64_t ns)
{
    const struct history *history = tally->history;
    struct cause cause = {.kind = slot >> tally->kind_shift, .ns = ns};
    if (slot == UNKNOWN_SLOT)
        cause.kind = CAUSE_UNKNOWN;
    else if (cause.kind == CAUSE_INTERRUPT)
        cause.interrupt = tracker_interrupts(history->tracker)->pdata[slot_number(tally, slot) - 1];
    else
        cause.thread = tracker_threads(history->tracker)->pdata[slot_number(tally, slot) - 1];
    g_array_append_val(tally->causes, cause);
}

/* Leaves the slots empty. */
static void collect_slots(struct cause_tally *tally)
{
    struct crowd crowds[SLOTTED_KINDS] = {0};
    const uint32_t *end = tally->used_slots + tally->used_count;
    for (const uint32_t *slot = tally->used_slots; slot < end; slot++)
        crowds[*slot >> tally->kind_shift].size += slot_number(tally, *slot) > 0;
    crowds[CAUSE_INTERRUPT].size = 0;

    const int64_t small_ns = (tally->total_ns - 1) / NAMED_SHARE;
    for (const uint32_t *slot = tally->used_slots; slot < end; slot++) {
        struct crowd *crowd = &crowds[*slot >> tally->kind_shift];
        int64_t ns = tally->sums_ns[*slot];
        tally->sums_ns[*slot] = 0;
        bool has_name = slot_number(tally, *slot) > 0;
        if (*slot == UNKNOWN_SLOT || (has_name && (crowd->size <= CROWD_SIZE || ns > small_ns))) {
            name_slot(tally, *slot, ns);
            continue;
        }
        crowd->others_ns += ns;
        if (has_name && ns > crowd->largest_small_ns) {
            crowd->largest_small_slot = *slot;
            crowd->largest_small_ns = ns;
        }
    }
    for (unsigned kind = 0; kind < SLOTTED_KINDS; kind++) {
        const struct crowd *crowd = &crowds[kind];
        if (crowd->largest_small_ns > 0)
            name_slot(tally, crowd->largest_small_slot, crowd->largest_small_ns);
        struct cause others = {.kind = kind, .ns = crowd->others_ns - crowd->largest_small_ns};
        if (others.ns > 0)
            g_array_append_val(tally->causes, others);
    }
}

static int compare_causes(const void *left, const void *right)
{
    int64_t left_ns = ((const struct cause *)left)->ns;
    int64_t right_ns = ((const struct cause *)right)->ns;
    return (left_ns < right_ns) - (left_ns > right_ns);
}

static GArray *explain_thread(struct history *history, const struct thread *thread,
                              const struct stretch *stretches, size_t count, unsigned chain)
{
    g_autoptr(GPtrArray) waits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    struct cause_tally tally = begin_tally(history);
    tally.waits = waits;
    add_thread(&tally, thread, stretches, count);
    collect_slots(&tally);
    for (unsigned i = 0; i < waits->len && chain < MAX_OWNER_CHAIN; i++) {
        struct cause *cause = &g_array_index(tally.causes, struct cause, i);
        const GArray *wait = waits->pdata[i];
        if (cause->wait.owner)
            cause->meanwhile = explain_thread(history, cause->wait.owner, (const void *)wait->data,
                                              wait->len, chain + 1);
    }
    g_array_sort(tally.causes, compare_causes);
    return tally.causes;
}

static GArray *explain_cpu(struct history *history, const struct cpu *cpu, struct stretch stretch)
{
    struct cause_tally tally = begin_tally(history);
    tally.total_ns = length_ns(stretch);
    add_cpu(&tally, CAUSE_RUNNING, cpu, stretch);
    collect_slots(&tally);
    g_array_sort(tally.causes, compare_causes);
    return tally.causes;
}

GArray *history_find_causes(struct history *history, const struct instance *instance)
{
    const struct thread *thread = instance->thread;
    struct stretch stretch = {instance->begin_ns, instance->end_ns};
    if (instance->cpu || (thread && thread->id < 0))
        return explain_cpu(history, instance->cpu ? instance->cpu : thread->cpu, stretch);
    return thread ? explain_thread(history, thread, &stretch, 1, 0) : NULL;
}
