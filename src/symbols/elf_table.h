/* The one walk over an ELF file's symbol table. */
#ifndef CONTRAIL_SYMBOLS_ELF_TABLE_H
#define CONTRAIL_SYMBOLS_ELF_TABLE_H

#include <gelf.h>
#include <glib.h>
#include <stdint.h>

#define SECTION_NONE UINT32_MAX

struct elf_symbol {
    const char *name;
    uint64_t value;
    uint64_t size;
    uint32_t section; /* 0 if it is undefined, and SECTION_NONE if it is absolute or common. */
    uint8_t type;
    uint8_t binding;
    uint8_t other;
};

/* The next section of this type after `section`, or the first after NULL. NULL at the end. */
Elf_Scn *elf_find_section(Elf *elf, Elf_Scn *section, GElf_Word type, GElf_Shdr *header);

/* All of a SHT_SYMTAB or SHT_DYNSYM section, by number. `table` may be NULL. Use g_free(). */
struct elf_symbol *elf_read_symbols(Elf *elf, Elf_Scn *table, size_t *count);

#endif
