#include "link/linked.h"

#include "link/archive.h"
#include "link/dwarf_types.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_DEPTH 256

static void destroy_source_function(void *element)
{
    g_free(((struct source_function *)element)->source);
    g_free(element);
}

static void index_symbols(struct linked *linked)
{
    const char *source = "";
    for (size_t i = 0; i < linked->object->symbol_count; i++) {
        struct elf_symbol *symbol = &linked->object->symbols[i];
        source = symbol->type == STT_FILE ? symbol->name : source;
        if (symbol->section == 0 || symbol->type == STT_FILE)
            continue;
        g_hash_table_insert(linked->defined, (char *)symbol->name, symbol);
        if (symbol->binding != STB_LOCAL || symbol->type != STT_FUNC)
            continue;
        g_autofree char *key = g_strconcat(source, "/", symbol->name, NULL);
        if (!g_hash_table_contains(linked->locals, key))
            g_hash_table_insert(linked->locals, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(linked->locals, key), symbol);
    }
    for (size_t i = 0; i < linked->dynamic_object->symbol_count; i++)
        g_hash_table_add(linked->dynamic, (char *)linked->dynamic_object->symbols[i].name);
}

struct linked *linked_create(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = map_file(path, error);
    struct object *object = bytes ? object_create(bytes, SHT_SYMTAB) : NULL;
    if (!object) {
        if (bytes)
            error_set(error, ERROR_UNSUPPORTED, "the command's output is not an ELF file");
        return NULL;
    }
    struct linked *linked = g_new(struct linked, 1);
    *linked = (struct linked){
        .object = object,
        .dynamic_object = object_create(bytes, SHT_DYNSYM),
        .defined = g_hash_table_new(g_str_hash, g_str_equal),
        .locals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                        (GDestroyNotify)g_ptr_array_unref),
        .dynamic = g_hash_table_new(g_str_hash, g_str_equal),
        .descriptor = open(path, O_RDONLY | O_CLOEXEC),
        .by_address = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                            (GDestroyNotify)g_array_unref),
        .source_functions =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_source_function),
        .variables = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    index_symbols(linked);
    return linked;
}

void linked_destroy(struct linked *linked)
{
    g_hash_table_unref(linked->defined);
    g_hash_table_unref(linked->locals);
    g_hash_table_unref(linked->dynamic);
    g_hash_table_unref(linked->by_address);
    g_hash_table_unref(linked->source_functions);
    g_hash_table_unref(linked->variables);
    dwarf_end(linked->dwarf);
    close(linked->descriptor);
    object_destroy(linked->object);
    object_destroy(linked->dynamic_object);
    g_free(linked);
}

bool linked_defines(const struct linked *linked, const char *name)
{
    return g_hash_table_contains(linked->defined, name);
}

bool linked_has_exceptions(const struct linked *linked)
{
    static const char personality[] = "__gxx_personality_v0";
    return linked_defines(linked, personality) ||
           g_hash_table_contains(linked->dynamic, personality);
}

static const char *symbol_of(Dwarf_Die *die)
{
    return die_string(die, DW_AT_linkage_name)
               ?: die_string(die, DW_AT_MIPS_linkage_name) ?: die_string(die, DW_AT_name) ?: "";
}

static char *source_of(Dwarf_Die *die)
{
    Dwarf_Die unit;
    return g_path_get_basename(dwarf_diename(dwarf_diecu(die, &unit, NULL, NULL)) ?: "");
}

struct source_function *linked_source_function(const struct linked *linked, Dwarf_Die *die)
{
    g_autofree char *source = source_of(die);
    const char *symbol = symbol_of(die);
    g_autofree char *key = die_has_flag(die, DW_AT_external)
                               ? g_strdup(symbol)
                               : g_strconcat(source, "/", symbol, NULL);
    struct source_function *function = g_hash_table_lookup(linked->source_functions, key);
    if (!function) {
        function = g_new(struct source_function, 1);
        *function = (struct source_function){*die, symbol, g_steal_pointer(&source), 0, false};
        g_hash_table_insert(linked->source_functions, g_steal_pointer(&key), function);
    }
    return function;
}

/* The low bit marks Thumb code. */
static uint64_t code_address(const struct linked *linked, uint64_t address)
{
    return linked->object->header.e_machine == EM_ARM ? address & ~1ULL : address;
}

static void index_function(struct linked *linked, Dwarf_Die *die)
{
    struct source_function *function = linked_source_function(linked, die);
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        start = code_address(linked, start);
        if (!g_hash_table_contains(linked->by_address, &start))
            g_hash_table_insert(linked->by_address, g_memdup2(&start, sizeof start),
                                g_array_new(false, false, sizeof *die));
        g_array_append_vals(g_hash_table_lookup(linked->by_address, &start), die, 1);
        function->has_code = true;
    }
}

static void index_children(struct linked *linked, Dwarf_Die *parent, unsigned depth)
{
    FOR_EACH_CHILD(die, parent)
    {
        int tag = dwarf_tag(&die);
        Dwarf_Die origin;
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))
            index_function(linked, &die);
        else if (tag == DW_TAG_inlined_subroutine &&
                 die_follow(&die, DW_AT_abstract_origin, &origin))
            linked_source_function(linked, &origin)->inlined_count++;
        else if (tag == DW_TAG_variable && depth == 0 && dwarf_diename(&die))
            g_hash_table_insert(linked->variables, (char *)dwarf_diename(&die),
                                g_memdup2(&die, sizeof die));
        if (depth < MAX_DEPTH && tag != DW_TAG_enumeration_type)
            index_children(linked, &die, depth + 1);
    }
}

void linked_index(struct linked *linked)
{
    if (linked->dwarf || !(linked->dwarf = dwarf_begin(linked->descriptor, DWARF_C_READ)))
        return;
    uint8_t kind;
    Dwarf_Die unit;
    Dwarf_Die split;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(linked->dwarf, at, &at, NULL, &kind, &unit, &split) == 0;)
        index_children(linked, kind == DW_UT_skeleton && split.addr ? &split : &unit, 0);
}

static bool find_at(const struct linked *linked, const struct elf_symbol *symbol, Dwarf_Die *die)
{
    uint64_t address = code_address(linked, symbol->value);
    const GArray *dies = g_hash_table_lookup(linked->by_address, &address);
    for (size_t i = dies ? dies->len : 0; i-- > 0;) {
        *die = g_array_index(dies, Dwarf_Die, i);
        if (g_str_equal(symbol_of(die), symbol->name))
            return true;
    }
    /* Otherwise it is an alias. Functions that the linker has discarded are all at 0. */
    return dies && address != 0;
}

/* Static functions of one name, from files of one name, may still be one function of a header. */
static bool find_among(const struct linked *linked, const GPtrArray *namesakes, Dwarf_Die *die)
{
    if (!find_at(linked, namesakes->pdata[0], die))
        return false;
    for (size_t i = 1; i < namesakes->len; i++) {
        Dwarf_Die other;
        if (!find_at(linked, namesakes->pdata[i], &other) || !dwarf_decl_file(die) ||
            g_strcmp0(dwarf_decl_file(die), dwarf_decl_file(&other)) != 0)
            return false;
    }
    return true;
}

bool linked_find(const struct linked *linked, const char *source, const struct elf_symbol *symbol,
                 Dwarf_Die *die)
{
    g_autofree char *local_key = g_strconcat(source, "/", symbol->name, NULL);
    const GPtrArray *namesakes = g_hash_table_lookup(linked->locals, local_key);
    const struct elf_symbol *global = g_hash_table_lookup(linked->defined, symbol->name);
    bool is_local = symbol->binding == STB_LOCAL;
    if (is_local ? namesakes && find_among(linked, namesakes, die)
                 : global && find_at(linked, global, die))
        return true;

    /* GCC gives no address to a function that it has found to be the same as another. */
    const struct source_function *function =
        g_hash_table_lookup(linked->source_functions, is_local ? local_key : symbol->name);
    if (!function || function->has_code || (namesakes && namesakes->len > 1))
        return false;
    *die = function->die;
    return true;
}
