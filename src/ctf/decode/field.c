#include "ctf/decode/field.h"

#include "ctf/decode/bits.h"

#include <math.h>

const struct field *field_search(const struct field *parent, const char *path)
{
    const struct field *outer = NULL;
    const char *rest = NULL;
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct field *child = &parent->children[i];
        size_t length = 0;
        while (child->name[length] && child->name[length] == path[length])
            length++;
        if (child->name[length] != '\0')
            continue;
        /* In CTF 2 a name may itself contain dots. */
        if (path[length] == '\0')
            return child;
        if (!outer && path + length == strchr(path, '.')) {
            outer = child;
            rest = path + length + 1;
        }
    }
    return outer ? field_find(outer, rest) : NULL;
}

bool field_is_shown(const struct field *field)
{
    if (field->type->roles)
        return field->is_referenced;
    for (size_t i = 0; i < field->child_count; i++) {
        if (field_is_shown(&field->children[i]))
            return true;
    }
    return field->child_count == 0;
}

const struct field *field_chosen(const struct field *field, const struct value *frame)
{
    if (field && field->type->kind == TYPE_VARIANT)
        return field_chosen(&field->children[frame[field->slot].u], frame);
    if (field && field->type->kind == TYPE_OPTIONAL)
        return frame[field->slot].u ? field_chosen(field->children, frame) : NULL;
    return field;
}

static double from_binary16(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1f);
    double fraction = (double)(bits & 0x3ff);
    double magnitude = exponent == 0    ? ldexp(fraction, -24)
                       : exponent < 31  ? ldexp(fraction + 1024, exponent - 25)
                       : fraction == 0. ? INFINITY
                                        : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

double field_real(const struct field *field, const struct value *value)
{
    if (field->type->size_bits == 16)
        return from_binary16(value->u);
    if (field->type->size_bits == 32) {
        union {
            uint32_t bits;
            float real;
        } single = {.bits = (uint32_t)value->u};
        return single.real;
    }
    double real;
    memcpy(&real, &value->u, sizeof real);
    return real;
}

const struct value *field_element(const struct field *array, const struct value *value,
                                  uint64_t index, struct value *scratch)
{
    if (!array->is_packed)
        return value->elements + index * array->element_slots;
    const struct type *type = array->type->element;
    scratch->u = bits_read_number(value->bytes, index * type->size_bits, type);
    return scratch;
}

bool field_has_mapping(const struct field *field, const struct mapping *mapping, uint64_t value)
{
    if (field->type->kind != TYPE_BIT_ARRAY)
        return ranges_hold(&mapping->values, value);
    for (; value; value &= value - 1) {
        if (ranges_hold(&mapping->values, (uint64_t)__builtin_ctzll(value)))
            return true;
    }
    return false;
}
