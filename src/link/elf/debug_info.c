#include "link/elf/debug_info.h"

#include "base/heap.h"
#include "link/elf/dwarf_types.h"
#include "os/file.h"

#include <dwarf.h>

#define MAX_DEPTH 256

static const char *symbol_of(Dwarf_Die *die)
{
    return die_string(die, DW_AT_linkage_name)
               ?: die_string(die, DW_AT_MIPS_linkage_name) ?: die_string(die, DW_AT_name) ?: "";
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
    for (int depth = 0; depth < MAX_DEPTH && dwarf_hasattr(&die, DW_AT_abstract_origin); depth++)
        die_follow(&die, DW_AT_abstract_origin, &die);
    return die;
}

static struct source_function *add_source_function(struct debug_info *info, Dwarf_Die *die)
{
    Dwarf_Die origin = origin_of(*die);
    struct source_function *function = g_hash_table_lookup(info->by_origin, origin.addr);
    if (function)
        return function;
    function = g_new(struct source_function, 1);
    *function = (struct source_function){.die = origin,
                                         .symbol = symbol_of(&origin),
                                         .is_external = die_has_flag(&origin, DW_AT_external)};
    g_ptr_array_add(info->functions, function);
    g_hash_table_insert(info->by_origin, origin.addr, function);
    return function;
}

static void index_function(struct debug_info *info, Dwarf_Die *die)
{
    struct source_function *function = add_source_function(info, die);
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        start &= info->object->header.e_machine == EM_ARM ? ~1ULL : ~0ULL;
        if (start < end)
            g_hash_table_insert(info->by_address, heap_copy(&start, sizeof start),
                                heap_copy(die, sizeof *die));
        function->has_code = true;
    }
}

static void index_children(struct debug_info *info, Dwarf_Die *parent, unsigned depth)
{
    FOR_EACH_CHILD(die, parent)
    {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))
            index_function(info, &die);
        else if (tag == DW_TAG_inlined_subroutine)
            add_source_function(info, &die)->inlined_count++;
        else if (tag == DW_TAG_variable && depth == 0 && dwarf_diename(&die))
            g_hash_table_insert(info->variables, (char *)dwarf_diename(&die),
                                heap_copy(&die, sizeof die));
        if (depth < MAX_DEPTH && tag != DW_TAG_enumeration_type)
            index_children(info, &die, depth + 1);
    }
}

static int find_no_other_file(Dwfl_Module *module G_GNUC_UNUSED, void **data G_GNUC_UNUSED,
                              const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                              const char *path G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
                              GElf_Word crc G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
    return -1;
}

static Dwarf *open_dwarf(struct debug_info *info)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_other_file,
                                             .section_address = dwfl_offline_section_address};
    /* libdwfl relocates a copy of its own, and closes the file once it has taken it. */
    int fd = file_from_memory(info->object->bytes);
    info->session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_offline(info->session, "", "", fd);
    if (!module)
        file_close(fd);
    dwfl_report_end(info->session, NULL, NULL);
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    info->elf = dwarf_getelf(dwarf);
    return dwarf;
}

struct debug_info *debug_info_create(const struct elf_object *object)
{
    struct debug_info *info = g_new(struct debug_info, 1);
    *info = (struct debug_info){
        .object = object,
        .functions = g_ptr_array_new_with_free_func(g_free),
        .by_origin = g_hash_table_new(NULL, NULL),
        .codeless = g_hash_table_new(g_str_hash, g_str_equal),
        .by_address = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
        .variables = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    bool has_dwarf =
        object_has_section(object, ".debug_info") || object_has_section(object, ".zdebug_info");
    Dwarf *dwarf = has_dwarf ? open_dwarf(info) : NULL;
    uint8_t kind;
    Dwarf_Die unit;
    Dwarf_Die split;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, &kind, &unit, &split) == 0;) {
        Dwarf_Die *root = kind == DW_UT_skeleton && split.addr ? &split : &unit;
        info->producer = info->producer ?: die_string(root, DW_AT_producer);
        index_children(info, root, 0);
    }
    for (size_t i = 0; i < info->functions->len; i++) {
        struct source_function *function = info->functions->pdata[i];
        if (!function->has_code)
            g_hash_table_insert(info->codeless, (char *)function->symbol, function);
    }
    return info;
}

void debug_info_destroy(struct debug_info *info)
{
    g_ptr_array_unref(info->functions);
    g_hash_table_unref(info->by_origin);
    g_hash_table_unref(info->codeless);
    g_hash_table_unref(info->by_address);
    g_hash_table_unref(info->variables);
    dwfl_end(info->session);
    g_free(info);
}

uint64_t debug_info_address(const struct debug_info *info, const struct elf_symbol *symbol)
{
    GElf_Shdr header = {0};
    gelf_getshdr(elf_getscn(info->elf, symbol->section), &header);
    return header.sh_addr + object_symbol_offset(info->object, symbol);
}

struct source_function *debug_info_find(const struct debug_info *info,
                                        const struct elf_symbol *symbol, Dwarf_Die *die)
{
    uint64_t address = debug_info_address(info, symbol);
    Dwarf_Die *found = g_hash_table_lookup(info->by_address, &address);
    /* GCC gives no address to a function that it has found to be the same as another. */
    struct source_function *function =
        found ? g_hash_table_lookup(info->by_origin, origin_of(*found).addr)
              : g_hash_table_lookup(info->codeless, symbol->name);
    if (function)
        *die = found ? *found : function->die;
    return function;
}
