#include "link/plan/tracing.h"

#include "base/words.h"
#include "link/plan/refusals.h"
#include "link/plan/routes.h"
#include "link/plan/values.h"

struct definition {
    const struct source_function *source; /* NULL if DWARF does not have it. */
    Dwarf_Die die;
    const struct signature *signature; /* Or NULL. */
};

static struct definition read_definition(struct tracing *tracing,
                                         const struct link_function *function)
{
    struct definition definition = {0};
    if (function->unit && function->symbol)
        definition.source =
            debug_info_find(unit_debug_info(function->unit), function->symbol, &definition.die);
    if (definition.source)
        definition.signature = type_reader_read_signature(tracing->reader, &definition.die);
    return definition;
}

static bool read_declarations(struct tracing *tracing, const struct declaration_sources *sources,
                              struct toolchain *toolchain, GError **error)
{
    const GArray *selection = tracing->subject.selection;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < selection->len && (sources->headers || sources->prototypes); i++) {
        const struct link_function *function =
            g_array_index(selection, struct selected, i).function;
        if (!function->symbol || function->symbol->binding == STB_LOCAL ||
            read_definition(tracing, function).signature)
            continue;
        for (size_t j = 0; j < function->names->len; j++)
            if (symbol_is_plain(function->names->pdata[j]))
                g_hash_table_add(names, function->names->pdata[j]);
    }
    return (g_hash_table_size(names) == 0 && !sources->headers) ||
           (tracing->declarations = declarations_create(toolchain, sources, names, error));
}

static void find_values(struct tracing *tracing, struct traced *traced,
                        struct definition *definition, const struct call_layout *layout)
{
    const struct link_function *function = traced->function;
    struct value_source source = {tracing->subject.functions->processor, *layout,
                                  definition->signature, NULL, 0};
    if (definition->signature) {
        source.definition = &definition->die;
        source.address = debug_info_address(function->unit->debug_info, function->symbol);
    }
    for (size_t i = 0; i < function->names->len && tracing->declarations && !source.signature; i++)
        source.signature =
            declarations_find(tracing->declarations, tracing->reader, function->names->pdata[i]);
    traced_find_values(traced, source);
}

/* ---- Calls that the compiler has taken away or mixed up ---- */

static void remark_on_inlining(const struct tracing *tracing, struct traced *traced,
                               const struct source_function *source)
{
    unsigned elsewhere = GPOINTER_TO_UINT(
        g_hash_table_lookup(tracing->subject.functions->inlined_counts, source->symbol));
    unsigned count = MAX(source->inlined_count, source->is_external ? elsewhere : 0);
    if (count > 0)
        traced_remark(traced, TRACED_PARTLY, "it is inlined in %u place%s", count,
                      count == 1 ? "" : "s");
}

static void remark_on_aliases(struct traced *traced)
{
    const struct link_function *function = traced->function;
    for (size_t i = 0; i < function->names->len; i++) {
        const char *symbol = function->names->pdata[i];
        g_autofree char *name = symbol_source_name(symbol, false);
        if (g_str_equal(name, traced->name) || strchr(symbol, '.') || name[0] == '_')
            continue;
        traced_remark(traced, TRACED_WHOLLY, "it shares its code with %s, whose calls count too",
                      name);
    }
    for (size_t i = 0; function->names->len > 1 && i < function->names->len; i++)
        if (g_hash_table_contains(function->unit->debug_info->codeless, function->names->pdata[i]))
            traced_remark(traced, TRACED_PARTLY,
                          "the compiler has merged it with another function");
}

/*
 * GCC sends the calls of a function to an identical one. What is left of it has no address in
 * DWARF, and is a jump to that one or a copy of it.
 */
static void find_merged(const struct unit_code *code, struct input_unit *unit, GHashTable *merged)
{
    const GPtrArray *all = code->by_place;
    for (size_t i = 0; i < all->len; i++) {
        struct link_function *function = all->pdata[i];
        Dwarf_Die die;
        const struct source_function *source =
            debug_info_find(unit_debug_info(unit), function->symbol, &die);
        if (!source || source->has_code)
            continue;
        g_hash_table_add(merged, function);
        const uint8_t *bytes = object_section_bytes(unit->object, function->symbol->section);
        uint64_t size = function->end - function->begin;
        for (size_t j = 0; j < all->len; j++) {
            struct link_function *other = all->pdata[j];
            const uint8_t *others = object_section_bytes(unit->object, other->symbol->section);
            if ((function->callees->len == 1 && function->callees->pdata[0] == other) ||
                (bytes && others && other->end - other->begin == size &&
                 memcmp(bytes + function->begin, others + other->begin, size) == 0))
                g_hash_table_add(merged, other);
        }
    }
}

static GHashTable *list_merged(const struct tracing *tracing)
{
    GHashTable *merged = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < tracing->subject.selection->len; i++) {
        const struct link_function *function =
            g_array_index(tracing->subject.selection, struct selected, i).function;
        if (function->origin == FUNCTION_IN_OBJECT && g_hash_table_add(seen, function->unit))
            find_merged(g_hash_table_lookup(tracing->subject.functions->code, function->unit),
                        function->unit, merged);
    }
    return merged;
}

/* A trace knows functions by name, so a name is whole only if all that bear it are. */
static void remark_on_namesakes(const struct tracing *tracing)
{
    g_autoptr(GHashTable) lacking = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < tracing->traced->len; i++) {
        const struct traced *traced = tracing->traced->pdata[i];
        const struct link_function *function = traced->function;
        if (traced->extent == TRACED_NOT &&
            (!function->symbol || linked_find(tracing->subject.linked, function->symbol->name)))
            g_hash_table_add(lacking, traced->name);
    }
    for (size_t i = 0; i < tracing->traced->len; i++) {
        struct traced *traced = tracing->traced->pdata[i];
        if (traced->extent == TRACED_WHOLLY && g_hash_table_contains(lacking, traced->name))
            traced_remark(traced, TRACED_PARTLY, "another function of this name is refused");
    }
}

/* Selecting a function by its name selects its clones too, but selecting by its symbol does not. */
static void remark_on_clones(const struct tracing *tracing)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < tracing->traced->len; i++) {
        struct traced *traced = tracing->traced->pdata[i];
        g_hash_table_add(chosen, traced->function);
        if (traced->wrapper)
            g_hash_table_insert(by_symbol, (char *)traced->function->symbol->name, traced);
    }
    for (size_t i = 0; i < tracing->subject.functions->all->len; i++) {
        const struct link_function *clone = tracing->subject.functions->all->pdata[i];
        const char *name = clone->names->pdata[0];
        g_autofree char *stem = g_strndup(name, strcspn(name, "."));
        struct traced *traced = strchr(name, '.') ? g_hash_table_lookup(by_symbol, stem) : NULL;
        if (traced && traced->function->unit == clone->unit && !strstr(name, ".cold") &&
            !g_hash_table_contains(chosen, clone))
            traced_remark(traced, TRACED_PARTLY, "some calls go to its clone %s", name);
    }
}

/* ---- The whole ---- */

struct trace_planner {
    struct tracing *tracing;
    struct refusals *refusals;
    GHashTable *merged;
    struct call_layout layout;
};

static void decide(const struct trace_planner *planner, struct traced *traced, const char *suffix)
{
    struct tracing *tracing = planner->tracing;
    const struct tracing_subject *subject = &tracing->subject;
    const struct link_function *function = traced->function;
    if (function_has_name_like(function, "*.real.*")) {
        traced_remark(traced, TRACED_WHOLLY, "a partial link has traced it already");
        return;
    }
    const char *refusal = refusals_find(planner->refusals, function);
    if (refusal) {
        traced_remark(traced, TRACED_NOT, "%s", refusal);
        return;
    }
    struct definition definition = read_definition(tracing, function);
    if (definition.source && function->origin == FUNCTION_IN_OBJECT)
        remark_on_inlining(tracing, traced, definition.source);
    if (g_hash_table_contains(planner->merged, function))
        traced_remark(traced, TRACED_PARTLY, "the compiler has merged it with another function");
    traced_route(traced, &(struct routing){subject->command, subject->linked, subject->functions},
                 suffix);
    if (!traced->wrapper)
        return;
    remark_on_aliases(traced);
    find_values(tracing, traced, &definition, &planner->layout);
}

static void decide_all(struct tracing *tracing, const struct toolchain *toolchain)
{
    const struct tracing_subject *subject = &tracing->subject;
    const struct elf_object *output = subject->linked->object;
    AUTO(refusals)
    refusals = refusals_create(subject->functions, subject->linked, subject->console_function);
    g_autoptr(GHashTable) merged = list_merged(tracing);
    g_auto(GStrv) compiler = words_to_strv(toolchain->compiler);
    const char *const *options = (const char *const *)compiler;
    struct trace_planner planner = {
        tracing,
        refusals,
        merged,
        {
            .word = object_pointer_size(output),
            .is_big_endian = object_is_big_endian(output),
            .flags = output->header.e_flags,
            .is_soft_float = g_strv_contains(options, "-msoft-float"),
            .returns_in_memory = output->header.e_machine == EM_PPC && strstr(options[0], "linux"),
        }};
    for (size_t i = 0; i < subject->selection->len; i++) {
        const struct selected *selected = &g_array_index(subject->selection, struct selected, i);
        g_autofree char *suffix = g_strdup_printf("%s%zu", tracing->module ?: "", i);
        g_ptr_array_add(tracing->traced, traced_create(selected->function, selected->symbol));
        decide(&planner, tracing->traced->pdata[i], suffix);
    }
    remark_on_clones(tracing);
    remark_on_namesakes(tracing);
}

static char *name_module(const struct linked *linked)
{
    g_autofree char *digest =
        g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, linked->object->bytes);
    return g_strdup_printf("m%.10s_", digest);
}

struct tracing *tracing_create(const struct tracing_subject *subject,
                               const struct declaration_sources *sources,
                               struct toolchain *toolchain, GError **error)
{
    const struct elf_object *output = subject->linked->object;
    const struct processor *processor = subject->functions->processor;
    AUTO(tracing) tracing = g_new(struct tracing, 1);
    *tracing = (struct tracing){
        .subject = *subject,
        .module = subject->command->is_partial ? name_module(subject->linked) : NULL,
        .reader = type_reader_create(object_pointer_size(output),
                                     processor ? processor->max_alignment : 8,
                                     object_is_big_endian(output)),
        .traced = g_ptr_array_new_with_free_func((GDestroyNotify)traced_destroy),
    };
    if (!read_declarations(tracing, sources, toolchain, error))
        return NULL;
    for (size_t i = 0; i < subject->inputs->units->len; i++) {
        struct input_unit *unit = subject->inputs->units->pdata[i];
        g_clear_pointer(&unit->edit, object_edit_destroy);
        unit->edit = unit->kind == UNIT_OBJECT ? object_edit_create(unit->object) : NULL;
    }
    decide_all(tracing, toolchain);
    return g_steal_pointer(&tracing);
}

void tracing_destroy(struct tracing *tracing)
{
    g_ptr_array_unref(tracing->traced);
    type_reader_destroy(tracing->reader);
    g_clear_pointer(&tracing->declarations, declarations_destroy);
    g_free(tracing->module);
    g_free(tracing);
}
