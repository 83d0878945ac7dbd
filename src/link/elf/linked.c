#include "link/elf/linked.h"

#include "os/file.h"

static void index_symbol(struct linked *linked, struct elf_symbol *symbol)
{
    char *name = (char *)symbol->name;
    if (symbol->section == 0) {
        g_hash_table_add(linked->undefined, name);
    } else if (symbol->type != STT_FILE) {
        if (!g_hash_table_contains(linked->defined, name))
            g_hash_table_insert(linked->defined, name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(linked->defined, name), symbol);
    }
}

struct linked *linked_create(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = file_load_own(path, error);
    if (!bytes)
        return NULL;
    struct elf_object *object = elf_object_create(bytes, SHT_SYMTAB);
    if (!object) {
        error_set(error, ERROR_UNSUPPORTED, "the command's output is not an ELF file");
        return NULL;
    }
    struct linked *linked = g_new(struct linked, 1);
    *linked = (struct linked){
        .object = object,
        .dynamic_object = elf_object_create(bytes, SHT_DYNSYM),
        .defined =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .undefined = g_hash_table_new(g_str_hash, g_str_equal),
        .dynamic = g_hash_table_new(g_str_hash, g_str_equal),
    };
    for (size_t i = 0; i < object->symbol_count; i++)
        index_symbol(linked, &object->symbols[i]);
    for (size_t i = 0; i < linked->dynamic_object->symbol_count; i++)
        g_hash_table_add(linked->dynamic, (char *)linked->dynamic_object->symbols[i].name);
    return linked;
}

void linked_destroy(struct linked *linked)
{
    g_hash_table_unref(linked->defined);
    g_hash_table_unref(linked->undefined);
    g_hash_table_unref(linked->dynamic);
    elf_object_destroy(linked->object);
    elf_object_destroy(linked->dynamic_object);
    g_free(linked);
}

const struct elf_symbol *linked_find(const struct linked *linked, const char *name)
{
    const GPtrArray *symbols = g_hash_table_lookup(linked->defined, name);
    return symbols ? symbols->pdata[symbols->len - 1] : NULL;
}

bool linked_mentions(const struct linked *linked, const char *name)
{
    return g_hash_table_contains(linked->defined, name) ||
           g_hash_table_contains(linked->undefined, name) ||
           g_hash_table_contains(linked->dynamic, name);
}
