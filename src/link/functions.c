#include "link/functions.h"

#include "link/dwarf_types.h"

#include <dwarf.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define ENTRY_HOOK "__cyg_profile_func_enter"

/* One object's functions, while its code is read. */
struct survey {
    struct functions *functions;
    const struct processor *processor;
    struct unit *unit;
    GPtrArray *by_place; /* In order of section and offset. */
    struct function *current;
};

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

static struct function *add_function(struct functions *functions, enum function_origin origin,
                                     struct unit *unit, const struct elf_symbol *symbol)
{
    struct function *function = g_new(struct function, 1);
    *function = (struct function){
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
    struct function *function = element;
    g_ptr_array_unref(function->names);
    g_array_unref(function->references);
    g_ptr_array_unref(function->callees);
    g_ptr_array_unref(function->tail_callees);
    g_free(function);
}

static struct code section_code(const struct object *object, size_t section)
{
    const GElf_Shdr *header = &object->sections[section].header;
    return (struct code){
        object_section_bytes(object, section), header->sh_size, header->sh_flags & SHF_EXECINSTR,
        object_is_big_endian(object),          false,           false};
}

static uint64_t symbol_offset(const struct object *object, const struct elf_symbol *symbol)
{
    bool may_be_thumb = object->header.e_machine == EM_ARM && symbol->type == STT_FUNC;
    return may_be_thumb ? symbol->value & ~1ULL : symbol->value;
}

struct code function_code(const struct function *function)
{
    struct code code = section_code(function->unit->object, function->symbol->section);
    code.is_thumb =
        function->symbol->value != symbol_offset(function->unit->object, function->symbol);
    return code;
}

/* ---- Definitions ---- */

/* Returns each global name's symbol, as the linker chooses it. */
static GHashTable *choose_definitions(const struct inputs *inputs)
{
    GHashTable *chosen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < inputs->units->len; i++) {
        struct unit *unit = inputs->units->pdata[i];
        for (size_t j = 0; unit->kind == UNIT_OBJECT && j < unit->object->symbol_count; j++) {
            struct elf_symbol *symbol = &unit->object->symbols[j];
            if (symbol->binding == STB_LOCAL || symbol->section == 0)
                continue;
            const struct elf_symbol *earlier = g_hash_table_lookup(chosen, symbol->name);
            if (!earlier || (earlier->binding == STB_WEAK && symbol->binding != STB_WEAK))
                g_hash_table_insert(chosen, (char *)symbol->name, symbol);
            unit->is_recorder |=
                symbol->type == STT_FUNC && g_str_has_prefix(symbol->name, "contrail_");
        }
        unit->file->holds_recorder |= unit->is_recorder;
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

static void note_clones(const GPtrArray *by_place)
{
    g_autoptr(GHashTable) clones = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < by_place->len; i++) {
        const char *name = ((struct function *)by_place->pdata[i])->symbol->name;
        if (strchr(name, '.') && !strstr(name, ".cold"))
            g_hash_table_insert(clones, g_strndup(name, strcspn(name, ".")), (char *)name);
    }
    for (size_t i = 0; i < by_place->len; i++) {
        struct function *function = by_place->pdata[i];
        function->clone = g_hash_table_lookup(clones, function->symbol->name);
    }
}

static GPtrArray *define_functions(struct functions *functions, struct unit *unit,
                                   GHashTable *chosen)
{
    const struct object *object = unit->object;
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (size_t i = 0; i < object->symbol_count; i++) {
        struct elf_symbol *at = &object->symbols[i];
        if (at->binding != STB_LOCAL && g_hash_table_lookup(chosen, at->name) != at)
            continue;
        if (at->type == STT_FUNC && at->section != 0 && at->section != SECTION_NONE)
            g_ptr_array_add(symbols, at);
        else if (at->binding != STB_LOCAL)
            g_hash_table_insert(functions->globals, (char *)at->name, NULL);
    }
    g_ptr_array_sort(symbols, compare_symbols);

    GPtrArray *by_place = g_ptr_array_new();
    struct function *last = NULL;
    for (size_t i = 0; i < symbols->len; i++) {
        const struct elf_symbol *symbol = symbols->pdata[i];
        bool is_neighbour = last && last->symbol->section == symbol->section;
        if (!is_neighbour || last->symbol->value != symbol->value) {
            struct function *function = add_function(functions, FUNCTION_IN_OBJECT, unit, symbol);
            uint64_t section_size = object->sections[symbol->section].header.sh_size;
            function->begin = MIN(symbol_offset(object, symbol), section_size);
            function->end = function->begin + MIN(symbol->size, section_size - function->begin);
            if (is_neighbour)
                function->has_neighbours = last->has_neighbours = true;
            g_ptr_array_add(by_place, last = function);
        }
        g_ptr_array_add(last->names, (char *)symbol->name);
        if (symbol->binding != STB_LOCAL)
            g_hash_table_insert(functions->globals, (char *)symbol->name, last);
    }
    note_clones(by_place);
    return by_place;
}

static bool is_function(const struct elf_symbol *symbol)
{
    return symbol->section != 0 && (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC);
}

static void define_by_name(struct functions *functions, enum function_origin origin,
                           struct unit *unit, const struct elf_symbol *symbol)
{
    struct function *function = add_function(functions, origin, unit, symbol);
    g_ptr_array_add(function->names, (char *)symbol->name);
    g_hash_table_insert(functions->globals, (char *)symbol->name, function);
}

static void define_shared(struct functions *functions, struct unit *unit,
                          const struct linked *linked)
{
    for (size_t i = 0; i < unit->object->symbol_count; i++) {
        const struct elf_symbol *symbol = &unit->object->symbols[i];
        if (is_function(symbol) && g_hash_table_contains(linked->dynamic, symbol->name) &&
            !linked_defines(linked, symbol->name) &&
            !g_hash_table_contains(functions->globals, symbol->name))
            define_by_name(functions, FUNCTION_IN_SHARED_LIBRARY, unit, symbol);
    }
}

/* They are what the output has and no object had. */
static void define_optimised(struct functions *functions, const struct linked *linked)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < functions->all->len; i++) {
        const GPtrArray *names = ((struct function *)functions->all->pdata[i])->names;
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

static int compare_source_functions(const void *left, const void *right)
{
    const struct source_function *a = left;
    const struct source_function *b = right;
    return strcmp(a->source, b->source) ?: strcmp(a->symbol, b->symbol);
}

static void define_inlined(struct functions *functions, const struct inputs *inputs,
                           const struct linked *linked)
{
    g_autoptr(GHashTable) units = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < inputs->units->len; i++)
        g_hash_table_insert(units, (char *)((struct unit *)inputs->units->pdata[i])->source,
                            inputs->units->pdata[i]);
    g_autoptr(GList) list =
        g_list_sort(g_hash_table_get_values(linked->source_functions), compare_source_functions);
    for (const GList *at = list; at; at = at->next) {
        struct source_function *source = at->data;
        if (source->has_code || source->inlined_count == 0 || !*source->symbol ||
            (die_has_flag(&source->die, DW_AT_external) &&
             g_hash_table_contains(functions->globals, source->symbol)))
            continue;
        struct function *function = add_function(functions, FUNCTION_INLINED,
                                                 g_hash_table_lookup(units, source->source), NULL);
        g_ptr_array_add(function->names, (char *)source->symbol);
        function->is_foreign |=
            !g_str_has_suffix(dwarf_decl_file(&source->die) ?: "", source->source);
    }
}

/* ---- References ---- */

/* The last function that starts at or before a place. */
static struct function *function_before(const struct survey *survey, uint32_t section,
                                        uint64_t offset)
{
    size_t low = 0;
    for (size_t high = survey->by_place->len; low < high;) {
        size_t middle = (low + high) / 2;
        const struct function *function = survey->by_place->pdata[middle];
        if (function->symbol->section < section ||
            (function->symbol->section == section && function->begin <= offset))
            low = middle + 1;
        else
            high = middle;
    }
    struct function *function = low > 0 ? survey->by_place->pdata[low - 1] : NULL;
    return function && function->symbol->section == section ? function : NULL;
}

static void add_call(struct function *from, struct function *to, enum use use)
{
    if (from && use != USE_ADDRESS)
        g_ptr_array_add(from->callees, to);
    if (from && (use == USE_JUMP || use == USE_SHORT_JUMP))
        g_ptr_array_add(from->tail_callees, to);
}

static void note_resolved_use(void *context, uint64_t from, uint64_t to, enum use use)
{
    struct survey *survey = context;
    struct function *target = function_before(survey, survey->current->symbol->section, to);
    if (!target || target->begin != to || from == to ||
        (target == survey->current && use == USE_JUMP))
        return;
    *(use == USE_ADDRESS ? &target->resolved_addresses : &target->resolved_calls) += 1;
    add_call(survey->current, target, use);
}

/* A table of labels may hold the start of a function too. The entries beside it give it away. */
static bool is_among_labels(const struct survey *survey, const struct relocation *relocation,
                            const struct code *code)
{
    const struct object *object = survey->unit->object;
    uint32_t section = object->symbols[relocation->symbol].section;
    for (int step = -1; step <= 1; step += 2) {
        struct relocation other;
        if (!object_read_relocation(object, relocation->table, relocation->index + step, &other) ||
            other.symbol != relocation->symbol || other.offset - relocation->offset + 8 > 16)
            continue;
        uint64_t offset = (uint64_t)processor_interpret(survey->processor, &other, code).distance;
        const struct function *around = function_before(survey, section, offset);
        if (around && around->begin != offset)
            return true;
    }
    return false;
}

static bool is_part_of(const struct function *part, const struct function *whole)
{
    const char *name = whole->symbol->name;
    return part == whole || (part && g_str_has_prefix(part->symbol->name, name) &&
                             g_str_has_prefix(part->symbol->name + strlen(name), ".cold"));
}

static struct function *find_target(const struct survey *survey, const struct function *from,
                                    const struct relocation *relocation,
                                    const struct relocation_meaning *meaning,
                                    const struct code *code)
{
    const struct object *object = survey->unit->object;
    const struct elf_symbol *symbol = &object->symbols[relocation->symbol];
    if (symbol->binding != STB_LOCAL)
        return meaning->distance == 0
                   ? g_hash_table_lookup(survey->functions->globals, symbol->name)
                   : NULL;
    /* Assemblers turn a static function into its section and an offset. */
    bool has_distance =
        survey->processor->interpret &&
        (meaning->is_in_the_word || object->sections[relocation->table].header.sh_type == SHT_RELA);
    if (symbol->type != STT_FUNC && (symbol->type != STT_SECTION || !has_distance))
        return NULL;
    uint64_t offset = symbol_offset(object, symbol) + (uint64_t)meaning->distance;
    struct function *target = function_before(survey, symbol->section, offset);
    if (!target || target->begin != offset)
        return NULL;
    bool is_label = symbol->type == STT_SECTION &&
                    (meaning->use == USE_JUMP
                         ? is_part_of(from, target)
                         : !code->is_executable && is_among_labels(survey, relocation, code));
    return is_label ? NULL : target;
}

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes;
}

static void read_references(struct survey *survey, uint32_t table, uint32_t section)
{
    static const char *const descriptive[] = {
        ".eh_frame", ".sframe", ".gcc_except_table", ".ARM.ex", "__patchable_", ".opd", NULL};
    static const char *const vectors[] = {".vector", ".isr_vector", ".intvec", ".cs3.interrupt",
                                          NULL};
    const struct object *object = survey->unit->object;
    const struct elf_section *holder = &object->sections[section];
    struct code code = section_code(object, section);
    if (!code.bytes || !(holder->header.sh_flags & SHF_ALLOC) ||
        has_any_prefix(holder->name, descriptive))
        return;

    struct relocation relocation;
    for (uint32_t i = 0; object_read_relocation(object, table, i, &relocation); i++) {
        if (relocation.symbol >= object->symbol_count || relocation.offset >= code.size)
            continue;
        const struct elf_symbol *symbol = &object->symbols[relocation.symbol];
        struct relocation_meaning meaning =
            processor_interpret(survey->processor, &relocation, &code);
        struct function *from = function_before(survey, section, relocation.offset);
        struct function *target = meaning.use == USE_NONE
                                      ? NULL
                                      : find_target(survey, from, &relocation, &meaning, &code);
        if (!target)
            continue;
        relocation.addend -= meaning.is_in_the_word ? 0 : meaning.distance;
        struct reference reference = {
            .unit = survey->unit,
            .relocation = relocation,
            .use = meaning.use,
            .clears_word = meaning.is_in_the_word,
            .is_inside = symbol->section != 0,
            .is_in_code = code.is_executable,
            .is_vector =
                object->header.e_machine == EM_ARM && has_any_prefix(holder->name, vectors),
        };
        g_array_append_val(target->references, reference);
        /* Code that takes an address may be making a long call. */
        add_call(from, target, meaning.use == USE_ADDRESS ? USE_CALL : meaning.use);
    }
}

static void read_code(struct survey *survey)
{
    const struct object *object = survey->unit->object;
    for (uint32_t i = 0; i < object->section_count; i++) {
        const GElf_Shdr *header = &object->sections[i].header;
        if ((header->sh_type == SHT_REL || header->sh_type == SHT_RELA) &&
            header->sh_info < object->section_count)
            read_references(survey, i, header->sh_info);
    }
    for (size_t i = 0; survey->processor->find_resolved_uses && i < survey->by_place->len; i++) {
        survey->current = survey->by_place->pdata[i];
        struct code code = function_code(survey->current);
        if (code.bytes)
            survey->processor->find_resolved_uses(&code, survey->current->begin,
                                                  survey->current->end, note_resolved_use, survey);
    }
    for (size_t i = 0; i < object->symbol_count; i++)
        survey->functions->is_instrumented |= g_str_equal(object->symbols[i].name, ENTRY_HOOK);
}

struct functions *functions_create(const struct inputs *inputs, const struct linked *linked,
                                   const struct processor *processor)
{
    struct functions *functions = g_new(struct functions, 1);
    *functions = (struct functions){.all = g_ptr_array_new_with_free_func(destroy_function),
                                    .globals = g_hash_table_new(g_str_hash, g_str_equal)};
    g_autoptr(GHashTable) chosen = choose_definitions(inputs);
    g_autoptr(GArray) surveys = g_array_new(false, false, sizeof(struct survey));
    for (size_t i = 0; i < inputs->units->len; i++) {
        struct survey survey = {functions, processor, inputs->units->pdata[i], NULL, NULL};
        functions->has_lto |= survey.unit->kind == UNIT_LTO;
        if (survey.unit->kind != UNIT_OBJECT)
            continue;
        survey.by_place = define_functions(functions, survey.unit, chosen);
        g_array_append_val(surveys, survey);
    }
    for (size_t i = 0; i < inputs->units->len; i++)
        if (((struct unit *)inputs->units->pdata[i])->kind == UNIT_SHARED)
            define_shared(functions, inputs->units->pdata[i], linked);
    if (functions->has_lto)
        define_optimised(functions, linked);
    define_inlined(functions, inputs, linked);

    for (size_t i = 0; i < surveys->len; i++) {
        read_code(&g_array_index(surveys, struct survey, i));
        g_ptr_array_unref(g_array_index(surveys, struct survey, i).by_place);
    }
    const struct function *hook = g_hash_table_lookup(functions->globals, ENTRY_HOOK);
    functions->is_instrumented &= !hook || hook->is_foreign;
    return functions;
}

void functions_destroy(struct functions *functions)
{
    g_ptr_array_unref(functions->all);
    g_hash_table_unref(functions->globals);
    g_free(functions);
}
