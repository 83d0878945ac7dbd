#include "output/export/handover.h"

#include "base/worker.h"

void handover_init(struct handover *handover, void (*take)(void *outgoing, void *context),
                   void *context)
{
    *handover = (struct handover){.taker = worker_create(take, context)};
}

void handover_deinit(struct handover *handover)
{
    worker_destroy(handover->taker);
    g_free(handover->newest.start);
    g_free(handover->outgoing.start);
}

void handover_send(struct handover *handover)
{
    handover_wait(handover);
    struct text_buffer spare = handover->outgoing;
    handover->outgoing = handover->newest;
    handover->sent_size += text_buffer_size(&handover->outgoing);
    handover->newest = (struct text_buffer){spare.start, spare.start, spare.end};
    worker_give(handover->taker, &handover->outgoing);
}

void handover_wait(struct handover *handover)
{
    worker_take_back(handover->taker, 0);
}

void handover_flush(struct handover *handover)
{
    if (text_buffer_size(&handover->newest) > 0)
        handover_send(handover);
    handover_wait(handover);
}
