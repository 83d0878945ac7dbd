/* RISC-V, with any of its calling conventions. */
#include "link/processors/processor.h"

enum {
    OPCODE_ADDI = 0x13,
    OPCODE_AUIPC = 0x17,
    OPCODE_STORE = 0x23,
    OPCODE_BRANCH = 0x63,
    OPCODE_JALR = 0x67,
    OPCODE_JAL = 0x6f,
    RA = 1,
    SP = 2,
};

static enum symbol_use use_of_jump(uint32_t jump)
{
    return (jump >> 7 & 31) == 0 ? USE_JUMP : USE_CALL;
}

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct section_code *code)
{
    struct relocation_meaning meaning = {.distance = relocation->addend, .size = 4};
    switch (relocation->type) {
    case R_RISCV_CALL:
    case R_RISCV_CALL_PLT:
        meaning.use = use_of_jump(code_word(code, relocation->offset + 4));
        meaning.size = 8;
        meaning.may_shrink = true;
        return meaning;
    case R_RISCV_RVC_BRANCH:
    case R_RISCV_RVC_JUMP:
        meaning.size = 2;
        /* fall through */
    case R_RISCV_JAL:
    case R_RISCV_BRANCH:
        meaning.use = USE_SHORT_JUMP;
        return meaning;
    case R_RISCV_GOT_HI20:
    case R_RISCV_PCREL_HI20:
    case R_RISCV_HI20:
        meaning.may_shrink = true;
        /* fall through */
    case R_RISCV_32:
    case R_RISCV_64:
    case R_RISCV_LO12_I:
        meaning.use = USE_ADDRESS;
        meaning.size = relocation->type == R_RISCV_64 ? 8 : 4;
        return meaning;
    case R_RISCV_TPREL_HI20:
    case R_RISCV_TPREL_ADD:
        return (struct relocation_meaning){.size = 4, .may_shrink = true};
    case R_RISCV_ALIGN:
        return (struct relocation_meaning){.size = (uint16_t)relocation->addend,
                                           .may_shrink = true};
    case R_RISCV_NONE:
    case R_RISCV_RELAX:
        return (struct relocation_meaning){0};
    default:
        return meaning;
    }
}

/* ---- Instructions ---- */

/* Gathers an offset: each digit is the place of one bit of the instruction, from bit `top` down. */
static uint64_t scattered(uint32_t bits, unsigned top, const char *places, unsigned width)
{
    uint64_t value = 0;
    for (; *places; places++, top--)
        if (*places != '-')
            value |= (uint64_t)(bits >> top & 1) << g_ascii_xdigit_value(*places);
    return (uint64_t)sign_extend(value, width);
}

static enum control_flow flow_through(unsigned link, unsigned target)
{
    return link ? FLOW_CALL : target == RA ? FLOW_RETURN : FLOW_INDIRECT;
}

static void decode_compressed(const struct section_code *code, uint32_t half, uint64_t at,
                              struct instruction *instruction)
{
    unsigned kind = (half & 3) << 4 | half >> 13;
    unsigned to = half >> 7 & 31;
    unsigned from = half >> 2 & 31;
    instruction->size = 2;
    if (kind == 0x15 || (kind == 0x11 && !code->is_64_bit)) { /* C.J, C.JAL */
        instruction_aim(instruction, kind == 0x15 ? FLOW_JUMP : FLOW_CALL, USE_SHORT_JUMP,
                        at + scattered(half, 12, "b498a673215", 12));
    } else if (kind == 0x16 || kind == 0x17) {
        instruction_aim(instruction, FLOW_BRANCH, USE_SHORT_JUMP,
                        at + scattered(half, 12, "843---76215", 9));
    } else if (kind == 0x24 && from == 0) {
        instruction->flow = to ? flow_through(half >> 12 & 1, to) : FLOW_RETURN;
    } else {
        instruction->reads_link = kind == 0x24 && from == RA;
        instruction->writes_link = to == RA && kind >= 0x10 && (kind & 15) <= 4 && kind != 0x14;
    }
}

/* Only an assembler that is told not to relax resolves such a pair. */
static void decode_pair(const struct section_code *code, uint32_t high, uint64_t at,
                        struct instruction *instruction)
{
    uint32_t low = code_word(code, at + 4);
    uint64_t target = at + (uint64_t)((int32_t)(high & 0xfffff000) + sign_extend(low >> 20, 12));
    if ((low >> 15 & 31) != (high >> 7 & 31))
        return;
    if ((low & 0x707f) == OPCODE_ADDI)
        instruction_aim(instruction, FLOW_NEXT, USE_ADDRESS, target);
    if ((low & 0x7f) != OPCODE_JALR)
        return;
    enum symbol_use use = use_of_jump(low);
    instruction_aim(instruction, use == USE_CALL ? FLOW_CALL : FLOW_JUMP, use, target);
    instruction->size = 8;
    fixup_append(&instruction->fixup, code, R_RISCV_CALL_PLT, high & 0xfff, 4);
    fixup_append(&instruction->fixup, code, R_RISCV_CALL_PLT, low & 0xfffff, 4);
}

static void decode(const struct section_code *code, uint64_t at, struct instruction *instruction)
{
    uint32_t word = code_halfword(code, at) | code_halfword(code, at + 2) << 16;
    unsigned opcode = word & 0x7f;
    unsigned to = word >> 7 & 31;
    unsigned first = word >> 15 & 31;
    bool is_second = (word >> 20 & 31) == RA;
    if ((word & 3) != 3) {
        decode_compressed(code, word & 0xffff, at, instruction);
    } else if (opcode == OPCODE_JAL) {
        uint32_t bits =
            word >> 31 << 20 | (word & 0xff000) | (word >> 9 & 0x800) | (word >> 20 & 0x7fe);
        instruction_aim(instruction, to ? FLOW_CALL : FLOW_JUMP, USE_SHORT_JUMP,
                        at + (uint64_t)sign_extend(bits, 21));
    } else if (opcode == OPCODE_JALR) {
        instruction->flow = flow_through(to, first);
    } else if (opcode == OPCODE_BRANCH) {
        instruction_aim(instruction, FLOW_BRANCH, USE_SHORT_JUMP,
                        at + scattered(word, 31, "ca98765-------------4321b", 13));
        instruction->reads_link = first == RA || is_second;
    } else if ((word & 0xcfffffff) == 0x00200073) { /* MRET, SRET or URET */
        instruction->flow = FLOW_EXCEPTION_RETURN;
    } else if (opcode == OPCODE_STORE) {
        instruction->reads_link = is_second && first != SP;
    } else {
        bool is_on_registers = (opcode & 0x77) == 0x33;
        instruction->reads_link = (first == RA && (is_on_registers || (opcode & 0x67) == 0x03)) ||
                                  (is_second && is_on_registers);
        instruction->writes_link = to == RA && (opcode & 0x0f) != 0x0f && (opcode & 0x5f) != 0x07;
    }
    if (opcode == OPCODE_AUIPC)
        decode_pair(code, word, at, instruction);
}

/* ---- Values ---- */

enum {
    ARGUMENT_REGISTERS = 8,
    EMBEDDED_ARGUMENT_REGISTERS = 6,
    FLAG_EMBEDDED = 8,
};

static unsigned integer_limit(const struct call_layout *layout)
{
    return layout->flags & FLAG_EMBEDDED ? EMBEDDED_ARGUMENT_REGISTERS : ARGUMENT_REGISTERS;
}

/* The hardware floating-point convention: one or two numbers, of which one is a float. */
static bool take_floats(struct call_layout *layout, const struct ctype *type,
                        struct value_place *place)
{
    unsigned float_abi = (layout->flags & EF_RISCV_FLOAT_ABI) >> 1;
    if (float_abi == 0 || type->size > 32 || type->is_indirect)
        return false;
    g_autoptr(GArray) scalars = ctype_flatten(type);
    struct call_layout after = *layout;
    struct value_place taken = {0};
    for (size_t i = 0; i < scalars->len; i++) {
        const struct scalar *scalar = &g_array_index(scalars, struct scalar, i);
        if (i == 2 || scalar->is_in_union || scalar->is_pointer ||
            scalar->size > (scalar->is_float ? 2U << float_abi : layout->word))
            return false;
        taken.size = scalar->offset;
        if (scalar->is_float)
            place_add(&taken, CONTRAIL_FROM_FLOATS, 8ULL * after.floats++, scalar->size);
        else
            place_add(&taken, CONTRAIL_FROM_INTEGERS, (uint64_t)layout->word * after.integers++,
                      scalar->size);
    }
    if (after.floats == layout->floats || after.floats > ARGUMENT_REGISTERS ||
        after.integers > integer_limit(layout))
        return false;
    *layout = after;
    *place = taken;
    return true;
}

static void place_parameter(struct call_layout *layout, const struct ctype *type,
                            struct value_place *place)
{
    if (take_floats(layout, type, place))
        return;
    place->is_indirect = type->is_indirect || type->size > 2ULL * layout->word;
    if (!place->is_indirect && layout->integers == integer_limit(layout) &&
        type->alignment > layout->word && !(layout->flags & FLAG_EMBEDDED))
        layout_align_stack(layout, type, 2 * layout->word);
    layout_take_words(layout, type, integer_limit(layout), place);
}

static void place_result(struct call_layout *layout, const struct ctype *type,
                         struct value_place *place)
{
    struct call_layout unused = *layout;
    place_parameter(&unused, type, place);
    layout->integers += place->is_indirect;
}

static bool place_register(const struct call_layout *layout, unsigned number, unsigned size,
                           struct value_place *place)
{
    if (number - 10 < integer_limit(layout) && size <= layout->word)
        place_add(place, CONTRAIL_FROM_INTEGERS, (uint64_t)layout->word * (number - 10), size);
    else if (number - 42 < ARGUMENT_REGISTERS && size <= 8)
        place_add(place, CONTRAIL_FROM_FLOATS, 8ULL * (number - 42), size);
    else
        return false;
    return true;
}

const struct processor processor_riscv = {
    .machine = EM_RISCV,
    .assembly = "riscv.S",
    .max_alignment = 16,
    .interpret = interpret,
    .decode = decode,
    .place_result = place_result,
    .place_parameter = place_parameter,
    .place_register = place_register,
};
