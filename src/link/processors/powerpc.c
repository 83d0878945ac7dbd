/* 32-bit PowerPC, with the System V and embedded calling conventions. */
#include "link/processors/processor.h"

enum {
    ARGUMENT_REGISTERS = 8,
    FIRST_STACK_ARGUMENT = 8,
};

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct section_code *code)
{
    struct relocation_meaning meaning = {
        .distance = relocation->addend, .lead = relocation->offset % 4, .size = 4};
    uint32_t type = relocation->type;
    if (type == R_PPC_REL24 || type == R_PPC_PLTREL24 || type == R_PPC_LOCAL24PC)
        meaning.use = code_word(code, relocation->offset) & 1 ? USE_CALL : USE_JUMP;
    else if (type == R_PPC_ADDR24 || (type >= R_PPC_ADDR14 && type <= R_PPC_REL14_BRNTAKEN))
        meaning.use = USE_SHORT_JUMP;
    else if (type == R_PPC_REL32 || type >= R_PPC_REL16)
        meaning.use = relocation->is_by_name && meaning.distance == 0 ? USE_ADDRESS : USE_NONE;
    else if (type != R_PPC_NONE && type <= R_PPC_PLT16_HA)
        meaning.use = USE_ADDRESS;
    /* That of a call through the PLT says where the caller's GOT pointer points. */
    if (type == R_PPC_PLTREL24 || (type >= R_PPC_PLT16_LO && type <= R_PPC_PLT16_HA))
        meaning.distance = 0;
    return meaning;
}

/* Whether a few instructions on, a copy is taken of r0, which holds the link register. */
static bool copies_r0(const struct section_code *code, uint64_t at)
{
    for (int i = 0; i < 8; i++) {
        uint32_t word = code_word(code, at += 4);
        unsigned opcode = word >> 26;
        if ((word & 0xffe0ffff) == 0x7c000378 && word != 0x7c000378) /* mr rN, r0 */
            return true;
        bool is_store = opcode == 36 || opcode == 37;
        if (is_store && (word >> 21 & 31) == 0 && (word >> 16 & 31) != 1)
            return true;
        if ((opcode >= 16 && opcode <= 19) ||
            (!is_store &&
             ((word >> 21 & 31) == 0 || (opcode > 19 && opcode < 32 && (word >> 16 & 31) == 0 &&
                                         (word & 0xfc1fffff) != 0x7c000026))))
            return false;
    }
    return false;
}

/* Whether it follows the back chain to the word where the link register is saved. */
static bool reads_back_chain(const struct section_code *code, uint32_t word, uint64_t at)
{
    if ((word & 0xfc1fffff) != 0x80010000) /* lwz rN, 0(r1) */
        return false;
    for (int i = 1; i <= 8; i++)
        if ((code_word(code, at + 4ULL * i) & 0xfc1fffff) == (0x80000004 | (word >> 21 & 31) << 16))
            return (code_word(code, at + 4ULL * i) >> 21 & 31) != 0;
    return false;
}

static void decode(const struct section_code *code, uint64_t at, struct instruction *instruction)
{
    uint32_t word = code_word(code, at);
    unsigned opcode = word >> 26;
    unsigned extension = word >> 1 & 0x3ff;
    unsigned data = word >> 21 & 31;
    bool links = word & 1;
    instruction->is_conditional = (opcode == 16 || opcode == 19) && (data & 0x14) != 0x14;
    if (opcode == 18 && !(word & 2)) {
        instruction_aim(instruction, links ? FLOW_CALL : FLOW_JUMP, links ? USE_CALL : USE_JUMP,
                        at + (uint64_t)sign_extend(word & ~3U, 26));
        fixup_append(&instruction->fixup, code, R_PPC_REL24, word & 0xfc000003, 4);
    } else if (opcode == 16) {
        instruction_aim(instruction, links ? FLOW_CALL : FLOW_JUMP, USE_SHORT_JUMP,
                        at + (uint64_t)sign_extend(word & ~3U, 16));
    } else if (opcode == 19 && (extension == 16 || extension == 528)) { /* blr, bctr */
        instruction->flow = links ? FLOW_CALL : extension == 16 ? FLOW_RETURN : FLOW_INDIRECT;
    } else if (opcode == 19 && (extension == 50 || extension == 51 || extension == 38)) { /* rfi */
        instruction->flow = FLOW_EXCEPTION_RETURN;
    } else if ((word & 0xfc1fffff) == 0x7c0802a6) { /* mflr. Prologues use r0, or else r12. */
        instruction->reads_link = data == 0 ? copies_r0(code, at) : data != 12;
    } else {
        instruction->reads_saved_link = reads_back_chain(code, word, at);
    }
}

/* ---- Values ---- */

/* GCC passes a complex number in integer registers, and Clang like a struct. */
static bool is_record(const struct call_layout *layout, const struct ctype *type)
{
    return ctype_is_aggregate(type) && (type->kind != CTYPE_COMPLEX || layout->is_clang);
}

static void add_float(const struct ctype *type, unsigned index, struct value_place *place)
{
    place->is_double = type->size == 4;
    place_add(place, CONTRAIL_FROM_FLOATS, 8ULL * index, MAX(type->size, 8));
}

static void place_result(struct call_layout *layout, const struct ctype *type,
                         struct value_place *place)
{
    /* Whether a small one is in registers differs between systems and options. */
    layout->is_in_doubt |= is_record(layout, type) && type->size <= 8 && !type->is_indirect &&
                           !layout->returns_in_memory;
    if (type->kind == CTYPE_FLOAT && !layout->is_soft_float)
        add_float(type, 0, place);
    else if ((place->is_indirect = is_record(layout, type)))
        layout_take_words(layout, type, ARGUMENT_REGISTERS, place);
    else
        layout_return_words(layout, type, place);
}

static void place_parameter(struct call_layout *layout, const struct ctype *type,
                            struct value_place *place)
{
    layout->stack = MAX(layout->stack, FIRST_STACK_ARGUMENT);
    bool is_float = type->kind == CTYPE_FLOAT && !layout->is_soft_float;
    unsigned doubles = type->size == 16 ? 2 : 1;
    if (is_float && layout->floats + doubles <= ARGUMENT_REGISTERS) {
        add_float(type, layout->floats, place);
        layout->floats += doubles;
        return;
    }
    place->is_indirect = is_record(layout, type);
    uint64_t size = place->is_indirect ? 4 : type->size;
    if (is_float)
        layout->floats = ARGUMENT_REGISTERS;
    else if (size == 8)
        layout_align_registers(layout, type, 2);
    if (!is_float && layout->integers * 4ULL + size > ARGUMENT_REGISTERS * 4ULL)
        layout->integers = ARGUMENT_REGISTERS;
    if ((is_float && size > 4) || (size == 8 && layout->integers == ARGUMENT_REGISTERS))
        layout_align_stack(layout, type, 8);
    layout_take_words(layout, type, is_float ? 0 : ARGUMENT_REGISTERS, place);
}

static bool place_register(const struct call_layout *layout, unsigned number, unsigned size,
                           struct value_place *place)
{
    if (number - 3 < ARGUMENT_REGISTERS && size <= 4)
        place_add_low(layout, place, CONTRAIL_FROM_INTEGERS, (number - 3) * 4ULL, 4, size);
    else if (number - 33 < ARGUMENT_REGISTERS && (size == 8 || (size == 4 && place->count == 0)))
        add_float(&(struct ctype){.size = size}, number - 33, place);
    else
        return false;
    return true;
}

const struct processor processor_powerpc = {
    .machine = EM_PPC,
    .assembly = "powerpc.S",
    .max_alignment = 16,
    .interpret = interpret,
    .decode = decode,
    .place_result = place_result,
    .place_parameter = place_parameter,
    .place_register = place_register,
};
