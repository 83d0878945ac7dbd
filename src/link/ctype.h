/* C types, as far as passing and recording their values needs them. */
#ifndef CONTRAIL_LINK_CTYPE_H
#define CONTRAIL_LINK_CTYPE_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

enum ctype_kind {
    CTYPE_VOID,
    CTYPE_INTEGER,
    CTYPE_FLOAT,
    CTYPE_POINTER,
    CTYPE_COMPLEX,
    CTYPE_ARRAY,
    CTYPE_STRUCT,
    CTYPE_UNION,
    CTYPE_OPAQUE, /* Only its size may be known. */
};

struct ctype_label {
    const char *name;
    int64_t value;
};

struct ctype_member {
    const char *name; /* NULL for a base class or an anonymous member. */
    const struct ctype *type;
    uint64_t offset_bits;
    unsigned width_bits; /* Of a bit-field, and otherwise 0. */
    unsigned gap_bits;   /* Unnamed bit-fields before it. */
    unsigned alignment;  /* If the source asked for one. */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is grouped by kind. */
struct ctype {
    enum ctype_kind kind;
    uint64_t size;
    unsigned alignment;
    const char *obstacle; /* Why C code cannot be sure to pass it as the original does, or NULL. */

    bool is_signed;
    bool is_character;
    GArray *labels; /* Of an enumeration, or NULL. */

    bool has_pointee;
    bool points_to_constant;
    Dwarf_Die pointee;

    const struct ctype *element; /* Of an array or a complex number. */
    uint64_t length;

    GArray *members;
    unsigned packing;          /* As in #pragma pack, or 0. */
    unsigned asked_alignment;  /* Or 0. */
    unsigned member_alignment; /* The greatest. */
    bool may_be_packed;        /* With less alignment it would look the same in DWARF. */
    bool is_indirect;          /* C++ passes and returns it by its address. */
};

struct parameter {
    const char *name; /* Or NULL. */
    const struct ctype *type;
};

struct signature {
    const struct ctype *result;
    GArray *parameters;
    bool is_variadic;
    bool is_structor; /* A constructor or destructor. */
    bool is_from_optimising_clang;
    const char *obstacle; /* Why it cannot be relied on, or NULL. */
};

/* One of the numbers or pointers that a value is made of. */
struct scalar {
    uint64_t offset;
    unsigned size;
    bool is_float;
    bool is_bit_field;
    bool is_in_union;
};

/* For types of a few dozen bytes: arrays are spelled out. Returns struct scalar. */
GArray *ctype_flatten(const struct ctype *type);

bool ctype_is_aggregate(const struct ctype *type);

/* Finds the packing that gives a struct or union the offsets and size that it has. */
void ctype_infer_layout(struct ctype *type);

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

#endif
