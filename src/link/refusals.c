/* The functions that cannot be traced at all. */
#include "link/tracing.h"

#define RESET_VECTOR_OFFSET 4

/* The recorder's own calls are left alone, so only what its callees call in turn is a danger. */
GHashTable *tracing_find_under_recorder(const struct functions *functions)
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
        const struct reference *reference = function_reference(function, i);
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

const char *tracing_find_refusal(const struct tracing *tracing, const struct function *function)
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
    if (!symbol_is_plain(symbol))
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
