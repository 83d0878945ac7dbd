/* Bytes that one thread makes while another deals with the batch before. */
#ifndef CONTRAIL_BASE_DOUBLE_BUFFER_H
#define CONTRAIL_BASE_DOUBLE_BUFFER_H

#include "base/text_buffer.h"

#include <stdbool.h>
#include <stdint.h>

#define DOUBLE_BUFFER_BATCH_SIZE (256 * 1024)
#define DOUBLE_BUFFER_LEAD 1024

struct double_buffer {
    struct text_buffer newest;   /* Write here, and then call double_buffer_drain(). */
    struct text_buffer outgoing; /* The other thread's, until double_buffer_wait(). */
    uint64_t sent_size;
    struct pipeline *pipeline;
};

/* `take` runs on the other thread, and is given the outgoing buffer. */
void double_buffer_init(struct double_buffer *buffer, void (*take)(void *outgoing, void *context),
                        void *context);
/* What has not been sent is dropped. */
void double_buffer_deinit(struct double_buffer *buffer);

void double_buffer_send(struct double_buffer *buffer);
void double_buffer_wait(struct double_buffer *buffer);

/* Sends what there is, and waits until it has been dealt with. */
void double_buffer_flush(struct double_buffer *buffer);

/* As text_buffer_reserve(). The other core read this memory last, so it is claimed well ahead. */
static inline char *double_buffer_reserve(struct double_buffer *buffer, size_t size)
{
    char *at = text_buffer_reserve(&buffer->newest, size);
    __builtin_prefetch(at + DOUBLE_BUFFER_LEAD, true);
    return at;
}

static inline void double_buffer_drain(struct double_buffer *buffer)
{
    if (G_UNLIKELY(text_buffer_size(&buffer->newest) >= DOUBLE_BUFFER_BATCH_SIZE))
        double_buffer_send(buffer);
}

#endif
