/*
 * In a stream with no packets, damage shows only some way after it has begun. So this goes ahead
 * of the reader, and vouches for an event once enough sound ones follow it. Private to read/.
 */
#ifndef CONTRAIL_READ_LOOKAHEAD_H
#define CONTRAIL_READ_LOOKAHEAD_H

#include "ctf/decode/decoder.h"

enum finding_kind {
    FINDING_EVENTS,
    FINDING_DAMAGE,
    FINDING_END,
    FINDING_STARVED, /* It can say more once the data has grown. */
};

struct lookahead_finding {
    enum finding_kind kind;
    /* Where it stops, in bits. After damage, that is the next event to trust or the data's end. */
    uint64_t end;
    size_t damage_offset;
    const char *cause; /* Borrowed until the next finding. */
};

/* Whether the packet is all of its data, and has the stamps to judge events by. */
bool lookahead_applies(const struct packet *packet);

struct lookahead *lookahead_create(struct trace_plan *trace, struct stream_data *data);
void lookahead_destroy(struct lookahead *self);

/* What follows the last finding. Data that the user has stopped may end anywhere. */
struct lookahead_finding lookahead_next(struct lookahead *self, bool was_stopped);

#endif
