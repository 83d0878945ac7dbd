#include "link/elf/object_edit.h"

struct object_edit {
    const struct elf_object *object;
    GByteArray *bytes;   /* With the changes that need no more room. NULL before the first. */
    GArray *new_symbols; /* They are global, so they go last and the others keep their numbers. */
    GHashTable *symbol_numbers; /* Of those, by name. */
    GHashTable *relocations;    /* All those of each section that has a change. */
};

struct object_edit *object_edit_create(const struct elf_object *object)
{
    struct object_edit *edit = g_new(struct object_edit, 1);
    *edit = (struct object_edit){
        .object = object,
        .new_symbols = g_array_new(false, false, sizeof(struct elf_symbol)),
        .symbol_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .relocations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    return edit;
}

void object_edit_destroy(struct object_edit *edit)
{
    g_clear_pointer(&edit->bytes, g_byte_array_unref);
    g_array_unref(edit->new_symbols);
    g_hash_table_unref(edit->symbol_numbers);
    g_hash_table_unref(edit->relocations);
    g_free(edit);
}

/* ---- Writing fields ---- */

struct elf_image {
    const struct elf_object *object;
    GByteArray *bytes;
    GArray *headers; /* Of the sections, which are written last. */
};

static void put(struct elf_image *image, size_t offset, size_t size, uint64_t value)
{
    bool is_big_endian = object_is_big_endian(image->object);
    if (image->bytes->len < offset + size)
        g_byte_array_set_size(image->bytes, (guint)(offset + size));
    for (size_t i = 0; i < size; i++)
        image->bytes->data[offset + (is_big_endian ? size - 1 - i : i)] = (uint8_t)(value >> 8 * i);
}

#define IS_WIDE(image) (object_pointer_size((image)->object) == 8)
#define PUT_IN(image, start, type, field, value)                                                   \
    put(image, (start) + offsetof(type, field), sizeof((type *)0)->field, value)
#define PUT(image, start, type, field, value)                                                      \
    (IS_WIDE(image) ? PUT_IN(image, start, Elf64_##type, field, value)                             \
                    : PUT_IN(image, start, Elf32_##type, field, value))

static size_t entry_size(const struct elf_object *object, Elf_Type type)
{
    return gelf_fsize(object->elf, type, 1, EV_CURRENT);
}

/* An object with more than 65,279 sections has its symbols' sections in a table of their own. */
static size_t find_section_numbers(const struct elf_object *object)
{
    GElf_Shdr header;
    return elf_ndxscn(elf_find_section(object->elf, NULL, SHT_SYMTAB_SHNDX, &header));
}

/* `number` is where its entry is in that table, or 0. */
static void put_place(struct elf_image *image, size_t entry, size_t number,
                      const struct elf_symbol *symbol)
{
    bool is_far = symbol->section >= SHN_LORESERVE;
    PUT(image, entry, Sym, st_value, symbol->value);
    PUT(image, entry, Sym, st_size, symbol->size);
    PUT(image, entry, Sym, st_shndx, is_far ? SHN_XINDEX : symbol->section);
    if (number)
        put(image, number, 4, is_far ? symbol->section : 0);
}

/* ---- Changes ---- */

static GByteArray *changed_bytes(struct object_edit *edit)
{
    return edit->bytes = edit->bytes ?: g_bytes_unref_to_array(g_bytes_ref(edit->object->bytes));
}

static uint32_t add_symbol(struct object_edit *edit, struct elf_symbol symbol)
{
    changed_bytes(edit);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(edit->symbol_numbers, symbol.name));
    if (number == 0) {
        number = edit->object->symbol_count + edit->new_symbols->len;
        symbol.name = g_strdup(symbol.name);
        g_hash_table_insert(edit->symbol_numbers, (char *)symbol.name, GSIZE_TO_POINTER(number));
        g_array_append_val(edit->new_symbols, symbol);
    }
    return (uint32_t)number;
}

void object_edit_export(struct object_edit *edit, const struct elf_symbol *symbol, const char *name)
{
    struct elf_symbol alias = *symbol;
    alias.name = name;
    alias.size = 0; /* Tools that name addresses then prefer the original. */
    alias.other = (alias.other & ~3U) | STV_HIDDEN;
    add_symbol(edit, alias);
}

void object_edit_move(struct object_edit *edit, const struct elf_symbol *symbol,
                      const struct elf_symbol *place)
{
    const struct elf_object *object = edit->object;
    size_t index = (size_t)(symbol - object->symbols);
    size_t numbers = find_section_numbers(object);
    put_place(&(struct elf_image){object, changed_bytes(edit), NULL},
              object->sections[object->symbol_table].header.sh_offset +
                  index * entry_size(object, ELF_T_SYM),
              numbers ? object->sections[numbers].header.sh_offset + index * 4 : 0, place);
}

GArray *object_edit_relocations(const struct object_edit *edit, uint32_t section)
{
    GArray *relocations = g_hash_table_lookup(edit->relocations, GUINT_TO_POINTER(section));
    if (relocations)
        return g_array_ref(relocations);
    relocations = g_array_new(false, false, sizeof(struct relocation));
    struct relocation relocation;
    while (object_read_relocation(edit->object, section, relocations->len, &relocation))
        g_array_append_val(relocations, relocation);
    return relocations;
}

void object_edit_redirect(struct object_edit *edit, struct relocation_edit change, const char *name)
{
    struct relocation *relocation = &change.relocation;
    relocation->symbol = add_symbol(edit, (struct elf_symbol){.name = name});
    GArray *relocations = object_edit_relocations(edit, relocation->section);
    g_hash_table_insert(edit->relocations, GUINT_TO_POINTER(relocation->section), relocations);
    if (relocation->index == NEW_RELOCATION)
        g_array_append_vals(relocations, relocation, 1);
    else
        g_array_index(relocations, struct relocation, relocation->index) = *relocation;
    const GElf_Shdr *header = &edit->object->sections[relocation->section].header;
    if (relocation->offset + change.size <= header->sh_size)
        memcpy(edit->bytes->data + header->sh_offset + relocation->offset, change.bytes,
               change.size);
}

/* ---- The copy: tables that grow move to the end ---- */

static GElf_Shdr *header_of(const struct elf_image *image, size_t section)
{
    return &g_array_index(image->headers, GElf_Shdr, section);
}

static size_t append_room(struct elf_image *image, size_t size)
{
    put(image, image->bytes->len, -image->bytes->len % 8, 0);
    size_t start = image->bytes->len;
    memset(g_byte_array_set_size(image->bytes, (guint)(start + size))->data + start, 0, size);
    return start;
}

/* Returns the offset of the new bytes. */
static size_t grow_section(struct elf_image *image, size_t section, size_t extra_size)
{
    GElf_Shdr *header = header_of(image, section);
    size_t start = append_room(image, header->sh_size + extra_size);
    memcpy(image->bytes->data + start, image->bytes->data + header->sh_offset, header->sh_size);
    header->sh_offset = start;
    header->sh_size += extra_size;
    return start + header->sh_size - extra_size;
}

/* Returns where they start within the table. */
static size_t append_strings(struct elf_image *image, size_t table, const GString *strings)
{
    size_t start = grow_section(image, table, strings->len);
    memcpy(image->bytes->data + start, strings->str, strings->len);
    return start - header_of(image, table)->sh_offset;
}

static void write_symbols(struct elf_image *image, const GArray *new_symbols)
{
    const struct elf_object *object = image->object;
    const struct elf_symbol *symbols = (void *)new_symbols->data;
    size_t count = new_symbols->len;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_len(names, symbols[i].name, (gssize)strlen(symbols[i].name) + 1);
    size_t name = append_strings(image, header_of(image, object->symbol_table)->sh_link, names);
    size_t entry = grow_section(image, object->symbol_table, count * entry_size(object, ELF_T_SYM));
    size_t numbers = find_section_numbers(object);
    numbers = numbers ? grow_section(image, numbers, count * 4) : 0;
    for (size_t i = 0; i < count; i++, entry += entry_size(object, ELF_T_SYM)) {
        PUT(image, entry, Sym, st_name, name);
        PUT(image, entry, Sym, st_info, GELF_ST_INFO(STB_GLOBAL, symbols[i].type));
        PUT(image, entry, Sym, st_other, symbols[i].other);
        put_place(image, entry, numbers ? numbers + 4 * i : 0, &symbols[i]);
        name += strlen(symbols[i].name) + 1;
    }
}

static size_t add_relocation_table(struct elf_image *image, uint32_t section)
{
    const struct elf_object *object = image->object;
    bool has_addends = object->header.e_machine != EM_ARM;
    uint32_t group = object->sections[section].group;
    g_autoptr(GString) name = g_string_new(has_addends ? ".rela" : ".rel");
    g_string_append_printf(name, "%s%c", object->sections[section].name, '\0');
    size_t names;
    elf_getshdrstrndx(object->elf, &names);
    GElf_Shdr header = {
        .sh_name = (uint32_t)append_strings(image, names, name),
        .sh_type = has_addends ? SHT_RELA : SHT_REL,
        .sh_flags = SHF_INFO_LINK | (group ? SHF_GROUP : 0),
        .sh_link = (uint32_t)object->symbol_table,
        .sh_info = section,
        .sh_addralign = object_pointer_size(object),
        .sh_entsize = entry_size(object, has_addends ? ELF_T_RELA : ELF_T_REL),
    };
    if (group)
        put(image, grow_section(image, group, 4), 4, image->headers->len);
    g_array_append_val(image->headers, header);
    return image->headers->len - 1;
}

static int compare_offsets(const void *left, const void *right)
{
    uint64_t a = ((const struct relocation *)left)->offset;
    uint64_t b = ((const struct relocation *)right)->offset;
    return (a > b) - (a < b);
}

static void write_relocations(struct elf_image *image, uint32_t section, GArray *changed)
{
    g_autoptr(GArray) relocations = g_array_copy(changed);
    struct relocation *all = (void *)relocations->data;
    if (all[relocations->len - 1].index == NEW_RELOCATION)
        g_array_sort(relocations, compare_offsets);
    size_t table =
        image->object->sections[section].relocations ?: add_relocation_table(image, section);
    GElf_Shdr *header = header_of(image, table);
    size_t size = entry_size(image->object, header->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL);
    header->sh_size = size * relocations->len;
    header->sh_offset = append_room(image, header->sh_size);
    for (size_t i = 0, entry = header->sh_offset; i < relocations->len; i++, entry += size) {
        PUT(image, entry, Rela, r_offset, all[i].offset);
        PUT(image, entry, Rela, r_info,
            IS_WIDE(image) ? ELF64_R_INFO(all[i].symbol, all[i].type)
                           : ELF32_R_INFO(all[i].symbol, all[i].type));
        if (header->sh_type == SHT_RELA)
            PUT(image, entry, Rela, r_addend, (uint64_t)all[i].addend);
    }
}

static void write_headers(struct elf_image *image)
{
    size_t count = image->headers->len;
    size_t size = entry_size(image->object, ELF_T_SHDR);
    size_t entry = append_room(image, count * size);
    PUT(image, 0, Ehdr, e_shoff, entry);
    PUT(image, 0, Ehdr, e_shnum, count < SHN_LORESERVE ? count : 0);
    header_of(image, 0)->sh_size = count < SHN_LORESERVE ? 0 : count;
    for (size_t i = 0; i < count; i++, entry += size) {
        const GElf_Shdr *header = header_of(image, i);
#define PUT_HEADER(field) PUT(image, entry, Shdr, field, header->field)
        PUT_HEADER(sh_name), PUT_HEADER(sh_type), PUT_HEADER(sh_flags), PUT_HEADER(sh_addr);
        PUT_HEADER(sh_offset), PUT_HEADER(sh_size), PUT_HEADER(sh_link), PUT_HEADER(sh_info);
        PUT_HEADER(sh_addralign), PUT_HEADER(sh_entsize);
    }
}

GBytes *object_edit_write(const struct object_edit *edit)
{
    if (!edit->bytes)
        return NULL;
    const struct elf_object *object = edit->object;
    g_autoptr(GArray) headers = g_array_new(false, false, sizeof(GElf_Shdr));
    for (size_t i = 0; i < object->section_count; i++)
        g_array_append_val(headers, object->sections[i].header);
    struct elf_image image = {
        object, g_byte_array_append(g_byte_array_new(), edit->bytes->data, edit->bytes->len),
        headers};
    write_symbols(&image, edit->new_symbols);
    for (uint32_t i = 0; i < object->section_count; i++) {
        GArray *relocations = g_hash_table_lookup(edit->relocations, GUINT_TO_POINTER(i));
        if (relocations)
            write_relocations(&image, i, relocations);
    }
    write_headers(&image);
    return g_byte_array_free_to_bytes(image.bytes);
}
