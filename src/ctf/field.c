#include "ctf/field.h"

#include "ctf/bits.h"

#include <math.h>

static const struct field *find_member(const struct field *parent, const char *name, size_t length)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct field *child = &parent->children[i];
        if ((length == 0 || child->name[0] == name[0]) && strncmp(child->name, name, length) == 0 &&
            child->name[length] == '\0')
            return child;
    }
    return NULL;
}

const struct field *field_find(const struct field *parent, const char *path)
{
    if (!parent || parent->type->kind != TYPE_STRUCT)
        return NULL;
    /* In CTF 2 a name may itself contain dots. */
    const struct field *whole = find_member(parent, path, strlen(path));
    const char *dot = strchr(path, '.');
    if (whole || !dot)
        return whole;
    return field_find(find_member(parent, path, (size_t)(dot - path)), dot + 1);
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
