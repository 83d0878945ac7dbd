/* C types, as far as finding and recording their values needs them. */
#ifndef CONTRAIL_LINK_ELF_CTYPE_H
#define CONTRAIL_LINK_ELF_CTYPE_H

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
    unsigned alignment;  /* If the source asked for one. */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is grouped by kind. */
struct ctype {
    enum ctype_kind kind;
    uint64_t size;
    unsigned alignment;
    bool is_unusual; /* How it is passed cannot be told from the type. */

    bool is_signed;
    bool is_character;
    bool is_object_id; /* RTEMS's, which readers show with the object's name. */
    GArray *labels;    /* Of an enumeration, or NULL. */

    bool has_pointee;
    bool points_to_constant;
    Dwarf_Die pointee;

    const struct ctype *element; /* Of an array or a complex number. */
    uint64_t length;

    GArray *members;
    unsigned member_alignment; /* The greatest, without any that the whole was asked to have. */
    bool may_be_packed;        /* With less alignment it would look the same in DWARF. */
    bool is_indirect;          /* C++ passes and returns it by its address. */
};

struct parameter {
    const char *name; /* Or NULL. */
    const struct ctype *type;
    Dwarf_Die die;
};

struct signature {
    const struct ctype *result;
    GArray *parameters;
    bool is_variadic;
    bool has_own_convention; /* By its language, or an attribute. */
};

/* One of the numbers or pointers that a value is made of. */
struct scalar {
    uint64_t offset;
    unsigned size;
    bool is_float;
    bool is_pointer;
    bool is_bit_field;
    bool is_in_union;
};

/* For types of a few dozen bytes: arrays are spelled out. Returns struct scalar. */
GArray *ctype_flatten(const struct ctype *type);

bool ctype_is_aggregate(const struct ctype *type);

/* DWARF does not say whether a struct is packed, but its offsets and size may show it. */
void ctype_infer_alignment(struct ctype *type, unsigned asked_alignment);

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return step > 1 ? (value + step - 1) / step * step : value;
}

#endif
