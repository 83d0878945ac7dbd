/* Signatures from C declarations. The target's compiler turns them into DWARF. */
#ifndef CONTRAIL_LINK_PLAN_DECLARATIONS_H
#define CONTRAIL_LINK_PLAN_DECLARATIONS_H

#include "link/driver/toolchain.h"
#include "link/elf/dwarf_types.h"

struct declaration_sources {
    char **headers;         /* Paths, or names for #include <>. */
    const char *preamble;   /* C text to go before them, or NULL. */
    GHashTable *prototypes; /* Function types as C text, by name. Or NULL. */
};

/* Looks for the declarations of `names`, which is a set. */
struct declarations *declarations_create(struct toolchain *toolchain,
                                         const struct declaration_sources *sources,
                                         GHashTable *names, GError **error);
void declarations_destroy(struct declarations *declarations);
DEFINE_AUTO(declarations)

/* NULL if there is none. */
struct signature *declarations_find(const struct declarations *declarations,
                                    struct type_reader *reader, const char *name);

#endif
