/* Code addresses to names and lines, from an ELF file of any architecture. */
#ifndef CONTRAIL_SYMBOLS_SYMBOLS_H
#define CONTRAIL_SYMBOLS_SYMBOLS_H

#include "base/auto.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Fails in a build without elfutils, and says that the feature needs it. */
bool symbols_require(const char *feature, GError **error);

struct symbols *symbols_create(const char *path, GError **error);
void symbols_destroy(struct symbols *symbols);
DEFINE_AUTO(symbols)

/*
 * Gives "function at file.c:12", as much of it as is known, or NULL. C++ names are demangled.
 * Any thread may ask. The text is borrowed until that thread's next call, for any file.
 */
const char *symbols_describe(struct symbols *symbols, uint64_t address);

/* Whether the address lies in code. It takes no lock. */
bool symbols_cover(const struct symbols *symbols, uint64_t address);

/* Position-independent code has addresses that count from where its first segment is loaded. */
bool symbols_is_relocatable(const struct symbols *symbols);
uint64_t symbols_base_address(const struct symbols *symbols);

/* In hexadecimal, or NULL if the file has none. */
const char *symbols_build_id(const struct symbols *symbols);
char *symbols_format_build_id(const uint8_t *bytes, size_t size);

/* For the other files of this directory. */
struct Elf *symbols_elf(const struct symbols *symbols);

#endif
