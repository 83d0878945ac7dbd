#include "link/ctype.h"

#define MAX_GAP_BITS 64

bool ctype_is_aggregate(const struct ctype *type)
{
    return type->kind >= CTYPE_COMPLEX;
}

static void flatten(const struct ctype *type, uint64_t offset, bool is_in_union, GArray *scalars)
{
    if (!ctype_is_aggregate(type)) {
        struct scalar scalar = {offset, (unsigned)type->size, type->kind == CTYPE_FLOAT, false,
                                is_in_union};
        g_array_append_val(scalars, scalar);
    }
    for (uint64_t i = 0; type->element && i < type->length; i++)
        flatten(type->element, offset + i * type->element->size, is_in_union, scalars);
    is_in_union |= type->kind == CTYPE_UNION;
    for (size_t i = 0; type->members && i < type->members->len; i++) {
        const struct ctype_member *member = &g_array_index(type->members, struct ctype_member, i);
        struct scalar bits = {offset + member->offset_bits / 8,
                              (member->offset_bits % 8 + member->width_bits + 7) / 8, false, true,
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

/* Where the compiler would put a member, given the end of the one before. */
static uint64_t place(const struct ctype_member *member, uint64_t end_bits, unsigned alignment,
                      bool is_packed)
{
    uint64_t unit_bits = MAX(alignment, 1) * 8ULL;
    bool fits = end_bits % unit_bits + member->width_bits <= member->type->size * 8;
    return member->width_bits && (fits || is_packed) ? end_bits : round_up(end_bits, unit_bits);
}

static bool try_packing(struct ctype *type, unsigned packing)
{
    uint64_t end_bits = 0;

    type->packing = packing;
    type->member_alignment = 1;
    for (size_t i = 0; i < type->members->len; i++) {
        struct ctype_member *member = &g_array_index(type->members, struct ctype_member, i);
        unsigned alignment = MAX(member->type->alignment, member->alignment);
        alignment = packing ? MIN(alignment, packing) : alignment;
        type->member_alignment = MAX(type->member_alignment, alignment);
        uint64_t start = type->kind == CTYPE_UNION ? 0 : end_bits;
        member->gap_bits = 0;
        if (place(member, start, alignment, packing) != member->offset_bits) {
            if (!member->width_bits || member->offset_bits - start > MAX_GAP_BITS ||
                place(member, member->offset_bits, alignment, packing) != member->offset_bits)
                return false;
            member->gap_bits = (unsigned)(member->offset_bits - start);
        }

        end_bits =
            MAX(end_bits, member->offset_bits + (member->width_bits ?: member->type->size * 8));
    }
    type->alignment = MAX(type->member_alignment, type->asked_alignment);

    return round_up(end_bits, MAX(type->alignment, 1) * 8ULL) == type->size * 8;
}

void ctype_infer_layout(struct ctype *type)
{
    static const unsigned packings[] = {0, 1, 2, 4, 8};
    for (size_t i = 0; i < G_N_ELEMENTS(packings); i++) {
        if (!try_packing(type, packings[i]))
            continue;
        unsigned alignment = type->member_alignment;
        type->may_be_packed = alignment >= 8 && try_packing(type, alignment / 2);
        try_packing(type, packings[i]);
        return;
    }
    type->obstacle = type->obstacle ?: "a struct whose layout C cannot repeat";
}
