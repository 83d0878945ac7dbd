/* AArch64, with the AAPCS64. */
#include "link/processors/processor.h"

enum {
    LR = 30,
    SP = 31,
    ARGUMENT_REGISTERS = 8,
    X8_AT = 64,
};

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct section_code *code G_GNUC_UNUSED)
{
    struct relocation_meaning meaning = {.distance = relocation->addend, .size = 4};
    uint32_t type = relocation->type;
    if (type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26)
        meaning.use = type == R_AARCH64_CALL26 ? USE_CALL : USE_JUMP;
    else if (type == R_AARCH64_CONDBR19 || type == R_AARCH64_TSTBR14)
        meaning.use = USE_SHORT_JUMP;
    else if (type == R_AARCH64_PREL32 || type == R_AARCH64_PREL64)
        meaning.use = relocation->is_by_name ? USE_ADDRESS : USE_NONE;
    else if (type >= R_AARCH64_ABS64 && type < R_AARCH64_TLSGD_ADR_PREL21)
        meaning.use = USE_ADDRESS;
    if (type == R_AARCH64_ABS64 || type == R_AARCH64_PREL64)
        meaning.size = 8;
    if (type == R_AARCH64_TLSGD_ADD_LO12_NC) /* With the call, and the NOP after it. */
        meaning.size = 12;
    return meaning;
}

static void decode_control(uint32_t word, uint64_t at, struct instruction *instruction)
{
    bool is_call = word >> 31;
    if ((word & 0x7c000000) == 0x14000000) {
        instruction_aim(instruction, is_call ? FLOW_CALL : FLOW_JUMP, is_call ? USE_CALL : USE_JUMP,
                        at + (uint64_t)sign_extend(word << 2, 28));
        fixup_append(&instruction->fixup, &(struct section_code){0},
                     is_call ? R_AARCH64_CALL26 : R_AARCH64_JUMP26, word & 0xfc000000, 4);
    } else if (word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000) { /* B.cond, CBZ, TBZ */
        instruction_aim(instruction, FLOW_BRANCH, USE_SHORT_JUMP,
                        at + (uint64_t)sign_extend(word >> 5 << 2, word >> 25 & 1 ? 16 : 21));
    } else if (word >> 25 == 0x6b) {
        static const enum control_flow flows[8] = {FLOW_INDIRECT, FLOW_CALL, FLOW_RETURN,
                                                   FLOW_RETURN, FLOW_EXCEPTION_RETURN};
        instruction->flow = flows[word >> 21 & 7];
    } else {
        instruction->reads_link = word == 0xd50320ff;                 /* XPACLRI */
        instruction->writes_link = (word & 0xfff0001f) == 0xd530001e; /* MRS */
    }
}

static void decode_transfer(uint32_t word, struct instruction *instruction)
{
    bool is_pair = (word >> 28 & 3) == 2;
    bool is_load = is_pair ? word >> 22 & 1 : word >> 22 & 3 || (word >> 28 & 3) == 1;
    bool has_link =
        !(word >> 26 & 1) && ((word & 31) == LR || (is_pair && (word >> 10 & 31) == LR));
    unsigned base = word >> 5 & 31;
    instruction->writes_link = has_link && is_load;
    /* x18 points to a shadow call stack. */
    instruction->reads_link = has_link && !is_load && base != SP && base != 18;
}

/* Instructions are little-endian even where data is not. */
static void decode(const struct section_code *code, uint64_t at, struct instruction *instruction)
{
    uint32_t word = at + 4 <= code->size ? load_u32(code->bytes + at, false) : 0;
    unsigned class = word >> 25 & 15;
    if (class >> 1 == 5) {
        decode_control(word, at, instruction);
    } else if ((class & 5) == 4) {
        decode_transfer(word, instruction);
    } else if ((class & 7) == 7) { /* Of floating point and vectors, only moves and conversions. */
        instruction->writes_link = (word & 31) == LR;
    } else {
        bool has_source = (class & 7) == 5 || ((word >> 23 & 7) > 1 && (word >> 23 & 7) != 5);
        bool has_second = (class & 7) == 5 && !(word >> 28 & 1);
        instruction->reads_link =
            (has_source && (word >> 5 & 31) == LR) || (has_second && (word >> 16 & 31) == LR);
        instruction->writes_link = (word & 31) == LR;
    }
    if ((word & 0x9f000000) == 0x10000000) /* ADR */
        instruction_aim(instruction, FLOW_NEXT, USE_ADDRESS,
                        at + (uint64_t)sign_extend((word >> 5 << 2) | (word >> 29 & 3), 21));
}

/* ---- Values: section 6.8 of the AAPCS64 ---- */

static void place_parameter(struct call_layout *layout, const struct ctype *type,
                            struct value_place *place)
{
    unsigned member_size = homogeneous_float_size(type);
    if (member_size && layout->floats + type->size / member_size <= ARGUMENT_REGISTERS) {
        while (place->size < type->size)
            place_add_low(layout, place, CONTRAIL_FROM_FLOATS, 16ULL * layout->floats++, 16,
                          member_size);
        return;
    }
    place->is_indirect = !member_size && type->size > 16;
    bool is_doubly_aligned = !place->is_indirect && type->member_alignment >= 16;
    if (member_size)
        layout->floats = ARGUMENT_REGISTERS;
    else if (is_doubly_aligned)
        layout_align_registers(layout, type, 2);
    if (!member_size && !place->is_indirect &&
        layout->integers * 8ULL + type->size > ARGUMENT_REGISTERS * 8ULL)
        layout->integers = ARGUMENT_REGISTERS;
    if (is_doubly_aligned && (member_size || layout->integers == ARGUMENT_REGISTERS))
        layout_align_stack(layout, type, 16);
    layout_take_words(layout, type, member_size ? 0 : ARGUMENT_REGISTERS, place);
}

static void place_result(struct call_layout *layout, const struct ctype *type,
                         struct value_place *place)
{
    struct call_layout unused = *layout;
    place_parameter(&unused, type, place);
    if (place->is_indirect || type->is_indirect) {
        *place = (struct value_place){.is_indirect = true};
        place_add(place, CONTRAIL_FROM_INTEGERS, X8_AT, 8);
    }
}

static bool place_register(const struct call_layout *layout, unsigned number, unsigned size,
                           struct value_place *place)
{
    if (number < ARGUMENT_REGISTERS && size <= 8)
        place_add_low(layout, place, CONTRAIL_FROM_INTEGERS, number * 8ULL, 8, size);
    else if (number - 64 < ARGUMENT_REGISTERS && size <= 16)
        place_add_low(layout, place, CONTRAIL_FROM_FLOATS, (number - 64) * 16ULL, 16, size);
    else
        return false;
    return true;
}

const struct processor processor_aarch64 = {
    .machine = EM_AARCH64,
    .assembly = "aarch64.S",
    .max_alignment = 16,
    .interpret = interpret,
    .decode = decode,
    .place_result = place_result,
    .place_parameter = place_parameter,
    .place_register = place_register,
};
