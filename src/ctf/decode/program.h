/* The instructions that decode a scope, and their compiler. Private to the decoder. */
#ifndef CONTRAIL_CTF_DECODE_PROGRAM_H
#define CONTRAIL_CTF_DECODE_PROGRAM_H

#include "ctf/decode/field.h"

enum {
    FRAME_PACKET,
    FRAME_EVENT_HEADER,
    FRAME_EVENT,
    FRAME_FIRST_ELEMENT, /* And one more for each level of arrays. */
    FRAME_COUNT = FRAME_FIRST_ELEMENT + 128,
};

/* A whole-byte number at a fixed place in a run. */
struct load {
    uint64_t mask;
    uint64_t sign_bit; /* 0 for an unsigned number. */
    uint32_t offset;
    uint32_t slot;
    uint8_t unused_bits; /* Of a 64-bit word. */
    bool is_big_endian;
};

/* Where a length or a selector lies. The way there may depend on a variant or an optional. */
struct field_reference {
    const struct field *field; /* NULL if this way leads nowhere. */
    const struct field_reference
        *choices; /* By the value of `field`. NULL at the end of the way. */
};

enum opcode {
    OP_END,
    OP_NEXT,
    OP_STRING,      /* UTF-8, up to a null character. */
    OP_WIDE_STRING, /* UTF-16 or UTF-32, likewise. */
    OP_BYTES,       /* A string, blob or packed array of a known length. */
    OP_BITS,        /* A number that a load cannot read. */
    OP_LEB128,
    OP_ROLE, /* Acts on a field that has just been decoded. */
    OP_ARRAY,
    OP_VARIANT,
    OP_OPTIONAL,
};

/*
 * An instruction aligns, reads a run of fixed-size fields under one bounds check, and then does
 * what its code says. Most events take one instruction, and one more for each string.
 */
struct op {
    enum opcode code;
    uint32_t slot;
    uint64_t alignment_mask;
    uint64_t run_bits;
    const struct load *loads;
    const struct load *loads_end;
    const struct op *next;
    bool has_big_endian_load;
    const struct field *field;
    struct field_reference reference;
    const struct op **children; /* A program for each child of the field. */
};

struct program {
    uint32_t slot_count;
    bool is_plain; /* It has only strings, and little-endian numbers of whole bytes. */
    bool reads_event_header;
    bool needs_values; /* It has roles or references, so it cannot merely step over its fields. */
    struct op first;   /* In place, because where the next event begins waits on each load. */
};

struct program_request {
    enum scope first;
    enum scope last;
    const struct type *types[SCOPE_COUNT];
    uint32_t first_slot;
    bool skips_values;
};

/*
 * Compiles consecutive scopes that share a frame. `scopes` holds the fields of the earlier ones,
 * and gets those of the new ones. What is allocated is added to `memory`.
 */
bool program_compile(struct program *program, const struct program_request *request,
                     const struct field *scopes[SCOPE_COUNT], GPtrArray *memory, GError **error);

#endif
