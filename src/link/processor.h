/* What the linker knows of each processor. Any that is not listed gets calls between objects. */
#ifndef CONTRAIL_LINK_PROCESSOR_H
#define CONTRAIL_LINK_PROCESSOR_H

#include "link/ctype.h"
#include "link/object.h"

enum use {
    USE_NONE,
    USE_CALL,
    USE_JUMP,       /* A tail call. */
    USE_SHORT_JUMP, /* It could not reach a wrapper. */
    USE_ADDRESS,
};

struct code {
    const uint8_t *bytes; /* Of a whole section, or NULL. */
    uint64_t size;
    bool is_executable;
    bool is_big_endian;
    bool is_thumb;
    bool is_vectored; /* The function in question is in a table of exception handlers. */
};

struct relocation_meaning {
    enum use use;
    int64_t distance;    /* Of the target from the symbol. */
    bool is_in_the_word; /* The addend is the four bytes that are relocated. */
};

/* A use that the assembler has resolved, so that it has no relocation. */
typedef void resolved_use_handler(void *context, uint64_t from, uint64_t to, enum use use);

/* What a shim must know of a signature. */
struct call_shape {
    uint64_t stack_bytes;
    unsigned integer_results;
    unsigned float_results;
    const char *obstacle; /* Why it cannot be known, or NULL. */
};

#define MAY_BE_PACKED                                                                              \
    "a struct whose place depends on whether it is packed, which DWARF does not say"

struct processor {
    unsigned machine;
    unsigned max_alignment;
    bool result_address_is_first; /* A result in memory is like a first parameter that points to it.
                                   */
    bool structors_return_this;
    unsigned call_relocations[6]; /* For want of interpret(). */

    /* The rest is for those with shims. */
    const char *shims; /* A file in recorder/link. */
    const char *compile_flag;
    struct relocation_meaning (*interpret)(const struct relocation *relocation,
                                           const struct code *code);
    /* It may also report bytes that only look like such a use. */
    void (*find_resolved_uses)(const struct code *code, uint64_t begin, uint64_t end,
                               resolved_use_handler *handler, void *context);
    bool (*handles_exceptions)(const struct code *code, uint64_t begin, uint64_t end);
    /* The types are as they are passed: those that go by address are pointers. */
    struct call_shape (*shape_call)(const GElf_Ehdr *header, const struct ctype *result,
                                    const GPtrArray *parameters);
};

extern const struct processor processor_x86_64;
extern const struct processor processor_arm;
extern const struct processor processor_riscv;

const struct processor *processor_find(const GElf_Ehdr *header);

struct relocation_meaning processor_interpret(const struct processor *processor,
                                              const struct relocation *relocation,
                                              const struct code *code);

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

#endif
