#include "link/processors/convention.h"

void place_add(struct value_place *place, enum contrail_source source, uint64_t at, uint64_t size)
{
    if (place->count < MAX_VALUE_PARTS)
        place->parts[place->count++] = (struct value_part){source, at, place->size, size};
    place->size += size;
}

void place_add_low(const struct call_layout *layout, struct value_place *place,
                   enum contrail_source source, uint64_t at, uint64_t width, uint64_t size)
{
    place_add(place, source, at + (layout->is_big_endian && size < width ? width - size : 0), size);
}

const struct value_part *place_part_at(const struct value_place *place, uint64_t offset)
{
    for (const struct value_part *part = place->parts; part < place->parts + place->count; part++)
        if (offset - part->offset < part->size)
            return part;
    return NULL;
}

void layout_take_words(struct call_layout *layout, const struct ctype *type, unsigned limit,
                       struct value_place *place)
{
    uint64_t word = layout->word;
    uint64_t left = place->is_indirect ? word : type->size;
    uint64_t width = ctype_is_aggregate(type) ? 0 : word;
    for (; left > 0 && layout->integers < limit; left -= MIN(left, word))
        place_add_low(layout, place, CONTRAIL_FROM_INTEGERS, word * layout->integers++, width,
                      MIN(left, word));
    if (left > 0)
        place_add_low(layout, place, CONTRAIL_FROM_STACK, layout->stack, width, left);
    layout->stack += round_up(left, word);
}

void layout_align_registers(struct call_layout *layout, const struct ctype *type, unsigned step)
{
    layout->is_in_doubt |= type->may_be_packed && layout->integers % step;
    layout->integers = (unsigned)round_up(layout->integers, step);
}

void layout_align_stack(struct call_layout *layout, const struct ctype *type, unsigned alignment)
{
    layout->is_in_doubt |= type->may_be_packed && layout->stack % alignment;
    layout->stack = round_up(layout->stack, alignment);
}

void layout_return_words(const struct call_layout *layout, const struct ctype *type,
                         struct value_place *place)
{
    struct call_layout unused = *layout;
    layout_take_words(&unused, type, MAX_VALUE_PARTS, place);
}

unsigned homogeneous_float_size(const struct ctype *type)
{
    if (type->size == 0 || type->size > 64)
        return 0;
    g_autoptr(GArray) scalars = ctype_flatten(type);
    const struct scalar *first = &g_array_index(scalars, struct scalar, 0);
    uint64_t covered = 0;
    for (size_t i = 0; i < scalars->len; i++) {
        if (!first[i].is_float || first[i].size != first->size || first[i].offset > covered)
            return 0;
        covered = MAX(covered, first[i].offset + first[i].size);
    }
    return covered == type->size && type->size <= 4ULL * first->size ? first->size : 0;
}
