#include "ctf/decode/machine.h"

#include "base/error.h"

#include <inttypes.h>

#define CTF_MAGIC 0xc1fc1fc1

#define fail(machine, ...) error_set(&(machine)->error, ERROR_INVALID, __VA_ARGS__)

static const char *name_of(const struct field *field)
{
    return field->name ? field->name : "an element";
}

static bool run_past_end(struct machine *machine, const struct field *field)
{
    if (field && field->name)
        return fail(machine, "'%s' runs past the end of the packet's content", field->name);
    return fail(machine, "a field runs past the end of the packet's content");
}

bool machine_overrun(struct machine *machine, const struct field *field)
{
    return machine->reach == machine->end && run_past_end(machine, field);
}

static uint64_t bytes_left(const struct machine *machine)
{
    return (machine->reach - machine->position) / 8;
}

static bool follow(struct machine *machine, const struct op *op, uint64_t *value)
{
    const struct field_reference *reference = &op->reference;
    for (; reference->field; reference = &reference->choices[*value]) {
        *value = machine->frames[reference->field->frame][reference->field->slot].u;
        if (!reference->choices)
            return true;
    }
    return fail(machine, "the length or selector of '%s' is absent", name_of(op->field));
}

static bool read_length(struct machine *machine, const struct op *op, uint64_t *length)
{
    *length = op->field->type->length;
    return op->field->type->extent == EXTENT_FIXED || follow(machine, op, length);
}

static size_t unit_size(enum string_encoding encoding)
{
    return encoding == ENCODING_UTF16_BE || encoding == ENCODING_UTF16_LE ? 2 : 4;
}

static gunichar load_unit(const uint8_t *bytes, enum string_encoding encoding)
{
    return unit_size(encoding) == 2 ? load_u16(bytes, encoding == ENCODING_UTF16_BE)
                                    : load_u32(bytes, encoding == ENCODING_UTF32_BE);
}

/* Turns the bytes of a wide string into UTF-8, up to the first null character. */
static void transcode(struct machine *machine, enum string_encoding encoding, struct value *value)
{
    const uint8_t *end = value->bytes + value->length;
    size_t step = unit_size(encoding);
    char *text = (char *)value_pool_take(machine->pool, 2 * value->length / sizeof *value + 1);
    size_t length = 0;
    for (const uint8_t *at = value->bytes; at < end && load_unit(at, encoding); at += step) {
        gunichar character = load_unit(at, encoding);
        if (step == 2 && character >> 10 == 0x36 && at + 2 < end &&
            load_unit(at + 2, encoding) >> 10 == 0x37) {
            at += 2;
            character = 0x10000 + ((character & 0x3ff) << 10 | (load_unit(at, encoding) & 0x3ff));
        }
        length +=
            g_unichar_to_utf8(g_unichar_validate(character) ? character : 0xfffd, text + length);
    }
    *value = (struct value){.text = text, .length = length};
}

static bool read_wide_string(struct machine *machine, const struct op *op, struct value *value)
{
    enum string_encoding encoding = op->field->type->encoding;
    const uint8_t *bytes = machine_at(machine, machine->position);
    size_t step = unit_size(encoding);
    for (uint64_t size = step; size <= bytes_left(machine); size += step) {
        if (load_unit(bytes + size - step, encoding) == 0) {
            *value = (struct value){.bytes = bytes, .length = size};
            machine->position += 8 * size;
            transcode(machine, encoding, value);
            return true;
        }
    }
    return machine_overrun(machine, op->field);
}

static bool read_bytes(struct machine *machine, const struct op *op, struct value *value)
{
    const struct type *type = op->field->type;
    uint64_t length;
    if (!read_length(machine, op, &length))
        return false;
    uint64_t size = length * (op->field->is_packed ? type->element->size_bits / 8 : 1);
    if (MAX(length, size) > (machine->end - machine->position) / 8)
        return run_past_end(machine, op->field);
    if (size > bytes_left(machine))
        return machine_overrun(machine, op->field);
    *value = (struct value){.bytes = machine_at(machine, machine->position), .length = length};
    machine->position += 8 * size;

    if (type->kind != TYPE_STRING)
        return true;
    if (type->encoding == ENCODING_UTF8) {
        value->length = strnlen(value->text, length);
        return true;
    }
    size_t step = unit_size(type->encoding);
    value->length -= length % step;
    if (length % step != 0 &&
        (length < step || load_unit(value->bytes + value->length - step, type->encoding) != 0))
        return fail(machine, "the %" PRIu64 " bytes of '%s' end within a character", length,
                    name_of(op->field));
    transcode(machine, type->encoding, value);
    return true;
}

static bool keeps_byte_order(struct machine *machine, bool is_big_endian)
{
    if (machine->position % 8 != 0 && is_big_endian != machine->was_big_endian)
        return fail(machine, "the byte order changes within a byte");
    machine->was_big_endian = is_big_endian;
    return true;
}

static bool read_bits(struct machine *machine, const struct op *op, struct value *value)
{
    const struct type *type = op->field->type;
    if (type->size_bits > machine->reach - machine->position)
        return machine_overrun(machine, op->field);
    if (!keeps_byte_order(machine, type->is_big_endian))
        return false;
    value->u =
        bits_read_number(machine_at(machine, machine->position), machine->position % 8, type);
    machine->position += type->size_bits;
    return true;
}

/* Also gives the number of bits, which a time stamp needs, as the value's length. */
static bool read_leb128(struct machine *machine, const struct op *op, struct value *value)
{
    bool is_signed = op->field->type->is_signed;
    machine->position = MIN((machine->position + 7) & ~UINT64_C(7), machine->reach);
    *value = (struct value){0};
    uint8_t byte;
    do {
        if (bytes_left(machine) == 0)
            return machine_overrun(machine, op->field);
        byte = *machine_at(machine, machine->position);
        machine->position += 8;
        if (value->length == 63 && byte != 0 && byte != (is_signed ? 0x7f : 1))
            return fail(machine, "the variable-length integer '%s' has more than 64 bits",
                        name_of(op->field));
        value->u |= (uint64_t)(byte & 0x7f) << value->length;
        value->length = MIN(value->length + 7, 64);
    } while (byte & 0x80);
    if (is_signed)
        value->u = bits_extend_sign(value->u, (unsigned)value->length);
    return true;
}

static bool check_uuid(struct machine *machine, const struct field *field,
                       const struct value *value, const struct schema *schema)
{
    if (!schema->has_uuid || value->length != sizeof schema->uuid)
        return true;
    for (size_t i = 0; i < sizeof schema->uuid; i++) {
        struct value scratch;
        uint8_t byte = field->type->kind == TYPE_ARRAY
                           ? (uint8_t)field_element(field, value, i, &scratch)->u
                           : value->bytes[i];
        machine->packet->has_other_uuid |= byte != schema->uuid[i];
    }
    /* Babeltrace never checked this in CTF 1, so good traces exist that get it wrong. */
    return !machine->packet->has_other_uuid || schema->version != CTF_2 ||
           fail(machine, "the packet's UUID is not that of the metadata");
}

static void note_packet_roles(struct packet *packet, uint32_t roles, struct counter number)
{
    packet->roles |= roles;
    if (roles & ROLE_STREAM_ID)
        packet->stream_id = number.value;
    if (roles & ROLE_PACKET_SIZE)
        packet->size_bits = number.value;
    if (roles & ROLE_CONTENT_SIZE)
        packet->content_bits = number.value;
    if (roles & ROLE_DISCARDED_COUNT)
        packet->discarded = number;
    if (roles & ROLE_PACKET_SEQUENCE)
        packet->sequence = number;
    if (roles & ROLE_TIMESTAMP)
        packet->has_full_time = number.mask == UINT64_MAX;
}

static bool apply_roles(struct machine *machine, const struct field *field,
                        const struct value *value)
{
    const struct type *type = field->type;
    if (type->kind != TYPE_INTEGER)
        return !(type->roles & ROLE_TRACE_UUID) ||
               check_uuid(machine, field, value, machine->schema);

    uint64_t mask = bits_mask(type->extent == EXTENT_FIXED ? type->size_bits : value->length);
    uint64_t number = value->u & mask;
    if (type->roles & ROLE_MAGIC && number != CTF_MAGIC)
        return fail(machine, "the magic number is %#" PRIx64 ", not %#x", number, CTF_MAGIC);
    if (type->roles & (ROLE_STREAM_CLASS_ID | ROLE_EVENT_CLASS_ID)) {
        machine->has_class_id = true;
        machine->class_id = number;
    }
    if (type->roles & ROLE_TIMESTAMP)
        machine->cycles = clock_advance(machine->cycles, number, mask);
    if (type->roles & ROLE_PACKET_END_TIMESTAMP)
        machine->packet->end_cycles = clock_advance(machine->cycles, number, mask);
    if (field->scope <= SCOPE_PACKET_CONTEXT)
        note_packet_roles(machine->packet, type->roles, (struct counter){number, mask});
    return true;
}

static bool read_array(struct machine *machine, const struct op *op, struct value *value)
{
    const struct field *field = op->field;
    uint64_t length;
    if (!read_length(machine, op, &length))
        return false;
    /* Elements may take no bits at all, so the size of the packet is no bound. */
    uint64_t value_count = MIN(length, UINT32_MAX) * MAX(field->element_slots, 1);
    if (value_count > machine->element_room)
        return fail(machine, "'%s' has %" PRIu64 " elements: past the limit of %d values an event",
                    name_of(field), length, MAX_ELEMENT_VALUES);
    machine->element_room -= value_count;

    struct value *frame = value_pool_take(machine->pool, length * field->element_slots);
    *value = (struct value){.elements = frame, .length = length};
    for (uint64_t i = 0; i < length; i++, frame += field->element_slots) {
        machine->frames[field->children->frame] = frame;
        if (!machine_run(machine, op->children[0], frame))
            return false;
    }
    return true;
}

static bool read_variant(struct machine *machine, const struct op *op, struct value *frame)
{
    const struct type *type = op->field->type;
    uint64_t selector = 0;
    if (!follow(machine, op, &selector))
        return false;
    for (size_t i = 0; i < type->member_count; i++) {
        if (ranges_hold(&type->members[i].selected_by, selector)) {
            frame[op->slot].u = i;
            return machine_run(machine, op->children[i], frame);
        }
    }
    return fail(machine, "the variant '%s' has no option for the selector %" PRId64,
                name_of(op->field), (int64_t)selector);
}

static bool read_optional(struct machine *machine, const struct op *op, struct value *frame)
{
    const struct range_set *enabled_by = &op->field->type->enabled_by;
    uint64_t selector = 0;
    if (!follow(machine, op, &selector))
        return false;
    frame[op->slot].u = enabled_by->count > 0 ? ranges_hold(enabled_by, selector) : selector != 0;
    return !frame[op->slot].u || machine_run(machine, op->children[0], frame);
}

/* Out of line, to keep the common instructions in few registers. */
G_GNUC_NO_INLINE bool machine_run_rare(struct machine *machine, const struct op *op,
                                       struct value *frame)
{
    struct value *value = &frame[op->slot];
    switch (op->code) {
    case OP_WIDE_STRING:
        return read_wide_string(machine, op, value);
    case OP_BYTES:
        return read_bytes(machine, op, value);
    case OP_BITS:
        return read_bits(machine, op, value);
    case OP_LEB128:
        return read_leb128(machine, op, value);
    case OP_ROLE:
        return apply_roles(machine, op->field, value);
    case OP_ARRAY:
        return read_array(machine, op, value);
    case OP_VARIANT:
        return read_variant(machine, op, frame);
    case OP_OPTIONAL:
        return read_optional(machine, op, frame);
    default:
        return true;
    }
}

/* A run that starts within a byte. */
G_GNUC_NO_INLINE bool machine_load_shifted(struct machine *machine, const struct op *op,
                                           uint64_t start, struct value *frame)
{
    machine->position = start;
    for (const struct load *load = op->loads; load < op->loads_end; load++) {
        if (!keeps_byte_order(machine, load->is_big_endian))
            return false;
        unsigned size = 64U - load->unused_bits;
        uint64_t bits = bits_read(machine_at(machine, start) + load->offset, start % 8, size,
                                  load->is_big_endian);
        frame[load->slot].u = load_extend_sign(load, bits);
    }
    return true;
}

bool machine_run(struct machine *machine, const struct op *op, struct value *frame)
{
    return machine_run_inline(machine, op, frame, &machine->position, false);
}
