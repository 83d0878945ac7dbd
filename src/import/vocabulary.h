/*
 * The one writer of the scheduling vocabulary, which is LTTng's, so that viewers and our own
 * analysis need to know no other. It fills a recording's two traces: kernel/, and ust/ for function
 * calls, because Trace Compass draws no flame chart from a kernel trace.
 */
#ifndef CONTRAIL_IMPORT_VOCABULARY_H
#define CONTRAIL_IMPORT_VOCABULARY_H

#include "ctf/encode/packet_writer.h"
#include "import/context.h"

enum {
    TID_IDLE = 0,
    TID_UNKNOWN = -1, /* Viewers hide it. */
    THREAD_NAME_SIZE = 32,
};

/* Values of prev_state, as Trace Compass reads them. */
enum thread_state {
    THREAD_READY = 0,
    THREAD_BLOCKED = 1,
    THREAD_BLOCKED_ON_LOCK = 2,
    THREAD_WAITING_UNKNOWN = 4,
    THREAD_DEAD = 64,
};

struct thread_label {
    char name[THREAD_NAME_SIZE]; /* UTF-8. */
    uint32_t name_size;          /* With the terminator. */
    int32_t tid;
};

/* A target's own name for why a thread left its CPU. */
struct wait_reason {
    const char *name;
    enum thread_state state;
};

struct target {
    unsigned cpu_count;
    unsigned word_size;          /* Of addresses, in bytes: 4 or 8. */
    const struct env_entry *env; /* Facts for the traces' env, up to one with no name. */
    const char *identity;        /* Differs from run to run. The clock's UUID is made from it. */

    /* The rest is optional. */
    const struct wait_reason *wait_reasons; /* Up to one with no name. Needed by write_switch(). */
    int64_t unix_offset_ns;                 /* The date at time 0. */
    uint64_t cycles_per_s;                  /* All times are in these, not in nanoseconds. */
};

enum word {
    WORD_SWITCH,
    WORD_FORK,
    WORD_FREE,
    WORD_STATE_DUMP,
    WORD_IRQ_ENTRY,
    WORD_IRQ_EXIT,
    WORD_UNRELIABLE_TIME,
    WORD_DETAILED_SWITCH, /* These are written by realtime_words.h. */
    WORD_WAKING,
    WORD_PRIORITY,
    WORD_MIGRATION,
    WORD_RENAME,
    WORD_STACK_USE,
    WORD_LOCK_WAIT,
    WORD_PERIOD_RELEASE,
    WORD_PERIOD_MISS,
    WORD_FATAL_ERROR,
    WORD_LOSS,
    WORD_FUNCTION_ENTRY, /* From here on in ust/. */
    WORD_FUNCTION_EXIT,
    WORD_OBJECT_LOAD,
    WORD_OBJECT_UNLOAD,
    WORD_THREAD_LOSS,
    WORD_COUNT,
};

#define VOCABULARY_UNDECLARED UINT32_MAX

struct vocabulary {
    struct packet_writer *kernel;
    struct packet_writer *ust; /* NULL until there is a function call. */
    uint32_t ids[WORD_COUNT];
    unsigned word_size;
    bool has_code; /* Function events say `function at file:line` too. */
    const struct wait_reason *wait_reasons;
    unsigned recording;
    struct packet_sink *sink;
};

/*
 * An event whose fields are one word, with no branch between one class and another:
 * the first `size` bytes of (data & keep) | set.
 */
struct word_class {
    uint64_t keep;
    uint64_t set;
    uint32_t id;
    uint32_t size;
};

/* Begins the next recording of the input. */
struct vocabulary *vocabulary_create(struct import_context *context, const struct target *target);
void vocabulary_destroy(struct vocabulary *vocabulary);

/* Pushes every event so far to the sink, and promises that none before `time_ns` will follow. */
void vocabulary_flush(struct vocabulary *vocabulary, uint64_t time_ns);

/* Trailing spaces go, and bytes that are not UTF-8 become '?'. With no name, the tid serves. */
void thread_label_set(struct thread_label *label, int32_t tid, const char *name);

uint32_t vocabulary_declare(struct vocabulary *vocabulary, enum word word);

/* Begins ust/ if it has not begun. */
struct packet_writer *vocabulary_ust(struct vocabulary *vocabulary);

/* For a target whose number of streams is not known beforehand. It moves the streams. */
void vocabulary_add_cpus(struct vocabulary *vocabulary, unsigned cpu_count);

/*
 * Another class for WORD_FUNCTION_ENTRY or WORD_FUNCTION_EXIT, for the caller to give a payload
 * with an `addr`. Its own context is a string, the `name` of the function or span.
 */
struct event_class *vocabulary_declare_call(struct vocabulary *vocabulary, enum word word);

/* Classes in kernel/ for the target's own events: with a hex `data`, or with a string `code`. */
struct word_class vocabulary_declare_data(struct vocabulary *vocabulary, const char *name);
uint32_t vocabulary_declare_code(struct vocabulary *vocabulary, const char *name);

/* For WORD_IRQ_ENTRY and WORD_IRQ_EXIT. The data is the vector. */
struct word_class vocabulary_declare_irq(struct vocabulary *vocabulary, enum word word);

void vocabulary_write_word(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                           const struct word_class *class, uint64_t data);
void vocabulary_write_fork(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                           const struct thread_label *parent, const struct thread_label *child);
void vocabulary_write_free(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                           const struct thread_label *thread);
/* A thread that was there before the recording began. */
void vocabulary_write_state_dump(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                                 const struct thread_label *thread);
/* The times of this CPU's events from here on, for so long, are a best guess. */
void vocabulary_write_unreliable_time(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                                      uint64_t duration_ns);

static inline uint32_t vocabulary_id(struct vocabulary *vocabulary, enum word word)
{
    uint32_t id = vocabulary->ids[word];
    return G_LIKELY(id != VOCABULARY_UNDECLARED) ? id : vocabulary_declare(vocabulary, word);
}

static inline uint8_t *word_class_store(const struct word_class *class, uint8_t *at, uint64_t data)
{
    store_le64(at, (data & class->keep) | class->set);
    return at + class->size;
}

/* A copy of fixed size is two instructions, and the packet has slack for it. */
static inline uint8_t *thread_label_store_name(const struct thread_label *label, uint8_t *at)
{
    uint32_t size = label->name_size;
    memcpy(at, label->name, sizeof label->name);
    return at + size;
}

static inline uint8_t *thread_label_store(const struct thread_label *label, uint8_t *at)
{
    uint32_t tid = (uint32_t)label->tid;
    return store_le32(thread_label_store_name(label, at), tid);
}

/*
 * The fields of WORD_SWITCH. Viewers insist on priorities: they are one byte of 0 here, and env
 * says that they are unknown.
 */
static inline uint8_t *vocabulary_store_switch(uint8_t *at, const struct thread_label *previous,
                                               enum thread_state state,
                                               const struct thread_label *next)
{
    at = thread_label_store(previous, at);
    store_le32(at, state << 8);
    at = thread_label_store(next, at + 2);
    *at = 0;
    return at + 1;
}

/* The context of every event of ust/. */
static inline uint8_t *vocabulary_store_context(uint8_t *at, const struct thread_label *thread)
{
    at = store_le32(at, (uint32_t)thread->tid);
    *at = 1; /* One address space, so one process. */
    return thread_label_store_name(thread, at + 1);
}

/* Begins any event of ust/, with room for `size_bound` bytes after the thread. */
static inline uint8_t *vocabulary_begin_in_thread(struct packet_stream *stream, uint32_t id,
                                                  uint64_t time_ns,
                                                  const struct thread_label *thread,
                                                  size_t size_bound)
{
    uint8_t *at = packet_stream_begin_event(stream, id, time_ns, sizeof *thread + size_bound);
    return vocabulary_store_context(at, thread);
}

#endif
