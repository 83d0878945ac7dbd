/* For each type of the table: what a writer takes, the room that it needs, and how it is stored. */
#ifndef CONTRAIL_VOCAB_STORE_H
#define CONTRAIL_VOCAB_STORE_H

#include "base/bytes.h"
#include "vocab/events.h"

enum {
    THREAD_NAME_SIZE = 32,
    CODE_SHORT_SIZE = 64,
};

struct thread_label {
    char name[THREAD_NAME_SIZE]; /* UTF-8. */
    uint32_t name_size;          /* With the terminator. */
    int32_t tid;
};

/* Trailing spaces go, and bytes that are not UTF-8 become '?'. With no name, the tid serves. */
void thread_label_set(struct thread_label *label, int32_t tid, const char *name);

struct code_text {
    char *text;  /* At least CODE_SHORT_SIZE bytes. */
    size_t size; /* With the terminator. */
};

/* A store may scribble past its field, because a copy of fixed size needs no call. */
#define VOCAB_TYPE(type, argument, size_bound, store)                                              \
    typedef argument vocab_##type;                                                                 \
    static inline size_t vocab_bound_##type(G_GNUC_UNUSED vocab_##type value)                      \
    {                                                                                              \
        return size_bound;                                                                         \
    }                                                                                              \
    static inline uint8_t *vocab_store_##type(uint8_t *at, vocab_##type value,                     \
                                              G_GNUC_UNUSED unsigned word_size)                    \
    {                                                                                              \
        return store;                                                                              \
    }

static inline uint8_t *store_low_bytes(uint8_t *at, uint64_t value, size_t size)
{
    store_le64(at, value);
    return at + size;
}

static inline uint8_t *store_byte(uint8_t *at, unsigned value)
{
    *at = (uint8_t)value;
    return at + 1;
}

static inline uint8_t *store_padded(uint8_t *at, const void *bytes, size_t size, size_t padded_size)
{
    memcpy(at, bytes, padded_size);
    return at + size;
}

/* At least `usual_size` bytes can be read. */
static inline uint8_t *store_bytes(uint8_t *at, const void *bytes, size_t size, size_t usual_size)
{
    return G_LIKELY(size <= usual_size) ? store_padded(at, bytes, size, usual_size)
                                        : mempcpy(at, bytes, size);
}

static inline uint8_t *store_label(uint8_t *at, const struct thread_label *label)
{
    return store_padded(at, label->name, label->name_size, sizeof label->name);
}

static inline uint8_t *store_thread(uint8_t *at, const struct thread_label *thread)
{
    uint32_t tid = (uint32_t)thread->tid; /* Loaded first, as the name's store might alias it. */
    return store_le32(store_label(at, thread), tid);
}

static inline uint8_t *store_code(uint8_t *at, struct code_text code)
{
    return store_bytes(at, code.text, code.size, CODE_SHORT_SIZE);
}

VOCAB_TYPE(U8, unsigned, 1, store_byte(at, value))
VOCAB_TYPE(I16, int16_t, 2, store_le32(at, (uint16_t)value) - 2)
VOCAB_TYPE(I32, int32_t, 4, store_le32(at, (uint32_t)value))
VOCAB_TYPE(U32, uint32_t, 4, store_le32(at, value))
VOCAB_TYPE(U64, uint64_t, 8, store_le64(at, value))
VOCAB_TYPE(HEX32, uint32_t, 4, store_le32(at, value))
VOCAB_TYPE(HEX64, uint64_t, 8, store_le64(at, value))
VOCAB_TYPE(WORD, uint64_t, 8, store_low_bytes(at, value, word_size))
VOCAB_TYPE(WAIT_REASON, unsigned, 1, store_byte(at, value))
VOCAB_TYPE(LOCK_KIND, unsigned, 1, store_byte(at, value))
VOCAB_TYPE(GAP_SCOPE, enum gap_scope, 1, store_byte(at, value))
VOCAB_TYPE(GAP_CAUSE, enum gap_cause, 1, store_byte(at, value))
VOCAB_TYPE(END_REASON, enum end_reason, 1, store_byte(at, value))
VOCAB_TYPE(TEXT, const char *, strlen(value) + 1, mempcpy(at, value, strlen(value) + 1))
VOCAB_TYPE(LABEL, const struct thread_label *, THREAD_NAME_SIZE, store_label(at, value))
VOCAB_TYPE(THREAD, const struct thread_label *, THREAD_NAME_SIZE + 4, store_thread(at, value))
VOCAB_TYPE(CODE, struct code_text, value.size, store_code(at, value))
VOCAB_TYPE(CODE_IF_KNOWN, struct code_text, value.size, value.size ? store_code(at, value) : at)

#endif
