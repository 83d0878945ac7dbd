/* An ELF file's sections, symbols and relocations, and copies with relocations pointed elsewhere.
 */
#ifndef CONTRAIL_LINK_OBJECT_H
#define CONTRAIL_LINK_OBJECT_H

#include "base/auto.h"
#include "base/error.h"

#include <gelf.h>

struct elf_symbol {
    const char *name;
    uint64_t value;
    uint64_t size;
    uint32_t section; /* 0 if it is undefined, and SECTION_NONE if it is absolute or common. */
    uint8_t type;
    uint8_t binding;
    uint8_t other;
};

#define SECTION_NONE UINT32_MAX

struct elf_section {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle;
};

struct relocation {
    uint32_t table; /* The section that it is in, */
    uint32_t index; /* and its place there. */
    uint32_t symbol;
    uint32_t type;
    uint64_t offset;
    int64_t addend; /* 0 where the processor keeps it in the bytes to be relocated. */
};

struct object {
    GBytes *bytes;
    Elf *elf;
    GElf_Ehdr header;
    struct elf_section *sections;
    size_t section_count;
    struct elf_symbol *symbols;
    size_t symbol_count;
    size_t symbol_table;

    GArray *new_symbols;
    GArray *new_relocations;
    GHashTable *new_symbol_numbers;
};

/* `table_type` is SHT_SYMTAB or SHT_DYNSYM. Returns NULL, for either, if it is not sound ELF. */
struct object *object_create(GBytes *bytes, uint32_t table_type);
void object_destroy(struct object *object);
DEFINE_AUTO(object)

bool object_is_big_endian(const struct object *object);
unsigned object_pointer_size(const struct object *object);

/* NULL if the file does not hold them. */
const uint8_t *object_section_bytes(const struct object *object, size_t section);

/* Returns false past the last of a section of relocations. */
bool object_read_relocation(const struct object *object, uint32_t table, uint32_t index,
                            struct relocation *relocation);

/* Gives a local symbol a second name that other objects can use. */
void object_export(struct object *object, const struct elf_symbol *symbol, const char *name);

/* Points a relocation at another symbol. With `clears_word`, four bytes of addend become 0. */
void object_redirect(struct object *object, const struct relocation *relocation, const char *name,
                     bool clears_word);

/* Returns a copy with those changes, and forgets them. NULL if there are none. */
GBytes *object_take_copy(struct object *object);

#endif
