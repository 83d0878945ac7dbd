#include "symbols/segments.h"

#include "symbols/elf_table.h"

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

GBytes *segments_write_core(const GArray *segments)
{
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                    G_BYTE_ORDER == G_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = (Elf64_Half)segments->len,
    };
    GString *file = g_string_new_len((const char *)&header, sizeof header);
    g_string_set_size(file, sizeof header + segments->len * sizeof(Elf64_Phdr));
    for (guint i = 0; i < segments->len; i++) {
        const struct segment *segment = &g_array_index(segments, struct segment, i);
        Elf64_Phdr program = {.p_type = PT_LOAD,
                              .p_flags = PF_R,
                              .p_offset = file->len,
                              .p_vaddr = segment->address,
                              .p_paddr = segment->address,
                              .p_filesz = segment->size,
                              .p_memsz = segment->size};
        memcpy(file->str + sizeof header + i * sizeof program, &program, sizeof program);
        g_string_append_len(file, (const char *)segment->bytes, (gssize)segment->size);
    }
    return g_string_free_to_bytes(file);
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

bool symbols_find_variable(const struct symbols *symbols, const char *name, uint64_t *address)
{
    Elf *elf = symbols_elf(symbols);
    GElf_Shdr header;
    size_t count;
    g_autofree struct elf_symbol *table =
        elf_read_symbols(elf, elf_find_section(elf, NULL, SHT_SYMTAB, &header), &count);
    for (size_t i = 0; i < count; i++) {
        /* Link-time optimisation may add a suffix, such as ".lto_priv.0". */
        if (table[i].type == STT_OBJECT && table[i].section != 0 &&
            g_str_has_prefix(table[i].name, name) && strchr(".", table[i].name[strlen(name)])) {
            *address = table[i].value;
            return true;
        }
    }
    return false;
}
