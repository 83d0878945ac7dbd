/* Bytes that one thread makes while another deals with the batch before. */
#ifndef CONTRAIL_OUTPUT_EXPORT_HANDOVER_H
#define CONTRAIL_OUTPUT_EXPORT_HANDOVER_H

#include "output/print/text_buffer.h"

#include <stdbool.h>
#include <stdint.h>

#define HANDOVER_BATCH_SIZE (256 * 1024)
#define HANDOVER_LEAD 1024

struct handover {
    struct text_buffer newest;   /* Write here, and then call handover_drain(). */
    struct text_buffer outgoing; /* The other thread's, until handover_wait(). */
    uint64_t sent_size;
    struct worker *taker;
};

/* `take` runs on the other thread, and is given the outgoing buffer. */
void handover_init(struct handover *handover, void (*take)(void *outgoing, void *context),
                   void *context);
/* What has not been sent is dropped. */
void handover_deinit(struct handover *handover);

void handover_send(struct handover *handover);
void handover_wait(struct handover *handover);

/* Sends what there is, and waits until it has been dealt with. */
void handover_flush(struct handover *handover);

/* As text_buffer_reserve(). The other core read this memory last, so it is claimed well ahead. */
static inline char *handover_reserve(struct handover *handover, size_t size)
{
    char *at = text_buffer_reserve(&handover->newest, size);
    __builtin_prefetch(at + HANDOVER_LEAD, true);
    return at;
}

static inline void handover_drain(struct handover *handover)
{
    if (G_UNLIKELY(text_buffer_size(&handover->newest) >= HANDOVER_BATCH_SIZE))
        handover_send(handover);
}

#endif
