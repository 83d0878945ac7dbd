/*
 * The one writer of the vocabulary. It fills a recording's two traces, kernel/ and ust/.
 * Any row of table.h is written like this, and a number that is left out is 0:
 *
 *   VOCAB_WRITE(WAKING, moment, .thread = label, .prio = 7);
 */
#ifndef CONTRAIL_VOCAB_WRITER_H
#define CONTRAIL_VOCAB_WRITER_H

#include "ctf/encode/packet_writer.h"
#include "vocab/store.h"

/* A target's own name for why a thread left its CPU. */
struct wait_reason {
    const char *name;
    enum prev_state state;
};

struct vocab_target {
    unsigned cpu_count;
    unsigned word_size;          /* Of addresses, in bytes: 4 or 8. */
    const struct env_entry *env; /* Facts for the traces' env, up to one with no name. */
    const char *identity;        /* Differs from run to run. The clock's UUID is made from it. */

    /* The rest is optional. */
    bool has_code;                          /* Calls say `function at file:line` too. */
    const struct wait_reason *wait_reasons; /* Up to one with no name. Needed for SWITCH. */
    int64_t unix_offset_ns;                 /* The date at time 0. */
    bool marks_end;                         /* Every CPU will get a RECORDING_END. */
    uint64_t cycles_per_s;                  /* All times are in these, not in nanoseconds. */
};

#define VOCABULARY_UNDECLARED UINT32_MAX

struct vocabulary {
    struct packet_writer *kernel;
    struct packet_writer *ust; /* NULL until it has an event. */
    uint32_t ids[VOCAB_EVENT_COUNT];
    unsigned word_size;
    bool has_code;
    bool tells_of_damage;
    const struct wait_reason *wait_reasons;
    unsigned recording;
    struct packet_sink *sink;
};

/* Where and when an event goes. */
struct moment {
    struct vocabulary *vocabulary;
    unsigned cpu;
    uint64_t time;
    const struct thread_label *thread; /* The one that runs. Only forks and ust/ need it. */
};

/* Begins a recording. They count from 1. */
struct vocabulary *vocabulary_create(struct packet_sink *sink, unsigned recording,
                                     const struct vocab_target *target);
void vocabulary_destroy(struct vocabulary *vocabulary);

/* Pushes every event so far to the sink, and promises that none before `time_ns` will follow. */
void vocabulary_flush(struct vocabulary *vocabulary, uint64_t time_ns);

/* For a target whose number of streams is not known beforehand. It moves the streams. */
void vocabulary_add_cpus(struct vocabulary *vocabulary, unsigned cpu_count);

/* Begins ust/ if it is asked for and has not begun. */
struct packet_writer *vocabulary_trace(struct vocabulary *vocabulary, enum vocab_trace trace);

/* For a writer with streams of its own. The row must have no type that depends on the target. */
struct type *vocab_new_payload(struct schema *schema, enum vocab_event event);

/* Adds a class with a row's layout, and returns its id. `name` is for a row that has none. */
uint32_t vocabulary_declare(struct vocabulary *vocabulary, enum vocab_event event,
                            const char *name);

static inline uint32_t vocabulary_id(struct vocabulary *vocabulary, enum vocab_event event)
{
    if (G_UNLIKELY(vocabulary->ids[event] == VOCABULARY_UNDECLARED))
        vocabulary->ids[event] = vocabulary_declare(vocabulary, event, NULL);
    return vocabulary->ids[event];
}

/* The trace must have begun. */
static inline struct packet_stream *vocabulary_stream(const struct vocabulary *vocabulary,
                                                      enum vocab_trace trace, unsigned cpu)
{
    return &(trace == VOCAB_UST ? vocabulary->ust : vocabulary->kernel)->streams[cpu];
}

/* The room that an event needs for its context. */
static inline size_t vocab_context_bound(enum vocab_trace trace)
{
    return trace == VOCAB_UST ? sizeof(struct thread_label) : 0;
}

static inline uint8_t *vocab_store_context(uint8_t *at, enum vocab_trace trace,
                                           const struct thread_label *thread)
{
    if (trace == VOCAB_KERNEL)
        return at;
    at = store_le32(at, (uint32_t)thread->tid);
    return store_label(store_byte(at, 1), thread); /* One address space, so one process. */
}

#define VOCAB_FIELDS(event, ...)                                                                   \
    &(const struct vocab_fields_##event)                                                           \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

#define VOCAB_WRITE(event, moment, ...)                                                            \
    vocab_write_##event(moment, VOCAB_FIELDS(event, __VA_ARGS__))

/* With a class from vocabulary_declare(). */
#define VOCAB_WRITE_AS(event, id, moment, ...)                                                     \
    vocab_write_as_##event(id, moment, VOCAB_FIELDS(event, __VA_ARGS__))

/* For a hot loop that keeps a stream's cursor in registers, once packet_cursor_fits() agrees. */
#define VOCAB_PUT(event, id, cursor, moment, ...)                                                  \
    vocab_put_##event(id, cursor, moment, VOCAB_FIELDS(event, __VA_ARGS__))

/* Only the fields, for a class from vocab_new_payload(). Returns their end. */
#define VOCAB_ENCODE(event, at, ...)                                                               \
    vocab_encode_##event(at, (struct moment){.vocabulary = &(struct vocabulary){0}},               \
                         VOCAB_FIELDS(event, __VA_ARGS__))

#define VOCAB_INLINE static inline __attribute__((always_inline))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations and statements. */
#define VOCAB_STRUCT(event, name, trace, members)                                                  \
    struct vocab_fields_##event {                                                                  \
        members char end;                                                                          \
    };
#define VOCAB_MEMBER(id, name, type) vocab_##type name;
#define VOCAB_THREAD_MEMBER(id, prefix) vocab_THREAD prefix##thread;
VOCABULARY(VOCAB_STRUCT, VOCAB_MEMBER, VOCAB_MEMBER, VOCAB_SKIP, VOCAB_THREAD_MEMBER)

#define VOCAB_BOUND(event, name, trace, additions)                                                 \
    VOCAB_INLINE size_t vocab_size_bound_##event(                                                  \
        G_GNUC_UNUSED const struct vocab_fields_##event *fields)                                   \
    {                                                                                              \
        size_t size = vocab_context_bound(VOCAB_##trace);                                          \
        additions return size;                                                                     \
    }
#define VOCAB_ADD(id, name, type) size += vocab_bound_##type(fields->name);
#define VOCAB_ADD_THREAD(id, prefix) VOCAB_ADD(id, prefix##thread, THREAD)
VOCABULARY(VOCAB_BOUND, VOCAB_ADD, VOCAB_ADD, VOCAB_SKIP, VOCAB_ADD_THREAD)

#define VOCAB_WRITERS(event, name, trace, stores)                                                  \
    VOCAB_INLINE uint8_t *vocab_encode_##event(                                                    \
        uint8_t *at, struct moment moment,                                                         \
        G_GNUC_UNUSED const struct vocab_fields_##event *fields)                                   \
    {                                                                                              \
        G_GNUC_UNUSED unsigned word_size = moment.vocabulary->word_size;                           \
        at = vocab_store_context(at, VOCAB_##trace, moment.thread);                                \
        stores return at;                                                                          \
    }                                                                                              \
    VOCAB_INLINE void vocab_put_##event(uint32_t id, struct packet_cursor *cursor,                 \
                                        struct moment moment,                                      \
                                        const struct vocab_fields_##event *fields)                 \
    {                                                                                              \
        uint8_t *at = packet_cursor_begin_compact(cursor, id, moment.time);                        \
        cursor->at = vocab_encode_##event(at, moment, fields);                                     \
    }                                                                                              \
    VOCAB_INLINE void vocab_write_as_##event(uint32_t id, struct moment moment,                    \
                                             const struct vocab_fields_##event *fields)            \
    {                                                                                              \
        struct packet_stream *stream =                                                             \
            vocabulary_stream(moment.vocabulary, VOCAB_##trace, moment.cpu);                       \
        uint8_t *at =                                                                              \
            packet_stream_begin_event(stream, id, moment.time, vocab_size_bound_##event(fields));  \
        packet_stream_end_event(stream, vocab_encode_##event(at, moment, fields));                 \
    }                                                                                              \
    VOCAB_INLINE void vocab_write_##event(struct moment moment,                                    \
                                          const struct vocab_fields_##event *fields)               \
    {                                                                                              \
        vocab_write_as_##event(vocabulary_id(moment.vocabulary, VOCAB_##event), moment, fields);   \
    }
#define VOCAB_STORE(id, name, type) at = vocab_store_##type(at, fields->name, word_size);
#define VOCAB_STORE_THREAD(id, prefix) VOCAB_STORE(id, prefix##thread, THREAD)
VOCABULARY(VOCAB_WRITERS, VOCAB_STORE, VOCAB_STORE, VOCAB_SKIP, VOCAB_STORE_THREAD)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The moment's thread is the parent. */
void vocabulary_write_fork(struct moment moment, const struct thread_label *child);

/* A thread that was there before the recording began. It is its own process. */
void vocabulary_write_state_dump(struct moment moment, const struct thread_label *thread);

/* Opens a gap for what never reached the host, or with `is_over` closes it. */
void vocabulary_write_damage(struct moment moment, enum gap_scope scope, enum gap_cause cause,
                             bool is_over);

/* After a CPU's last event: nothing else happened on it up to this time. */
void vocabulary_vouch(struct moment moment);

/*
 * Before a loss that lies after the CPU's last event, in either trace, and ends at `moment`.
 * Readers take a loss to begin where the packet before it ends.
 */
void vocabulary_begin_loss(struct moment moment, enum vocab_trace trace, uint64_t last_event_time);

/* If no event has followed a loss of this CPU, gives it one. */
void vocabulary_write_loss(struct moment moment);

#endif
