/* Runs decode programs over the bytes of a packet. Private to the decoder. */
#ifndef CONTRAIL_CTF_MACHINE_H
#define CONTRAIL_CTF_MACHINE_H

#include "ctf/event.h"

struct machine {
    const uint8_t *bytes;
    uint64_t position; /* In bits, like `end`, which it never passes. */
    uint64_t end;
    uint64_t cycles;
    struct value_pool *pool;
    uint64_t element_count; /* In the current event. */
    bool was_big_endian;    /* The last field that ended within a byte. */

    /* What the roles said. */
    const struct schema *schema;
    struct packet *packet;
    bool has_class_id;
    uint64_t class_id;

    GError *error;
    struct value *frames[FRAME_COUNT];
};

/* On failure it sets the machine's `error`. */
bool machine_run(struct machine *machine, const struct op *op, struct value *frame);

/* A narrow time stamp gives the clock's low bits, which have wrapped if they went down. */
static inline uint64_t clock_advance(uint64_t cycles, uint64_t low_bits, uint64_t mask)
{
    return cycles + ((low_bits - cycles) & mask);
}

#endif
