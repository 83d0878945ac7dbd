/* SPARC V8, as in LEON processors. */
#include "link/processors/processor.h"

enum {
    G1 = 1,
    O7 = 15,
    I7 = 31,
    OP3_OR = 0x02,
    OP3_JMPL = 0x38,
    OP3_RETT = 0x39, /* In V9 it is RETURN. */
    OP3_SAVE = 0x3c,
    OP3_RESTORE = 0x3d,
    ANNULLED_ALWAYS = 0x18,
    NOP = 0x01000000,
    ARGUMENT_REGISTERS = 6,
    RESULT_ADDRESS_AT = 64,
    FIRST_STACK_ARGUMENT = 92,
};

static bool is_operation(uint32_t word, unsigned op3)
{
    return word >> 30 == 2 && (word >> 19 & 63) == op3;
}

/* A tail call gives up its window in the delay slot, or puts its own return address back. */
static enum symbol_use use_of_call(const struct section_code *code, uint64_t at)
{
    uint32_t delayed = code_word(code, at + 4);
    return is_operation(delayed, OP3_RESTORE) ||
                   (is_operation(delayed, OP3_OR) && (delayed >> 25 & 31) == O7)
               ? USE_JUMP
               : USE_CALL;
}

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct section_code *code)
{
    struct relocation_meaning meaning = {.distance = relocation->addend, .size = 4};
    uint32_t type = relocation->type;
    if (type == R_SPARC_WDISP30 || type == R_SPARC_WPLT30) {
        meaning.use = use_of_call(code, relocation->offset);
        meaning.size = meaning.use == USE_JUMP ? 8 : 4; /* A linker may turn it into a branch. */
    } else if (type == R_SPARC_TLS_GD_CALL) {
        meaning.size = 8; /* A linker may put the delay slot first. */
    } else if (type == R_SPARC_WDISP22) {
        meaning.use = USE_JUMP;
    } else if (type == R_SPARC_WDISP19 || type == R_SPARC_WDISP16) {
        meaning.use = USE_SHORT_JUMP;
    } else if (type == R_SPARC_32 || type == R_SPARC_UA32 ||
               (type >= R_SPARC_HI22 && type <= R_SPARC_GOT22) ||
               (type >= R_SPARC_GOTDATA_HIX22 && type <= R_SPARC_GOTDATA_OP)) {
        meaning.use = USE_ADDRESS;
    }
    return meaning;
}

static bool reads(uint32_t word, unsigned number)
{
    bool is_arithmetic = word >> 30 == 2;
    unsigned op3 = word >> 19 & 63;
    if (word >> 31 == 0 || (is_arithmetic && op3 >= 0x34 && op3 <= OP3_RETT))
        return false;
    /* Code with no window of its own saves it on the stack. */
    bool is_store = !is_arithmetic && op3 == 4 && (word >> 14 & 31) != 14;
    return (word >> 14 & 31) == number || (!(word >> 13 & 1) && (word & 31) == number) ||
           (is_store && (word >> 25 & 31) == number);
}

static void follow_link(uint32_t word, struct instruction *instruction)
{
    bool is_for_tail_call = is_operation(word, OP3_OR) && (word >> 25 & 31) == G1;
    instruction->reads_link |= reads(word, O7) && !is_for_tail_call;
    instruction->reads_saved_link |= reads(word, I7);
    instruction->writes_link |=
        is_operation(word, OP3_SAVE) ||
        (word >> 31 && (word >> 25 & 31) == O7 && (word >> 19 & 0x1804) != 0x1804);
}

static void decode_branch(const struct section_code *code, uint32_t word, uint64_t at,
                          struct instruction *instruction)
{
    unsigned format = word >> 22 & 7;
    bool is_long = format == 2 || format == 6;
    if (!is_long && format != 1 && format != 5)
        return;
    instruction_aim(instruction, (word >> 25 & 15) == 8 ? FLOW_JUMP : FLOW_BRANCH,
                    is_long ? USE_JUMP : USE_SHORT_JUMP,
                    at + (uint64_t)sign_extend(word << 2, is_long ? 24 : 21));
    /* The assembler jumps over long padding, which may end where a function starts. */
    uint64_t after = at + 4;
    while (word >> 25 == ANNULLED_ALWAYS && after < instruction->target &&
           code_word(code, after) == NOP)
        after += 4;
    if (after == instruction->target && after > at + 4)
        *instruction = (struct instruction){
            .size = (unsigned)(after - at), .stack_read = NO_OFFSET, .frame_read = NO_OFFSET};
    else if (is_long)
        fixup_append(&instruction->fixup, code, R_SPARC_WDISP22, word & 0xffc00000, 4);
}

static void decode(const struct section_code *code, uint64_t at, struct instruction *instruction)
{
    uint32_t word = code_word(code, at);
    uint32_t delayed = code_word(code, at + 4);
    unsigned base = word >> 14 & 31;
    if (word >> 30 == 1) {
        enum symbol_use use = use_of_call(code, at);
        instruction_aim(instruction, use == USE_CALL ? FLOW_CALL : FLOW_RETURN, use,
                        at + (uint64_t)(int32_t)(word << 2));
        fixup_append(&instruction->fixup, code, R_SPARC_WDISP30, 1U << 30, 4);
    } else if (word >> 30 == 0) {
        decode_branch(code, word, at, instruction);
    } else if (is_operation(word, OP3_JMPL) || is_operation(word, OP3_RETT)) {
        instruction->flow = is_operation(delayed, OP3_RETT) && is_operation(word, OP3_JMPL) &&
                                    base != I7 && base != O7
                                ? FLOW_EXCEPTION_RETURN
                            : (word >> 25 & 31) == O7  ? FLOW_CALL
                            : base == I7 || base == O7 ? FLOW_RETURN
                                                       : FLOW_INDIRECT;
    }
    follow_link(word, instruction);
    if (instruction->flow >= FLOW_JUMP && instruction->flow != FLOW_CALL)
        follow_link(delayed, instruction);
}

/* ---- Values ---- */

static bool goes_by_address(const struct ctype *type)
{
    return ctype_is_aggregate(type) || type->size > 8;
}

static void place_result(struct call_layout *layout, const struct ctype *type,
                         struct value_place *place)
{
    bool is_complex = type->kind == CTYPE_COMPLEX;
    if ((place->is_indirect = goes_by_address(type) && !is_complex))
        place_add(place, CONTRAIL_FROM_STACK, RESULT_ADDRESS_AT, 4);
    else if ((is_complex || type->kind == CTYPE_FLOAT) && !layout->is_soft_float)
        place_add(place, CONTRAIL_FROM_FLOATS, 0, type->size);
    else if (type->size <= 16)
        layout_return_words(layout, type, place);
}

static void place_parameter(struct call_layout *layout, const struct ctype *type,
                            struct value_place *place)
{
    layout->stack = MAX(layout->stack, FIRST_STACK_ARGUMENT);
    place->is_indirect = goes_by_address(type);
    layout_take_words(layout, type, ARGUMENT_REGISTERS, place);
}

/* A function that takes a window knows them as its own inputs. */
static bool place_register(const struct call_layout *layout, unsigned number, unsigned size,
                           struct value_place *place)
{
    uint64_t index = number - (number >= 24 ? 24 : 8);
    if (index >= ARGUMENT_REGISTERS || size > 4)
        return false;
    place_add_low(layout, place, CONTRAIL_FROM_INTEGERS, index * 4, 4, size);
    return true;
}

const struct processor processor_sparc = {
    .machine = EM_SPARC,
    .assembly = "sparc.S",
    .max_alignment = 8,
    .interpret = interpret,
    .decode = decode,
    .place_result = place_result,
    .place_parameter = place_parameter,
    .place_register = place_register,
};
