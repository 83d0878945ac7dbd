#include "ctf/decode/header_shape.h"

/* The selector is read before the bounds are checked, so it must lie within a packet's slack. */
#define MAX_SHAPE_BITS 256

/* A pass over the header that takes one option of its variant. */
struct shape_walk {
    struct header_shapes *shapes;
    struct header_shape shape;
    size_t option;
    const struct field *variant;
    const struct field *selector;
    bool has_byte_order;
};

static bool add_integer(struct shape_walk *walk, const struct field *field)
{
    const struct type *type = field->type;
    unsigned skipped = walk->shape.size_bits % 8;
    if (type->extent != EXTENT_FIXED || type->has_reversed_bits || skipped + type->size_bits > 64 ||
        (walk->has_byte_order && type->is_big_endian != walk->shapes->is_big_endian))
        return false;
    walk->has_byte_order = true;
    walk->shapes->is_big_endian = type->is_big_endian;

    struct bit_span span = {
        .mask = bits_mask(type->size_bits),
        .offset = (uint32_t)(walk->shape.size_bits / 8),
        .shift = type->is_big_endian ? 64 - skipped - type->size_bits : skipped,
    };
    walk->shape.size_bits += type->size_bits;
    if (field->is_referenced) {
        if (walk->selector || walk->variant || type->is_signed)
            return false;
        walk->selector = field;
        walk->shapes->selector = span;
    }
    if (type->roles & ROLE_EVENT_CLASS_ID)
        walk->shape.id = span;
    if (type->roles & ROLE_TIMESTAMP) {
        if (walk->shape.timestamp.mask)
            return false;
        walk->shape.timestamp = span;
    }
    return walk->shape.size_bits <= MAX_SHAPE_BITS;
}

static bool add_field(struct shape_walk *walk, const struct field *field)
{
    const struct type *type = field->type;
    if (type->kind == TYPE_VARIANT) {
        if (walk->variant || !walk->selector || type->location.scope != SCOPE_EVENT_HEADER ||
            walk->option >= field->child_count)
            return false;
        walk->variant = field;
        const struct range_set *selected_by = &type->members[walk->option].selected_by;
        if (selected_by->count != 1)
            return false;
        walk->shape.selected_by = selected_by->ranges[0];
        return add_field(walk, &field->children[walk->option]);
    }

    uint64_t mask = MAX(type->alignment_bits, 1) - 1;
    if (mask > (walk->shapes->alignment_mask | 7))
        return false;
    walk->shape.size_bits = (walk->shape.size_bits + mask) & ~mask;
    if (type->kind == TYPE_INTEGER)
        return add_integer(walk, field);
    if (type->kind != TYPE_STRUCT)
        return false;
    for (size_t i = 0; i < field->child_count; i++) {
        if (!add_field(walk, &field->children[i]))
            return false;
    }
    return true;
}

/* Usually either there is one shape, or the id is the selector and the low ones are the first. */
static uint64_t count_first_ids(const struct header_shapes *shapes)
{
    const struct header_shape *first = shapes->shapes;
    if (first->selected_by.lower > 0)
        return 0;
    if (first->selected_by.upper == UINT64_MAX)
        return UINT64_MAX;
    return memcmp(&first->id, &shapes->selector, sizeof first->id) == 0
               ? first->selected_by.upper + 1
               : 0;
}

void header_shapes_init(struct header_shapes *shapes, const struct field *header)
{
    *shapes = (struct header_shapes){
        .alignment_mask = header ? MAX(header->type->alignment_bits, 1) - 1 : 0,
    };
    for (size_t option = 0; option < G_N_ELEMENTS(shapes->shapes); option++) {
        struct shape_walk walk = {
            .shapes = shapes,
            .shape.selected_by.upper = UINT64_MAX,
            .option = option,
            .has_byte_order = option > 0,
        };
        if ((!header || add_field(&walk, header)) && walk.shape.size_bits % 8 == 0)
            shapes->shapes[shapes->count++] = walk.shape;
        if (!walk.variant)
            break;
    }
    shapes->first_id_count = count_first_ids(shapes);
}
