/* An ELF file's sections, symbols and relocations. */
#ifndef CONTRAIL_LINK_ELF_OBJECT_H
#define CONTRAIL_LINK_ELF_OBJECT_H

#include "base/auto.h"
#include "base/error.h"
#include "symbols/elf_table.h"

struct elf_section {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle;
    uint32_t relocations; /* These two are other sections, or 0. */
    uint32_t group;
};

struct relocation {
    uint32_t section; /* That it applies to. */
    uint32_t index;   /* Among that section's. */
    uint32_t symbol;
    uint32_t type;
    uint64_t offset; /* Within the section. */
    int64_t addend;  /* 0 where the processor keeps it in the bytes to be relocated. */
    bool is_by_name; /* And not by a section and an offset. */
};

struct elf_object {
    GBytes *bytes;
    Elf *elf;
    GElf_Ehdr header;
    struct elf_section *sections;
    size_t section_count;
    struct elf_symbol *symbols;
    size_t symbol_count;
    size_t symbol_table;
};

/* `table_type` is SHT_SYMTAB or SHT_DYNSYM. Returns NULL, for either, if it is not sound ELF. */
struct elf_object *elf_object_create(GBytes *bytes, uint32_t table_type);
void elf_object_destroy(struct elf_object *object);
DEFINE_AUTO(elf_object)

bool object_is_big_endian(const struct elf_object *object);
unsigned object_pointer_size(const struct elf_object *object);
bool object_has_section(const struct elf_object *object, const char *prefix);

/* NULL if the file does not hold them. */
const uint8_t *object_section_bytes(const struct elf_object *object, size_t section);

/* Any number may be asked about. */
bool object_holds_code(const struct elf_object *object, size_t section);

/* Whether the program runs or reads it, as opposed to an unwinder or a debugger. */
bool object_is_program_section(const struct elf_object *object, size_t section);

/* The name by which a linker keeps only one copy of the section, or NULL. */
const char *object_comdat_name(const struct elf_object *object, size_t section);

/* Within its section, and without the bit that marks Thumb code. */
uint64_t object_symbol_offset(const struct elf_object *object, const struct elf_symbol *symbol);
bool object_is_thumb(const struct elf_object *object, const struct elf_symbol *symbol);

/* Returns false past the last of those that apply to a section. */
bool object_read_relocation(const struct elf_object *object, uint32_t section, uint32_t index,
                            struct relocation *relocation);

#endif
