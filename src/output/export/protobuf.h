/* The wire format of Protocol Buffers. The caller has reserved room, with a text buffer's slack. */
#ifndef CONTRAIL_OUTPUT_EXPORT_PROTOBUF_H
#define CONTRAIL_OUTPUT_EXPORT_PROTOBUF_H

#include "base/varint.h"

enum wire_type {
    WIRE_VARINT,
    WIRE_64_BITS,
    WIRE_LENGTH
};

#define LONG_LENGTH_SIZE 4

static inline char *put_tag(char *at, unsigned field, enum wire_type type)
{
    return put_short_varint(at, field << 3 | type);
}

/* Inlined, the tag is a constant. */
__attribute__((always_inline)) static inline char *put_number(char *at, unsigned field,
                                                              uint64_t number)
{
    return put_varint(put_tag(at, field, WIRE_VARINT), number);
}

static inline char *put_short_number(char *at, unsigned field, uint64_t number)
{
    return put_short_varint(put_tag(at, field, WIRE_VARINT), number);
}

static inline char *put_double(char *at, unsigned field, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return (char *)store_le64((uint8_t *)put_tag(at, field, WIRE_64_BITS), bits);
}

static inline char *put_string(char *at, unsigned field, const char *text, size_t length)
{
    at = put_short_varint(put_tag(at, field, WIRE_LENGTH), length);
    return length > 0 ? mempcpy(at, text, length) : at;
}

/* For a message of less than 128 bytes. Returns where its body goes. */
static inline char *begin_short(char *at, unsigned field)
{
    return put_tag(at, field, WIRE_LENGTH) + 1;
}

static inline char *end_short(char *body, char *end)
{
    body[-1] = (char)(end - body);
    return end;
}

/* For one of less than 256 MB. A length may be padded, so the body never has to move. */
static inline char *begin_long(char *at, unsigned field)
{
    return put_tag(at, field, WIRE_LENGTH) + LONG_LENGTH_SIZE;
}

static inline char *end_long(char *body, char *end)
{
    store_le32((uint8_t *)body - LONG_LENGTH_SIZE,
               (uint32_t)spread_septets((uint64_t)(end - body)) | 0x808080);
    return end;
}

#endif
