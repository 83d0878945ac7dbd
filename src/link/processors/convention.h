/* Where a calling convention puts values. It decides what is recorded, and nothing else. */
#ifndef CONTRAIL_LINK_PROCESSORS_CONVENTION_H
#define CONTRAIL_LINK_PROCESSORS_CONVENTION_H

#include "link/elf/ctype.h"

#include <link/calls.h>

#define MAX_VALUE_PARTS 8

struct value_part {
    enum contrail_source source;
    uint64_t at;     /* In the source. */
    uint64_t offset; /* In the value. */
    uint64_t size;
};

struct value_place {
    unsigned count; /* 0 if it is not known. */
    struct value_part parts[MAX_VALUE_PARTS];
    uint64_t size;    /* Up to where the next part starts. */
    bool is_indirect; /* The parts are its address, and for a result those at the entry. */
    bool is_double;   /* A float that its register holds as a double. */
};

struct call_layout {
    unsigned word; /* Bytes. */
    bool is_big_endian;
    uint32_t flags;         /* Of the ELF header. */
    bool is_soft_float;     /* By the compiler's options. */
    bool returns_in_memory; /* Even small structs. */
    bool is_clang;
    bool is_variadic;

    unsigned integers; /* Registers that are taken. ARM has a bit for each float. */
    unsigned floats;
    uint64_t stack;
    bool is_in_doubt; /* Of this value and those after it. */
};

/* Adds the value's next bytes. */
void place_add(struct value_place *place, enum contrail_source source, uint64_t at, uint64_t size);

/* The same, for a number in the low bits of a register or slot that is `width` bytes wide. */
void place_add_low(const struct call_layout *layout, struct value_place *place,
                   enum contrail_source source, uint64_t at, uint64_t width, uint64_t size);

/* NULL if that byte of the value is in none. */
const struct value_part *place_part_at(const struct value_place *place, uint64_t offset);

/*
 * Puts a value in integer registers from the next free one up to `limit`, and the rest on the
 * stack. If the place is indirect, the value is a pointer.
 */
void layout_take_words(struct call_layout *layout, const struct ctype *type, unsigned limit,
                       struct value_place *place);

/* They skip registers or stack for a type whose alignment asks for it. */
void layout_align_registers(struct call_layout *layout, const struct ctype *type, unsigned step);
void layout_align_stack(struct call_layout *layout, const struct ctype *type, unsigned alignment);

/* For a result, which takes nothing from the parameters. */
void layout_return_words(const struct call_layout *layout, const struct ctype *type,
                         struct value_place *place);

/* The size of its members if it is up to four floats of one type, and otherwise 0. */
unsigned homogeneous_float_size(const struct ctype *type);

#endif
