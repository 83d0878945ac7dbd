/* Runs decode programs over the bytes of a packet. Private to the decoder. */
#ifndef CONTRAIL_CTF_DECODE_MACHINE_H
#define CONTRAIL_CTF_DECODE_MACHINE_H

#include "ctf/decode/event.h"

/* In the arrays of one event. */
#define MAX_ELEMENT_VALUES (1 << 21)

struct machine {
    uintptr_t base;    /* Where the packet would begin, if all of it were in memory. */
    uint64_t position; /* In bits, like the next two, which it never passes. */
    uint64_t reach;    /* The end of what is in memory. */
    uint64_t end;
    uint64_t cycles;
    struct value_pool *pool;
    uint64_t element_room; /* How many more values arrays may take. */
    bool was_big_endian;   /* The last field that ended within a byte. */

    /* What the roles said. */
    const struct schema *schema;
    struct packet *packet;
    bool has_class_id;
    uint64_t class_id;

    GError *error;
    struct value *frames[FRAME_COUNT];
};

static inline const uint8_t *machine_at(const struct machine *machine, uint64_t position)
{
    return (const uint8_t *)(machine->base + position / 8);
}

/* What a run changes, and must find as it was if it is to be tried again. */
struct bookmark {
    uint64_t position;
    uint64_t cycles;
    bool was_big_endian;
};

static inline struct bookmark machine_mark(const struct machine *machine)
{
    return (struct bookmark){machine->position, machine->cycles, machine->was_big_endian};
}

static inline void machine_go_back(struct machine *machine, struct bookmark mark)
{
    machine->position = mark.position;
    machine->cycles = mark.cycles;
    machine->was_big_endian = mark.was_big_endian;
    machine->element_room = MAX_ELEMENT_VALUES;
}

/* On failure it sets the machine's `error`, unless it only needs a longer `reach`. */
bool machine_run(struct machine *machine, const struct op *op, struct value *frame);

/* A narrow time stamp gives the clock's low bits, which have wrapped if they went down. */
static inline uint64_t clock_advance(uint64_t cycles, uint64_t low_bits, uint64_t mask)
{
    return cycles + ((low_bits - cycles) & mask);
}

/* What follows is the inside of machine_run(), for the loops that cannot afford the call. */

/* Most need no padding, and with a branch the next load need not wait to learn that. */
static inline uint64_t align_position(uint64_t position, uint64_t mask)
{
    return __builtin_expect_with_probability((position & mask) != 0, 0, 0.999)
               ? (position | mask) + 1
               : position;
}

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
    for (const struct load *load = op->loads; load != op->loads_end; load++) {
        uint64_t bits = has_big_endian_load && load->is_big_endian
                            ? load_u64(bytes + load->offset, true) >> load->unused_bits
                            : load_u64(bytes + load->offset, false) & load->mask;
        frame[load->slot].u = load_extend_sign(load, bits);
    }
}

/* As strnlen(), with no call for a short name. It may read, and count, a word past the limit. */
static inline uint64_t measure_text(const uint8_t *text, uint64_t limit)
{
    uint64_t word = load_u64(text, false);
    uint64_t zeros = (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
    return G_LIKELY(zeros) ? (unsigned)__builtin_ctzll(zeros) / 8
                           : strnlen((const char *)text, limit);
}

/* `is_plain` is a constant, for a plain program that starts at a whole byte. It gives no reasons.
 */
__attribute__((always_inline)) static inline bool machine_run_inline(struct machine *machine,
                                                                     const struct op *op,
                                                                     struct value *frame,
                                                                     uint64_t *at, bool is_plain)
{
    for (uint64_t position = *at;; op = op->next) {
        uint64_t start = align_position(position, op->alignment_mask);
        position = start + op->run_bits;
        if (G_UNLIKELY(position > machine->reach))
            return !is_plain && machine_overrun(machine, NULL);
        if (is_plain || (start % 8 == 0 && !op->has_big_endian_load))
            load_run(op, machine_at(machine, start), frame, false);
        else if (start % 8 == 0)
            load_run(op, machine_at(machine, start), frame, true);
        else if (op->loads != op->loads_end && !machine_load_shifted(machine, op, start, frame))
            return false;

        if (op->code == OP_END) {
            *at = position;
            return true;
        }
        if (op->code == OP_STRING) {
            const uint8_t *text = machine_at(machine, position);
            uint64_t limit = (machine->reach - position) / 8;
            uint64_t length = measure_text(text, limit);
            if (G_UNLIKELY(length >= limit))
                return !is_plain && machine_overrun(machine, op->field);
            frame[op->slot] = (struct value){.bytes = text, .length = length};
            position += 8 * (length + 1);
        } else if (!is_plain && op->code != OP_NEXT) {
            machine->position = position;
            if (!machine_run_rare(machine, op, frame))
                return false;
            position = machine->position;
        }
    }
}

#endif
