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

/* What follows is the inside of machine_run(), for the loops that cannot afford the call. */

bool machine_overrun(struct machine *machine, const struct field *field);
bool machine_run_rare(struct machine *machine, const struct op *op, struct value *frame);
bool machine_load_shifted(struct machine *machine, const struct op *op, uint64_t start,
                          struct value *frame);

static inline uint64_t load_extend_sign(const struct load *load, uint64_t bits)
{
    return (bits ^ load->sign_bit) - load->sign_bit;
}

static inline void load_run(const struct op *op, const uint8_t *bytes, struct value *frame,
                            bool has_big_endian_load)
{
    for (const struct load *load = op->loads, *end = load + op->load_count; load < end; load++) {
        uint64_t bits = has_big_endian_load && load->is_big_endian
                            ? load_u64(bytes + load->offset, true) >> load->unused_bits
                            : load_u64(bytes + load->offset, false) & load->mask;
        frame[load->slot].u = load_extend_sign(load, bits);
    }
}

/* As strnlen(), with no call for a short name. It may read a word past the limit. */
static inline uint64_t measure_text(const uint8_t *text, uint64_t limit)
{
    uint64_t word = load_u64(text, false);
    uint64_t zeros = (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
    return zeros ? MIN((uint64_t)__builtin_ctzll(zeros) / 8, limit)
                 : strnlen((const char *)text, limit);
}

__attribute__((always_inline)) static inline bool
machine_run_inline(struct machine *machine, const struct op *op, struct value *frame)
{
    for (uint64_t position = machine->position;; op++) {
        uint64_t start = (position + op->alignment_mask) & ~op->alignment_mask;
        position = start + op->run_bits;
        if (G_UNLIKELY(position > machine->end))
            return machine_overrun(machine, NULL);
        if (G_LIKELY(start % 8 == 0 && !op->has_big_endian_load))
            load_run(op, machine->bytes + start / 8, frame, false);
        else if (start % 8 == 0)
            load_run(op, machine->bytes + start / 8, frame, true);
        else if (op->load_count > 0 && !machine_load_shifted(machine, op, start, frame))
            return false;

        machine->position = position;
        if (op->code == OP_END)
            return true;
        if (op->code == OP_STRING) {
            const uint8_t *text = machine->bytes + position / 8;
            uint64_t limit = (machine->end - position) / 8;
            uint64_t length = measure_text(text, limit);
            if (G_UNLIKELY(length == limit))
                return machine_overrun(machine, op->field);
            frame[op->slot] = (struct value){.bytes = text, .length = length};
            position += 8 * (length + 1);
        } else if (op->code != OP_NEXT) {
            if (!machine_run_rare(machine, op, frame))
                return false;
            position = machine->position;
        }
    }
}

#endif
