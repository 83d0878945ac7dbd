/* 32-bit ARM and Thumb, with the AAPCS and its VFP variant. */
#include "base/bytes.h"
#include "link/processor.h"

enum {
    CORE_REGISTERS = 4,
    SINGLE_REGISTERS = 16
};

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct code *code)
{
    switch (relocation->type) {
    case R_ARM_CALL:
    case R_ARM_PC24:
    case R_ARM_PLT32:
    case R_ARM_THM_PC22:
        return (struct relocation_meaning){.use = USE_CALL};
    case R_ARM_JUMP24:
    case R_ARM_THM_JUMP24:
        return (struct relocation_meaning){.use = USE_JUMP};
    case R_ARM_THM_JUMP19:
    case R_ARM_THM_PC11:
    case R_ARM_THM_PC9:
        return (struct relocation_meaning){.use = USE_SHORT_JUMP};
    case R_ARM_ABS32:
    case R_ARM_TARGET1:
        if (relocation->offset + 4 > code->size)
            return (struct relocation_meaning){.use = USE_NONE};
        return (struct relocation_meaning){
            USE_ADDRESS, (int32_t)load_u32(code->bytes + relocation->offset, code->is_big_endian),
            true};
    case R_ARM_NONE:
    case R_ARM_V4BX:
        return (struct relocation_meaning){.use = USE_NONE};
    default:
        return (struct relocation_meaning){.use = USE_ADDRESS};
    }
}

static uint32_t halfword(const struct code *code, uint64_t offset)
{
    return offset + 2 <= code->size ? load_u16(code->bytes + offset, code->is_big_endian) : 0;
}

static void find_in_thumb(const struct code *code, uint64_t at, resolved_use_handler *handler,
                          void *context)
{
    uint32_t first = halfword(code, at);
    uint32_t second = halfword(code, at + 2);
    if (first >> 11 == 0x1c) /* B */
        handler(context, at, at + 4 + (uint64_t)sign_extend(first << 1, 12), USE_JUMP);
    if (first >> 11 != 0x1e || (second & 0x9000) != 0x9000) /* BL and B.W */
        return;
    uint32_t sign = first >> 10 & 1;
    uint32_t bits = sign << 24 | !((second >> 13 & 1) ^ sign) << 23 |
                    !((second >> 11 & 1) ^ sign) << 22 | (first & 0x3ff) << 12 |
                    (second & 0x7ff) << 1;
    handler(context, at, at + 4 + (uint64_t)sign_extend(bits, 25),
            second & 0x4000 ? USE_CALL : USE_JUMP);
}

static void find_resolved_uses(const struct code *code, uint64_t begin, uint64_t end,
                               resolved_use_handler *handler, void *context)
{
    for (uint64_t at = begin; code->is_thumb && at + 2 <= end; at += 2)
        find_in_thumb(code, at, handler, context);
    for (uint64_t at = begin; !code->is_thumb && at + 4 <= end; at += 4) {
        uint32_t word = load_u32(code->bytes + at, code->is_big_endian);
        if ((word >> 25 & 7) == 5) /* B and BL */
            handler(context, at, at + 8 + (uint64_t)sign_extend(word << 2, 26),
                    word >> 24 & 1 ? USE_CALL : USE_JUMP);
    }
}

/* It returns from an exception, or looks for the frame that one has left. */
static bool handles_exceptions(const struct code *code, uint64_t begin, uint64_t end)
{
    for (uint64_t at = begin; code->is_thumb && at + 4 <= end; at += 2) {
        uint32_t pair = halfword(code, at) << 16 | halfword(code, at + 2);
        if ((pair & 0xfffff0fe) == 0xf3ef8008 || /* MRS from MSP or PSP */
            (pair & 0xffffff00) == 0xf01e0f00 || /* TST LR */
            (pair & 0xffffff00) == 0xf3de8f00)   /* SUBS PC, LR */
            return true;
        /* MOV from SP or LR. Compiled code has them too, so they count only in a handler. */
        if (code->is_vectored &&
            ((pair >> 16 & 0xfff8) == 0x4668 || (pair >> 16 & 0xfff8) == 0x4670))
            return true;
    }
    for (uint64_t at = begin; !code->is_thumb && at + 4 <= end; at += 4) {
        uint32_t word = load_u32(code->bytes + at, code->is_big_endian);
        if ((word & 0xffffff00) == 0xe25ef000 || word == 0xe1b0f00e || /* SUBS or MOVS PC, LR */
            (word & 0xffff8000) == 0xe8fd8000)                         /* LDM SP!, {..., PC}^ */
            return true;
    }
    return false;
}

/* If it goes in VFP registers, returns the size of its members. Otherwise 0. */
static unsigned float_member_size(const struct ctype *type)
{
    if (type->kind == CTYPE_VOID || type->size > 32)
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

/* Takes the lowest run of registers that is free, or else makes them all unavailable. */
static bool take_singles(uint32_t *taken, unsigned count, unsigned step)
{
    for (unsigned first = 0; first + count <= SINGLE_REGISTERS; first += step) {
        uint32_t run = ((1U << count) - 1) << first;
        if (!(*taken & run)) {
            *taken |= run;
            return true;
        }
    }
    *taken = UINT32_MAX;
    return false;
}

/* Section 6.5 of the AAPCS. */
static struct call_shape shape_call(const GElf_Ehdr *header, const struct ctype *result,
                                    const GPtrArray *parameters)
{
    bool is_hard = header->e_flags & EF_ARM_ABI_FLOAT_HARD;
    struct call_shape shape = {0};
    uint64_t next_core = 0;
    uint32_t taken_singles = 0;
    if (is_hard && float_member_size(result))
        shape.float_results = (unsigned)result->size / 4;
    else if (ctype_is_aggregate(result) && result->size > 4)
        next_core = 1;
    else
        shape.integer_results = (unsigned)round_up(result->size, 4) / 4;

    for (size_t i = 0; i < parameters->len; i++) {
        const struct ctype *type = parameters->pdata[i];
        uint64_t words = round_up(type->size, 4) / 4;
        unsigned member_size = is_hard ? float_member_size(type) : 0;
        if (member_size && take_singles(&taken_singles, (unsigned)words, member_size / 4))
            continue;
        bool is_doubly_aligned = (type->members ? type->member_alignment : type->alignment) >= 8;
        bool skips = false;
        if (!member_size) {
            skips = is_doubly_aligned && next_core % 2;
            next_core += skips;
            bool may_start_in_core = next_core + words <= CORE_REGISTERS || shape.stack_bytes == 0;
            uint64_t in_core = may_start_in_core ? MIN(words, CORE_REGISTERS - next_core) : 0;
            words -= in_core;
            next_core = words > 0 ? CORE_REGISTERS : next_core + in_core;
        }
        if (words > 0 && is_doubly_aligned && shape.stack_bytes % 8) {
            shape.stack_bytes += 4;
            skips = true;
        }
        shape.stack_bytes += words * 4;
        if (skips && type->may_be_packed)
            shape.obstacle = MAY_BE_PACKED;
    }
    return shape;
}

const struct processor processor_arm = {
    .machine = EM_ARM,
    .max_alignment = 8,
    .result_address_is_first = true,
    .structors_return_this = true,
    .shims = "arm.S",
    .interpret = interpret,
    .find_resolved_uses = find_resolved_uses,
    .handles_exceptions = handles_exceptions,
    .shape_call = shape_call,
};
