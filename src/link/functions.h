/* Every function of a link, and every place that calls it or takes its address. */
#ifndef CONTRAIL_LINK_FUNCTIONS_H
#define CONTRAIL_LINK_FUNCTIONS_H

#include "link/inputs.h"
#include "link/linked.h"
#include "link/processor.h"

enum function_origin {
    FUNCTION_IN_OBJECT,
    FUNCTION_IN_SHARED_LIBRARY,
    FUNCTION_OF_LTO,
    FUNCTION_INLINED, /* Everywhere, so that it has no code of its own. */
};

struct reference {
    struct unit *unit;
    struct relocation relocation; /* With the addend that a symbol at the function's start needs. */
    enum use use;
    bool clears_word;
    bool is_inside; /* The compiler saw the definition, and may rely on its details. */
    bool is_in_code;
    bool is_vector; /* An entry of a Cortex-M's table of exception handlers. */
};

struct function {
    enum function_origin origin;
    struct unit *unit;               /* NULL if it is not known. */
    const struct elf_symbol *symbol; /* The one to call it by. NULL if it is inlined. */
    GPtrArray *names;                /* Its symbols. There is at least one. */
    bool is_foreign;                 /* It comes with the toolchain or the recorder. */
    bool has_neighbours;             /* Other functions share its section. */
    uint64_t begin;                  /* Within its section. */
    uint64_t end;

    GArray *references;
    unsigned resolved_calls; /* By the assembler, so that there is no relocation. */
    unsigned resolved_addresses;
    const char *clone; /* One of the compiler's specialised copies of it, or NULL. */

    GPtrArray *callees;
    GPtrArray *tail_callees;
    const struct function *visitor; /* For searches of the call graph. */
};

struct functions {
    GPtrArray *all;
    GHashTable *globals;          /* By name. NULL for what is not a function. */
    const char *console_function; /* That the wrappers will call, or NULL. For the caller to set. */
    bool has_lto;
    bool is_instrumented; /* With -finstrument-functions, and it has no hooks of its own. */
};

struct functions *functions_create(const struct inputs *inputs, const struct linked *linked,
                                   const struct processor *processor);
void functions_destroy(struct functions *functions);
DEFINE_AUTO(functions)

struct code function_code(const struct function *function);

static inline const struct reference *function_reference(const struct function *function,
                                                         size_t index)
{
    return &g_array_index(function->references, struct reference, index);
}

/* The name in the source: demangled, and without the suffix of a clone. */
char *symbol_source_name(const char *symbol, bool with_parameters);

/* Whether generated code can name it. */
bool symbol_is_plain(const char *name);

#endif
