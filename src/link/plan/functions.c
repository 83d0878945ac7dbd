#include "link/plan/functions.h"

#include "os/glob.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define RECORDER_PREFIX "contrail_"

char *symbol_source_name(const char *symbol, bool with_parameters)
{
    g_autofree char *stem = g_strndup(symbol, strcspn(symbol, "."));
    char *demangled = cplus_demangle_v3(stem, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
    return demangled ?: g_strdup(*stem ? stem : symbol);
}

bool symbol_is_plain(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!g_ascii_isalnum(*at) && *at != '_' && (*at != '$' || at == name) &&
            (uint8_t)*at < 0x80)
            return false;
    return *name && !g_ascii_isdigit(*name) && g_utf8_validate(name, -1, NULL);
}

bool function_has_name_like(const struct link_function *function, const char *glob)
{
    for (size_t i = 0; i < function->names->len; i++)
        if (glob_matches(glob, function->names->pdata[i]))
            return true;
    return false;
}

static struct link_function *add_function(struct functions *functions, enum function_origin origin,
                                          struct input_unit *unit, const struct elf_symbol *symbol)
{
    struct link_function *function = g_new(struct link_function, 1);
    *function = (struct link_function){
        .origin = origin,
        .unit = unit,
        .symbol = symbol,
        .names = g_ptr_array_new(),
        .is_foreign = unit && (!unit->file->is_named || unit->is_recorder),
        .references = g_array_new(false, false, sizeof(struct reference)),
        .callees = g_ptr_array_new(),
        .tail_callees = g_ptr_array_new(),
    };
    g_ptr_array_add(functions->all, function);
    return function;
}

static void destroy_function(void *element)
{
    struct link_function *function = element;
    g_ptr_array_unref(function->names);
    g_array_unref(function->references);
    g_ptr_array_unref(function->callees);
    g_ptr_array_unref(function->tail_callees);
    g_free(function);
}

static void destroy_code(void *element)
{
    struct unit_code *code = element;
    g_clear_pointer(&code->disassembly, disassembly_destroy);
    g_ptr_array_unref(code->by_place);
    g_hash_table_unref(code->discarded);
    g_free(code);
}

/* ---- The recorder's own ---- */

static void note_recorder_unit(struct input_unit *unit, GHashTable *names)
{
    bool has_own = false;
    bool has_others = false;
    for (size_t i = 0; i < unit->object->symbol_count; i++) {
        const struct elf_symbol *symbol = &unit->object->symbols[i];
        if (symbol->type != STT_FUNC || symbol->binding == STB_LOCAL || symbol->section == 0)
            continue;
        has_own |= g_hash_table_contains(names, symbol->name);
        has_others |= !g_str_has_prefix(symbol->name, RECORDER_PREFIX) &&
                      !g_str_has_prefix(symbol->name, "__");
    }
    unit->is_recorder |= has_own && !has_others;
    unit->file->holds_recorder |= unit->is_recorder;
}

/* The recorder's headers put static functions into the application's objects too. */
static bool is_recorder_function(const struct link_function *function, GHashTable *names)
{
    const char *name = function->symbol->name;
    return function->unit->is_recorder || g_hash_table_contains(names, name) ||
           function_has_name_like(function, "*.traced.*") ||
           glob_matches(RECORDER_PREFIX "*_m*_", name) ||
           (function->symbol->binding == STB_LOCAL && g_str_has_prefix(name, RECORDER_PREFIX));
}

/* ---- Definitions ---- */

/* `groups` has the first object to offer each. */
static GHashTable *find_discarded(const struct elf_object *object, GHashTable *groups)
{
    GHashTable *discarded = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < object->section_count; i++) {
        const char *name = object_comdat_name(object, i);
        if (name && !g_hash_table_contains(groups, name))
            g_hash_table_insert(groups, (char *)name, (void *)object);
        if (name && g_hash_table_lookup(groups, name) != object)
            g_hash_table_add(discarded, GSIZE_TO_POINTER(i));
    }
    return discarded;
}

/* Returns each global name's symbol, as the linker chooses it. */
static GHashTable *choose_definitions(const struct inputs *inputs)
{
    GHashTable *chosen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < inputs->units->len; i++) {
        struct input_unit *unit = inputs->units->pdata[i];
        for (size_t j = 0; unit->kind == UNIT_OBJECT && j < unit->object->symbol_count; j++) {
            struct elf_symbol *symbol = &unit->object->symbols[j];
            if (symbol->binding == STB_LOCAL || symbol->section == 0)
                continue;
            const struct elf_symbol *earlier = g_hash_table_lookup(chosen, symbol->name);
            if (!earlier || (earlier->binding == STB_WEAK && symbol->binding != STB_WEAK))
                g_hash_table_insert(chosen, (char *)symbol->name, symbol);
        }
    }
    return chosen;
}

/* Of a function's aliases, the one that its author is likeliest to have written comes first. */
static int rank(const struct elf_symbol *symbol)
{
    return 8 * (strpbrk(symbol->name, ".@") != NULL) + 4 * (symbol->binding == STB_LOCAL) +
           2 * (symbol->name[0] == '_') + (symbol->binding == STB_WEAK);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct elf_symbol *a = *(void *const *)left;
    const struct elf_symbol *b = *(void *const *)right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return a->value != b->value ? (a->value < b->value ? -1 : 1) : rank(a) - rank(b);
}

static GPtrArray *list_symbols(struct functions *functions, const struct elf_object *object,
                               GHashTable *chosen, GHashTable *discarded)
{
    GPtrArray *symbols = g_ptr_array_new();
    for (size_t i = 0; i < object->symbol_count; i++) {
        struct elf_symbol *at = &object->symbols[i];
        if ((at->binding != STB_LOCAL && g_hash_table_lookup(chosen, at->name) != at) ||
            g_hash_table_contains(discarded, GUINT_TO_POINTER(at->section)))
            continue;
        if (at->type == STT_FUNC && at->section != 0 && at->section != SECTION_NONE)
            g_ptr_array_add(symbols, at);
        else if (at->binding != STB_LOCAL)
            g_hash_table_insert(functions->globals, (char *)at->name, NULL);
    }
    g_ptr_array_sort(symbols, compare_symbols);
    return symbols;
}

static void define_functions(struct functions *functions, struct input_unit *unit,
                             GHashTable *chosen, struct unit_code *code)
{
    const struct elf_object *object = unit->object;
    g_autoptr(GPtrArray) symbols = list_symbols(functions, object, chosen, code->discarded);
    struct link_function *last = NULL;
    for (size_t i = 0; i < symbols->len; i++) {
        const struct elf_symbol *symbol = symbols->pdata[i];
        bool is_neighbour = last && last->symbol->section == symbol->section;
        if (!is_neighbour || last->symbol->value != symbol->value) {
            struct link_function *function =
                add_function(functions, FUNCTION_IN_OBJECT, unit, symbol);
            uint64_t section_size = object->sections[symbol->section].header.sh_size;
            function->begin = MIN(object_symbol_offset(object, symbol), section_size);
            /* Assembly may give no size. */
            function->end =
                function->begin + MIN(symbol->size ?: UINT64_MAX, section_size - function->begin);
            if (is_neighbour && last->symbol->size == 0)
                last->end = function->begin;
            g_ptr_array_add(code->by_place, last = function);
        }
        g_ptr_array_add(last->names, (char *)symbol->name);
        if (symbol->binding != STB_LOCAL)
            g_hash_table_insert(functions->globals, (char *)symbol->name, last);
    }
}

static void note_resolvers(struct functions *functions, const struct elf_object *object,
                           GHashTable *chosen, const struct unit_code *code)
{
    for (size_t i = 0; i < object->symbol_count; i++) {
        const struct elf_symbol *symbol = &object->symbols[i];
        if (symbol->type != STT_GNU_IFUNC)
            continue;
        struct link_function *function =
            unit_code_find(code, symbol->section, object_symbol_offset(object, symbol));
        if (!function || function->symbol->value != symbol->value)
            continue;
        function->is_resolver = true;
        g_ptr_array_add(function->names, (char *)symbol->name);
        if (g_hash_table_lookup(chosen, symbol->name) == symbol)
            g_hash_table_insert(functions->globals, (char *)symbol->name, function);
    }
}

static bool is_function(const struct elf_symbol *symbol)
{
    return symbol->section != 0 && (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC);
}

static void define_by_name(struct functions *functions, enum function_origin origin,
                           struct input_unit *unit, const struct elf_symbol *symbol)
{
    struct link_function *function = add_function(functions, origin, unit, symbol);
    g_ptr_array_add(function->names, (char *)symbol->name);
    g_hash_table_insert(functions->globals, (char *)symbol->name, function);
}

static void define_shared(struct functions *functions, struct input_unit *unit,
                          const struct linked *linked)
{
    for (size_t i = 0; i < unit->object->symbol_count; i++) {
        const struct elf_symbol *symbol = &unit->object->symbols[i];
        if (is_function(symbol) && g_hash_table_contains(linked->dynamic, symbol->name) &&
            !linked_find(linked, symbol->name) &&
            !g_hash_table_contains(functions->globals, symbol->name))
            define_by_name(functions, FUNCTION_IN_SHARED_LIBRARY, unit, symbol);
    }
}

/* They are what the output has and no object had. */
static void define_optimised(struct functions *functions, const struct linked *linked)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < functions->all->len; i++) {
        const GPtrArray *names = ((struct link_function *)functions->all->pdata[i])->names;
        for (size_t j = 0; j < names->len; j++)
            g_hash_table_add(known, names->pdata[j]);
    }
    for (size_t i = 0; i < linked->object->symbol_count; i++) {
        const struct elf_symbol *symbol = &linked->object->symbols[i];
        if (symbol->type == STT_FUNC && symbol->section &&
            !g_hash_table_contains(known, symbol->name))
            define_by_name(functions, FUNCTION_OF_LTO, NULL, symbol);
    }
}

/* Each object that inlines a global function has its own description of it. */
static void define_inlined(struct functions *functions, struct input_unit *unit)
{
    const struct debug_info *info = unit_debug_info(unit);
    const struct unit_code *code = g_hash_table_lookup(functions->code, unit);
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < code->by_place->len; i++) {
        const GPtrArray *names = ((struct link_function *)code->by_place->pdata[i])->names;
        for (size_t j = 0; j < names->len; j++)
            g_hash_table_add(symbols, names->pdata[j]);
    }
    for (size_t i = 0; i < info->functions->len; i++) {
        struct source_function *source = info->functions->pdata[i];
        char *symbol = (char *)source->symbol;
        if (source->inlined_count == 0 || !*symbol)
            continue;
        unsigned earlier =
            source->is_external
                ? GPOINTER_TO_UINT(g_hash_table_lookup(functions->inlined_counts, symbol))
                : 0;
        if (source->is_external)
            g_hash_table_insert(functions->inlined_counts, symbol,
                                GUINT_TO_POINTER(earlier + source->inlined_count));
        if (source->has_code || earlier > 0 || g_hash_table_contains(symbols, symbol) ||
            (source->is_external && g_hash_table_contains(functions->globals, symbol)))
            continue;
        struct link_function *function = add_function(functions, FUNCTION_INLINED, unit, NULL);
        g_ptr_array_add(function->names, symbol);
        function->is_foreign |=
            !g_str_has_suffix(dwarf_decl_file(&source->die) ?: "", unit->source);
    }
}

struct link_function *unit_code_find(const struct unit_code *code, uint32_t section,
                                     uint64_t offset)
{
    size_t low = 0;
    for (size_t high = code->by_place->len; low < high;) {
        size_t middle = (low + high) / 2;
        const struct link_function *function = code->by_place->pdata[middle];
        if (function->symbol->section < section ||
            (function->symbol->section == section && function->begin <= offset))
            low = middle + 1;
        else
            high = middle;
    }
    struct link_function *function = low > 0 ? code->by_place->pdata[low - 1] : NULL;
    return function && function->symbol->section == section ? function : NULL;
}

static void define_objects(struct functions *functions, const struct inputs *inputs,
                           GHashTable *recorder_names)
{
    g_autoptr(GHashTable) chosen = choose_definitions(inputs);
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < inputs->units->len; i++) {
        struct input_unit *unit = inputs->units->pdata[i];
        functions->has_lto |= unit->kind == UNIT_LTO;
        if (unit->kind != UNIT_OBJECT)
            continue;
        note_recorder_unit(unit, recorder_names);
        struct unit_code *code = g_new(struct unit_code, 1);
        *code = (struct unit_code){
            functions->processor ? disassembly_create(unit->object, functions->processor) : NULL,
            g_ptr_array_new(), find_discarded(unit->object, groups)};
        g_hash_table_insert(functions->code, unit, code);
        define_functions(functions, unit, chosen, code);
        note_resolvers(functions, unit->object, chosen, code);
    }
    for (size_t i = 0; i < functions->all->len; i++) {
        struct link_function *function = functions->all->pdata[i];
        function->is_recorder = is_recorder_function(function, recorder_names);
        function->is_foreign |= function->is_recorder;
    }
}

struct functions *functions_create(const struct inputs *inputs, const struct linked *linked,
                                   GHashTable *recorder_names)
{
    struct functions *functions = g_new(struct functions, 1);
    *functions = (struct functions){
        .processor = processor_find(linked->object),
        .all = g_ptr_array_new_with_free_func(destroy_function),
        .globals = g_hash_table_new(g_str_hash, g_str_equal),
        .code = g_hash_table_new_full(NULL, NULL, NULL, destroy_code),
        .inlined_counts = g_hash_table_new(g_str_hash, g_str_equal),
    };
    define_objects(functions, inputs, recorder_names);
    for (size_t i = 0; i < inputs->units->len; i++)
        if (((struct input_unit *)inputs->units->pdata[i])->kind == UNIT_SHARED)
            define_shared(functions, inputs->units->pdata[i], linked);
    if (functions->has_lto)
        define_optimised(functions, linked);
    for (size_t i = 0; i < inputs->units->len; i++) {
        struct input_unit *unit = inputs->units->pdata[i];
        if (unit->kind == UNIT_OBJECT && unit->file->is_named && !unit->is_recorder)
            define_inlined(functions, unit);
    }
    return functions;
}

void functions_destroy(struct functions *functions)
{
    g_ptr_array_unref(functions->all);
    g_hash_table_unref(functions->globals);
    g_hash_table_unref(functions->code);
    g_hash_table_unref(functions->inlined_counts);
    g_free(functions);
}
