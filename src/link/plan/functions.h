/* Every function of a link, and every place that calls it or takes its address. */
#ifndef CONTRAIL_LINK_PLAN_FUNCTIONS_H
#define CONTRAIL_LINK_PLAN_FUNCTIONS_H

#include "link/driver/inputs.h"
#include "link/elf/linked.h"
#include "link/processors/disassembly.h"

enum function_origin {
    FUNCTION_IN_OBJECT,
    FUNCTION_IN_SHARED_LIBRARY,
    FUNCTION_OF_LTO,
    FUNCTION_INLINED, /* Everywhere, so that it has no code of its own. */
};

struct reference {
    struct input_unit *unit;
    struct link_function *from;  /* Or NULL. */
    struct relocation_edit edit; /* What would point it at a symbol. Of type 0 if nothing could. */
    enum symbol_use use;
    bool is_unwrapped; /* It escapes a --wrap of the recorder's, which its wrapper would not. */
    bool is_vector;    /* An entry of a Cortex-M's table of exception handlers. */
};

struct link_function {
    enum function_origin origin;
    struct input_unit *unit;         /* NULL if it is not known. */
    const struct elf_symbol *symbol; /* The one to call it by. NULL if it is inlined. */
    GPtrArray *names;                /* Its symbols. There is at least one. */
    bool is_foreign;                 /* It comes with the toolchain or the recorder. */
    bool is_recorder;
    bool is_resolver; /* Of an IFUNC, whose name it bears too. */
    uint64_t begin;   /* Within its section. */
    uint64_t end;

    GArray *references;
    GPtrArray *callees;
    GPtrArray *tail_callees;
    bool has_indirect_jump;
    bool returns_from_exception;
    bool switches_threads;
    bool is_instrumented; /* With -finstrument-functions. */
};

/* What is known of one object's code. */
struct unit_code {
    struct disassembly *disassembly; /* NULL if the processor is not one of ours. */
    GPtrArray *by_place;             /* Its functions, in order of section and offset. */
    GHashTable *discarded;           /* Sections of which the linker takes another object's copy. */
};

struct functions {
    const struct processor *processor; /* Or NULL. */
    GPtrArray *all;
    GHashTable *globals;        /* By name. NULL for what is not a function. */
    GHashTable *code;           /* struct unit_code, by unit. */
    GHashTable *inlined_counts; /* Of global functions, by symbol. */
    bool has_lto;
    bool is_instrumented; /* With -finstrument-functions, and it has no hooks of its own. */
};

/* `recorder_names` tells the recorder's functions from the user's own whose names start alike. */
struct functions *functions_create(const struct inputs *inputs, const struct linked *linked,
                                   GHashTable *recorder_names);
void functions_destroy(struct functions *functions);
DEFINE_AUTO(functions)

static inline const struct reference *function_reference(const struct link_function *function,
                                                         size_t index)
{
    return &g_array_index(function->references, struct reference, index);
}

/* The last function that starts at or before a place, or NULL. */
struct link_function *unit_code_find(const struct unit_code *code, uint32_t section,
                                     uint64_t offset);

bool function_has_name_like(const struct link_function *function, const char *glob);

/* The name in the source: demangled, and without the suffix of a clone. */
char *symbol_source_name(const char *symbol, bool with_parameters);

/* Whether C and assembly can name it. */
bool symbol_is_plain(const char *name);

#endif
