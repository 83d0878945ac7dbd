/*
 * The DWARF of one input. That of the linked file would not do: there, functions that have been
 * folded or discarded share an address, and static ones share a name.
 */
#ifndef CONTRAIL_LINK_ELF_DEBUG_INFO_H
#define CONTRAIL_LINK_ELF_DEBUG_INFO_H

#include "link/elf/object.h"

#include <elfutils/libdwfl.h>

/* A function of the source, whatever copies the compiler has made of it. */
struct source_function {
    Dwarf_Die die;
    const char *symbol;
    unsigned inlined_count;
    bool has_code;
    bool is_external;
};

struct debug_info {
    const struct elf_object *object; /* Borrowed. */
    Dwfl *session;
    Elf *elf;
    const char *producer;
    GPtrArray *functions;   /* struct source_function */
    GHashTable *by_origin;  /* The same, by the address of the DIE, */
    GHashTable *codeless;   /* and those that have no code by their symbol. */
    GHashTable *by_address; /* DIEs. */
    GHashTable *variables;  /* DIEs of those at file scope, by name. */
};

/* It is empty if the object has none. */
struct debug_info *debug_info_create(const struct elf_object *object);
void debug_info_destroy(struct debug_info *info);
DEFINE_AUTO(debug_info)

/* As the DWARF has it. */
uint64_t debug_info_address(const struct debug_info *info, const struct elf_symbol *symbol);

/* The definition of the code at a symbol, and its source. NULL if there is none. */
struct source_function *debug_info_find(const struct debug_info *info,
                                        const struct elf_symbol *symbol, Dwarf_Die *die);

#endif
