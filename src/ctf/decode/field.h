/*
 * Decoded values, and the tree of fields that says where each one lies.
 *
 * Values lie in flat arrays, called frames: one for a packet, one for an event and one for each
 * element of an array. A field has the same slot in every event of its class, so a consumer finds
 * it by name once and then reads `frame[field->slot]`.
 */
#ifndef CONTRAIL_CTF_DECODE_FIELD_H
#define CONTRAIL_CTF_DECODE_FIELD_H

#include "ctf/schema/schema.h"

/*
 * Integer, boolean, bit array   `u`, or `i` if it is signed
 * Float                         its bits in `u`: see field_real()
 * String                        `length` bytes of `text`, in UTF-8, with no terminator
 * Blob                          `length` `bytes`
 * Array                         `length` elements: see field_element()
 * Variant                       the index of the chosen child in `u`
 * Optional                      1 in `u` if its child is there, else 0
 * Struct                        no value of its own
 */
struct value {
    union {
        uint64_t u;
        int64_t i;
        const char *text;
        const uint8_t *bytes;
        const struct value *elements;
    };
    uint64_t length;
};

struct field {
    const struct type *type;
    const char *name; /* NULL for a scope, an element and an unnamed option. */
    enum scope scope;
    uint32_t slot;

    /* Members, options, or the one element. Only an array's child is in another frame. */
    struct field *children;
    size_t child_count;
    uint64_t initials; /* Of the names of a struct's members: see field_initial(). */

    uint32_t element_slots; /* The size of an element's frame. */
    bool is_packed;         /* An array of whole-byte numbers, left in the packet as `bytes`. */
    bool is_referenced;     /* It is the length or the selector of a later field. */
    uint8_t frame;          /* The decoder's number for the frame. */
};

static inline uint64_t field_initial(const char *name)
{
    return UINT64_C(1) << ((unsigned char)name[0] % 64);
}

const struct field *field_search(const struct field *parent, const char *path);

/* Follows member names, joined by dots, through structs. Returns NULL if there is no such field. */
static inline const struct field *field_find(const struct field *parent, const char *path)
{
    return parent && parent->initials & field_initial(path) ? field_search(parent, path) : NULL;
}

/* Whether it holds more than the decoder's own bookkeeping, such as sizes and time stamps. */
bool field_is_shown(const struct field *field);

/* Looks through variants and optionals. Returns NULL for an absent one, or for NULL. */
const struct field *field_chosen(const struct field *field, const struct value *frame);

double field_real(const struct field *field, const struct value *value);

/* The frame of an element, in which to read the array's child. It may be `scratch`. */
const struct value *field_element(const struct field *array, const struct value *value,
                                  uint64_t index, struct value *scratch);

/* Whether an enumeration's value, or one of a bit map's set bits, has this label. */
bool field_has_mapping(const struct field *field, const struct mapping *mapping, uint64_t value);

static inline bool ranges_hold(const struct range_set *set, uint64_t value)
{
    /* Modulo 2^64, one comparison serves signed and unsigned ranges alike. */
    for (size_t i = 0; i < set->count; i++) {
        if (value - set->ranges[i].lower <= set->ranges[i].upper - set->ranges[i].lower)
            return true;
    }
    return false;
}

#endif
