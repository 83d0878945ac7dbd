/* The contents of ELF files, by the addresses that they have on the target. */
#ifndef CONTRAIL_SYMBOLS_SEGMENTS_H
#define CONTRAIL_SYMBOLS_SEGMENTS_H

#include "symbols/symbols.h"

struct segment {
    uint64_t address;
    size_t size;
    const uint8_t *bytes; /* Borrowed from the file. */
};

/*
 * Appends the memory in a core file to a GArray of segments. Other bytes add nothing. It fails
 * only in a build without elfutils.
 */
bool segments_read_core(const uint8_t *bytes, size_t size, GArray *segments, GError **error);

/* A core file of just these segments. It names no processor. */
GBytes *segments_write_core(const GArray *segments);

/* Appends the sections that an executable loads. */
void symbols_add_sections(const struct symbols *symbols, GArray *segments);

/* Its size is 0 if there is no such section. */
struct segment symbols_find_section(const struct symbols *symbols, const char *name);

/* Returns false if the symbol table has no such variable. */
bool symbols_find_variable(const struct symbols *symbols, const char *name, uint64_t *address);

#endif
