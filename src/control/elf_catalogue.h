/* The events that an executable declares, for the maps' names to be looked up in. */
#ifndef CONTRAIL_CONTROL_ELF_CATALOGUE_H
#define CONTRAIL_CONTROL_ELF_CATALOGUE_H

#include "symbols/symbols.h"

#include <maps/syntax/syntax.h>

struct elf_catalogue {
    struct contrail_catalogue catalogue;
    struct contrail_limits limits; /* Very high, if the file does not say. */
    GArray *subjects;              /* By id, less one. */
    GPtrArray *storage;
};

/* Fails if the file has no events, or does not say where they are. */
struct elf_catalogue *elf_catalogue_create(struct symbols *symbols, GError **error);
void elf_catalogue_destroy(struct elf_catalogue *catalogue);
DEFINE_AUTO(elf_catalogue)

#endif
