#include "ctf/encode/transcribe.h"

#include "ctf/decode/bits.h"

/* A field that is not shown is kept only where its parent cannot do without it. */
static bool is_left_out(const struct field *parent, const struct field *child)
{
    return parent->type->kind == TYPE_STRUCT && (child->type->roles || child->child_count) &&
           !field_is_shown(child);
}

/* The decoder gives UTF-8, and not the padding that a length field counted. */
static bool keeps_length(const struct type *string)
{
    return string->extent == EXTENT_FIXED && string->encoding == ENCODING_UTF8;
}

static struct type *copy_type(struct schema *schema, const struct field *field,
                              const struct field **problem)
{
    struct type *type = schema_copy(schema, field->type, sizeof *type);
    type->alignment_bits = MIN(type->alignment_bits, 8);
    type->is_big_endian = type->has_reversed_bits = false;
    type->roles = 0;
    if (type->kind == TYPE_STRING && !keeps_length(type)) {
        type->extent = EXTENT_TERMINATED;
        type->encoding = ENCODING_UTF8;
        type->location = (struct location){0};
    }
    if (type->location.depth &&
        (type->location.scope == SCOPE_PACKET_HEADER || type->location.scope == SCOPE_EVENT_HEADER))
        *problem = field;
    if (field->type->roles && field->is_referenced)
        *problem = field;
    if (type->element)
        type->element = copy_type(schema, field->children, problem);
    type->members = schema_allocate(schema, type->member_count * sizeof *type->members);
    type->member_count = 0;
    for (size_t i = 0; i < field->type->member_count; i++) {
        if (is_left_out(field, &field->children[i]))
            continue;
        struct member *member = &type->members[type->member_count++];
        *member = field->type->members[i];
        member->type = copy_type(schema, &field->children[i], problem);
    }
    return type;
}

struct type *transcribe_type(struct schema *schema, const struct field *scope,
                             const struct field **problem)
{
    return scope && field_is_shown(scope) ? copy_type(schema, scope, problem) : NULL;
}

/* Leaves room for a word after the bytes. */
static uint8_t *reserve(struct bit_buffer *buffer, uint64_t size)
{
    size_t needed = buffer->size_bits / 8 + size + 2 * sizeof(uint64_t);
    if (G_UNLIKELY(needed > buffer->capacity)) {
        buffer->bytes = g_realloc(buffer->bytes, 2 * needed);
        memset(buffer->bytes + buffer->capacity, 0, 2 * needed - buffer->capacity);
        buffer->capacity = 2 * needed;
    }
    return buffer->bytes + buffer->size_bits / 8;
}

/* The bits after the number, to the end of its last byte and beyond, become zero. */
static void add_bits(struct bit_buffer *buffer, uint64_t number, unsigned size)
{
    uint8_t *at = reserve(buffer, sizeof number);
    unsigned used = buffer->size_bits % 8;
    number &= bits_mask(size);
    store_le64(at, (*at & ((1U << used) - 1)) | number << used);
    at[8] = (uint8_t)(number >> 1 >> (63 - used));
    buffer->size_bits += size;
}

static uint64_t aligned(uint64_t size_bits, uint32_t alignment_bits)
{
    uint64_t mask = CLAMP(alignment_bits, 1, 8) - 1;
    return (size_bits + mask) & ~mask;
}

static void add_bytes(struct bit_buffer *buffer, const uint8_t *bytes, uint64_t length,
                      uint64_t size)
{
    uint8_t *at = reserve(buffer, size);
    if (length)
        memcpy(at, bytes, length);
    memset(at + length, 0, size - length);
    buffer->size_bits += 8 * size;
}

static void add_leb128(struct bit_buffer *buffer, const struct value *value, bool is_signed)
{
    for (uint64_t rest = value->u;;) {
        uint8_t byte = rest & 0x7f;
        rest = is_signed ? (uint64_t)((int64_t)rest >> 7) : rest >> 7;
        bool is_last = rest == (is_signed && byte & 0x40 ? UINT64_MAX : 0);
        add_bits(buffer, byte | (is_last ? 0 : 0x80), 8);
        if (is_last)
            return;
    }
}

static void add_field(struct bit_buffer *buffer, const struct field *field,
                      const struct value *frame);

static void add_array(struct bit_buffer *buffer, const struct field *field,
                      const struct value *value)
{
    const struct type *element = field->type->element;
    if (field->is_packed && buffer->size_bits % 8 == 0 && !element->is_big_endian &&
        !element->has_reversed_bits) {
        uint64_t size = value->length * (element->size_bits / 8);
        add_bytes(buffer, value->bytes, size, size);
        return;
    }
    for (uint64_t i = 0; i < value->length; i++) {
        struct value scratch;
        add_field(buffer, field->children, field_element(field, value, i, &scratch));
    }
}

static void add_field(struct bit_buffer *buffer, const struct field *field,
                      const struct value *frame)
{
    const struct type *type = field->type;
    const struct value *value = type->kind == TYPE_STRUCT ? NULL : &frame[field->slot];
    if (type->kind != TYPE_VARIANT)
        buffer->size_bits = aligned(buffer->size_bits, type->alignment_bits);
    switch (type->kind) {
    case TYPE_STRUCT:
        for (size_t i = 0; i < field->child_count; i++) {
            if (!is_left_out(field, &field->children[i]))
                add_field(buffer, &field->children[i], frame);
        }
        break;
    case TYPE_STRING:
        add_bytes(buffer, value->bytes, value->length,
                  keeps_length(type) ? type->length : value->length + 1);
        break;
    case TYPE_BLOB:
        add_bytes(buffer, value->bytes, value->length, value->length);
        break;
    case TYPE_ARRAY:
        add_array(buffer, field, value);
        break;
    case TYPE_VARIANT:
        add_field(buffer, &field->children[value->u], frame);
        break;
    case TYPE_OPTIONAL:
        if (value->u)
            add_field(buffer, field->children, frame);
        break;
    default:
        if (type->extent == EXTENT_FIXED)
            add_bits(buffer, value->u, type->size_bits);
        else
            add_leb128(buffer, value, type->is_signed);
    }
}

void transcribe_values(struct bit_buffer *buffer, const struct field *scope,
                       const struct value *frame)
{
    if (scope && field_is_shown(scope))
        add_field(buffer, scope, frame);
}

static uint64_t pass_blank(const struct type *type, uint64_t at, uint64_t limit_bits)
{
    if (type->kind == TYPE_VARIANT || type->kind == TYPE_OPTIONAL ||
        (type->location.depth && type->location.scope != SCOPE_COMMON_CONTEXT))
        return limit_bits + 1;
    at = aligned(at, type->alignment_bits);
    if (type->extent != EXTENT_FIXED)
        return at + (type->extent == EXTENT_TERMINATED ? 8 : 0);
    if (type->kind == TYPE_STRING || type->kind == TYPE_BLOB)
        return at + 8 * MIN(type->length, limit_bits);
    for (size_t i = 0; i < type->member_count; i++)
        at = pass_blank(type->members[i].type, at, limit_bits);
    for (uint64_t i = 0, before = UINT64_MAX; i < type->length && at != before && at <= limit_bits;
         i++) {
        before = at;
        at = pass_blank(type->element, at, limit_bits);
    }
    return at + type->size_bits;
}

uint64_t transcribe_blank_bits(const struct type *scope, uint64_t limit_bits)
{
    return scope ? pass_blank(scope, 0, limit_bits) : 0;
}
