#include "symbols/segments.h"

#include <gelf.h>

bool segments_read_core(const uint8_t *bytes, size_t size, GArray *segments,
                        G_GNUC_UNUSED GError **error)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes, size);
    GElf_Ehdr header;
    GElf_Phdr program;
    bool is_core = gelf_getehdr(elf, &header) && header.e_type == ET_CORE;
    for (int i = 0; is_core && gelf_getphdr(elf, i, &program); i++) {
        if (program.p_type != PT_LOAD || program.p_offset >= size)
            continue;
        /* A dump of a machine with no MMU may have physical addresses only. */
        struct segment segment = {program.p_vaddr ? program.p_vaddr : program.p_paddr,
                                  MIN(program.p_filesz, size - program.p_offset),
                                  bytes + program.p_offset};
        g_array_append_val(segments, segment);
    }
    elf_end(elf);
    return true;
}

static struct segment read_section(Elf_Scn *section, GElf_Shdr *header)
{
    Elf_Data *data = gelf_getshdr(section, header) ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return (struct segment){0};
    return (struct segment){header->sh_addr, data->d_size, data->d_buf};
}

void symbols_add_sections(const struct symbols *symbols, GArray *segments)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols_elf(symbols), section));) {
        GElf_Shdr header;
        struct segment segment = read_section(section, &header);
        if (segment.size > 0 && header.sh_flags & SHF_ALLOC)
            g_array_append_val(segments, segment);
    }
}

struct segment symbols_find_section(const struct symbols *symbols, const char *name)
{
    Elf *elf = symbols_elf(symbols);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        struct segment segment = read_section(section, &header);
        if (segment.size > 0 && g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
            return segment;
    }
    return (struct segment){0};
}
