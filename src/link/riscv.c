/* RISC-V, with any of its calling conventions. */
#include "base/bytes.h"
#include "link/processor.h"

enum {
    OPCODE_AUIPC = 0x17,
    OPCODE_JALR = 0x67,
    OPCODE_ADDI = 0x13
};
enum {
    ARGUMENT_REGISTERS = 8,
    EMBEDDED_ARGUMENT_REGISTERS = 6,
    FLAG_EMBEDDED = 8
};

static uint32_t instruction(const struct code *code, uint64_t offset)
{
    return offset + 4 <= code->size ? load_u32(code->bytes + offset, false) : 0;
}

static enum use use_of_jump(uint32_t jump)
{
    return (jump >> 7 & 31) == 0 ? USE_JUMP : USE_CALL;
}

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct code *code)
{
    struct relocation_meaning meaning = {.distance = relocation->addend};
    switch (relocation->type) {
    case R_RISCV_CALL:
    case R_RISCV_CALL_PLT:
        meaning.use = use_of_jump(instruction(code, relocation->offset + 4));
        break;
    case R_RISCV_JAL:
    case R_RISCV_BRANCH:
    case R_RISCV_RVC_BRANCH:
    case R_RISCV_RVC_JUMP:
        meaning.use = USE_SHORT_JUMP;
        break;
    case R_RISCV_32:
    case R_RISCV_64:
    case R_RISCV_GOT_HI20:
    case R_RISCV_PCREL_HI20:
    case R_RISCV_HI20:
    case R_RISCV_LO12_I:
        meaning.use = USE_ADDRESS;
        break;
    default:
        break;
    }
    return meaning;
}

static uint64_t next_instruction(const struct code *code, uint64_t offset)
{
    return offset + ((code->bytes[offset] & 3) == 3 ? 4 : 2);
}

/* Only an assembler that is told not to relax resolves any. */
static void find_resolved_uses(const struct code *code, uint64_t begin, uint64_t end,
                               resolved_use_handler *handler, void *context)
{
    for (uint64_t at = begin; at + 8 <= end; at = next_instruction(code, at)) {
        uint32_t high = instruction(code, at);
        uint32_t low = instruction(code, at + 4);
        int64_t distance = (int32_t)(high & 0xfffff000) + sign_extend(low >> 20, 12);
        bool is_jump = (low & 0x7f) == OPCODE_JALR;
        if ((high & 0x7f) == OPCODE_AUIPC && distance != 0 &&
            (is_jump || (low & 0x707f) == OPCODE_ADDI))
            handler(context, at, at + (uint64_t)distance, is_jump ? use_of_jump(low) : USE_ADDRESS);
    }
}

static bool handles_exceptions(const struct code *code, uint64_t begin, uint64_t end)
{
    for (uint64_t at = begin; at + 4 <= end; at = next_instruction(code, at))
        if ((instruction(code, at) & 0xcfffffff) == 0x00200073) /* MRET, SRET or URET */
            return true;
    return false;
}

struct convention {
    unsigned word_size;
    unsigned float_size; /* 0 if no arguments go in floating-point registers. */
};

struct registers {
    unsigned integers;
    unsigned floats;
};

/* Under the hardware floating-point convention. No floats means that it does not apply. */
static struct registers split(const struct convention *convention, const struct ctype *type)
{
    struct registers needed = {0};
    if (type->kind == CTYPE_VOID || type->size > 32)
        return needed;
    g_autoptr(GArray) scalars = ctype_flatten(type);
    for (size_t i = 0; i < scalars->len; i++) {
        const struct scalar *scalar = &g_array_index(scalars, struct scalar, i);
        if (i == 2 || scalar->is_in_union ||
            scalar->size > (scalar->is_float ? convention->float_size : convention->word_size))
            return (struct registers){0};
        *(scalar->is_float ? &needed.floats : &needed.integers) += 1;
    }
    return needed;
}

static struct call_shape shape_call(const GElf_Ehdr *header, const struct ctype *result,
                                    const GPtrArray *parameters)
{
    unsigned float_abi = (header->e_flags & EF_RISCV_FLOAT_ABI) >> 1;
    unsigned word = header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    bool is_embedded = header->e_flags & FLAG_EMBEDDED;
    struct convention convention = {word, float_abi ? 2U << float_abi : 0};
    struct registers free = {is_embedded ? EMBEDDED_ARGUMENT_REGISTERS : ARGUMENT_REGISTERS,
                             ARGUMENT_REGISTERS};

    struct registers needed = split(&convention, result);
    struct call_shape shape = {.integer_results = needed.integers, .float_results = needed.floats};
    if (needed.floats == 0) {
        bool is_in_memory = result->size > 2ULL * word;
        shape.integer_results = is_in_memory ? 0 : (unsigned)round_up(result->size, word) / word;
        free.integers -= is_in_memory;
    }
    for (size_t i = 0; i < parameters->len; i++) {
        const struct ctype *type = parameters->pdata[i];
        needed = split(&convention, type);
        if (needed.floats && needed.floats <= free.floats && needed.integers <= free.integers) {
            free.floats -= needed.floats;
            free.integers -= needed.integers;
            continue;
        }
        unsigned words = type->size > word && type->size <= 2ULL * word ? 2 : 1;
        unsigned in_registers = MIN(words, free.integers);
        free.integers -= in_registers;
        if (words - in_registers == 2 && type->alignment > word && !is_embedded &&
            shape.stack_bytes % (2ULL * word)) {
            shape.stack_bytes += word;
            shape.obstacle = type->may_be_packed ? MAY_BE_PACKED : shape.obstacle;
        }
        shape.stack_bytes += (words - in_registers) * word;
    }
    return shape;
}

const struct processor processor_riscv = {
    .machine = EM_RISCV,
    .max_alignment = 16,
    .result_address_is_first = true,
    .shims = "riscv.S",
    .interpret = interpret,
    .find_resolved_uses = find_resolved_uses,
    .handles_exceptions = handles_exceptions,
    .shape_call = shape_call,
};
