#include "link/elf/object.h"

#include "base/bytes.h"

static void read_sections(struct elf_object *object, uint32_t table_type)
{
    size_t names = 0;
    if (elf_getshdrnum(object->elf, &object->section_count) != 0 ||
        elf_getshdrstrndx(object->elf, &names) != 0)
        object->section_count = 0;
    object->sections = g_new0(struct elf_section, object->section_count);
    for (size_t i = 0; i < object->section_count; i++) {
        struct elf_section *section = &object->sections[i];
        section->handle = elf_getscn(object->elf, i);
        gelf_getshdr(section->handle, &section->header);
        section->name = elf_strptr(object->elf, names, section->header.sh_name) ?: "";
        if (section->header.sh_type == table_type)
            object->symbol_table = i;
    }
}

/* A copy is made by writing into these, so they must lie where the headers say. */
static bool are_tables_sound(const struct elf_object *object)
{
    if (object->section_count > 0 &&
        object->header.e_shentsize != gelf_fsize(object->elf, ELF_T_SHDR, 1, EV_CURRENT))
        return false;
    for (size_t i = 0; i < object->section_count; i++) {
        const GElf_Shdr *header = &object->sections[i].header;
        if (header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL && header->sh_size > 0 &&
            !object_section_bytes(object, i))
            return false;
        if ((header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM) &&
            (header->sh_link >= object->section_count ||
             object->sections[header->sh_link].header.sh_type != SHT_STRTAB))
            return false;
    }
    return true;
}

static void link_to_others(struct elf_object *object, uint32_t section)
{
    const GElf_Shdr *header = &object->sections[section].header;
    if ((header->sh_type == SHT_REL || header->sh_type == SHT_RELA) &&
        header->sh_link == object->symbol_table && header->sh_info < object->section_count)
        object->sections[header->sh_info].relocations = section;
    for (size_t at = 4; header->sh_type == SHT_GROUP && at + 4 <= header->sh_size; at += 4) {
        uint32_t member =
            load_u32(object_section_bytes(object, section) + at, object_is_big_endian(object));
        if (member < object->section_count)
            object->sections[member].group = section;
    }
}

struct elf_object *elf_object_create(GBytes *bytes, uint32_t table_type)
{
    elf_version(EV_CURRENT);
    AUTO(elf_object) object = g_new(struct elf_object, 1);
    /* A member of an archive is aligned to two bytes only. */
    size_t size;
    const void *start = g_bytes_get_data(bytes, &size);
    bytes = (uintptr_t)start % 8 == 0 ? g_bytes_ref(bytes) : g_bytes_new(start, size);
    *object = (struct elf_object){.bytes = bytes,
                                  .elf = elf_memory((char *)g_bytes_get_data(bytes, NULL), size)};
    if (elf_kind(object->elf) != ELF_K_ELF || !gelf_getehdr(object->elf, &object->header))
        return NULL;
    read_sections(object, table_type);
    if (!are_tables_sound(object))
        return NULL;
    for (uint32_t i = 0; i < object->section_count; i++)
        link_to_others(object, i);
    if (object->symbol_table)
        object->symbols = elf_read_symbols(
            object->elf, object->sections[object->symbol_table].handle, &object->symbol_count);
    return g_steal_pointer(&object);
}

void elf_object_destroy(struct elf_object *object)
{
    elf_end(object->elf);
    g_bytes_unref(object->bytes);
    g_free(object->sections);
    g_free(object->symbols);
    g_free(object);
}

bool object_is_big_endian(const struct elf_object *object)
{
    return object->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

unsigned object_pointer_size(const struct elf_object *object)
{
    return object->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

bool object_has_section(const struct elf_object *object, const char *prefix)
{
    for (size_t i = 0; i < object->section_count; i++)
        if (g_str_has_prefix(object->sections[i].name, prefix))
            return true;
    return false;
}

const uint8_t *object_section_bytes(const struct elf_object *object, size_t section)
{
    const GElf_Shdr *header = &object->sections[section].header;
    size_t size;
    const uint8_t *start = g_bytes_get_data(object->bytes, &size);
    bool is_held = header->sh_type != SHT_NOBITS && header->sh_offset <= size &&
                   header->sh_size <= size - header->sh_offset;
    return is_held ? start + header->sh_offset : NULL;
}

bool object_holds_code(const struct elf_object *object, size_t section)
{
    return section < object->section_count &&
           object->sections[section].header.sh_flags & SHF_EXECINSTR &&
           object_section_bytes(object, section);
}

bool object_is_program_section(const struct elf_object *object, size_t section)
{
    static const char *const descriptive[] = {".eh_frame", ".sframe",      ".gcc_except_table",
                                              ".ARM.ex",   "__patchable_", "__mcount_loc"};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptive); i++)
        if (g_str_has_prefix(object->sections[section].name, descriptive[i]))
            return false;
    return object->sections[section].header.sh_flags & SHF_ALLOC &&
           object_section_bytes(object, section);
}

const char *object_comdat_name(const struct elf_object *object, size_t section)
{
    uint32_t group = object->sections[section].group;
    uint32_t signature = object->sections[group].header.sh_info;
    if (!group || signature >= object->symbol_count ||
        !(load_u32(object_section_bytes(object, group), object_is_big_endian(object)) & GRP_COMDAT))
        return NULL;
    return *object->symbols[signature].name ? object->symbols[signature].name
                                            : object->sections[section].name;
}

bool object_is_thumb(const struct elf_object *object, const struct elf_symbol *symbol)
{
    return object->header.e_machine == EM_ARM && symbol->type == STT_FUNC && symbol->value & 1;
}

uint64_t object_symbol_offset(const struct elf_object *object, const struct elf_symbol *symbol)
{
    bool has_base = object->header.e_type != ET_REL && symbol->section < object->section_count;
    return symbol->value - object_is_thumb(object, symbol) -
           (has_base ? object->sections[symbol->section].header.sh_addr : 0);
}

bool object_read_relocation(const struct elf_object *object, uint32_t section, uint32_t index,
                            struct relocation *relocation)
{
    const struct elf_section *target = &object->sections[section];
    const struct elf_section *table = &object->sections[target->relocations];
    Elf_Data *data = target->relocations ? elf_getdata(table->handle, NULL) : NULL;
    GElf_Rela entry = {0};
    GElf_Rel short_entry;
    if (table->header.sh_type == SHT_REL && gelf_getrel(data, (int)index, &short_entry))
        entry = (GElf_Rela){short_entry.r_offset, short_entry.r_info, 0};
    else if (!gelf_getrela(data, (int)index, &entry))
        return false;
    uint32_t symbol = GELF_R_SYM(entry.r_info);
    *relocation = (struct relocation){
        .section = section,
        .index = index,
        .symbol = symbol,
        .type = GELF_R_TYPE(entry.r_info),
        .offset = entry.r_offset - (object->header.e_type == ET_REL ? 0 : target->header.sh_addr),
        .addend = entry.r_addend,
        .is_by_name = symbol < object->symbol_count && object->symbols[symbol].type != STT_SECTION,
    };
    return symbol < object->symbol_count;
}
