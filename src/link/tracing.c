#include "link/tracing.h"

void traced_remark(struct traced *traced, enum coverage coverage, const char *format, ...)
{
    traced->coverage = MAX(traced->coverage, coverage);
    g_string_append(traced->remarks, traced->remarks->len > 0 ? "; " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(traced->remarks, format, arguments);
    va_end(arguments);
}

/* ---- Signatures ---- */

/* A wrapper turns a tail call into a call, so such a loop would use up the stack. */
static bool loops_by_tail_calls(struct function *start)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_copy(start->tail_callees, NULL, NULL);
    while (waiting->len > 0) {
        struct function *function = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (function == start)
            return true;
        if (function->visitor != start)
            g_ptr_array_extend(waiting, function->tail_callees, NULL, NULL);
        function->visitor = start;
    }
    return false;
}

static const struct linked *debugging_information(struct tracing *tracing,
                                                  const struct function *function)
{
    if (function->origin != FUNCTION_IN_SHARED_LIBRARY)
        return tracing->linked;
    struct linked *library = g_hash_table_lookup(tracing->libraries, function->unit);
    if (!library && (library = linked_create(function->unit->file->path, NULL))) {
        linked_index(library);
        g_hash_table_insert(tracing->libraries, function->unit, library);
    }
    return library;
}

/* NULL if DWARF does not have it. */
static const struct signature *
read_definition(struct tracing *tracing, const struct function *function, unsigned *inlined_count)
{
    const struct linked *linked =
        function->unit && function->symbol ? debugging_information(tracing, function) : NULL;
    Dwarf_Die die;
    if (!linked || !linked_find(linked, function->unit->source, function->symbol, &die))
        return NULL;
    if (linked == tracing->linked)
        *inlined_count = linked_source_function(linked, &die)->inlined_count;
    return type_reader_read_signature(tracing->reader, &die);
}

static void forget_values(struct traced *traced)
{
    g_array_set_size(traced->parameters, 0);
    g_free(traced->result.name);
    g_free(traced->result.field_name);
    traced->result = (struct call_value){0};
    traced->shape = (struct call_shape){0};
}

static void choose_signature(const struct tracing *tracing, struct traced *traced,
                             const struct signature *signature)
{
    const GPtrArray *names = traced->function->names;
    for (size_t i = 0; i < names->len && tracing->declarations; i++)
        if (!signature || signature->obstacle)
            signature = declarations_find(tracing->declarations, tracing->reader, names->pdata[i])
                            ?: signature;
    if (signature && signature->is_variadic) {
        traced_remark(traced, COVERAGE_REFUSED, "it is variadic");
        return;
    }
    g_autofree char *obstacle =
        !signature ? g_strdup("no signature is known (compile with -g, or give --header)")
        : loops_by_tail_calls(traced->function)
            ? g_strdup("it is in a loop of tail calls, which must not grow the stack")
            : traced_take_signature(traced, signature, tracing);
    if (!obstacle)
        return;
    forget_values(traced);
    traced->is_entry_only = true;
    if (tracing->processor->shims)
        traced_remark(traced, COVERAGE_PART, "entry only, as %s", obstacle);
    else
        traced_remark(traced, COVERAGE_REFUSED, "%s", obstacle);
}

static void remark_on_aliases(struct traced *traced)
{
    for (size_t i = 0; i < traced->function->names->len; i++) {
        g_autofree char *name = symbol_source_name(traced->function->names->pdata[i], false);
        if (!g_str_equal(name, traced->name) && name[0] != '_' && name[0] != '.') {
            traced_remark(traced, COVERAGE_WHOLE,
                          "it shares its code with %s, whose calls count too", name);
            return;
        }
    }
}

/* ---- The whole ---- */

static void clear_value(void *element)
{
    g_free(((struct call_value *)element)->name);
    g_free(((struct call_value *)element)->field_name);
}

static struct traced *add_traced(struct tracing *tracing, const struct selected *selected)
{
    struct traced *traced = g_new(struct traced, 1);
    *traced = (struct traced){
        .function = selected->function,
        .name = symbol_source_name(selected->symbol, false),
        .remarks = g_string_new(NULL),
        .number = tracing->traced->len,
        .pointer_size = object_pointer_size(tracing->linked->object),
        .parameters = g_array_new(false, false, sizeof(struct call_value)),
        .readings = g_array_new(false, false, sizeof(struct reading_request)),
    };
    g_array_set_clear_func(traced->parameters, clear_value);
    g_ptr_array_add(tracing->traced, traced);
    return traced;
}

static void destroy_traced(void *element)
{
    struct traced *traced = element;
    forget_values(traced);
    g_free(traced->name);
    g_string_free(traced->remarks, true);
    g_array_unref(traced->parameters);
    g_array_unref(traced->readings);
    g_free(traced);
}

static void decide(struct tracing *tracing, struct traced *traced)
{
    const char *refusal = tracing_find_refusal(tracing, traced->function);
    if (refusal) {
        traced_remark(traced, COVERAGE_REFUSED, "%s", refusal);
        return;
    }
    unsigned inlined_count = 0;
    choose_signature(tracing, traced, read_definition(tracing, traced->function, &inlined_count));
    if (traced->coverage != COVERAGE_REFUSED)
        traced_route_references(tracing, traced, inlined_count);
    if (traced->coverage != COVERAGE_REFUSED)
        remark_on_aliases(traced);
}

static bool read_declarations(struct tracing *tracing, const GArray *selection,
                              const struct declaration_sources *sources, struct workshop *workshop,
                              GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < selection->len && (sources->headers || sources->prototypes); i++) {
        const struct function *function = g_array_index(selection, struct selected, i).function;
        unsigned inlined_count;
        const struct signature *signature = read_definition(tracing, function, &inlined_count);
        for (size_t j = 0; j < function->names->len && (!signature || signature->obstacle); j++)
            if (function->symbol && function->symbol->binding != STB_LOCAL &&
                symbol_is_plain(function->names->pdata[j]))
                g_hash_table_add(names, function->names->pdata[j]);
    }
    return (g_hash_table_size(names) == 0 && !sources->headers) ||
           (tracing->declarations = declarations_create(workshop, sources, names, error));
}

struct tracing *tracing_create(const struct functions *functions, const struct linked *linked,
                               const GArray *selection, const struct declaration_sources *sources,
                               struct workshop *workshop, GError **error)
{
    const GElf_Ehdr *header = &linked->object->header;
    const struct processor *processor = processor_find(header);
    AUTO(tracing) tracing = g_new(struct tracing, 1);
    *tracing = (struct tracing){
        .processor = processor,
        .linked = linked,
        .functions = functions,
        .reader = type_reader_create(object_pointer_size(linked->object), processor->max_alignment,
                                     object_is_big_endian(linked->object)),
        .libraries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)linked_destroy),
        .under_recorder = tracing_find_under_recorder(functions),
        .traced = g_ptr_array_new_with_free_func(destroy_traced),
    };
    if (!read_declarations(tracing, selection, sources, workshop, error))
        return NULL;
    for (size_t i = 0; i < functions->all->len; i++)
        ((struct function *)functions->all->pdata[i])->visitor = NULL;
    for (size_t i = 0; i < selection->len; i++)
        decide(tracing, add_traced(tracing, &g_array_index(selection, struct selected, i)));
    return g_steal_pointer(&tracing);
}

void tracing_destroy(struct tracing *tracing)
{
    g_ptr_array_unref(tracing->traced);
    type_reader_destroy(tracing->reader);
    g_clear_pointer(&tracing->declarations, declarations_destroy);
    g_hash_table_unref(tracing->libraries);
    g_hash_table_unref(tracing->under_recorder);
    g_free(tracing);
}

char *traced_symbol(const struct traced *traced, const char *role)
{
    const struct elf_symbol *symbol = traced->function->symbol;
    return g_str_equal(role, "real") && symbol->binding != STB_LOCAL
               ? g_strdup(symbol->name)
               : g_strdup_printf("%s.%s.%u", symbol->name, role, traced->number);
}
