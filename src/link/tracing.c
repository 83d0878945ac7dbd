#include "link/tracing.h"

#include "link/readings.h"

#define RESET_VECTOR_OFFSET 4

static void G_GNUC_PRINTF(3, 4)
    remark(struct traced *traced, enum coverage coverage, const char *format, ...)
{
    traced->coverage = MAX(traced->coverage, coverage);
    g_string_append(traced->remarks, traced->remarks->len > 0 ? "; " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(traced->remarks, format, arguments);
    va_end(arguments);
}

static const struct reference *reference_at(const struct function *function, size_t index)
{
    return &g_array_index(function->references, struct reference, index);
}

/* ---- What cannot be traced at all ---- */

/* The recorder's own calls are left alone, so only what its callees call in turn is a danger. */
static GHashTable *find_under_recorder(const struct functions *functions)
{
    static const char *const roots[] = {"contrail_emit", "memcpy", "memset"};
    GHashTable *entered = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        g_ptr_array_add(waiting, g_hash_table_lookup(functions->globals, roots[i]));
    if (functions->console_function)
        g_ptr_array_add(waiting,
                        g_hash_table_lookup(functions->globals, functions->console_function));
    /* Whoever sets a watcher takes its address, which the graph counts as a call. */
    const struct function *setter = g_hash_table_lookup(functions->globals, "contrail_set_watcher");
    for (size_t i = 0; setter && i < functions->all->len; i++) {
        struct function *function = functions->all->pdata[i];
        if (g_ptr_array_find(function->callees, setter, NULL) && function->unit->is_recorder)
            g_ptr_array_add(waiting, function);
    }
    while (waiting->len > 0) {
        struct function *function = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (!function || !g_hash_table_add(seen, function))
            continue;
        g_ptr_array_extend(waiting, function->callees, NULL, NULL);
        for (size_t i = 0; i < function->callees->len && !function->unit->is_recorder; i++)
            g_hash_table_add(entered, function->callees->pdata[i]);
    }
    return entered;
}

static bool has_name_like(const struct function *function, const char *const *globs)
{
    for (; *globs; globs++)
        for (size_t i = 0; i < function->names->len; i++)
            if (g_pattern_match_simple(*globs, function->names->pdata[i]))
                return true;
    return false;
}

static bool returns_twice(const struct tracing *tracing, const struct function *function)
{
    static const char *const names[] = {"setjmp",  "_setjmp", "*_sigsetjmp", "sigsetjmp",
                                        "vfork",   "__vfork", "getcontext",  "swapcontext",
                                        "savectx", NULL};
    return has_name_like(function, names) ||
           (tracing->declarations &&
            declarations_returns_twice(tracing->declarations, function->symbol->name));
}

/* They look at their caller's frame, or the linker rewrites the code that calls them. */
static bool has_special_callers(const struct function *function)
{
    static const char *const names[] = {"*__tls_get_addr",
                                        "__aeabi_read_tp",
                                        "*mcount*",
                                        "__fentry__",
                                        "__cyg_profile_func_*",
                                        "__x86.*",
                                        "__x86_*_thunk*",
                                        "_Unwind_*",
                                        "__gnu_thumb1_case_*",
                                        "__riscv_save_*",
                                        "__riscv_restore_*",
                                        "_save?pr*",
                                        "_rest?pr*",
                                        "__morestack",
                                        "dlsym",
                                        "dlvsym",
                                        "dlopen",
                                        "backtrace",
                                        NULL};
    return has_name_like(function, names);
}

static const char *check_processor_entry(const struct tracing *tracing,
                                         const struct function *function)
{
    const struct elf_symbol *linked =
        g_hash_table_lookup(tracing->linked->defined, function->symbol->name);
    bool is_start = linked && linked->value == tracing->linked->object->header.e_entry &&
                    function->references->len == 0 && tracing->linked->object->header.e_entry != 0;
    bool is_vectored = false;
    for (size_t i = 0; i < function->references->len; i++) {
        const struct reference *reference = reference_at(function, i);
        is_vectored |= reference->is_vector;
        is_start |= reference->is_vector && reference->relocation.offset == RESET_VECTOR_OFFSET;
    }
    if (is_start)
        return "the program starts there, before the recorder can";
    struct code code = function_code(function);
    code.is_vectored = is_vectored;
    return code.bytes && tracing->processor->handles_exceptions &&
                   tracing->processor->handles_exceptions(&code, function->begin, function->end)
               ? "it works on the frame of a processor exception"
               : NULL;
}

static bool is_plain_symbol(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!g_ascii_isalnum(*at) && *at != '_' && (*at != '$' || at == name) &&
            (uint8_t)*at < 0x80)
            return false;
    return *name && !g_ascii_isdigit(*name) && g_utf8_validate(name, -1, NULL);
}

static const char *find_refusal(const struct tracing *tracing, const struct function *function)
{
    if (function->origin == FUNCTION_INLINED)
        return "it is inlined wherever it is called";
    if (function->origin == FUNCTION_OF_LTO)
        return "link-time optimisation (LTO) makes its code";
    const char *symbol = function->symbol->name;
    if (returns_twice(tracing, function))
        return "it returns twice";
    if (has_special_callers(function))
        return "it depends on being called directly";
    if (strchr(symbol, '.'))
        return "it is a clone, which need not have its source's signature";
    if (!is_plain_symbol(symbol))
        return "its symbol has characters that C does not allow";
    if (function->unit->is_recorder || g_str_has_prefix(symbol, "contrail_") ||
        g_hash_table_contains(tracing->under_recorder, function))
        return "it is used by the recorder itself";
    if (function->origin != FUNCTION_IN_OBJECT)
        return NULL;
    if (!linked_defines(tracing->linked, symbol))
        return "nothing uses it, so the linker discards it";
    if (function->symbol->binding == STB_LOCAL && !tracing->processor->shims)
        return "it is static, and only calls between objects are traced on this processor";
    return check_processor_entry(tracing, function);
}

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

/* ---- Signatures ---- */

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
        remark(traced, COVERAGE_REFUSED, "it is variadic");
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
        remark(traced, COVERAGE_PART, "entry only, as %s", obstacle);
    else
        remark(traced, COVERAGE_REFUSED, "%s", obstacle);
}

/* ---- References ---- */

static bool is_wrapped_already(const struct tracing *tracing, const struct function *function)
{
    g_autofree char *wrapper = g_strconcat("__wrap_", function->symbol->name, NULL);
    return g_hash_table_contains(tracing->functions->globals, wrapper);
}

static bool is_dynamic(const struct tracing *tracing, const struct function *function)
{
    for (size_t i = 0; i < function->names->len && function->symbol->binding != STB_LOCAL; i++)
        if (g_hash_table_contains(tracing->linked->dynamic, function->names->pdata[i]))
            return !g_str_equal(function->names->pdata[i], "main");
    return false;
}

/* Returns why a reference must stay as it is, or NULL. */
static const char *find_hindrance(const struct tracing *tracing, const struct function *function,
                                  const struct reference *reference)
{
    if (reference->unit->file->is_fixed ||
        (function->unit->file->is_fixed && function->symbol->binding == STB_LOCAL))
        return "the linker is told the full path of an object, and takes no copy";
    if (reference->use == USE_SHORT_JUMP)
        return "a short jump to it could not reach a wrapper";
    if (reference->is_inside && reference->is_in_code && !tracing->processor->shims)
        return "calls within its own object are not traced on this processor";
    if (reference->is_inside && is_wrapped_already(tracing, function))
        return "--wrap applies to it, so calls within its own object are not traced";
    return NULL;
}

/* Pointers to a function must stay equal, so they all change or none does. */
static const char *choose_pointer_route(const struct tracing *tracing, struct traced *traced)
{
    const struct function *function = traced->function;
    const char *hindrance = is_dynamic(tracing, function) ? "shared libraries see its address"
                            : function->resolved_addresses
                                ? "the assembler has resolved its address"
                            : tracing->functions->has_lto && function->symbol->binding != STB_LOCAL
                                ? "LTO objects may take its address"
                                : NULL;
    enum route route = traced->is_entry_only ? ROUTE_SHIM : ROUTE_WRAPPER;
    bool is_taken = function->resolved_addresses > 0;
    for (size_t i = 0; i < function->references->len; i++) {
        const struct reference *reference = reference_at(function, i);
        if (reference->use != USE_ADDRESS)
            continue;
        is_taken = true;
        hindrance = hindrance ?: find_hindrance(tracing, function, reference);
        if (reference->is_inside && reference->is_in_code)
            route = ROUTE_SHIM; /* It may be for a long call. */
    }
    traced->pointer_route = hindrance ? ROUTE_DIRECT : route;
    return is_taken ? hindrance : NULL;
}

static enum route route_of(const struct tracing *tracing, const struct traced *traced,
                           const struct reference *reference)
{
    if (reference->unit->is_recorder || find_hindrance(tracing, traced->function, reference))
        return ROUTE_DIRECT;
    if (reference->use == USE_ADDRESS)
        return traced->pointer_route;
    return reference->is_inside || traced->is_entry_only ? ROUTE_SHIM : ROUTE_WRAPPER;
}

static const char *plural(unsigned count)
{
    return count == 1 ? "" : "s";
}

static void remark_on_unseen_calls(const struct tracing *tracing, struct traced *traced,
                                   unsigned inlined_count)
{
    const struct function *function = traced->function;
    if (inlined_count > 0)
        remark(traced, COVERAGE_PART, "it is inlined in %u place%s", inlined_count,
               plural(inlined_count));
    if (function->clone)
        remark(traced, COVERAGE_PART, "some calls go to its clone %s", function->clone);
    if (function->resolved_calls > 0)
        remark(traced, COVERAGE_PART, "the assembler has already resolved %u call%s%s",
               function->resolved_calls, plural(function->resolved_calls),
               function->has_neighbours ? " (compile with -ffunction-sections)" : " to itself");
    if (function->has_neighbours && !tracing->processor->shims)
        remark(traced, COVERAGE_PART, "any calls that the assembler has resolved are not seen");
    if (tracing->functions->has_lto && function->symbol->binding != STB_LOCAL)
        remark(traced, COVERAGE_PART, "any calls from LTO objects are not seen");
    if (function->origin == FUNCTION_IN_OBJECT && is_dynamic(tracing, function))
        remark(traced, COVERAGE_PART, "it is exported, and calls from outside are not seen");
}

static void route_references(const struct tracing *tracing, struct traced *traced,
                             unsigned inlined_count)
{
    const struct function *function = traced->function;
    size_t earlier_remarks = traced->remarks->len;
    const char *hindrance = choose_pointer_route(tracing, traced);
    if (hindrance)
        remark(traced, COVERAGE_PART, "calls through pointers are not seen, as %s", hindrance);
    for (size_t i = 0; i < function->references->len; i++) {
        const struct reference *reference = reference_at(function, i);
        enum route route = route_of(tracing, traced, reference);
        traced->has_wrapper |= route == ROUTE_WRAPPER;
        traced->has_shim |= route == ROUTE_SHIM;
        hindrance = find_hindrance(tracing, function, reference);
        if (hindrance && !strstr(traced->remarks->str, hindrance))
            remark(traced, COVERAGE_PART, "%s", hindrance);
    }
    remark_on_unseen_calls(tracing, traced, inlined_count);
    if (traced->has_wrapper || traced->has_shim)
        return;
    if (traced->remarks->len == earlier_remarks) {
        remark(traced, COVERAGE_WHOLE, "nothing calls it");
        return;
    }
    /* What would have been recorded no longer matters. */
    g_string_erase(traced->remarks, 0, earlier_remarks ? (gssize)earlier_remarks + 2 : 0);
    traced->coverage = COVERAGE_REFUSED;
}

static void remark_on_aliases(struct traced *traced)
{
    for (size_t i = 0; i < traced->function->names->len; i++) {
        g_autofree char *name = symbol_source_name(traced->function->names->pdata[i], false);
        if (!g_str_equal(name, traced->name) && name[0] != '_' && name[0] != '.') {
            remark(traced, COVERAGE_WHOLE, "it shares its code with %s, whose calls count too",
                   name);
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
    const char *refusal = find_refusal(tracing, traced->function);
    if (refusal) {
        remark(traced, COVERAGE_REFUSED, "%s", refusal);
        return;
    }
    unsigned inlined_count = 0;
    choose_signature(tracing, traced, read_definition(tracing, traced->function, &inlined_count));
    if (traced->coverage != COVERAGE_REFUSED)
        route_references(tracing, traced, inlined_count);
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
                is_plain_symbol(function->names->pdata[j]))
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
        .under_recorder = find_under_recorder(functions),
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

void tracing_redirect(const struct tracing *tracing)
{
    for (size_t i = 0; i < tracing->traced->len; i++) {
        const struct traced *traced = tracing->traced->pdata[i];
        const struct function *function = traced->function;
        if (!traced->has_wrapper && !traced->has_shim)
            continue;
        g_autofree char *real = traced_symbol(traced, "real");
        g_autofree char *wrapper = traced_symbol(traced, "traced");
        g_autofree char *shim = traced_symbol(traced, "shim");
        if (function->symbol->binding == STB_LOCAL)
            object_export(function->unit->object, function->symbol, real);
        for (size_t j = 0; j < function->references->len; j++) {
            const struct reference *reference = reference_at(function, j);
            enum route route = route_of(tracing, traced, reference);
            if (route != ROUTE_DIRECT)
                object_redirect(reference->unit->object, &reference->relocation,
                                route == ROUTE_SHIM ? shim : wrapper, reference->clears_word);
        }
    }
}
