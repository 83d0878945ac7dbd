/* Writers for a target's own events, whose classes are known only once they have been seen. */
#ifndef CONTRAIL_VOCAB_OWN_EVENTS_H
#define CONTRAIL_VOCAB_OWN_EVENTS_H

#include "vocab/writer.h"

/*
 * An event of kernel/ that is made from one word, with no branch between one class and another.
 * Its fields are the first `size` bytes of (data & keep) | set.
 */
struct word_class {
    uint64_t keep;
    uint64_t set;
    uint32_t id;
    uint32_t size;
};

/* For VOCAB_DATA, with a name, and for VOCAB_IRQ_ENTRY and _EXIT, whose word is the vector. */
struct word_class word_class_declare(struct vocabulary *vocabulary, enum vocab_event event,
                                     const char *name);

void word_class_write(const struct word_class *class, struct moment moment, uint64_t data);

static inline uint8_t *word_class_store(const struct word_class *class, uint8_t *at, uint64_t data)
{
    store_le64(at, (data & class->keep) | class->set);
    return at + class->size;
}

/* See VOCAB_PUT(). */
static inline void word_class_put(const struct word_class *class, struct packet_cursor *cursor,
                                  uint64_t time, uint64_t data)
{
    cursor->at =
        word_class_store(class, packet_cursor_begin_compact(cursor, class->id, time), data);
}

enum {
    VERBATIM_SHORT_SIZE = 32 /* So many bytes of fields can always be read. */
};

/* An event whose fields the target has encoded, and which are copied as they lie. */
struct verbatim_class {
    uint32_t id;
    enum vocab_trace trace;
    const char *call_name; /* Of a function or a span, which goes into the context. Or NULL. */
    size_t call_name_size;
    size_t address_size; /* A span has no address, so it gets this one after its fields. */
    uint32_t address;
};

/* Both leave the payload to the caller. `event` is VOCAB_FUNCTION_ENTRY or _EXIT. */
struct event_class *verbatim_class_declare(struct verbatim_class *class,
                                           struct vocabulary *vocabulary, enum vocab_trace trace,
                                           const char *name);
struct event_class *verbatim_class_declare_call(struct verbatim_class *class,
                                                struct vocabulary *vocabulary,
                                                enum vocab_event event, const char *name);

static inline void verbatim_class_write(const struct verbatim_class *class, struct moment moment,
                                        const uint8_t *fields, size_t size)
{
    struct packet_stream *stream = vocabulary_stream(moment.vocabulary, class->trace, moment.cpu);
    size_t added = vocab_context_bound(class->trace) + class->call_name_size + class->address_size;
    uint8_t *at = packet_stream_begin_event(stream, class->id, moment.time, added + size);
    at = vocab_store_context(at, class->trace, moment.thread);
    if (class->call_name)
        at = mempcpy(at, class->call_name, class->call_name_size);
    at = store_bytes(at, fields, size, VERBATIM_SHORT_SIZE);
    packet_stream_end_event(stream, store_low_bytes(at, class->address, class->address_size));
}

/* See VOCAB_PUT(). For short fields, and no call. `trace` is the class's, as a constant. */
VOCAB_INLINE void verbatim_class_put(const struct verbatim_class *class, enum vocab_trace trace,
                                     struct packet_cursor *cursor, struct moment moment,
                                     const uint8_t *fields, size_t size)
{
    uint8_t *at = packet_cursor_begin_compact(cursor, class->id, moment.time);
    at = vocab_store_context(at, trace, moment.thread);
    cursor->at = store_padded(at, fields, size, VERBATIM_SHORT_SIZE);
}

#endif
