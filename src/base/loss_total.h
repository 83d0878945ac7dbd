/* How much is missing from a trace, or from a part of one. */
#ifndef CONTRAIL_BASE_LOSS_TOTAL_H
#define CONTRAIL_BASE_LOSS_TOTAL_H

#include <stdint.h>

struct loss_total {
    uint64_t events;  /* That the tracer discarded. */
    uint64_t packets; /* Missing from the sequence. */
    uint64_t gaps;    /* Places where something is lost or damaged. */
};

static inline void loss_total_add(struct loss_total *total, struct loss_total part)
{
    total->events += part.events;
    total->packets += part.packets;
    total->gaps += part.gaps;
}

/* Such as "3 events discarded and 1 packet lost". */
char *loss_total_describe(struct loss_total total);

#endif
