#include "export/handover.h"

#include "base/worker.h"

void handover_init(struct handover *handover, void (*write_outgoing)(void *context), void *context)
{
    *handover = (struct handover){.writer = worker_create(write_outgoing, context)};
}

void handover_deinit(struct handover *handover)
{
    worker_destroy(handover->writer);
    g_free(handover->newest.start);
    g_free(handover->outgoing.start);
}

void handover_send(struct handover *handover)
{
    worker_wait(handover->writer);
    struct text_buffer spare = handover->outgoing;
    handover->outgoing = handover->newest;
    handover->sent_size += text_buffer_size(&handover->outgoing);
    handover->newest = (struct text_buffer){spare.start, spare.start, spare.end};
    worker_start(handover->writer);
}

void handover_wait(struct handover *handover)
{
    worker_wait(handover->writer);
}
