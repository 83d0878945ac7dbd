/*
 * What the tracker tells its observers: finished intervals, and where others may lie unseen.
 * Records are borrowed for the call.
 */
#ifndef CONTRAIL_ANALYSIS_TRACKER_OBSERVER_H
#define CONTRAIL_ANALYSIS_TRACKER_OBSERVER_H

#include "analysis/tracker/entities.h"
#include "vocab/binding.h"

/* How an instance counts in the figures. */
enum extent {
    EXTENT_WHOLE,
    EXTENT_OPEN,     /* A deliberate end came first, so it counts with its length so far. */
    EXTENT_MARGINAL, /* It only overlaps the chosen times or CPUs, so it counts in a maximum. */
    EXTENT_CUT,      /* By a gap. It took at least this long, and `unseen` will say at most. */
    EXTENT_UNTIMED,  /* It happened, and that is all. */
};

struct duration {
    enum extent extent;
    int64_t begin_ns;
    int64_t end_ns;
    int64_t shorter_ns; /* By how much the truth may be shorter, */
    int64_t longer_ns;  /* or longer. */
};

static inline int64_t duration_ns(const struct duration *duration)
{
    return duration->end_ns - duration->begin_ns;
}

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

/* A stretch in which a thread's activity was unknown, and the most that each can have had. */
struct unknown_state {
    const struct thread *thread;
    int64_t running_ns;
    int64_t ready_ns;
    int64_t blocked_ns;
    int64_t not_blocked_ns; /* Of the time that was reported as blocked. */
    bool hides_switches;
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
    bool doubts_migration; /* A gap may hide where `next` last ran. */
    bool is_followed;      /* No gap hides what `next` goes on to do. */
};

struct handler_run {
    const struct interrupt *interrupt;
    const struct cpu *cpu;
    unsigned depth; /* 1 unless it interrupted another. */
    struct duration duration;
    int64_t execution_ns; /* Less the interrupts inside it. */
};

struct call {
    const struct function *function;
    const struct thread *thread; /* NULL if it is not known. */
    const struct frame *callers; /* `depth` of them, the outermost first. */
    unsigned depth;
    struct duration duration;
    int64_t self_ns;          /* Less the calls inside it. */
    int64_t handler_calls_ns; /* The time of those that its interrupts made, */
    int64_t unreturned_ns;    /* and of those that never returned. */
    int64_t execution_ns;     /* Less preemption, waits and interrupts, or UNKNOWN_NS. */
    bool may_hide_callees;
    bool may_hide_interrupts;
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
    struct duration duration;
};

struct job {
    const struct thread *thread;
    struct release release;
    struct duration duration;
    const struct gap_set *gaps; /* Those that may hide its releases. */
    bool is_starved;            /* It is known not to have run yet. */
    bool is_borderline;         /* It seems whole, but may cross an edge of the span. */
    int64_t execution_ns;       /* Less preemption, waits and interrupts. */
    int64_t less_execution_ns;  /* By how much that may be less, */
    int64_t more_execution_ns;  /* or more. */
};

/* A wait for a lock, a semaphore, a queue or the like. */
struct object_wait {
    const struct thread *waiter;
    const struct wait *wait;
    const struct thread *waker; /* Or NULL. */
    struct duration duration;
    int32_t last_owner_priority; /* Of the thread that gave it up, or held it in the end. */
    bool may_hide_waker;         /* Or what kept it from running. */
    int32_t waiter_priority;
    int32_t owner_priority; /* As the wait began, or else as it ended. */
    int64_t owner_ready_ns; /* For how long the owner was kept from running meanwhile. */
};

enum unseen_kind {
    UNSEEN_JOBS,
    UNSEEN_LATENCIES,
    UNSEEN_OBJECT_WAITS,
    UNSEEN_HANDLER_RUNS,
    UNSEEN_CALLS,
};

/* Any number of instances may have gone unseen, and none is longer than this. */
struct unseen {
    enum unseen_kind kind;
    const struct thread *thread;       /* For jobs, latencies and waits. */
    const struct interrupt *interrupt; /* For the others. The span has what may be of any. */
    const struct function *function;
    int64_t longest_ns;
    bool is_marginal;  /* It is only one, which began before the recording. */
    const char *cause; /* A clause, or NULL if a gap is the cause. */
};

/* In bytes. Each may be negative, for unknown. */
struct stack_sample {
    const struct thread *thread; /* NULL for the CPU's interrupt stack. */
    const struct cpu *cpu;
    int64_t time_ns;
    int64_t used;
    int64_t room;
    bool is_high_water_mark;
};

struct counter_sample {
    const struct event_plan *plan; /* Its name is the counter's. */
    int64_t time_ns;
    int64_t value;
};

/* An event about the kernel's objects or counts. No filter but that of time narrows these. */
struct kernel_event {
    enum vocab_event kind;
    const struct binding *binding;
    const struct value *values;
    int64_t time_ns;
    const struct cpu *cpu;
    const struct thread *thread; /* The one that it names, or else that runs. May be NULL. */
};

static inline const struct value *kernel_event_value(const struct kernel_event *event,
                                                     unsigned field)
{
    static const struct value absent;
    return binding_has(event->binding, field) ? binding_value(event->binding, field, event->values)
                                              : &absent;
}

/* An amount of time or bytes, held within what can be added up. */
static inline int64_t kernel_event_amount(const struct kernel_event *event, unsigned field)
{
    return (int64_t)MIN(kernel_event_value(event, field)->u, UINT64_C(1) << 59);
}

/* From when a clock_tick was due to the entry of its interrupt. */
static inline struct duration tick_latency_of(const struct kernel_event *event)
{
    const struct cpu *cpu = event->cpu;
    int64_t entry_ns = cpu->depth > 0 ? cpu->levels[cpu->depth].begin_ns : event->time_ns;
    return (struct duration){
        EXTENT_WHOLE, entry_ns - kernel_event_amount(event, CLOCK_TICK_LATE_NS), entry_ns, 0, 0};
}

/* An event, and what the tracker knows of its place. */
struct occurrence {
    const struct event *event;
    const struct binding *binding;
    int64_t time_ns;
    const struct cpu *cpu;
    const struct thread *thread; /* NULL in an interrupt, or if it is not known. */
    bool is_routine; /* A switch, wake-up, interrupt, call or system call, or part of one. */
    bool is_plain;   /* It is the application's, or one that the tracker makes nothing of. */
};

/* Embed it as the first member. Any function may be NULL. */
struct observer {
    /* At its first event, which may come before it begins. So it is an early topic. */
    void (*recording_found)(struct observer *, const struct recording_span *);
    void (*recording_begun)(struct observer *, const struct recording_span *);
    void (*recording_ended)(struct observer *, const struct recording_span *);
    void (*state)(struct observer *, const struct state *);
    void (*unknown_state)(struct observer *, const struct unknown_state *);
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
    void (*object_wait)(struct observer *, const struct object_wait *);
    void (*unseen)(struct observer *, const struct unseen *);
    void (*stack)(struct observer *, const struct stack_sample *);
    void (*counter)(struct observer *, const struct counter_sample *);
    void (*kernel_event)(struct observer *, const struct kernel_event *);
    void (*gap_begun)(struct observer *, const struct gap *);
    void (*gap_closed)(struct observer *, const struct gap *); /* One that began with no end. */
    /* Once its end is known, if it hides more than one name in the chosen times. */
    void (*gap)(struct observer *, const struct gap *);
    void (*named_gap)(struct observer *, const struct gap *); /* The same, if it hides only one. */

    /* Before the event takes effect. The first gets those that are not routine, the second all. */
    void (*notable_event)(struct observer *, const struct occurrence *);
    void (*any_event)(struct observer *, const struct occurrence *);

    /* TOPIC_BIT() of each function that is to hear of the time before --begin too. */
    uint32_t early_topics;
};

typedef void (*any_function)(void);
#define TOPIC(what) (offsetof(struct observer, what) / sizeof(any_function))
#define TOPIC_BIT(what) (UINT32_C(1) << TOPIC(what))
#define TOPIC_COUNT TOPIC(early_topics)

#endif
