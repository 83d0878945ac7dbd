#include "symbols/elf_table.h"

Elf_Scn *elf_find_section(Elf *elf, Elf_Scn *section, GElf_Word type, GElf_Shdr *header)
{
    do {
        section = elf_nextscn(elf, section);
    } while (section && !(gelf_getshdr(section, header) && header->sh_type == type));
    return section;
}

/* A file with more than 65,279 sections has its symbols' sections in a table of their own. */
static Elf_Data *find_section_numbers(Elf *elf, Elf_Scn *table)
{
    GElf_Shdr header;
    Elf_Scn *numbers = elf_find_section(elf, NULL, SHT_SYMTAB_SHNDX, &header);
    return numbers && header.sh_link == elf_ndxscn(table) ? elf_getdata(numbers, NULL) : NULL;
}

struct elf_symbol *elf_read_symbols(Elf *elf, Elf_Scn *table, size_t *count)
{
    GElf_Shdr header;
    size_t section_count;
    Elf_Data *data = elf_getdata(table, NULL);
    *count = 0;
    if (!data || !gelf_getshdr(table, &header) || elf_getshdrnum(elf, &section_count) != 0)
        return NULL;
    Elf_Data *numbers = find_section_numbers(elf, table);
    size_t room = data->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
    struct elf_symbol *symbols = g_new(struct elf_symbol, room);
    GElf_Sym symbol;
    Elf32_Word number = 0;
    while (*count < room && gelf_getsymshndx(data, numbers, (int)*count, &symbol, &number)) {
        uint32_t section = symbol.st_shndx == SHN_XINDEX      ? number
                           : symbol.st_shndx >= SHN_LORESERVE ? SECTION_NONE
                                                              : symbol.st_shndx;
        symbols[(*count)++] = (struct elf_symbol){
            .name = elf_strptr(elf, header.sh_link, symbol.st_name) ?: "",
            .value = symbol.st_value,
            .size = symbol.st_size,
            .section = section < section_count ? section : SECTION_NONE,
            .type = GELF_ST_TYPE(symbol.st_info),
            .binding = GELF_ST_BIND(symbol.st_info),
            .other = symbol.st_other,
        };
    }
    return symbols;
}
