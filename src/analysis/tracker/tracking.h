/* The inside of the tracker, shared by its files. */
#ifndef CONTRAIL_ANALYSIS_TRACKER_TRACKING_H
#define CONTRAIL_ANALYSIS_TRACKER_TRACKING_H

#include "analysis/tracker/tracker.h"

#define MAX_OBSERVERS 40
#define NO_FIELD UINT_MAX

/* Times are held within these, so that no difference overflows. */
#define EARLIEST_NS (-(INT64_C(1) << 60))
#define LATEST_NS (INT64_C(3) << 61)
G_STATIC_ASSERT(LATEST_NS < INT64_MAX + EARLIEST_NS);

/* A trace of the current recording. */
struct source_trace {
    const struct schema *schema;
    struct capabilities capabilities;
    unsigned aspects;      /* That its streams can hold. */
    bool has_vouched_ends; /* Its packets say until when nothing else happened. */
    unsigned open_streams;
    int64_t begin_ns;
};

/* An event class, ready for its events. */
struct bound_class {
    void (*handle)(struct tracker *tracker);
    bool has_time;
    bool is_routine;
    bool is_plain;
    bool is_bookkeeping; /* It is about the recording, and shows nothing of its CPU. */
    const struct capabilities *capabilities;
    struct binding binding;
    struct object system_call;
};

/* A gap in a stream, whose end is not known yet. */
struct open_gap {
    struct gap gap;
    const void *owner; /* The stream that is damaged, or the trace whose stream has ended. */
};

struct tracker {
    /* The event in hand. */
    const struct event *event;
    const struct value *values;
    const struct bound_class *class;
    struct cpu *cpu;
    int64_t now_ns;

    struct recording_span *span;
    bool is_in_recording;
    bool is_in_window;
    bool is_past_window;
    bool is_past_end;  /* The recording goes on after --end. */
    bool awaits_event; /* A damaged or an ended stream needs a look at the next event. */
    int64_t window_end_ns;

    struct filter *filter;
    bool is_filtering;
    bool hides_cpus;
    struct load_map *load_map;
    uint64_t layout; /* Rises whenever other code may have come to an address. */

    struct gap_set anywhere[ASPECT_COUNT];   /* On any CPU, for any thread. */
    struct gap_set everywhere[ASPECT_COUNT]; /* For CPUs that are yet to show. */
    struct gap_set single_functions;
    unsigned thread_rule_count; /* Open gaps that spare chosen threads. */
    GArray *open_gaps;
    GHashTable *declared_gaps; /* Of struct gap: those that COVERAGE opened. */
    GArray *early_losses;      /* Before the recording's first event. */
    GArray *stream_ends;       /* Since the last event. */
    GArray *call_gap_begins;
    GStringChunk *gap_names;

    GPtrArray *spans;
    GHashTable *machines;
    GPtrArray *classes;
    GPtrArray *threads;
    unsigned first_thread; /* Of this recording. */
    GPtrArray *watched;    /* The threads that have something to forget at a gap. */
    GPtrArray *cpus;
    GPtrArray *present_cpus; /* Of this recording. */
    GPtrArray *interrupts;
    unsigned function_count;
    GPtrArray *call_records;
    GPtrArray *allocations; /* All else that lasts as long as the tracker. */
    struct id_map traces_by_schema;
    struct id_map threads_by_id;
    struct id_map threads_by_namespace;
    struct id_map cpus_by_id;
    struct id_map objects_by_id;
    struct id_map call_records_by_id;

    struct observer *observers[MAX_OBSERVERS];
    unsigned observer_count;
    struct observer *observer_of_locks; /* Until it joins them. */
    /* The observers that are to hear of each topic now, up to a NULL. */
    struct observer *listeners[TOPIC_COUNT][MAX_OBSERVERS + 1];
};

#define NOTIFY(tracker, what, ...)                                                                 \
    for (struct observer **each = (tracker)->listeners[TOPIC(what)]; *each; each++)                \
    (*each)->what(*each, __VA_ARGS__)

static inline void *keep(struct tracker *tracker, void *allocation)
{
    g_ptr_array_add(tracker->allocations, allocation);
    return allocation;
}

static inline bool is_shown(const struct cpu *cpu)
{
    return !cpu || cpu->is_shown;
}

static inline bool has_field(const struct tracker *tracker, unsigned field)
{
    return binding_has(&tracker->class->binding, field);
}

static inline const struct value *value_of(const struct tracker *tracker, unsigned field)
{
    return binding_value(&tracker->class->binding, field, tracker->values);
}

/* Numbered so that a lower one is more urgent. */
static inline int32_t priority_in(const struct tracker *tracker, unsigned field)
{
    uint32_t priority = (uint32_t)value_of(tracker, field)->i;
    return (int32_t)(tracker->class->capabilities->priorities_ascend ? 0 - priority : priority);
}

static inline char *copy_text(const struct tracker *tracker, unsigned field)
{
    const struct value *value = has_field(tracker, field) ? value_of(tracker, field) : NULL;
    return value && value->length ? g_strndup(value->text, value->length) : g_strdup("");
}

static inline bool is_left_out(const struct tracker *tracker, const struct thread *thread)
{
    return G_UNLIKELY(tracker->thread_rule_count > 0) && !thread->scheduling.is_chosen;
}

/* Whether a thread that is not seen running could be woken, or run, with no event for it. */
static inline bool is_out_of_sight(const struct tracker *tracker, const struct thread *thread)
{
    return gap_set_covers(&tracker->anywhere[ASPECT_WAITS], tracker->now_ns) ||
           is_left_out(tracker, thread);
}

static inline bool has_gap_since(const struct tracker *tracker, enum aspect aspect, int64_t time_ns)
{
    return tracker->span->gaps[aspect].clear_ns >= time_ns;
}

/* Those that can hide the thread's wake-ups and periods. */
static inline const struct gap_set *gaps_in_waits(const struct tracker *tracker,
                                                  const struct thread *thread)
{
    return &(thread->scheduling.is_chosen ? tracker->anywhere : tracker->span->gaps)[ASPECT_WAITS];
}

/* The end of the latest gap, if that is between the time and now. */
static inline int64_t hidden_until_ns(const struct tracker *tracker, enum aspect aspect,
                                      int64_t since_ns)
{
    return MAX(MIN(tracker->span->gaps[aspect].clear_ns, tracker->now_ns), since_ns);
}

static inline int64_t longest_between(const struct tracker *tracker, enum aspect aspect,
                                      int64_t begin_ns, int64_t end_ns)
{
    return gap_set_longest_between(&tracker->span->gaps[aspect], begin_ns, end_ns);
}

/* An instance, placed against the chosen times. */
static inline struct duration duration_between(const struct tracker *tracker, enum extent extent,
                                               int64_t begin_ns, int64_t end_ns)
{
    struct duration duration = {extent, begin_ns, MAX(begin_ns, end_ns), 0, 0};
    if (G_UNLIKELY(extent == EXTENT_OPEN)) {
        duration.shorter_ns = MIN(tracker->span->tail_ns, duration_ns(&duration));
        duration.longer_ns = tracker->span->silence_ns;
    }
    if (G_UNLIKELY(begin_ns < tracker->span->chosen_begin_ns) && extent != EXTENT_UNTIMED)
        duration.extent =
            duration.end_ns < tracker->span->chosen_begin_ns ? EXTENT_UNTIMED : EXTENT_MARGINAL;
    return duration;
}

static inline bool touches_shown_cpu(const struct thread *thread, int64_t since_ns)
{
    return thread->scheduling.shown_ns > since_ns ||
           (thread->activity == ACTIVITY_RUNNING && thread->cpu->is_shown);
}

/* An instance that belongs to a CPU that is not shown counts only if it touched one that is. */
static inline void duration_disown(struct duration *duration, const struct thread *thread)
{
    bool touches = touches_shown_cpu(thread, duration->begin_ns);
    if (duration->extent != EXTENT_UNTIMED)
        duration->extent = touches ? EXTENT_MARGINAL : EXTENT_UNTIMED;
}

/* The same for one that belongs where the thread runs or last ran. */
static inline struct duration thread_duration(const struct tracker *tracker,
                                              const struct thread *thread, enum extent extent,
                                              int64_t begin_ns, int64_t end_ns)
{
    struct duration duration = duration_between(tracker, extent, begin_ns, end_ns);
    if (G_UNLIKELY(!is_shown(thread->cpu)))
        duration_disown(&duration, thread);
    else if (G_UNLIKELY(extent == EXTENT_CUT) && tracker->hides_cpus &&
             !touches_shown_cpu(thread, begin_ns))
        duration.shorter_ns = duration_ns(&duration); /* It may have gone on to a hidden one. */
    return duration;
}

static inline void thread_watch(struct tracker *tracker, struct thread *thread)
{
    if (G_UNLIKELY(!thread->scheduling.is_watched))
        g_ptr_array_add(tracker->watched, thread);
    thread->scheduling.is_watched = true;
}

/* tracker.c */
void tracker_clear_ids(struct tracker *tracker);
void tracker_admit_observer_of_locks(struct tracker *tracker);
void tell_unseen(struct tracker *tracker, struct unseen unseen);

/* recordings.c */
#define ENDS_BEFORE_CHOSEN_END "the data of a CPU ends before --end"
/* Data that ends in damage leaves a gap open, which already stands for the time after it. */
static inline bool cpu_ends_outside_gap(const struct cpu *cpu, int64_t end_ns)
{
    return cpu->is_in_use && !gap_set_is_open_since(&cpu->gaps[ASPECT_SWITCHES], end_ns);
}

void recording_begin(struct tracker *tracker, const struct event *first, const GArray *losses);
void recording_end(struct tracker *tracker);
/* Returns false once the chosen times are over. */
bool recording_move_to(struct tracker *tracker, int64_t time_ns);
void track_recording_end(struct tracker *tracker);

/* losses.c */
struct source_trace *trace_find(struct tracker *tracker, const struct schema *schema);
/* The gap lasts until an event of its owner, or to the end. */
void losses_open_gap(struct tracker *tracker, struct gap gap, const void *owner);
/* Until when the streams vouch that nothing more happened, or NO_TIME. */
int64_t losses_vouched_end_ns(const struct tracker *tracker);
void losses_take(struct tracker *tracker, const struct loss *loss);
void losses_take_first(struct tracker *tracker, const GArray *losses);
void losses_follow_event(struct tracker *tracker, const struct event *event);
void losses_end(struct tracker *tracker);

/* gaps.c */
/* The gap may have begun in the past. If its end is UNBOUNDED, it needs gap_end(). */
void gap_begin(struct tracker *tracker, struct gap *gap);
void gap_end(struct tracker *tracker, struct gap *gap);
/* Events are missing on the CPU, at some time since then, though no loss is marked. */
void gap_contradiction(struct tracker *tracker, struct cpu *cpu, unsigned aspects, int64_t since_ns,
                       const char *cause);
void gaps_carry_in(struct tracker *tracker);
void track_unreliable_time(struct tracker *tracker);

/* declared_gaps.c */
unsigned aspects_hidden_with(enum vocab_event event);
void gaps_declare_missing_start(struct tracker *tracker);
void gaps_declare_lacks(struct tracker *tracker, const struct capabilities *capabilities);
void gaps_end_declared(struct tracker *tracker);
void track_coverage(struct tracker *tracker);

/* cpus.c */
struct cpu_survey {
    int64_t vacant_ns; /* The span's, up to now. */
    bool has_vacancy;  /* Some CPU's thread is unknown. */
    bool have_all_idled;
};
struct cpu_survey cpus_survey(const struct tracker *tracker);
void cpu_resolve_doubt(struct tracker *tracker, struct cpu *cpu);
struct cpu *cpu_create(struct tracker *tracker, int64_t id);
void cpu_forget_handlers(struct tracker *tracker, struct cpu *cpu, int64_t since_ns);
/* For a switch while the CPU is in a handler, or may be. */
void cpu_check_nesting(struct tracker *tracker, struct cpu *cpu);
void cpu_close_handlers(struct tracker *tracker, struct cpu *cpu);
void track_interrupt_entry(struct tracker *tracker);
void track_interrupt_exit(struct tracker *tracker);

__attribute__((always_inline)) static inline void cpu_end_slice(struct tracker *tracker,
                                                                struct cpu *cpu)
{
    struct level *level = &cpu->levels[cpu->depth];
    struct slice slice = {cpu, cpu->thread, level->interrupt, cpu->since_ns, tracker->now_ns};
    int64_t length_ns = slice.end_ns - slice.begin_ns;
    cpu->since_ns = tracker->now_ns;
    level->clock_ns += length_ns;
    if (G_UNLIKELY(!cpu->thread) && cpu->is_shown && tracker->is_in_window)
        tracker->span->vacant_ns = add_or_unbounded(tracker->span->vacant_ns, length_ns);
    else if (cpu->thread && cpu->depth == 0)
        cpu->thread->clock_ns += length_ns;
    if (length_ns > 0 && (slice.thread || slice.interrupt))
        NOTIFY(tracker, slice, &slice);
}

static inline struct cpu *cpu_find(struct tracker *tracker, int64_t id)
{
    struct cpu *cpu = id_map_find(&tracker->cpus_by_id, (uint64_t)id);
    return G_LIKELY(cpu) ? cpu : cpu_create(tracker, id);
}

/* threads.c */
struct thread *thread_create(struct tracker *tracker, int64_t id);
void thread_destroy(struct thread *thread);
struct thread *thread_look_up(struct tracker *tracker, unsigned id_field, unsigned name_field);
struct thread *thread_revive(struct tracker *tracker, struct thread *thread, unsigned id_field,
                             unsigned name_field);
/* The thread of the event's contexts. */
struct thread *thread_find_in_context(struct tracker *tracker);
void thread_end_life(struct tracker *tracker, struct thread *thread);
void track_fork(struct tracker *tracker);
void track_free(struct tracker *tracker);
void track_restart(struct tracker *tracker);
void track_rename(struct tracker *tracker);
void track_state_dump(struct tracker *tracker);
void track_pid_namespace(struct tracker *tracker);
void track_priority(struct tracker *tracker);

static inline bool is_named_otherwise(const struct tracker *tracker, const struct thread *thread,
                                      unsigned name_field)
{
    if (name_field == NO_FIELD || !has_field(tracker, name_field))
        return false;
    const struct value *value = value_of(tracker, name_field);
    return value->length > 0 && (value->length != thread->name_length ||
                                 memcmp(value->text, thread->name, value->length) != 0);
}

/* The thread that two fields of the event name, or NULL if the event does not know it. */
static inline struct thread *thread_find(struct tracker *tracker, unsigned id_field,
                                         unsigned name_field)
{
    uint64_t id = value_of(tracker, id_field)->u;
    struct thread *thread =
        id == TID_IDLE ? tracker->cpu->idle : id_map_find(&tracker->threads_by_id, id);
    return G_LIKELY(thread && (id == TID_IDLE || !is_named_otherwise(tracker, thread, name_field)))
               ? thread
               : thread_look_up(tracker, id_field, name_field);
}

/* The same, for an event which shows that the thread is alive. */
static inline struct thread *thread_find_living(struct tracker *tracker, unsigned id_field,
                                                unsigned name_field)
{
    struct thread *thread = thread_find(tracker, id_field, name_field);
    return G_LIKELY(!thread || thread->activity != ACTIVITY_ENDED)
               ? thread
               : thread_revive(tracker, thread, id_field, name_field);
}

/* stacks.c */
void stack_take_room(struct tracker *tracker, const struct thread *thread);
void track_stack_room(struct tracker *tracker);
void track_stack_use(struct tracker *tracker);
void track_interrupt_stack_use(struct tracker *tracker);

/* scheduling.c */
void thread_end_state(struct tracker *tracker, struct thread *thread);
void thread_end_latency(struct tracker *tracker, struct thread *thread, enum extent extent,
                        int64_t end_ns);
void thread_vacate_cpu(struct tracker *tracker, struct thread *thread);
void track_switch(struct tracker *tracker);
void track_wake(struct tracker *tracker);
void track_suspend(struct tracker *tracker);

static inline int64_t thread_clock_at(const struct thread *thread, int64_t now_ns)
{
    const struct cpu *cpu = thread->cpu;
    bool is_executing = cpu && cpu->thread == thread && cpu->depth == 0;
    return thread->clock_ns + (is_executing ? now_ns - cpu->since_ns : 0);
}

static inline int64_t thread_clock_ns(const struct tracker *tracker, const struct thread *thread)
{
    return thread_clock_at(thread, tracker->now_ns);
}

/* unknown_states.c */
/* From that time, which may be past, nothing is known of what the thread does. */
void thread_forget(struct tracker *tracker, struct thread *thread, int64_t since_ns);
/* Its activity is known again. Since the last gap it has had this one, which may be unknown. */
void thread_reveal(struct tracker *tracker, struct thread *thread, enum activity activity);
void thread_doubt_wake(struct tracker *tracker, struct thread *thread);
/* Its activity is still unknown, and it may have been ready until now. */
void thread_doubt_readiness(struct tracker *tracker, const struct thread *thread);
/* Ends all that is open, at the end of the recording or of the thread. The survey may be NULL. */
void thread_close(struct tracker *tracker, struct thread *thread, const struct cpu_survey *survey);

/* jobs.c */
void jobs_push(struct tracker *tracker, struct thread *thread, struct release release);
/* Ends the oldest `count`. */
void jobs_end(struct tracker *tracker, struct thread *thread, unsigned count, enum extent extent,
              int64_t end_ns);
/* No job that was released unseen can be open after that time. */
void jobs_resolve_doubt(struct tracker *tracker, struct thread *thread, int64_t time_ns);
/* The thread is active, and may have been since the earlier time. */
void jobs_find_active(struct tracker *tracker, struct thread *thread, int64_t time_ns,
                      int64_t earliest_ns, bool precedes_start);
void jobs_block(struct tracker *tracker, struct thread *thread);
void jobs_wake_running(struct tracker *tracker, struct thread *thread);
void jobs_forget(struct tracker *tracker, struct thread *thread, int64_t since_ns);
void jobs_close(struct tracker *tracker, struct thread *thread);
void track_release(struct tracker *tracker);
void track_period_wait(struct tracker *tracker);
void track_period_cancel(struct tracker *tracker);
void track_period_miss(struct tracker *tracker);

static inline struct release release_at(int64_t time_ns, int64_t earliest_ns)
{
    return (struct release){time_ns, .start_ns = NO_TIME, .earlier_ns = time_ns - earliest_ns,
                            .is_exact = time_ns == earliest_ns, .maybe_end_ns = NO_TIME};
}

static inline void jobs_start(struct thread *thread, int64_t now_ns)
{
    struct release *release = thread->jobs.releases;
    if (thread->jobs.count == 0 || release->start_ns != NO_TIME)
        return;
    release->start_ns = now_ns;
    release->start_clock_ns = thread_clock_at(thread, now_ns);
}

static inline bool infers_period_waits(const struct thread *thread)
{
    return thread->jobs.is_periodic && !thread->jobs.marks_period_waits;
}

/* period_waits.c */
struct period_clues *period_clues_create(void);
void period_waits_block(struct tracker *tracker, struct thread *thread);
void period_waits_wake(struct tracker *tracker, struct thread *thread);
void period_waits_miss(struct thread *thread);
/* May end the open jobs, and move the release back to the wake-up that it stands for. */
void period_waits_release(struct tracker *tracker, struct thread *thread, struct release *release);
void period_waits_forget(struct tracker *tracker, struct thread *thread, int64_t since_ns);
void period_waits_close(struct tracker *tracker, struct thread *thread);

/* object_waits.c */
void object_wait_begin(struct tracker *tracker, struct thread *thread);
void object_wait_end(struct tracker *tracker, struct thread *thread, enum extent extent,
                     int64_t end_ns, const struct thread *waker);
void track_lock_wait(struct tracker *tracker);

/* kernel_events.c */
unsigned declared_evidence(const struct capabilities *capabilities);
void track_kernel_event(struct tracker *tracker);
void track_kernel_event_of_thread(struct tracker *tracker);
void track_preemption(struct tracker *tracker);

/* functions.c */
struct function *function_identify(struct tracker *tracker, uint64_t id, uint64_t address);
void track_load(struct tracker *tracker);

/* calls.c */
/* With a name, only if that function is among them. */
void calls_forget(struct tracker *tracker, struct thread *thread, int64_t since_ns,
                  const char *name);
void calls_close(struct tracker *tracker, struct thread *thread);
/* At the recording's end: tells of the calls that may have begun unseen and never returned. */
void calls_resolve_doubts(struct tracker *tracker);
void track_call(struct tracker *tracker);
void track_return(struct tracker *tracker);

#endif
