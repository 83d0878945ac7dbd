/* x86-64, with the System V calling convention. */
#include "base/bytes.h"
#include "link/processor.h"

enum {
    INTEGER_REGISTERS = 6,
    FLOAT_REGISTERS = 8
};

/* Of the instruction whose last four bytes, a displacement, are at `offset`. */
static enum use use_of_displacement(const struct code *code, uint64_t offset)
{
    uint8_t last = offset >= 1 ? code->bytes[offset - 1] : 0;
    uint8_t before = offset >= 2 ? code->bytes[offset - 2] : 0;
    if (last == 0xe8 || (before == 0xff && last == 0x15))
        return USE_CALL;
    if (last == 0xe9 || (before == 0xff && last == 0x25) || (before == 0x0f && last >> 4 == 8))
        return USE_JUMP;
    return USE_ADDRESS;
}

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct code *code)
{
    switch (relocation->type) {
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
        if (!code->is_executable)
            break; /* The table of a switch. */
        return (struct relocation_meaning){use_of_displacement(code, relocation->offset),
                                           relocation->addend + 4, false};
    case R_X86_64_64:
    case R_X86_64_32:
    case R_X86_64_32S:
    case R_X86_64_GOT64:
    case R_X86_64_GOTOFF64:
    case R_X86_64_PLTOFF64:
        return (struct relocation_meaning){USE_ADDRESS, relocation->addend, false};
    default:
        break;
    }
    return (struct relocation_meaning){.use = USE_NONE};
}

static void find_resolved_uses(const struct code *code, uint64_t begin, uint64_t end,
                               resolved_use_handler *handler, void *context)
{
    for (uint64_t at = begin + 1; at < end; at++) {
        if (code->bytes[at - 1] == 0xeb)
            handler(context, at - 1, at + 1 + (uint64_t)sign_extend(code->bytes[at], 8), USE_JUMP);
        /* A relocation has zeros in its place. */
        int64_t distance = at + 4 <= end ? (int32_t)load_u32(code->bytes + at, false) : 0;
        enum use use = use_of_displacement(code, at);
        bool is_lea = at >= 2 && code->bytes[at - 2] == 0x8d && (code->bytes[at - 1] & 0xc7) == 5;
        if (distance != 0 && (use != USE_ADDRESS || is_lea))
            handler(context, at - 1, at + 4 + (uint64_t)distance, use);
    }
}

static bool handles_exceptions(const struct code *code, uint64_t begin, uint64_t end)
{
    return end - begin >= 2 && memcmp(code->bytes + end - 2, "\x48\xcf", 2) == 0; /* iretq */
}

struct classes {
    bool is_in_memory;
    bool is_x87;
    unsigned integers;
    unsigned floats;
};

/* Section 3.2.3 of the psABI. */
static struct classes classify(const struct ctype *type)
{
    if (type->size > 16)
        return (struct classes){.is_in_memory = true, .is_x87 = type->kind == CTYPE_COMPLEX};
    struct classes classes = {0};
    bool has_integer[2] = {false};
    bool has_float[2] = {false};
    g_autoptr(GArray) scalars = ctype_flatten(type);
    for (size_t i = 0; i < scalars->len; i++) {
        const struct scalar *scalar = &g_array_index(scalars, struct scalar, i);
        classes.is_x87 = scalar->is_float && scalar->size == 16 && (i == 0 || classes.is_x87);
        classes.is_in_memory |= (scalar->is_float && scalar->size == 16) ||
                                (!scalar->is_bit_field && scalar->offset % scalar->size != 0);
        for (uint64_t at = scalar->offset; at < MIN(scalar->offset + scalar->size, 16); at++)
            (scalar->is_float ? has_float : has_integer)[at / 8] = true;
    }
    for (size_t i = 0; i < 2; i++) {
        classes.integers += has_integer[i];
        classes.floats += has_float[i] && !has_integer[i];
    }
    return classes;
}

static struct call_shape shape_call(const GElf_Ehdr *header G_GNUC_UNUSED,
                                    const struct ctype *result, const GPtrArray *parameters)
{
    struct call_shape shape = {0};
    unsigned integers = 0;
    unsigned floats = 0;
    struct classes classes = result->kind == CTYPE_VOID ? (struct classes){0} : classify(result);
    if (!classes.is_in_memory) {
        shape.integer_results = classes.integers;
        shape.float_results = classes.floats;
    } else if (!classes.is_x87) {
        shape.integer_results = integers = 1;
    }
    for (size_t i = 0; i < parameters->len; i++) {
        const struct ctype *type = parameters->pdata[i];
        classes = classify(type);
        if (!classes.is_in_memory && integers + classes.integers <= INTEGER_REGISTERS &&
            floats + classes.floats <= FLOAT_REGISTERS) {
            integers += classes.integers;
            floats += classes.floats;
        } else {
            if (type->may_be_packed && shape.stack_bytes % type->alignment)
                shape.obstacle = MAY_BE_PACKED;
            shape.stack_bytes =
                round_up(shape.stack_bytes, MAX(type->alignment, 8)) + round_up(type->size, 8);
        }
    }
    return shape;
}

const struct processor processor_x86_64 = {
    .machine = EM_X86_64,
    .max_alignment = 16,
    .result_address_is_first = true,
    .shims = "x86_64.S",
    .compile_flag = "-mno-avx", /* The shims save only the low halves of vector registers. */
    .interpret = interpret,
    .find_resolved_uses = find_resolved_uses,
    .handles_exceptions = handles_exceptions,
    .shape_call = shape_call,
};
