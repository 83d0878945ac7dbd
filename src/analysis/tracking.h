/* The inside of the tracker, shared by its files. */
#ifndef CONTRAIL_ANALYSIS_TRACKING_H
#define CONTRAIL_ANALYSIS_TRACKING_H

#include "analysis/meaning.h"
#include "analysis/tracker.h"
#include "base/id_map.h"

#define MAX_OBSERVERS 8

/* The functions of an observer, by number. */
typedef void (*any_function)(void);
#define TOPIC(what) (offsetof(struct observer, what) / sizeof(any_function))
#define TOPIC_COUNT (sizeof(struct observer) / sizeof(any_function))

/* Times are held within these, so that no difference overflows. */
#define EARLIEST_NS (-(INT64_C(1) << 60))
#define LATEST_NS (INT64_C(3) << 61)
G_STATIC_ASSERT(LATEST_NS < INT64_MAX + EARLIEST_NS);

struct damage {
    const struct stream_origin *origin;
    struct cpu *cpu;
};

struct tracker {
    /* The event in hand. */
    const struct event *event;
    const struct value *values;
    const struct meaning *meaning;
    struct cpu *cpu;
    int64_t now_ns;

    struct observer *observers[MAX_OBSERVERS];
    unsigned observer_count;
    struct observer *observer_of_locks; /* Until it joins them. */
    bool is_in_window;
    bool is_cutting_late; /* What ends now was really cut short at some earlier time. */
    bool wants_any_event;

    struct filter *filter;
    bool is_filtering;
    struct load_map *load_map;
    uint64_t layout; /* Rises whenever other code may have come to an address. */
    unsigned evidence;
    bool is_stock_rtems;

    struct recording_span span;
    bool has_begun;
    bool has_ended;
    int64_t window_begin_ns;
    int64_t window_end_ns;
    int64_t clear_ns;
    int64_t all_clear_ns; /* The end of the latest gap that had no CPU. */
    GArray *damage;       /* Of struct damage: streams that have not resumed. */
    GArray *early_losses; /* Of struct loss: those before the recording's first event. */

    GPtrArray *meanings;
    GPtrArray *threads;
    GPtrArray *watched; /* The threads that have something to forget at a gap. */
    GPtrArray *cpus;
    GPtrArray *interrupts;
    GPtrArray *functions;
    GPtrArray *objects;
    struct id_map threads_by_id;
    struct id_map cpus_by_id;
    struct id_map interrupts_by_id;
    struct id_map functions_by_id;
    struct id_map objects_by_id;

    /* The observers that have each function, up to a NULL. None outside the chosen times. */
    struct observer *listeners[TOPIC_COUNT][MAX_OBSERVERS + 1];
};

#define NOTIFY(tracker, what, ...)                                                                 \
    for (struct observer **each = (tracker)->listeners[TOPIC(what)]; *each; each++)                \
    (*each)->what(*each, __VA_ARGS__)

static inline bool is_shown(const struct cpu *cpu)
{
    return !cpu || cpu->is_shown;
}

static inline bool has_part(const struct tracker *tracker, enum part part)
{
    return tracker->meaning->parts[part] != NULL;
}

static inline const struct value *part_value(const struct tracker *tracker, enum part part)
{
    return &tracker->values[tracker->meaning->slots[part]];
}

static inline char *part_copy_text(const struct tracker *tracker, enum part part)
{
    const struct value *value = has_part(tracker, part) ? part_value(tracker, part) : NULL;
    return value && value->length ? g_strndup(value->text, value->length) : g_strdup("");
}

static inline bool is_in_gap(const struct tracker *tracker)
{
    return tracker->now_ns < tracker->clear_ns;
}

static inline bool cpu_is_in_gap(const struct tracker *tracker, const struct cpu *cpu)
{
    return tracker->now_ns < cpu->clear_ns;
}

/* What began before the chosen times is not measured. */
static inline enum extent extent_from(const struct tracker *tracker, int64_t begin_ns,
                                      enum extent extent)
{
    return begin_ns < tracker->window_begin_ns || tracker->is_cutting_late ? UNMEASURED : extent;
}

static inline void thread_watch(struct tracker *tracker, struct thread *thread)
{
    if (G_UNLIKELY(!thread->is_watched))
        g_ptr_array_add(tracker->watched, thread);
    thread->is_watched = true;
}

/* tracker.c */
void tracker_list_listeners(struct tracker *tracker);
void tracker_admit_observer_of_locks(struct tracker *tracker);

/* track_gaps.c */
void gaps_forget(struct tracker *tracker, struct cpu *cpu);
void gaps_begin(struct tracker *tracker, struct cpu *cpu, struct gap gap);
void gaps_follow_damage(struct tracker *tracker, const struct stream_origin *resumed);

/* track_cpus.c */
struct cpu *cpu_create(struct tracker *tracker, int64_t id);
void cpu_end_slice(struct tracker *tracker, struct cpu *cpu);
void cpu_end_earlier(struct tracker *tracker, struct cpu *cpu, int64_t time_ns);
void cpu_forget(struct tracker *tracker, struct cpu *cpu);
void track_interrupt_entry(struct tracker *tracker);
void track_interrupt_exit(struct tracker *tracker);

static inline struct cpu *cpu_find(struct tracker *tracker, int64_t id)
{
    struct cpu *cpu = id_map_find(&tracker->cpus_by_id, (uint64_t)id);
    return G_LIKELY(cpu) ? cpu : cpu_create(tracker, id);
}

/* track_threads.c */
struct thread *thread_create(struct tracker *tracker, int64_t id);
void thread_destroy(struct thread *thread);
/* The thread that two parts of the event name, or NULL if the event does not know it. */
struct thread *thread_find(struct tracker *tracker, enum part id, enum part name);
int64_t thread_clock_ns(const struct tracker *tracker, const struct thread *thread);
void thread_end_state(struct tracker *tracker, struct thread *thread);
void thread_forget(struct tracker *tracker, struct thread *thread);
void track_switch(struct tracker *tracker);
void track_wake(struct tracker *tracker);
void track_fork(struct tracker *tracker);
void track_free(struct tracker *tracker);
void track_name(struct tracker *tracker);
void track_priority(struct tracker *tracker);
void track_stack_use(struct tracker *tracker);

/* track_jobs.c */
void jobs_release(struct tracker *tracker, struct thread *thread, int64_t period_ns);
void jobs_end(struct tracker *tracker, struct thread *thread, unsigned count, enum extent extent);
void lock_wait_begin(struct tracker *tracker, struct thread *thread);
void lock_wait_end(struct tracker *tracker, struct thread *thread, enum extent extent);
void track_release(struct tracker *tracker);
void track_miss(struct tracker *tracker);
void track_lock_wait(struct tracker *tracker);

static inline void jobs_start(const struct tracker *tracker, struct thread *thread)
{
    if (thread->release_count > 0 && !thread->releases[0].has_started) {
        thread->releases[0].has_started = true;
        thread->releases[0].start_ns = tracker->now_ns;
    }
}

/* track_calls.c */
void calls_abandon(struct tracker *tracker, struct thread *thread);
void track_call(struct tracker *tracker);
void track_return(struct tracker *tracker);

#endif
