/* What the linker knows of each processor: relocations, instructions, and where values are. */
#ifndef CONTRAIL_LINK_PROCESSORS_PROCESSOR_H
#define CONTRAIL_LINK_PROCESSORS_PROCESSOR_H

#include "base/bytes.h"
#include "link/elf/object.h"
#include "link/processors/convention.h"

enum symbol_use {
    USE_NONE,
    USE_CALL,
    USE_JUMP,       /* A tail call. */
    USE_SHORT_JUMP, /* It could not reach a wrapper. */
    USE_ADDRESS,
};

struct section_code {
    const uint8_t *bytes; /* NULL if the file does not hold them. */
    uint64_t size;
    const uint8_t *is_relocated; /* For each byte, whether a relocation starts there. */
    bool is_executable;
    bool is_big_endian;
    bool is_64_bit;
    bool is_thumb;
};

struct relocation_meaning {
    enum symbol_use use;
    int64_t distance;    /* Of the target from the symbol. */
    bool is_in_the_word; /* The addend is the four bytes that are relocated. */

    /* The bytes that a linker may change for it. */
    unsigned lead; /* They start so many before it. */
    unsigned size;
    bool may_shrink;
};

/* The relocation that a resolved use would have had, with the instruction as it would have been. */
struct fixup {
    uint32_t type; /* 0 if there is none that could reach a wrapper. */
    unsigned at;   /* Within the instruction. */
    int64_t addend;
    unsigned size;
    uint8_t bytes[8]; /* From `at`. */
};

enum control_flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* To the target, or the next. */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT,
    FLOW_RETURN,
    FLOW_EXCEPTION_RETURN,
};

#define NO_OFFSET INT32_MIN

struct instruction {
    unsigned size;
    enum control_flow flow;
    bool is_conditional;
    unsigned predicates; /* So many that follow are conditional. */

    enum symbol_use use; /* Of the target, or USE_NONE if there is none. */
    uint64_t target;
    struct fixup fixup;

    /* What it does with the return address. Saving it on the stack, and returning, do not count. */
    bool reads_link;
    bool writes_link;
    bool reads_saved_link;
    bool switches_threads; /* It loads a stack pointer, as the handler of a scheduler does. */

    /* For a processor whose calls push it. */
    int32_t pushes; /* Bytes, or NO_OFFSET if it cannot be told. */
    int32_t stack_read;
    int32_t frame_read;
    bool sets_frame;
};

struct processor {
    unsigned machine;
    const char *assembly; /* A file in recorder/link. */
    unsigned max_alignment;

    struct relocation_meaning (*interpret)(const struct relocation *relocation,
                                           const struct section_code *code);
    /* `instruction` comes as four bytes that do nothing. */
    void (*decode)(const struct section_code *code, uint64_t at, struct instruction *instruction);
    /* Optional: adds to `targets` what an instruction may take the address of, by a literal. */
    void (*find_addresses)(const struct section_code *code, uint64_t at, GArray *targets);

    void (*place_result)(struct call_layout *layout, const struct ctype *type,
                         struct value_place *place);
    void (*place_parameter)(struct call_layout *layout, const struct ctype *type,
                            struct value_place *place);
    /* For an argument register's number in DWARF. Returns false for any other. */
    bool (*place_register)(const struct call_layout *layout, unsigned number, unsigned size,
                           struct value_place *place);
};

extern const struct processor processor_aarch64;
extern const struct processor processor_arm;
extern const struct processor processor_powerpc;
extern const struct processor processor_riscv;
extern const struct processor processor_sparc;
extern const struct processor processor_x86_64;

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* These give 0 outside the section. */
static inline uint32_t code_word(const struct section_code *code, uint64_t at)
{
    return at < code->size && at + 4 <= code->size ? load_u32(code->bytes + at, code->is_big_endian)
                                                   : 0;
}

static inline uint32_t code_halfword(const struct section_code *code, uint64_t at)
{
    return at < code->size && at + 2 <= code->size ? load_u16(code->bytes + at, code->is_big_endian)
                                                   : 0;
}

static inline void instruction_aim(struct instruction *instruction, enum control_flow flow,
                                   enum symbol_use use, uint64_t target)
{
    instruction->flow = flow;
    instruction->use = use;
    instruction->target = target;
}

/* Adds `size` bytes to the fixup. */
static inline void fixup_append(struct fixup *fixup, const struct section_code *code, uint32_t type,
                                uint32_t bits, unsigned size)
{
    fixup->type = type;
    for (unsigned i = 0; i < size; i++)
        fixup->bytes[fixup->size++] =
            (uint8_t)(bits >> 8 * (code->is_big_endian ? size - 1 - i : i));
}

#endif
