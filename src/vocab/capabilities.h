/* What a trace's source declares that it can show, so that readers need not know it by name. */
#ifndef CONTRAIL_VOCAB_CAPABILITIES_H
#define CONTRAIL_VOCAB_CAPABILITIES_H

#include "ctf/schema/schema.h"
#include "vocab/events.h"

enum seen_interrupts {
    INTERRUPTS_UNDECLARED,
    INTERRUPTS_ALL,
    INTERRUPTS_NO_TICK,
    INTERRUPTS_SOME,
    INTERRUPTS_NONE,
};

struct capabilities {
    unsigned cpu_count;         /* 0 if it is not declared. */
    int64_t time_resolution_ns; /* 0 unless it is coarser than a microsecond. */
    int64_t event_cost_ns;      /* What recording one takes, or 0 if that is not known. */
    enum seen_interrupts interrupts;
    bool has_thread_states; /* Otherwise prev_state tells ready from blocked only at times. */
    bool has_priorities;
    bool has_high_water_marks; /* Otherwise stack_use is a sample. */
    bool has_all_lock_waits;   /* So if there is none, none happened. */
    bool has_all_periods;      /* The same. */
    bool has_all_lock_holds;   /* Of the locks that have any. */
    bool has_all_queues;
    bool has_all_heap;
    bool has_all_ticks;
    bool has_all_preemption;
    bool has_all_fatal_errors;
    bool has_all_period_waits;  /* Only period_wait ends a periodic job. */
    bool marks_end;             /* So without RECORDING_END, the trace was cut. */
    bool streams_are_threads;   /* Of one process. A stream's `cpu_id` is then no CPU. */
    bool has_unchecked_records; /* The format has no checksum or count that shows missing ones. */
    bool has_idle_waits; /* Linux has since 4.14. Their prev_state meant other things before. */

    /* These hold for what Contrail's importers wrote, and not for Linux's tracers. */
    bool has_exact_losses;   /* A loss ends at the stream's next event, not with its packet. */
    bool announces_renames;  /* So a new name with no event for it is another thread's. */
    bool wakes_only_waiters; /* A thread that is woken while it runs had begun to wait. */
    bool marks_lock_waits; /* THREAD_BLOCKED_ON_LOCK means a lock, and lock_wait is for one wait. */

    /* The bits of an id that make it a semaphore's or a mutex's, and their value. Or both 0. */
    uint32_t semaphore_id_mask;
    uint32_t semaphore_id_bits;

    /* These hold for FreeRTOS. */
    bool priorities_ascend;  /* A higher one is more urgent. */
    bool waiters_take_locks; /* Once they run. The thread that releases one does not hand it on. */
    bool keeps_inheritance;  /* Until the thread has released all its mutexes. */

    /* The prev_reason of a wait for a period, from a kernel that reports releases and misses. Or
     * NULL. */
    const char *period_wait_reason;
    const char *system;             /* For the advice. May be NULL. */
    const char *source;             /* For the advice. May be NULL. */
    const char *application_prefix; /* Of its events' names, among the kernel's. Or NULL. */

    /* What was left out of a slice, of any tracer's trace. */
    bool lacks_start;
    bool lacks_cpus;
    const char *lacking_events; /* Classes that lack some or all, with commas between. Or NULL. */
};

void capabilities_init(struct capabilities *capabilities, const struct schema *schema);

enum departure_kind {
    DEPARTURE_READY,
    DEPARTURE_BLOCKED,
    DEPARTURE_OFF_CPU, /* Ready or blocked. */
    DEPARTURE_ENDED,
};

/* What prev_state says of the thread that leaves a CPU. */
struct departure {
    enum departure_kind kind;
    bool is_uninterruptible;
    bool is_for_lock;
    const char *reason; /* For a switch with no prev_reason. May be NULL. */
};

static inline struct departure capabilities_read_state(const struct capabilities *capabilities,
                                                       uint64_t prev_state)
{
    /* Linux marks preemption with a bit above these, which moves between versions. */
    enum {
        DEAD_BITS = 16 | 32 | 64,
        IDLE_WAIT = 128,
        STATE_BITS = 0xff
    };
    unsigned state = prev_state & STATE_BITS;
    if (state == THREAD_READY)
        return (struct departure){.kind = DEPARTURE_READY};
    bool waits = state & (THREAD_BLOCKED | THREAD_BLOCKED_ON_LOCK);
    if (!waits && state & DEAD_BITS)
        return (struct departure){.kind = DEPARTURE_ENDED};
    return (struct departure){
        .kind = waits || capabilities->has_thread_states ? DEPARTURE_BLOCKED : DEPARTURE_OFF_CPU,
        .is_uninterruptible = state & THREAD_BLOCKED_ON_LOCK,
        .is_for_lock = capabilities->marks_lock_waits && state == THREAD_BLOCKED_ON_LOCK,
        .reason = capabilities->marks_lock_waits                       ? NULL
                  : state & THREAD_BLOCKED                             ? "INTERRUPTIBLE"
                  : waits                                              ? "UNINTERRUPTIBLE"
                  : state == IDLE_WAIT && capabilities->has_idle_waits ? "IDLE"
                                                                       : "STOPPED",
    };
}

/* What a figure may need and a trace lack. */
enum lack {
    LACK_SWITCHES,
    LACK_WAKEUPS, /* Or thread states. */
    LACK_LOCKS,
    LACK_PERIODS,
    LACK_INTERRUPTS,
    LACK_STACK_USE,
    LACK_KERNEL_EVENTS, /* Those of <contrail/kernel.h>. */
};

/* Says what is missing, and how to record it with this source. */
const char *capabilities_advice(const struct capabilities *capabilities, enum lack lack);

#endif
