#include "link/elf/ctype.h"

bool ctype_is_aggregate(const struct ctype *type)
{
    return type->kind >= CTYPE_COMPLEX;
}

static void flatten(const struct ctype *type, uint64_t offset, bool is_in_union, GArray *scalars)
{
    if (!ctype_is_aggregate(type)) {
        struct scalar scalar = {
            offset, (unsigned)type->size, type->kind == CTYPE_FLOAT, type->kind == CTYPE_POINTER,
            false,  is_in_union};
        g_array_append_val(scalars, scalar);
    }
    for (uint64_t i = 0; type->element && type->element->size > 0 && i < type->length; i++)
        flatten(type->element, offset + i * type->element->size, is_in_union, scalars);
    is_in_union |= type->kind == CTYPE_UNION;
    for (size_t i = 0; type->members && i < type->members->len; i++) {
        const struct ctype_member *member = &g_array_index(type->members, struct ctype_member, i);
        struct scalar bits = {offset + member->offset_bits / 8,
                              (member->offset_bits % 8 + member->width_bits + 7) / 8,
                              false,
                              false,
                              true,
                              is_in_union};
        if (member->width_bits)
            g_array_append_val(scalars, bits);
        else
            flatten(member->type, bits.offset, is_in_union, scalars);
    }
}

GArray *ctype_flatten(const struct ctype *type)
{
    GArray *scalars = g_array_new(false, false, sizeof(struct scalar));
    flatten(type, 0, false, scalars);
    return scalars;
}

void ctype_infer_alignment(struct ctype *type, unsigned asked_alignment)
{
    unsigned greatest = 1;
    uint64_t used_bits = 0;
    bool is_packed = false;
    for (size_t i = 0; i < type->members->len; i++) {
        const struct ctype_member *member = &g_array_index(type->members, struct ctype_member, i);
        unsigned alignment = MAX(MAX(member->type->alignment, member->alignment), 1);
        uint64_t bits = member->width_bits ?: member->type->size * 8;
        is_packed |= !member->width_bits && member->offset_bits % (alignment * 8ULL) != 0;
        greatest = MAX(greatest, alignment);
        used_bits = type->kind == CTYPE_UNION ? MAX(used_bits, bits) : used_bits + bits;
    }
    type->member_alignment = is_packed || type->size % greatest ? 1 : greatest;
    type->alignment = MAX(type->member_alignment, asked_alignment);
    type->may_be_packed = type->member_alignment > 1 && round_up(used_bits, 8) == type->size * 8;
}
