/* 32-bit ARM and Thumb, with the AAPCS and its VFP variant. */
#include "link/processors/processor.h"

enum {
    FRAME_POINTER = 7,
    SP = 13,
    LR = 14,
    PC = 15,
    NONE = 16,
    PSP = 9,
    LITERAL_REACH = 4096,
};

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct section_code *code)
{
    switch (relocation->type) {
    case R_ARM_CALL:
    case R_ARM_PC24:
    case R_ARM_PLT32:
    case R_ARM_THM_PC22:
        return (struct relocation_meaning){.use = USE_CALL, .size = 4};
    case R_ARM_JUMP24:
    case R_ARM_THM_JUMP24:
        return (struct relocation_meaning){.use = USE_JUMP, .size = 4};
    case R_ARM_THM_JUMP19:
        return (struct relocation_meaning){.use = USE_SHORT_JUMP, .size = 4};
    case R_ARM_THM_PC11:
    case R_ARM_THM_PC9:
        return (struct relocation_meaning){.use = USE_SHORT_JUMP, .size = 2};
    case R_ARM_ABS32:
    case R_ARM_TARGET1:
        return (struct relocation_meaning){.use = USE_ADDRESS,
                                           .distance = (int32_t)code_word(code, relocation->offset),
                                           .is_in_the_word = true,
                                           .size = 4};
    case R_ARM_NONE:
        return (struct relocation_meaning){0};
    default: /* Assemblers keep a function's own symbol for all of these. */
        return (struct relocation_meaning){.use = relocation->is_by_name ? USE_ADDRESS : USE_NONE,
                                           .size = 4};
    }
}

/* ---- Instructions ---- */

static void operate(struct instruction *instruction, unsigned to, unsigned first, unsigned second)
{
    instruction->reads_link |= to != PC && (first == LR || second == LR);
    instruction->writes_link |= to == LR;
}

static void transfer(struct instruction *instruction, bool is_load, unsigned data, unsigned base)
{
    operate(instruction, is_load ? data : NONE, base, is_load || base == SP ? NONE : data);
    if (is_load && data == PC)
        instruction->flow = base == SP ? FLOW_RETURN : FLOW_INDIRECT;
}

static void transfer_many(struct instruction *instruction, bool is_load, uint32_t list,
                          unsigned base)
{
    for (unsigned data = LR; data <= PC; data++)
        if (list >> data & 1)
            transfer(instruction, is_load, data, base);
}

static enum control_flow flow_through(unsigned target, bool is_call)
{
    return is_call ? FLOW_CALL : target == LR ? FLOW_RETURN : FLOW_INDIRECT;
}

static void decode_high_registers(uint32_t half, struct instruction *instruction)
{
    unsigned operation = half >> 8 & 3; /* ADD, CMP, MOV, BX */
    unsigned from = half >> 3 & 15;
    unsigned to = (half & 7) | (half >> 4 & 8);
    instruction->switches_threads = operation == 2 && to == SP && from != FRAME_POINTER;
    if (operation == 3 && (half & 0x87) == 4) /* BXNS */
        instruction->flow = FLOW_EXCEPTION_RETURN;
    else if (operation == 3 || to == PC)
        instruction->flow = flow_through(from, operation == 3 && half & 0x80);
    else
        operate(instruction, operation == 1 ? NONE : to, from, operation == 2 ? NONE : to);
}

static void decode_narrow(uint32_t half, uint64_t at, struct instruction *instruction)
{
    instruction->size = 2;
    if (half >> 10 == 0x11)
        decode_high_registers(half, instruction);
    else if (half >> 8 == 0xbd || half >> 8 == 0xde) /* POP {PC}, UDF */
        instruction->flow = FLOW_RETURN;
    else if (half >> 8 == 0xbf && half & 15) /* IT */
        instruction->predicates = 4 - (unsigned)g_bit_nth_lsf(half, -1);
    else if ((half & 0xf500) == 0xb100) /* CBZ */
        instruction_aim(instruction, FLOW_BRANCH, USE_SHORT_JUMP,
                        at + 4 + ((half >> 3 & 0x40) | (half >> 2 & 0x3e)));
    else if (half >> 12 == 0xd && half >> 8 != 0xdf)
        instruction_aim(instruction, FLOW_BRANCH, USE_SHORT_JUMP,
                        at + 4 + (uint64_t)sign_extend(half << 1, 9));
    else if (half >> 11 == 0x1c)
        instruction_aim(instruction, FLOW_JUMP, USE_SHORT_JUMP,
                        at + 4 + (uint64_t)sign_extend(half << 1, 12));
    else if (half >> 11 == 0x14) /* ADR */
        instruction_aim(instruction, FLOW_NEXT, USE_ADDRESS,
                        (at & ~3ULL) + 4 + (half & 0xff) * 4ULL);
}

static void decode_wide_control(const struct section_code *code, uint32_t first, uint32_t second,
                                uint64_t at, struct instruction *instruction)
{
    uint32_t sign = first >> 10 & 1;
    uint32_t j1 = second >> 13 & 1;
    uint32_t j2 = second >> 11 & 1;
    bool is_call = second & 0x4000;
    if (second & 0x5000) { /* BL, BLX, B.W */
        uint32_t bits = sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 |
                        (first & 0x3ff) << 12 | (second & 0x7ff) << 1;
        instruction_aim(instruction, is_call ? FLOW_CALL : FLOW_JUMP, is_call ? USE_CALL : USE_JUMP,
                        (second & 0x1000 ? at : at & ~3ULL) + 4 + (uint64_t)sign_extend(bits, 25));
        uint32_t type = is_call ? R_ARM_THM_PC22 : R_ARM_THM_JUMP24;
        fixup_append(&instruction->fixup, code, type, 0xf7ff, 2);
        fixup_append(&instruction->fixup, code, type, is_call ? 0xfffe : 0xbffe, 2);
    } else if ((first >> 7 & 7) != 7) {
        uint32_t bits =
            sign << 20 | j2 << 19 | j1 << 18 | (first & 0x3f) << 12 | (second & 0x7ff) << 1;
        instruction_aim(instruction, FLOW_BRANCH, USE_SHORT_JUMP,
                        at + 4 + (uint64_t)sign_extend(bits, 21));
    } else if (first == 0xf3de) { /* SUBS PC, LR */
        instruction->flow = FLOW_EXCEPTION_RETURN;
    } else if ((first & 0xfff0) == 0xf380) { /* MSR */
        instruction->switches_threads = (second & 0xff) == PSP;
    } else if ((first & 0xffe0) == 0xf3e0) { /* MRS */
        operate(instruction, second >> 8 & 15, NONE, NONE);
    }
}

static void decode_wide_immediate(uint32_t first, uint32_t second, uint64_t at,
                                  struct instruction *instruction)
{
    unsigned to = second >> 8 & 15;
    bool is_move = (first & 0xfb70) == 0xf240;
    operate(instruction, to == PC ? NONE : to, is_move ? NONE : first & 15, NONE);
    uint64_t offset = (first >> 10 & 1) << 11 | (second >> 4 & 0x700) | (second & 0xff);
    if ((first & 0xfb5f) == 0xf20f) /* ADR */
        instruction_aim(instruction, FLOW_NEXT, USE_ADDRESS,
                        ((at & ~3ULL) + 4 + (first & 0x80 ? -offset : offset)) & ~1ULL);
}

/* VMOV and MRC, which ARM and Thumb encode alike. */
static void decode_coprocessor(uint32_t word, struct instruction *instruction)
{
    if ((word & 0x0f000010) == 0x0e000010)
        transfer(instruction, word >> 20 & 1, (word >> 12 & 15) == PC ? NONE : word >> 12 & 15,
                 NONE);
    if ((word & 0x0ff00000) == 0x0c500000)
        instruction->writes_link = (word >> 12 & 15) == LR || (word >> 16 & 15) == LR;
}

static void decode_wide(const struct section_code *code, uint32_t first, uint64_t at,
                        struct instruction *instruction)
{
    uint32_t second = code_halfword(code, at + 2);
    unsigned base = first & 15;
    unsigned data = second >> 12;
    unsigned to = second >> 8 & 15;
    bool is_load = first & 0x10;
    if ((first & 0xffd0) == 0xe810 || (first & 0xffd0) == 0xe990) { /* RFE */
        instruction->flow = FLOW_EXCEPTION_RETURN;
    } else if ((first & 0xfe40) == 0xe800) {
        transfer_many(instruction, is_load, second, base);
    } else if ((first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000) { /* TBB, TBH */
        instruction->flow = FLOW_RETURN;
    } else if ((first & 0xfe40) == 0xe840) { /* Pairs, and exclusive ones. */
        transfer(instruction, is_load, to == LR ? to : data, base);
    } else if (first >> 9 == 0x75 || first >> 9 == 0x7d) {
        operate(instruction, to == PC ? NONE : to, base, second & 15);
        instruction->writes_link |= first >> 7 == 0x1f7 && data == LR; /* A long multiplication. */
    } else if (first >> 11 == 0x1e && second & 0x8000) {
        decode_wide_control(code, first, second, at, instruction);
    } else if (first >> 11 == 0x1e) {
        decode_wide_immediate(first, second, at, instruction);
    } else if (first >> 9 == 0x7c && (data != PC || (first & 0x60) == 0x40)) {
        transfer(instruction, is_load, data, base);
    } else {
        decode_coprocessor(first << 16 | second, instruction);
    }
}

static void decode_arithmetic(uint32_t word, uint64_t at, struct instruction *instruction)
{
    unsigned operation = word >> 21 & 15;
    unsigned first = word >> 16 & 15;
    unsigned to = word >> 12 & 15;
    bool is_immediate = word >> 25 & 1;
    bool sets_flags = word >> 20 & 1;
    bool is_test = operation >> 2 == 2;
    if (!is_immediate && (word & 0x90) == 0x90 && word & 0x60) { /* Halfwords and pairs. */
        transfer(instruction, sets_flags || (word & 0x60) == 0x40, to, first);
    } else if ((!is_immediate && (word & 0x90) == 0x90) || (is_test && !sets_flags)) {
        /* Multiplications, MOVW, CLZ and the like. */
        instruction->writes_link = to == LR || (!is_immediate && first == LR);
    } else if (to == PC && !is_test) {
        instruction->flow = sets_flags ? FLOW_EXCEPTION_RETURN : flow_through(word & 15, false);
    } else {
        operate(instruction, is_test ? NONE : to, (operation & 13) == 13 ? NONE : first,
                is_immediate ? NONE : word & 15);
    }
    uint32_t rotation = (word >> 8 & 15) * 2;
    uint64_t offset = (word & 0xff) >> rotation | (word & 0xff) << (-rotation & 31);
    if (is_immediate && first == PC && (operation == 2 || operation == 4) && to != PC) /* ADR */
        instruction_aim(instruction, FLOW_NEXT, USE_ADDRESS,
                        (at + 8 + (operation == 2 ? -offset : offset)) & ~1ULL);
}

static void decode_branch(const struct section_code *code, uint32_t word, uint64_t at,
                          struct instruction *instruction)
{
    bool exchanges = word >> 28 == 15;
    bool is_call = word >> 24 & 1 || exchanges;
    instruction_aim(instruction, is_call ? FLOW_CALL : FLOW_JUMP, is_call ? USE_CALL : USE_JUMP,
                    at + 8 + (uint64_t)sign_extend(word << 2, 26) +
                        (exchanges ? word >> 23 & 2 : 0));
    fixup_append(&instruction->fixup, code,
                 is_call && !instruction->is_conditional ? R_ARM_CALL : R_ARM_JUMP24,
                 (exchanges ? 0xeb000000 : word & 0xff000000) | 0xfffffe, 4);
}

static void decode_arm(const struct section_code *code, uint64_t at,
                       struct instruction *instruction)
{
    uint32_t word = code_word(code, at);
    unsigned class = word >> 25 & 7;
    bool is_load = word >> 20 & 1;
    instruction->is_conditional = word >> 28 < 14;
    if (class == 5)
        decode_branch(code, word, at, instruction);
    else if ((word & 0xfe50ffff) == 0xf8100a00 || (word & 0x0e508000) == 0x08508000 ||
             (word & 0x0fffffff) == 0x0160006e) /* RFE, LDM {PC}^, ERET */
        instruction->flow = FLOW_EXCEPTION_RETURN;
    else if (word >> 28 == 15)
        return;
    else if ((word & 0x0fffffd0) == 0x012fff10) /* BX, BLX */
        instruction->flow = flow_through(word & 15, word & 0x20);
    else if (class < 2)
        decode_arithmetic(word, at, instruction);
    else if (class == 3 && word & 0x10) /* Extensions, divisions and the like. */
        instruction->writes_link = (word >> 12 & 15) == LR || (word >> 16 & 15) == LR;
    else if (class < 4)
        transfer(instruction, is_load, word >> 12 & 15, word >> 16 & 15);
    else if (class == 4)
        transfer_many(instruction, is_load, word, word >> 16 & 15);
    else
        decode_coprocessor(word, instruction);
}

static void decode(const struct section_code *code, uint64_t at, struct instruction *instruction)
{
    uint32_t half = code_halfword(code, at);
    if (!code->is_thumb)
        decode_arm(code, at, instruction);
    else if (half >> 11 < 0x1d)
        decode_narrow(half, at, instruction);
    else
        decode_wide(code, half, at, instruction);
}

/* Returns where the literal is that an instruction loads into `to`, or else the section's size. */
static uint64_t find_literal(const struct section_code *code, uint64_t at, unsigned to)
{
    uint32_t half = code_halfword(code, at);
    uint32_t word = code->is_thumb ? half << 16 | code_halfword(code, at + 2) : code_word(code, at);
    uint64_t pc = (at & ~3ULL) + (code->is_thumb ? 4 : 8);
    if (code->is_thumb && half >> 8 == (0x48 | to) && to < 8)
        return pc + (half & 0xff) * 4ULL;
    bool is_load =
        code->is_thumb ? (word & 0xff7f0000) == 0xf85f0000 : (word & 0x0f7f0000) == 0x051f0000;
    if (!is_load || (word >> 12 & 15) != to)
        return code->size;
    return word >> 23 & 1 ? pc + (word & 0xfff) : pc - (word & 0xfff);
}

/* Position-independent code adds the PC to a literal, whose load may be anywhere near. */
static void find_addresses(const struct section_code *code, uint64_t at, GArray *targets)
{
    uint32_t bits = code->is_thumb ? code_halfword(code, at) : code_word(code, at);
    if (code->is_thumb ? (bits & 0xff78) != 0x4478 : (bits & 0x0fff0ff0) != 0x008f0000)
        return;
    unsigned from = code->is_thumb ? (bits & 7) | (bits >> 4 & 8) : bits & 15;
    unsigned step = code->is_thumb ? 2 : 4;
    for (uint64_t load = at - MIN(at, LITERAL_REACH); load < MIN(at + LITERAL_REACH, code->size);
         load += step) {
        uint64_t literal = find_literal(code, load, from);
        if (literal >= code->size || code->is_relocated[literal])
            continue;
        uint64_t target = (at + 2ULL * step + (uint64_t)(int32_t)code_word(code, literal)) & ~1ULL;
        g_array_append_val(targets, target);
    }
}

/* ---- Values: section 6.5 of the AAPCS ---- */

enum {
    CORE_REGISTERS = 4,
    SINGLE_REGISTERS = 16,
};

/* If it goes in VFP registers, returns the size of its members. Otherwise 0. */
static unsigned float_member_size(const struct call_layout *layout, const struct ctype *type)
{
    bool is_hard = layout->flags & EF_ARM_ABI_FLOAT_HARD && !layout->is_variadic;
    return is_hard && !type->is_indirect ? homogeneous_float_size(type) : 0;
}

/* They are saved as doubles. */
static void add_floats(const struct call_layout *layout, unsigned single, uint64_t size,
                       unsigned member_size, struct value_place *place)
{
    for (uint64_t at = single * 4ULL; size > 0; size -= member_size, at += member_size)
        place_add(place, CONTRAIL_FROM_FLOATS,
                  layout->is_big_endian && member_size == 4 ? at ^ 4 : at, member_size);
}

/* Takes the lowest run of registers that is free, or else makes them all unavailable. */
static bool take_floats(struct call_layout *layout, uint64_t size, unsigned member_size,
                        struct value_place *place)
{
    for (unsigned first = 0; first + size / 4 <= SINGLE_REGISTERS; first += member_size / 4) {
        uint32_t run = ((1U << size / 4) - 1) << first;
        if (!(layout->floats & run)) {
            layout->floats |= run;
            add_floats(layout, first, size, member_size, place);
            return true;
        }
    }
    layout->floats = UINT32_MAX;
    return false;
}

static void place_result(struct call_layout *layout, const struct ctype *type,
                         struct value_place *place)
{
    unsigned member_size = float_member_size(layout, type);
    if (member_size)
        add_floats(layout, 0, type->size, member_size, place);
    else if ((place->is_indirect =
                  type->is_indirect || (ctype_is_aggregate(type) && type->size > 4)))
        layout_take_words(layout, type, CORE_REGISTERS, place);
    else
        layout_return_words(layout, type, place);
}

static void place_parameter(struct call_layout *layout, const struct ctype *type,
                            struct value_place *place)
{
    unsigned member_size = float_member_size(layout, type);
    if (member_size && take_floats(layout, type->size, member_size, place))
        return;
    bool is_doubly_aligned = type->member_alignment >= 8;
    if (!member_size && is_doubly_aligned)
        layout_align_registers(layout, type, 2);
    bool fits = layout->integers * 4ULL + type->size <= CORE_REGISTERS * 4ULL;
    if (!member_size && !fits && layout->stack > 0)
        layout->integers = CORE_REGISTERS;
    if (is_doubly_aligned && (member_size || layout->integers == CORE_REGISTERS))
        layout_align_stack(layout, type, 8);
    layout_take_words(layout, type, member_size ? 0 : CORE_REGISTERS, place);
}

static bool place_register(const struct call_layout *layout, unsigned number, unsigned size,
                           struct value_place *place)
{
    if (number < CORE_REGISTERS && size <= 4)
        place_add_low(layout, place, CONTRAIL_FROM_INTEGERS, number * 4ULL, 4, size);
    else if (number - 64 < SINGLE_REGISTERS && size == 4)
        add_floats(layout, number - 64, 4, 4, place);
    else if (number - 256 < SINGLE_REGISTERS / 2 && size == 8)
        add_floats(layout, (number - 256) * 2, 8, 8, place);
    else
        return false;
    return true;
}

const struct processor processor_arm = {
    .machine = EM_ARM,
    .assembly = "arm.S",
    .max_alignment = 8,
    .interpret = interpret,
    .decode = decode,
    .find_addresses = find_addresses,
    .place_result = place_result,
    .place_parameter = place_parameter,
    .place_register = place_register,
};
