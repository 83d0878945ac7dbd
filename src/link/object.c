#include "link/object.h"

#include <string.h>

struct new_relocation {
    struct relocation relocation;
    bool clears_word;
};

static void read_sections(struct object *object, uint32_t table_type)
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

/* An object with more than 65,279 sections has its symbols' sections in a table of their own. */
static size_t find_section_numbers(const struct object *object)
{
    for (size_t i = 0; i < object->section_count; i++)
        if (object->sections[i].header.sh_type == SHT_SYMTAB_SHNDX)
            return i;
    return 0;
}

static void read_symbols(struct object *object)
{
    const struct elf_section *table = &object->sections[object->symbol_table];
    Elf_Data *data = elf_getdata(table->handle, NULL);
    size_t numbers_section = find_section_numbers(object);
    Elf_Data *numbers =
        numbers_section ? elf_getdata(object->sections[numbers_section].handle, NULL) : NULL;
    size_t count = data ? data->d_size / gelf_fsize(object->elf, ELF_T_SYM, 1, EV_CURRENT) : 0;
    object->symbols = g_new(struct elf_symbol, count);
    GElf_Sym symbol;
    Elf32_Word number = 0;
    while (object->symbol_count < count &&
           gelf_getsymshndx(data, numbers, (int)object->symbol_count, &symbol, &number)) {
        uint32_t section = symbol.st_shndx == SHN_XINDEX      ? number
                           : symbol.st_shndx >= SHN_LORESERVE ? SECTION_NONE
                                                              : symbol.st_shndx;
        object->symbols[object->symbol_count++] = (struct elf_symbol){
            .name = elf_strptr(object->elf, table->header.sh_link, symbol.st_name) ?: "",
            .value = symbol.st_value,
            .size = symbol.st_size,
            .section = section < object->section_count ? section : SECTION_NONE,
            .type = GELF_ST_TYPE(symbol.st_info),
            .binding = GELF_ST_BIND(symbol.st_info),
            .other = symbol.st_other,
        };
    }
}

/* A copy is made by writing into these, so they must lie where the headers say. */
static bool are_tables_sound(const struct object *object)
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

struct object *object_create(GBytes *bytes, uint32_t table_type)
{
    elf_version(EV_CURRENT);
    AUTO(object) object = g_new(struct object, 1);
    /* A member of an archive is aligned to two bytes only. */
    size_t size;
    const void *start = g_bytes_get_data(bytes, &size);
    bytes = (uintptr_t)start % 8 == 0 ? g_bytes_ref(bytes) : g_bytes_new(start, size);
    *object = (struct object){
        .bytes = bytes,
        .elf = elf_memory((char *)g_bytes_get_data(bytes, NULL), size),
        .new_symbols = g_array_new(false, false, sizeof(struct elf_symbol)),
        .new_relocations = g_array_new(false, false, sizeof(struct new_relocation)),
        .new_symbol_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (elf_kind(object->elf) != ELF_K_ELF || !gelf_getehdr(object->elf, &object->header))
        return NULL;
    read_sections(object, table_type);
    if (!are_tables_sound(object))
        return NULL;
    if (object->symbol_table)
        read_symbols(object);
    return g_steal_pointer(&object);
}

void object_destroy(struct object *object)
{
    elf_end(object->elf);
    g_bytes_unref(object->bytes);
    g_free(object->sections);
    g_free(object->symbols);
    g_array_unref(object->new_symbols);
    g_array_unref(object->new_relocations);
    g_hash_table_unref(object->new_symbol_numbers);
    g_free(object);
}

bool object_is_big_endian(const struct object *object)
{
    return object->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

unsigned object_pointer_size(const struct object *object)
{
    return object->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

const uint8_t *object_section_bytes(const struct object *object, size_t section)
{
    const GElf_Shdr *header = &object->sections[section].header;
    return header->sh_type == SHT_NOBITS
               ? NULL
               : g_bytes_get_region(object->bytes, 1, header->sh_offset, header->sh_size);
}

bool object_read_relocation(const struct object *object, uint32_t table, uint32_t index,
                            struct relocation *relocation)
{
    const struct elf_section *section = &object->sections[table];
    Elf_Data *data = elf_getdata(section->handle, NULL);
    GElf_Rela entry = {0};
    GElf_Rel short_entry;
    if (section->header.sh_type == SHT_REL && gelf_getrel(data, (int)index, &short_entry))
        entry = (GElf_Rela){short_entry.r_offset, short_entry.r_info, 0};
    else if (!gelf_getrela(data, (int)index, &entry))
        return false;
    *relocation = (struct relocation){
        table,          index,         GELF_R_SYM(entry.r_info), GELF_R_TYPE(entry.r_info),
        entry.r_offset, entry.r_addend};
    return true;
}

/* New symbols are global, so they go last and the others keep their numbers. */
static uint32_t add_symbol(struct object *object, struct elf_symbol symbol)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(object->new_symbol_numbers, symbol.name));
    if (number == 0) {
        number = object->symbol_count + object->new_symbols->len;
        symbol.name = g_strdup(symbol.name);
        g_hash_table_insert(object->new_symbol_numbers, (char *)symbol.name,
                            GSIZE_TO_POINTER(number));
        g_array_append_val(object->new_symbols, symbol);
    }
    return (uint32_t)number;
}

void object_export(struct object *object, const struct elf_symbol *symbol, const char *name)
{
    struct elf_symbol alias = *symbol;
    alias.name = name;
    alias.size = 0; /* Tools that name addresses then prefer the original. */
    alias.other = (alias.other & ~3U) | STV_HIDDEN;
    add_symbol(object, alias);
}

void object_redirect(struct object *object, const struct relocation *relocation, const char *name,
                     bool clears_word)
{
    struct new_relocation change = {*relocation, clears_word};
    change.relocation.symbol = add_symbol(object, (struct elf_symbol){.name = name});
    g_array_append_val(object->new_relocations, change);
}

/* The file's bytes as they are changed. Tables that grow move to the end. */
struct copy {
    const struct object *object;
    GByteArray *bytes;
    bool is_wide;
};

static void put(struct copy *copy, size_t offset, size_t size, uint64_t value)
{
    bool is_big_endian = object_is_big_endian(copy->object);
    if (copy->bytes->len < offset + size)
        g_byte_array_set_size(copy->bytes, (guint)(offset + size));
    for (size_t i = 0; i < size; i++)
        copy->bytes->data[offset + (is_big_endian ? size - 1 - i : i)] = (uint8_t)(value >> 8 * i);
}

#define PUT_IN(copy, start, type, field, value)                                                    \
    put(copy, (start) + offsetof(type, field), sizeof((type *)0)->field, value)
#define PUT(copy, start, type, field, value)                                                       \
    ((copy)->is_wide ? PUT_IN(copy, start, Elf64_##type, field, value)                             \
                     : PUT_IN(copy, start, Elf32_##type, field, value))

/* Returns the offset of the new bytes, which are left for the caller to fill. */
static size_t grow_section(struct copy *copy, size_t section, size_t extra_size)
{
    const struct object *object = copy->object;
    size_t size = object->sections[section].header.sh_size;
    put(copy, copy->bytes->len, -copy->bytes->len % 8, 0);
    size_t start = copy->bytes->len;
    g_byte_array_append(copy->bytes, object_section_bytes(object, section), (guint)size);
    g_byte_array_set_size(copy->bytes, (guint)(start + size + extra_size));
    size_t header = object->header.e_shoff + section * object->header.e_shentsize;
    PUT(copy, header, Shdr, sh_offset, start);
    PUT(copy, header, Shdr, sh_size, size + extra_size);
    return start + size;
}

static void write_symbols(struct copy *copy)
{
    const struct object *object = copy->object;
    const struct elf_symbol *symbols = (void *)object->new_symbols->data;
    size_t count = object->new_symbols->len;
    size_t names_size = 0;
    for (size_t i = 0; i < count; i++)
        names_size += strlen(symbols[i].name) + 1;

    size_t names_section = object->sections[object->symbol_table].header.sh_link;
    size_t numbers_section = find_section_numbers(object);
    size_t entry_size = gelf_fsize(object->elf, ELF_T_SYM, 1, EV_CURRENT);
    size_t name = object->sections[names_section].header.sh_size;
    size_t names = grow_section(copy, names_section, names_size) - name;
    size_t entry = grow_section(copy, object->symbol_table, count * entry_size);
    size_t numbers = numbers_section ? grow_section(copy, numbers_section, count * 4) : 0;
    for (size_t i = 0; i < count; i++, entry += entry_size) {
        bool is_far = symbols[i].section >= SHN_LORESERVE;
        PUT(copy, entry, Sym, st_name, name);
        PUT(copy, entry, Sym, st_value, symbols[i].value);
        PUT(copy, entry, Sym, st_size, symbols[i].size);
        PUT(copy, entry, Sym, st_info, GELF_ST_INFO(STB_GLOBAL, symbols[i].type));
        PUT(copy, entry, Sym, st_other, symbols[i].other);
        PUT(copy, entry, Sym, st_shndx, is_far ? SHN_XINDEX : symbols[i].section);
        if (numbers)
            put(copy, numbers + 4 * i, 4, is_far ? symbols[i].section : 0);
        name += g_strlcpy((char *)copy->bytes->data + names + name, symbols[i].name,
                          strlen(symbols[i].name) + 1) +
                1;
    }
}

static void write_relocation(struct copy *copy, const struct new_relocation *change)
{
    const struct relocation *relocation = &change->relocation;
    const struct elf_section *sections = copy->object->sections;
    const GElf_Shdr *table = &sections[relocation->table].header;
    bool has_addend = table->sh_type == SHT_RELA;
    size_t entry =
        table->sh_offset + gelf_fsize(copy->object->elf, has_addend ? ELF_T_RELA : ELF_T_REL,
                                      relocation->index, EV_CURRENT);
    PUT(copy, entry, Rela, r_info,
        copy->is_wide ? ELF64_R_INFO(relocation->symbol, relocation->type)
                      : ELF32_R_INFO(relocation->symbol, relocation->type));
    if (has_addend)
        PUT(copy, entry, Rela, r_addend, (uint64_t)relocation->addend);
    if (change->clears_word)
        put(copy, sections[table->sh_info].header.sh_offset + relocation->offset, 4, 0);
}

GBytes *object_take_copy(struct object *object)
{
    if (object->new_symbols->len == 0)
        return NULL;
    struct copy copy = {object, g_bytes_unref_to_array(g_bytes_ref(object->bytes)),
                        object_pointer_size(object) == 8};
    write_symbols(&copy);
    for (size_t i = 0; i < object->new_relocations->len; i++)
        write_relocation(&copy, &g_array_index(object->new_relocations, struct new_relocation, i));
    g_array_set_size(object->new_symbols, 0);
    g_array_set_size(object->new_relocations, 0);
    g_hash_table_remove_all(object->new_symbol_numbers);
    return g_byte_array_free_to_bytes(copy.bytes);
}
