/* The symbols and DWARF of a linked program or shared library. The linker has relocated them. */
#ifndef CONTRAIL_LINK_LINKED_H
#define CONTRAIL_LINK_LINKED_H

#include "link/object.h"

#include <elfutils/libdw.h>

/* A function of the source, whatever copies the compiler has made of it. */
struct source_function {
    Dwarf_Die die;
    const char *symbol;
    char *source; /* The unit's file name, without its directory. */
    unsigned inlined_count;
    bool has_code;
};

struct linked {
    struct object *object;
    struct object *dynamic_object;
    GHashTable *defined; /* Symbols by name. A global one hides any local. */
    GHashTable *locals;  /* Arrays of symbols, by "source/name". */
    GHashTable *dynamic; /* The names that the dynamic loader sees. */

    int descriptor;
    Dwarf *dwarf;
    GHashTable *by_address;       /* Arrays of DIEs. */
    GHashTable *source_functions; /* By symbol, or if static by "source/symbol". */
    GHashTable *variables;        /* DIEs of those at file scope, by name. */
};

struct linked *linked_create(const char *path, GError **error);
void linked_destroy(struct linked *linked);
DEFINE_AUTO(linked)

/* It takes a pass over all the DWARF, and fills the last three tables. Later calls do nothing. */
void linked_index(struct linked *linked);

bool linked_defines(const struct linked *linked, const char *name);

/* Whether C++ exceptions can be caught in it. */
bool linked_has_exceptions(const struct linked *linked);

/* Finds the definition of a symbol, which came from an object made of `source`. */
bool linked_find(const struct linked *linked, const char *source, const struct elf_symbol *symbol,
                 Dwarf_Die *die);

struct source_function *linked_source_function(const struct linked *linked, Dwarf_Die *die);

#endif
