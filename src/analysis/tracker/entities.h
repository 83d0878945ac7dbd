/*
 * What the tracker knows of a system. All of it lasts as long as the tracker.
 *
 * An `index` counts from 0 within its kind, as the key for an observer's own arrays. Names come
 * from the trace and are untrusted. Times are nanoseconds from the clock's origin.
 */
#ifndef CONTRAIL_ANALYSIS_TRACKER_ENTITIES_H
#define CONTRAIL_ANALYSIS_TRACKER_ENTITIES_H

#include "analysis/tracker/coverage.h"
#include "base/id_map.h"
#include "ctf/decode/event.h"
#include "vocab/capabilities.h"

#define UNKNOWN_NS (-1)
#define PRIORITY_UNKNOWN INT32_MIN
#define MAX_INTERRUPT_DEPTH 32
#define ENDS_BEFORE_ANOTHER "the data of one CPU ends before that of another"

/* What a recording has shown, or its source has declared, that it records. */
enum evidence {
    HAS_SWITCHES = 1 << 0,
    HAS_STATES = 1 << 1, /* A switch says why the thread left. */
    HAS_WAKEUPS = 1 << 2,
    HAS_LOCK_WAITS = 1 << 3,
    HAS_INTERRUPTS = 1 << 4,
    HAS_STACK_USE = 1 << 5,
    HAS_STACK_ROOM = 1 << 6,
    HAS_LOCK_HOLDS = 1 << 7, /* And timeouts. */
    HAS_QUEUES = 1 << 8,
    HAS_HEAP = 1 << 9,
    HAS_TICKS = 1 << 10,
    HAS_PREEMPTION = 1 << 11,
    HAS_FATAL_ERRORS = 1 << 12,
    HAS_EVENT_COST = 1 << 13,
    HAS_LOCK_OWNERS = 1 << 14, /* Of the locks that threads wait for, as the scheduler saw it. */
    HAS_LOCKS = HAS_LOCK_WAITS | HAS_LOCK_OWNERS,
    HAS_KERNEL_EVENTS = HAS_LOCK_HOLDS | HAS_QUEUES | HAS_HEAP | HAS_TICKS | HAS_PREEMPTION |
                        HAS_FATAL_ERRORS | HAS_EVENT_COST,
    HAS_JOBS = HAS_SWITCHES | HAS_STATES | HAS_WAKEUPS,
};

/* The boots of one host in one input. They share its interrupts, functions and events. */
struct traced_machine {
    unsigned index;
    const char *name; /* Its host name, or NULL. */
    const char *input;
    GPtrArray *spans; /* Of struct recording_span. */

    /* The rest is the tracker's own. */
    unsigned boot_count;
    struct id_map cpus;
    struct id_map interrupts;
    struct id_map functions;
};

/* One boot of one machine, and the part of it that is under judgement. */
struct recording_span {
    unsigned number; /* Counts from 1 over all machines. */
    unsigned boot;   /* Counts from 1 on its machine. */
    struct traced_machine *machine;
    const struct capabilities *capabilities;
    unsigned evidence;

    bool is_chosen; /* Some of it lies between --begin and --end. */
    bool has_ended;
    bool goes_on;           /* After the chosen times. */
    bool names_threads;     /* Though it may never switch. */
    bool has_older_threads; /* Some that it has seen at work were there before it began. */
    int64_t begin_ns;
    int64_t end_ns;          /* Once it has ended. */
    int64_t chosen_begin_ns; /* Of --begin, or NO_TIME. */
    int64_t start_ns;        /* Of its first event, chosen or not, and */
    int64_t clock_offset_ns; /* of its clock's zero: see time_in_base(). */
    int64_t cut_ns;          /* Where it was cut off, or NO_TIME. */

    struct gap_set gaps[ASPECT_COUNT];
    GHashTable *named_gaps; /* A struct gap_set for each name. */
    uint64_t gap_count;
    uint64_t lost_events;
    bool has_damage;
    bool has_named_gaps;
    bool has_thread_rules;
    bool has_gap_of_interrupts_alone;
    /* A gap that came to light too late to be followed, so that it may hide anything. Or NULL. */
    const char *unplaced_gap;
    /* The longest unseen instance that may be of any interrupt, or of any function. Else -1. */
    int64_t unseen_handler_ns;
    int64_t unseen_call_ns;
    int64_t revoked_ns; /* Time that was reported before it turned out to lie in a gap. */
    int64_t tail_ns;    /* From the end of one CPU's data to the end of another's. */
    /* From the last event to the end of the packets. The system hung, or tracing had stopped. */
    int64_t silence_ns;
    int64_t vacant_ns;   /* In which a CPU's thread was unknown, summed over the chosen CPUs. */
    uint64_t edge_count; /* Of switches and interrupts, each as exact as the clock. */
    int64_t longest_period_ns; /* Of any thread so far, or 0. */
};

/* Whether it has shown that no thread did anything before its first event. */
static inline bool span_starts_at_boot(const struct recording_span *span)
{
    return span->evidence & HAS_SWITCHES && !span->has_older_threads;
}

static inline bool span_may_hide_interrupts(const struct recording_span *span, int64_t since_ns)
{
    return span->capabilities->interrupts >= INTERRUPTS_NO_TICK ||
           (span->has_gap_of_interrupts_alone && span->gaps[ASPECT_INTERRUPTS].clear_ns > since_ns);
}

enum activity {
    ACTIVITY_UNKNOWN, /* Not seen yet, or not since a gap. */
    ACTIVITY_ENDED,
    ACTIVITY_RUNNING,
    ACTIVITY_READY,
    ACTIVITY_BLOCKED, /* With no wake-ups in the trace, this lasts until the thread runs. */
    ACTIVITY_OFF_CPU, /* Ready or blocked: the source does not say which. */
};

struct object {
    uint64_t id;
    char *name;       /* Empty if it is not known. */
    const char *kind; /* "mutex", "semaphore", "queue", "other" or "system call". */
};

struct wait {
    const char *reason;          /* The target's own word, or NULL. */
    const struct object *object; /* Or NULL. */
    struct thread *owner;        /* Of the object when the wait began, or NULL. */
    bool is_for_lock;
};

struct interrupt {
    unsigned index;
    int64_t number;
    bool is_soft;
    char *name; /* Empty if it is not known. */
};

/* Or a span. */
struct function {
    unsigned index;
    uint64_t address;
    char *name; /* Empty if it is not known. */

    /* The rest is the tracker's own. */
    uint64_t layout; /* In which it was last known to lie at that address. */
    struct call_record *latest_record;
    struct function *next_at_address; /* The functions that have had one address form a ring. */
};

/* A CPU at one depth of interrupt nesting. Depth 0 is for threads. */
struct level {
    const struct interrupt *interrupt;
    int64_t begin_ns;
    int64_t end_ns;   /* INT64_MAX until the interrupt returns. */
    int64_t clock_ns; /* Runs while the CPU is at this depth. */
    int64_t begin_clock_ns;
    unsigned thread_events; /* Switches and threads' returns inside it. They suggest a lost exit. */
};

/* One boot's. A machine's CPU keeps its index from boot to boot. */
struct cpu {
    unsigned index;
    int64_t id; /* CPU_UNKNOWN in a trace that names none. */
    const struct recording_span *span;
    bool is_shown;
    bool is_in_use;        /* It has had an event, or may run a thread that is unaccounted for. */
    struct thread *thread; /* NULL until a switch says. */
    int64_t since_ns;      /* Of the current slice. */
    int64_t revoked_ns;    /* As for the span, with the time after its data's end. */
    uint64_t event_count;  /* In the chosen times, once they have begun. */
    unsigned depth;
    struct gap_set gaps[ASPECT_COUNT];

    /* The rest is the tracker's own. */
    struct thread *idle;
    struct thread *unnamed;        /* Makes the calls of a target that names no thread. */
    const struct thread *expected; /* In the next switch, or NULL. */
    int64_t switched_ns;
    int64_t data_end_ns;
    int64_t stack_room;
    bool has_idled;
    bool has_end_mark;
    struct {
        int64_t since_ns; /* A handler that was entered unseen may still run. Or NO_TIME. */
        unsigned switches;
        bool follows_gap;
    } nesting_doubt;
    struct level levels[MAX_INTERRUPT_DEPTH + 1];
};

struct frame {
    const struct function *function;
    int64_t begin_ns;

    /* The rest is the tracker's own. */
    int64_t callees_ns;
    int64_t handler_calls_ns; /* The part of that in calls by handlers that interrupted it. */
    int64_t unreturned_ns;    /* The part of that in callees that have no return. */
    int64_t thread_clock_ns;  /* Or UNKNOWN_NS. */
    int64_t level_clock_ns;
    const struct cpu *cpu;
    const struct level *level; /* NULL for a call that a known thread made. */
    struct call_record *record;
    bool is_timed;
};

struct call_stack {
    struct frame *frames;
    unsigned depth;

    /* The rest is the tracker's own. */
    unsigned capacity;
    uint64_t excess_depth;
    int64_t last_ns;
    int64_t doubt_ns; /* Its work came out of a gap that began then, and no other has followed. */
};

struct release {
    int64_t time_ns;
    int64_t period_ns;   /* 0 after a mere wake-up. */
    int64_t start_ns;    /* When the job first ran, or NO_TIME. */
    bool is_exact;       /* The release itself was seen. */
    bool precedes_start; /* The job began before the recording. */
    bool may_be_queued;  /* Behind a job that was not seen, so that it may have started later. */
    bool may_have_run;   /* Its thread may have been running unseen, and so started at once. */
    int64_t earlier_ns;  /* By how much the job may have begun before `time_ns`. */

    /* The rest is the tracker's own. */
    int64_t maybe_end_ns;   /* The job may have ended at this wait, or NO_TIME. */
    int64_t start_clock_ns; /* The thread's at `start_ns`, */
    int64_t start_doubt_ns; /* or up to this much more. */
};

struct job_queue {
    struct release *releases; /* Of its open jobs, the oldest first. */
    unsigned count;
    bool is_periodic;
    bool marks_period_waits;
    bool awaits_period;
    bool is_aperiodic;    /* It has shown no period in a stretch that would have shown any other. */
    bool may_hide_period; /* At its end: it came out of a gap, and has had no such stretch. */
    int64_t doubt_ns;     /* A job released since then may be open unseen. Or NO_TIME. */
    int64_t unproven_ns;  /* The same, if the thread turns out to have a period. */
    int64_t finished_ns;  /* Its latest period_wait, or NO_TIME. */
    int64_t next_due_ns;  /* Of the next release, if it is periodic. 0 before the first. */
    int64_t missed_ns;    /* The target's latest report of a miss. */
    struct period_clues *clues;
};

struct thread_scheduling {
    int64_t since_clock_ns;
    int64_t ready_ns;        /* In all finished states. */
    int64_t woken_ns;        /* If it has not run since. Or NO_TIME. */
    int64_t early_wake_ns;   /* A wake-up that came while it was on its CPU. Or NO_TIME. */
    int64_t unwoken_ns;      /* It runs with no wake-up from a wait that began then. Or NO_TIME. */
    int64_t shown_ns;        /* When it last left a CPU that is shown. */
    int64_t switched_ns;     /* When it last came to a CPU or left one. */
    int64_t unseen_ready_ns; /* Until when it may have been ready unseen. Or NO_TIME. */
    int32_t switch_priority; /* At its last switch, so before any boost since then. */
    bool is_new;             /* Seen from its creation. */
    bool is_freed;
    bool is_chosen; /* By the target's thread rules. */
    bool is_watched;
    struct wait next_wait;
};

/* While a thread's activity is unknown. */
struct state_doubt {
    int64_t vacant_ns;  /* The span's, at the beginning. */
    int64_t woken_ns;   /* The earliest that a wake-up latency may have begun, */
    int64_t blocked_ns; /* and a wait. */
    bool was_resting;   /* Between jobs, with no period to wake it. */
};

struct pending_wait {
    int64_t begin_ns; /* NO_TIME unless the thread waits for an object. */
    int64_t last_begin_ns;
    int64_t owner_ready_ns;
    int32_t waiter_priority;
    int32_t owner_priority;
};

/* One life of a thread id. */
struct thread {
    unsigned index;
    unsigned life; /* Counts from 1 for each id within a recording. */
    int64_t id;    /* 0 for each CPU's idle thread, -1 for whatever runs unnamed on a CPU. */
    const struct recording_span *span;
    char *name; /* The latest. Empty if it is not known. */
    size_t name_length;
    GSList *former_names; /* The latest first. */
    unsigned naming;      /* Rises with each change of name. */
    int32_t priority;     /* The latest. Lower is more urgent. */
    int64_t first_ns;     /* When it was first heard of. */
    int64_t last_ns;      /* When it ended, or INT64_MAX. */
    bool is_seen_from_creation;
    /* It came out of a gap under another name, so it was renamed or its id was reused. */
    bool may_be_two_lives;
    bool may_be_part_of_life;
    bool may_have_ended_early; /* In a gap, before the chosen times. */

    enum activity activity;
    int64_t since_ns;
    int64_t clock_ns;       /* Runs while its own code does. */
    int64_t last_active_ns; /* Until when it may have used more stack. */
    int64_t last_ready_ns;
    int64_t mode_ns; /* When `has_preemption_off` was last known, or NO_TIME. */
    bool has_preemption_off;
    struct cpu *cpu; /* Where it runs or last ran, or NULL. */
    struct wait wait;
    struct call_stack calls;

    /* The rest is the tracker's own. */
    int64_t namespace_id; /* In its own PID namespace, or 0. */
    struct thread_scheduling scheduling;
    struct job_queue jobs;
    struct state_doubt doubt;
    struct pending_wait object_wait;
};

/* Whether no gap may hide a change of `has_preemption_off`. */
static inline bool thread_mode_is_known(const struct thread *thread)
{
    int64_t clear_ns = thread->span->gaps[ASPECT_OBJECTS].clear_ns;
    return clear_ns == NO_TIME || clear_ns < thread->mode_ns;
}

/* It has not switched since the start or the last gap, so a handler may have run all along. */
static inline bool cpu_may_be_in_unseen_handler(const struct cpu *cpu)
{
    return cpu->nesting_doubt.since_ns != NO_TIME && cpu->nesting_doubt.switches == 0 &&
           (cpu->span->evidence & HAS_SWITCHES || cpu->span->names_threads);
}

/* Its own, without what it has inherited since its last switch. */
static inline int32_t thread_base_priority(const struct thread *thread)
{
    return MAX(thread->priority, thread->scheduling.switch_priority);
}

/* A known priority, as the thread's own kernel numbers it. */
static inline int32_t thread_shown_priority(const struct thread *thread)
{
    return thread->span->capabilities->priorities_ascend ? -thread->priority : thread->priority;
}

#endif
