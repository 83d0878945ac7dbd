/*
 * Decoded fields back into bits. The copy of a type keeps its values, sizes and hints, but is
 * little endian and aligned to bytes at most, so that an event's bits do not depend on where it
 * lies.
 */
#ifndef CONTRAIL_CTF_ENCODE_TRANSCRIBE_H
#define CONTRAIL_CTF_ENCODE_TRANSCRIBE_H

#include "ctf/decode/field.h"

/* Starts zeroed. Free `bytes` with g_free(). */
struct bit_buffer {
    uint8_t *bytes;
    size_t capacity;
    uint64_t size_bits;
};

/*
 * Copies the type of a scope, without the decoder's bookkeeping. The copy borrows from the
 * original. Gives NULL if nothing remains, and sets `*problem` if a field depends on a header.
 */
struct type *transcribe_type(struct schema *schema, const struct field *scope,
                             const struct field **problem);

/* Appends the values of a scope, as its copied type lays them out. */
void transcribe_values(struct bit_buffer *buffer, const struct field *scope,
                       const struct value *frame);

/*
 * The size of a copied common context whose numbers are 0 and whose strings are empty, so that all
 * its bits are 0. Returns more than `limit_bits` if it is too large, or if zeros might not be a
 * valid value.
 */
uint64_t transcribe_blank_bits(const struct type *scope, uint64_t limit_bits);

#endif
