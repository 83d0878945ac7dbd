#include "link/plan/references.h"

#define ENTRY_HOOK "__cyg_profile_func_enter"

struct reference_search {
    struct functions *functions;
    const struct link_command *command;
    const struct linked *linked;
    GHashTable *by_address; /* The global functions, as the trial link placed them. */
    struct input_unit *unit;
    const struct unit_code *code;
    uint32_t section;
};

static struct link_function *function_at(const struct reference_search *search, uint32_t section,
                                         uint64_t offset)
{
    struct link_function *function = unit_code_find(search->code, section, offset);
    return function && function->begin == offset ? function : NULL;
}

/* Stripping may have taken the symbol of the function that a place is really in. */
static struct link_function *function_around(const struct reference_search *search, uint64_t offset)
{
    struct link_function *function = unit_code_find(search->code, search->section, offset);
    return function && offset < function->end ? function : NULL;
}

static bool is_part_of(const struct link_function *part, const struct link_function *whole)
{
    const char *name = whole->symbol->name;
    return part == whole || (part && g_str_has_prefix(part->symbol->name, name) &&
                             g_str_has_prefix(part->symbol->name + strlen(name), ".cold"));
}

static void add_reference(const struct reference_search *search, struct link_function *target,
                          struct reference *reference)
{
    struct link_function *from = reference->from;
    bool is_jump = reference->use == USE_JUMP || reference->use == USE_SHORT_JUMP;
    if (is_jump && !reference->edit.relocation.is_by_name && is_part_of(from, target))
        return; /* It is a loop. */
    g_autofree char *hook = g_strconcat("__wrap_", target->symbol->name, NULL);
    const struct link_function *wrapper = g_hash_table_lookup(search->functions->globals, hook);
    reference->is_unwrapped = wrapper && wrapper->is_recorder && target->unit == search->unit &&
                              target->symbol->binding != STB_LOCAL;
    g_array_append_vals(target->references, reference, 1);
    /* Code that takes an address may be making a long call. */
    if (from)
        g_ptr_array_add(from->callees, target);
    if (from && is_jump)
        g_ptr_array_add(from->tail_callees, target);
}

/* As the linker resolves it: after --wrap, and through any alias that a script or option makes. */
static struct link_function *resolve(const struct reference_search *search,
                                     const struct elf_symbol *symbol)
{
    const char *name = symbol->name;
    bool is_wrapped = symbol->section == 0 && link_command_wraps(search->command, name);
    g_autofree char *wrapper = is_wrapped ? g_strconcat("__wrap_", name, NULL) : NULL;
    if (g_str_has_prefix(name, "__real_") &&
        link_command_wraps(search->command, name + strlen("__real_")))
        name += strlen("__real_");
    name = wrapper ?: name;
    struct link_function *function = g_hash_table_lookup(search->functions->globals, name);
    const struct elf_symbol *placed = linked_find(search->linked, name);
    if (!placed || search->command->is_partial ||
        (function && function->origin != FUNCTION_IN_OBJECT))
        return function;
    const struct elf_symbol *own =
        function ? linked_find(search->linked, function->symbol->name) : NULL;
    if (function ? own && own->value == placed->value
                 : g_hash_table_contains(search->functions->globals, name))
        return function;
    return g_hash_table_lookup(search->by_address, &placed->value);
}

static struct link_function *find_target(const struct reference_search *search,
                                         const struct relocation *relocation, int64_t distance)
{
    const struct elf_object *object = search->unit->object;
    const struct elf_symbol *symbol = &object->symbols[relocation->symbol];
    if (symbol->binding != STB_LOCAL)
        return distance == 0 ? resolve(search, symbol) : NULL;
    /* Assemblers turn a static function into its section and an offset. */
    uint64_t offset = object_symbol_offset(object, symbol) + (uint64_t)distance;
    return symbol->type == STT_FUNC || symbol->type == STT_SECTION
               ? function_at(search, symbol->section, offset)
               : NULL;
}

static void note_relocation(const struct reference_search *search, const struct section_code *code,
                            struct relocation relocation)
{
    const struct elf_object *object = search->unit->object;
    struct relocation_meaning meaning = search->functions->processor->interpret(&relocation, code);
    struct link_function *from = function_around(search, relocation.offset);
    if (from && g_str_equal(object->symbols[relocation.symbol].name, ENTRY_HOOK))
        from->is_instrumented = true;
    struct link_function *target =
        meaning.use ? find_target(search, &relocation, meaning.distance) : NULL;
    if (!target)
        return;
    relocation.addend -= meaning.is_in_the_word ? 0 : meaning.distance;
    add_reference(
        search, target,
        &(struct reference){
            .unit = search->unit,
            .from = from,
            .edit = {relocation, meaning.is_in_the_word ? 4 : 0, {0}},
            .use = meaning.use,
            .is_vector = object->header.e_machine == EM_ARM && !from &&
                         g_regex_match_simple("^\\.(vector|isr_vector|intvec|cs3.interrupt)",
                                              object->sections[search->section].name, 0, 0),
        });
}

/* The assembler resolves a use within one section, and leaves no relocation. We can add one. */
static void note_instruction(void *context, uint64_t at, const struct instruction *instruction)
{
    const struct reference_search *search = context;
    if (instruction->flow == FLOW_NEXT && !instruction->use && !instruction->switches_threads)
        return;
    struct link_function *from = function_around(search, at);
    if (from) {
        from->switches_threads |= instruction->switches_threads;
        from->has_indirect_jump |= instruction->flow == FLOW_INDIRECT;
        from->returns_from_exception |= instruction->flow == FLOW_EXCEPTION_RETURN;
    }
    struct link_function *target =
        instruction->use ? function_at(search, search->section, instruction->target) : NULL;
    if (!target)
        return;
    const struct fixup *fixup = &instruction->fixup;
    struct reference reference = {
        .unit = search->unit,
        .from = from,
        .edit = {{.section = search->section,
                  .index = NEW_RELOCATION,
                  .type = fixup->type,
                  .offset = at + fixup->at,
                  .addend = fixup->addend},
                 fixup->size,
                 {0}},
        .use = instruction->use,
    };
    memcpy(reference.edit.bytes, fixup->bytes, sizeof fixup->bytes);
    add_reference(search, target, &reference);
}

static void search_unit(struct reference_search *search)
{
    const struct elf_object *object = search->unit->object;
    for (size_t i = 0; i < object->symbol_count; i++)
        search->functions->is_instrumented |= g_str_equal(object->symbols[i].name, ENTRY_HOOK);
    for (uint32_t i = 0; search->code->disassembly && i < object->section_count; i++) {
        if (!object_is_program_section(object, i) ||
            g_hash_table_contains(search->code->discarded, GUINT_TO_POINTER(i)))
            continue;
        search->section = i;
        struct section_code code = disassembly_code(search->code->disassembly, i);
        struct relocation relocation;
        for (uint32_t j = 0; object_read_relocation(object, i, j, &relocation); j++)
            if (relocation.offset < code.size)
                note_relocation(search, &code, relocation);
        disassembly_scan(search->code->disassembly, i, note_instruction, search);
    }
}

void references_find(struct functions *functions, const struct inputs *inputs,
                     const struct link_command *command, const struct linked *linked)
{
    g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < functions->all->len; i++) {
        struct link_function *function = functions->all->pdata[i];
        bool is_global =
            function->origin == FUNCTION_IN_OBJECT && function->symbol->binding != STB_LOCAL;
        const struct elf_symbol *placed =
            is_global ? linked_find(linked, function->symbol->name) : NULL;
        if (placed && (placed->size == function->symbol->size ||
                       !g_hash_table_contains(by_address, &placed->value)))
            g_hash_table_insert(by_address, (void *)&placed->value, function);
    }
    for (size_t i = 0; i < inputs->units->len; i++) {
        struct input_unit *unit = inputs->units->pdata[i];
        if (unit->kind == UNIT_OBJECT)
            search_unit(&(struct reference_search){functions, command, linked, by_address, unit,
                                                   g_hash_table_lookup(functions->code, unit), 0});
    }
    const struct link_function *hook = g_hash_table_lookup(functions->globals, ENTRY_HOOK);
    functions->is_instrumented &= (!hook || hook->is_foreign) && !command->is_partial;
}
