/*
 * What the tracker knows of a system, and the finished intervals that it tells observers of.
 *
 * Threads, CPUs, interrupts, functions and objects last as long as the tracker. Each has an `index`
 * that counts from 0 within its kind, as the key for an observer's own arrays. Names come from the
 * trace and are untrusted. Intervals are borrowed for the call, and come in the order of their
 * ends. Times are nanoseconds from the clock's origin, within the current recording.
 */
#ifndef CONTRAIL_ANALYSIS_MODEL_H
#define CONTRAIL_ANALYSIS_MODEL_H

#include "ctf/decode/event.h"

#define UNKNOWN_NS (-1)
#define PRIORITY_UNKNOWN INT32_MIN
#define MAX_INTERRUPT_DEPTH 32

/* What a trace has shown that it records. */
enum evidence {
    HAS_SWITCHES = 1 << 0,
    HAS_STATES = 1 << 1, /* A switch says why the thread left. */
    HAS_WAKEUPS = 1 << 2,
    HAS_LOCKS = 1 << 3,
    HAS_INTERRUPTS = 1 << 4,
    HAS_PERIODS = 1 << 5,
    HAS_STACK_USE = 1 << 6,
    HAS_STACK_ROOM = 1 << 7,
    HAS_CALLS = 1 << 8,
};

enum activity {
    ACTIVITY_UNKNOWN, /* Not seen yet, or not since a gap. Observers hear nothing of this, */
    ACTIVITY_ENDED,   /* nor of this. */
    ACTIVITY_RUNNING,
    ACTIVITY_READY,
    ACTIVITY_BLOCKED, /* With no wake-ups in the trace, this lasts until the thread runs. */
    ACTIVITY_OFF_CPU, /* Ready or blocked: stock RTEMS does not say which. */
};

/* How far an interval's length can be trusted. */
enum extent {
    MEASURED,
    UNFINISHED, /* A gap or the trace's end cut it short: it took at least this long. */
    UNMEASURED, /* It happened, and that is all. */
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
    uint64_t layout;              /* In which it was last known to lie at that address. */
    struct function *next_tenant; /* The functions that have had one address form a ring. */
};

/* A CPU at one depth of interrupt nesting. Depth 0 is for threads. */
struct level {
    const struct interrupt *interrupt;
    int64_t begin_ns;
    int64_t end_ns;   /* INT64_MAX until the interrupt returns. */
    int64_t clock_ns; /* Runs while the CPU is at this depth. */
    int64_t begin_clock_ns;
};

struct frame {
    const struct function *function;
    int64_t begin_ns;

    /* The rest is the tracker's own. */
    int64_t callees_ns;
    int64_t thread_clock_ns; /* Or UNKNOWN_NS. */
    int64_t level_clock_ns;
    const struct cpu *cpu;
    const struct level *level; /* NULL for a call that a known thread made. */
    bool is_measurable;
};

struct release {
    int64_t time_ns;
    int64_t start_ns;
    int64_t period_ns; /* 0 after a mere wake-up. */
    bool has_started;
    bool is_guess; /* The wait may have been for a lock, so the job may have begun earlier. */
};

/* One life of a thread id. */
struct thread {
    unsigned index;
    int64_t id;    /* 0 for each CPU's idle thread, -1 for whatever runs unnamed on a CPU. */
    unsigned life; /* Counts from 1 for each id within a recording. */
    unsigned recording;
    char *name;       /* The latest. Empty if it is not known. */
    unsigned naming;  /* Rises with each change of name. */
    int32_t priority; /* The latest. Lower is more urgent. */
    int64_t first_ns; /* When it was first heard of. */
    int64_t last_ns;  /* When it ended, or INT64_MAX. */

    enum activity activity;
    int64_t since_ns;
    struct cpu *cpu; /* Where it runs or last ran, or NULL. */
    struct wait wait;

    /* The rest is the tracker's own. */
    size_t name_length;
    int64_t clock_ns; /* Runs while its own code does. */
    int64_t since_clock_ns;
    int64_t ready_ns; /* In all finished states. */
    int64_t woken_ns;
    int64_t inverted_ns;
    int64_t owner_ready_ns;
    int32_t switch_priority; /* At its last switch, so before any boost since then. */
    bool was_woken;
    bool is_inverted;
    bool awaits_owner_priority; /* Until that is known, the inversion is only possible. */
    bool is_new;                /* Seen from its creation, with no gap since. */
    bool is_freed;
    bool is_watched;
    struct wait next_wait;
    struct frame *frames;
    unsigned depth;
    unsigned frame_capacity;
    uint64_t excess_depth;
    struct release *releases; /* Of its open jobs, the oldest first. */
    unsigned release_count;
};

struct cpu {
    unsigned index;
    int64_t id; /* CPU_UNKNOWN in a trace that names none. */
    bool is_shown;
    struct thread *thread; /* NULL until a switch says. */
    int64_t since_ns;      /* Of the current slice. */
    int64_t clear_ns;      /* The end of its latest gap. */
    unsigned depth;

    /* The rest is the tracker's own. */
    struct thread *idle;
    struct thread *stranger;
    int64_t stack_room;
    struct level levels[MAX_INTERRUPT_DEPTH + 1];
};

/* A stretch of one activity. Those that are running tile their CPU, idle threads included. */
struct state {
    const struct thread *thread;
    enum activity activity;
    int64_t begin_ns;
    int64_t end_ns;
    const struct cpu *cpu;   /* Where it ran, last ran, or ran after this wake-up. May be NULL. */
    const struct wait *wait; /* If it was blocked. */
    int64_t interrupted_ns;  /* If it was running. */
};

/* A stretch in which a CPU did one thing. */
struct slice {
    const struct cpu *cpu;
    const struct thread *thread;       /* NULL if it is not known. */
    const struct interrupt *interrupt; /* The innermost, or NULL. */
    int64_t begin_ns;
    int64_t end_ns;
};

struct thread_switch {
    const struct cpu *cpu;
    const struct thread *previous; /* Either is NULL if it is not known. */
    const struct thread *next;
    int64_t time_ns;
    enum activity activity; /* Of `previous`, from now on. */
    bool is_uninterruptible;
    bool is_preemption;
    bool is_migration;
};

struct handler_run {
    const struct interrupt *interrupt;
    const struct cpu *cpu;
    unsigned depth; /* 1 unless it interrupted another. */
    enum extent extent;
    int64_t begin_ns;
    int64_t end_ns;
    int64_t execution_ns; /* Less the interrupts inside it. */
};

struct call {
    const struct function *function;
    const struct thread *thread; /* NULL if it is not known. */
    const struct frame *callers; /* `depth` of them, the outermost first. */
    unsigned depth;
    enum extent extent;
    bool lacks_return; /* It is unmeasured only because a caller returned in its place. */
    int64_t begin_ns;
    int64_t end_ns;
    int64_t self_ns;      /* Less the calls inside it. */
    int64_t execution_ns; /* Less preemption, waits and interrupts, or UNKNOWN_NS. */
};

struct wakeup {
    const struct thread *thread;
    const struct cpu *cpu;             /* The waker's. */
    const struct thread *waker;        /* NULL for an interrupt, or if it is not known. */
    const struct interrupt *interrupt; /* Or NULL. */
    int64_t time_ns;
};

/* From a wake-up to running. */
struct latency {
    const struct thread *thread;
    enum extent extent;
    int64_t begin_ns;
    int64_t end_ns;
};

struct job {
    const struct thread *thread;
    enum extent extent;
    struct release release;
    int64_t end_ns;
    bool is_starved; /* It is next to run, and has not. */
};

/* A wait for a lock that a less urgent thread held. */
struct inversion {
    const struct thread *waiter;
    const struct wait *wait;
    enum extent extent;
    int64_t begin_ns;
    int64_t end_ns;
    int64_t owner_preempted_ns; /* This is what priority inheritance would shorten. */
};

/* In bytes. Each may be negative, for unknown. */
struct stack_sample {
    const struct thread *thread;
    int64_t time_ns;
    int64_t used;
    int64_t room;
};

struct counter_sample {
    const struct event_plan *plan; /* Its name is the counter's. */
    int64_t time_ns;
    int64_t value;
};

enum gap_kind {
    GAP_LOSS,
    GAP_DAMAGE,
    GAP_DOUBT, /* The events are there, but their times are a guess. */
};

/* Comes at its beginning. Damage has no length here: it lasts until its stream's next event. */
struct gap {
    enum gap_kind kind;
    const struct cpu *cpu; /* NULL for all. */
    int64_t begin_ns;
    int64_t end_ns;
    uint64_t lost_events;
    bool
        is_foreseen; /* It leads up to a loss that begins a stream, which will come as a gap too. */
};

/* An event, and what the tracker knows of its place. */
struct occurrence {
    const struct event *event;
    int64_t time_ns;
    const struct cpu *cpu;
    const struct thread *thread; /* NULL in an interrupt, or if it is not known. */
    bool is_routine; /* A switch, wake-up, interrupt, call or system call, or part of one. */
    bool is_plain;   /* The tracker makes nothing of it. */
};

/* The part of a recording that observers hear of. */
struct recording_span {
    unsigned number; /* Counts from 1. */
    int64_t begin_ns;
    int64_t end_ns;          /* Once it has ended. */
    int64_t start_ns;        /* Of its first event, shown or not, and */
    int64_t clock_offset_ns; /* of its clock's zero: see time_in_base(). */
};

/* Embed it as the first member. Any function may be NULL. */
struct observer {
    void (*recording_begun)(struct observer *, const struct recording_span *);
    void (*recording_ended)(struct observer *, const struct recording_span *);
    void (*state)(struct observer *, const struct state *);
    void (*slice)(struct observer *, const struct slice *);
    void (*thread_switch)(struct observer *, const struct thread_switch *);
    void (*handler_run)(struct observer *, const struct handler_run *);
    void (*call)(struct observer *, const struct call *);
    /* One that began on a CPU that is not shown. It may be among the callers of one that is. */
    void (*hidden_call)(struct observer *, const struct call *);
    void (*wakeup)(struct observer *, const struct wakeup *);
    void (*latency)(struct observer *, const struct latency *);
    void (*job)(struct observer *, const struct job *);
    void (*period_miss)(struct observer *, const struct thread *, int64_t time_ns);
    void (*inversion)(struct observer *, const struct inversion *);
    void (*stack)(struct observer *, const struct stack_sample *);
    void (*counter)(struct observer *, const struct counter_sample *);
    void (*gap)(struct observer *, const struct gap *);

    /* Before the event takes effect. The first gets those that are not routine, the second all. */
    void (*notable_event)(struct observer *, const struct occurrence *);
    void (*any_event)(struct observer *, const struct occurrence *);
};

#endif
