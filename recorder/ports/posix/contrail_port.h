/*
 * Linux processes. Each thread has a ring, and a signal handler that cuts into a record gets
 * another, so nothing needs masking. The program records to CONTRAIL_OUTPUT with no set-up call.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_RING_PER_THREAD 1
#define CONTRAIL_RING_COUNT 1000
#define CONTRAIL_COUNTER_BITS 64

/* Not const, because core files leave out what is read-only. */
#define CONTRAIL_DESCRIPTION_QUALIFIER

/* How deep signal handlers that record can cut into one another's records, plus one. */
#define CONTRAIL_POSIX_LEVELS 3

/* After it has recorded what is loaded where, which a start trigger would leave out. */
#define CONTRAIL_PORT_CALLS_ON_START

#ifndef CONTRAIL_MAX_CHANGES
#define CONTRAIL_MAX_CHANGES 4096
#endif
#ifndef CONTRAIL_MAX_TRIGGERS
#define CONTRAIL_MAX_TRIGGERS 32
#endif
#ifndef CONTRAIL_MAX_TRIGGER_EVENTS
#define CONTRAIL_MAX_TRIGGER_EVENTS 8192
#endif
#ifndef CONTRAIL_MAX_TIMED_CALLS
#define CONTRAIL_MAX_TIMED_CALLS 1024
#endif
#ifndef CONTRAIL_MAX_CALL_DEPTH
#define CONTRAIL_MAX_CALL_DEPTH 256
#endif
#define CONTRAIL_MAX_CALLING_THREADS CONTRAIL_RING_COUNT
#ifndef CONTRAIL_MAX_HELD_BYTES
#define CONTRAIL_MAX_HELD_BYTES 8192
#endif
#ifndef CONTRAIL_MAX_THREAD_RULES
#define CONTRAIL_MAX_THREAD_RULES 64
#endif
#ifndef CONTRAIL_MAX_HISTORIES
#define CONTRAIL_MAX_HISTORIES 4096
#endif

struct contrail_event;

struct contrail_posix_thread {
    /* contrail_posix_no_ring while the level has no ring yet, or is in the middle of a record. */
    struct contrail_ring *idle[CONTRAIL_POSIX_LEVELS];
    struct contrail_ring *owned[CONTRAIL_POSIX_LEVELS];
    uint32_t id;
    bool is_muted;
};

CONTRAIL_EXTERN __thread struct contrail_posix_thread contrail_posix_thread
    __attribute__((tls_model("initial-exec")));
/* It never has room. */
CONTRAIL_EXTERN struct contrail_ring contrail_posix_no_ring;

typedef struct {
    struct contrail_ring *ring;
    unsigned level;
} contrail_port_key;

/* A handler that runs between the load and the store has finished its record by the store. */
CONTRAIL_INLINE struct contrail_ring *contrail_posix_enter(contrail_port_key *key, unsigned level)
{
    key->level = level;
    key->ring = __atomic_load_n(&contrail_posix_thread.idle[level], __ATOMIC_RELAXED);
    __atomic_store_n(&contrail_posix_thread.idle[level], &contrail_posix_no_ring, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return key->ring;
}

CONTRAIL_INLINE struct contrail_ring *contrail_port_enter(contrail_port_key *key)
{
    return contrail_posix_enter(key, 0);
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&contrail_posix_thread.idle[key.level], key.ring, __ATOMIC_RELAXED);
}

/* Returns NULL if the thread is muted, or if there is no ring for it and the loss is counted. */
CONTRAIL_EXTERN struct contrail_ring *contrail_port_enter_slowly(contrail_port_key *key);

CONTRAIL_EXTERN uint64_t contrail_posix_monotonic_ns(void);
CONTRAIL_EXTERN bool contrail_posix_has_second_ring;

CONTRAIL_INLINE uint64_t contrail_port_counter(void)
{
#if defined(__x86_64__)
    /*
     * RDTSC may run ahead of the load that saw another thread's work, and stamp an effect before
     * its cause. A lone thread is spared the fence, which is slow.
     */
    __asm__ volatile("{cmpb $0, %0|cmp byte ptr %0, 0}\n\tje 1f\n\tlfence\n1:"
                     :
                     : "m"(contrail_posix_has_second_ring));
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t cycles;
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
#define CONTRAIL_POSIX_COUNTS_NS
    return contrail_posix_monotonic_ns();
#endif
}

#undef CONTRAIL_CURRENT_THREAD
#define CONTRAIL_CURRENT_THREAD() contrail_posix_thread.id

CONTRAIL_EXTERN void contrail_posix_packet_closed(struct contrail_ring *ring);
#define CONTRAIL_PORT_PACKET_CLOSED(ring) contrail_posix_packet_closed(ring)

/* Starts the recorder if it is the first, and registers a shared object's events once. */
CONTRAIL_EXTERN void contrail_posix_load(const struct contrail_event *begin,
                                         const struct contrail_event *end);

#define CONTRAIL_PORT_EACH_FILE                                                                    \
    __attribute__((constructor(101), no_instrument_function)) static void contrail_load(void)      \
    {                                                                                              \
        contrail_posix_load(CONTRAIL_EVENTS_BEGIN, CONTRAIL_EVENTS_END);                           \
    }

/* Writes out all that has been recorded. Call it before exec(), which would lose it. */
CONTRAIL_EXTERN void contrail_flush(void);

#endif
