/* The inside of the history, shared by its files. */
#ifndef CONTRAIL_ANALYSIS_EXPLAIN_RECORDS_H
#define CONTRAIL_ANALYSIS_EXPLAIN_RECORDS_H

#include "analysis/explain/history.h"

/* Records are numbered from 1, and lie at that number modulo the capacity, a power of two. */
struct ring {
    uint64_t last;
    uint64_t capacity; /* It can grow until the ring first wraps. */
    uint64_t step_end; /* Records up to this one overwrite nothing that is still needed. */
    void *records;
};

struct state_record {
    int64_t begin_ns;
    int64_t end_ns;
    uint32_t step; /* How far back the same thread's previous record lies, */
    uint32_t leap; /* and one of its records that may be much older. */
    enum activity activity;
    bool awaits_tick; /* It was blocked only because the tick of `cpu` was late. */
    union {
        const struct cpu *cpu;
        struct wait wait; /* If it was blocked. */
    };
};

/* It begins where the one before ends. One of neither thread nor interrupt fills a hole. */
struct slice_record {
    int64_t end_ns;
    uint32_t thread;         /* Its index plus 1, or 0 for none. */
    uint32_t interrupt : 31; /* The same. */
    uint32_t has_preemption_off : 1;
};

/* The numbers of two of a thread's records. */
struct trail {
    uint64_t last;
    uint64_t milestone;
};

struct history {
    struct observer observer;
    struct tracker *tracker;
    GPtrArray *waiting; /* Instances. */
    int64_t horizon_ns; /* Records of earlier times are gone, or will be soon. */
    struct ring states;
    GArray *trails; /* By the thread's index. */
    GArray *slices; /* Rings, by the CPU's index. */

    struct {
        const struct cpu *cpu; /* Whose handler of a late tick may still run. Or NULL. */
        int64_t due_ns;
        int64_t entry_ns;
    } late_tick;

    /* Room for history_causes.c. */
    GArray *sums_ns;
    GArray *used_slots;
};

static inline bool ring_holds(const struct ring *ring, uint64_t number)
{
    return number > 0 && ring->last - number < ring->capacity;
}

static inline struct state_record *state_at(const struct ring *ring, uint64_t number)
{
    return (struct state_record *)ring->records + (number & (ring->capacity - 1));
}

static inline struct slice_record *slice_at(const struct ring *ring, uint64_t number)
{
    return (struct slice_record *)ring->records + (number & (ring->capacity - 1));
}

static inline void record_state(struct state_record *record, const struct state *state)
{
    record->begin_ns = state->begin_ns;
    record->end_ns = state->end_ns;
    record->activity = state->activity;
    record->awaits_tick = false;
    if (state->activity == ACTIVITY_BLOCKED)
        record->wait = *state->wait;
    else
        record->cpu = state->cpu;
}

static inline struct slice_record record_slice(const struct slice *slice)
{
    const struct thread *thread = slice->thread;
    return (struct slice_record){slice->end_ns, thread ? thread->index + 1 : 0,
                                 slice->interrupt ? slice->interrupt->index + 1 : 0,
                                 thread && G_UNLIKELY(thread->has_preemption_off) &&
                                     thread_mode_is_known(thread)};
}

#endif
