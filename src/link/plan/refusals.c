#include "link/plan/refusals.h"

#define RESET_VECTOR_OFFSET 4
#define STO_VARIANT_CONVENTION 0x80

struct refusals {
    const struct functions *functions;
    const struct linked *linked;
    GHashTable *under_recorder; /* The functions that recording itself would enter. */
    GHashTable *link_users;     /* Whether each uses its return address, once that is known. */
};

static bool is_named_by_recorder(const struct link_function *function)
{
    for (size_t i = 0; i < function->references->len; i++)
        if (function_reference(function, i)->unit->is_recorder)
            return true;
    return false;
}

/* The recorder's own calls are left alone, so only what its callees call in turn is a danger. */
static void find_under_recorder(struct refusals *refusals, const char *console_function)
{
    const struct functions *functions = refusals->functions;
    const char *const roots[] = {"contrail_emit", "memcpy",        "memset",
                                 "syscall",       "clock_gettime", console_function ?: ""};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        g_ptr_array_add(waiting, g_hash_table_lookup(functions->globals, roots[i]));
    /* A partial link gives the wrappers the functions' names, by which a later recorder calls. */
    for (size_t i = 0; refusals->linked->object->header.e_type == ET_REL && i < waiting->len; i++)
        g_hash_table_add(refusals->under_recorder, waiting->pdata[i]);
    /* Whoever sets a watcher takes its address, which the graph counts as a call. */
    const struct link_function *setter =
        g_hash_table_lookup(functions->globals, "contrail_set_watcher");
    for (size_t i = 0; setter && i < setter->references->len; i++)
        if (function_reference(setter, i)->from && function_reference(setter, i)->from->is_recorder)
            g_ptr_array_add(waiting, function_reference(setter, i)->from);
    /* A resolver gives the recorder the same addresses as it gives the program. */
    for (size_t i = 0; i < functions->all->len; i++) {
        struct link_function *function = functions->all->pdata[i];
        if (function->is_resolver && is_named_by_recorder(function))
            g_ptr_array_add(waiting, function);
    }
    while (waiting->len > 0) {
        struct link_function *function = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (!function || !g_hash_table_add(seen, function))
            continue;
        g_ptr_array_extend(waiting, function->callees, NULL, NULL);
        for (size_t i = 0; i < function->callees->len && !function->is_recorder; i++)
            g_hash_table_add(refusals->under_recorder, function->callees->pdata[i]);
    }
}

struct refusals *refusals_create(const struct functions *functions, const struct linked *linked,
                                 const char *console_function)
{
    struct refusals *refusals = g_new(struct refusals, 1);
    *refusals = (struct refusals){functions, linked, g_hash_table_new(NULL, NULL),
                                  g_hash_table_new(NULL, NULL)};
    find_under_recorder(refusals, console_function);
    return refusals;
}

void refusals_destroy(struct refusals *refusals)
{
    g_hash_table_unref(refusals->under_recorder);
    g_hash_table_unref(refusals->link_users);
    g_free(refusals);
}

static bool has_name_in(const struct link_function *function, const char *const *globs)
{
    while (*globs && !function_has_name_like(function, *globs))
        globs++;
    return *globs;
}

static bool returns_twice(const struct link_function *function)
{
    static const char *const names[] = {"setjmp",  "_setjmp", "*_sigsetjmp", "sigsetjmp",
                                        "vfork",   "__vfork", "getcontext",  "swapcontext",
                                        "savectx", NULL};
    return has_name_in(function, names);
}

/* Their addresses are planted as return addresses, so they have none of their own to replace. */
static bool is_returned_to(const struct link_function *function)
{
    static const char *const names[] = {"__start_context",   "__startcontext",
                                        "__restore_rt",      "__default_*sa_restorer",
                                        "__*sigreturn_stub", NULL};
    return has_name_in(function, names);
}

/* They have conventions of their own, or the linker rewrites the code that calls them. */
static bool has_special_callers(const struct link_function *function)
{
    static const char *const names[] = {"*__tls_get_addr",
                                        "__aeabi_read_tp",
                                        "__aeabi_c[df]*cmp*",
                                        "*mcount*",
                                        "__fentry__",
                                        "__cyg_profile_func_*",
                                        "__x86[._]*",
                                        "__llvm_*",
                                        "__sparc_get_pc_thunk*",
                                        "_Unwind_*",
                                        "__gnu_thumb1_case_*",
                                        "__riscv_save_*",
                                        "__riscv_restore_*",
                                        "_save?pr*",
                                        "_rest?pr*",
                                        "__morestack",
                                        "OUTLINED_FUNCTION_*",
                                        NULL};
    unsigned machine = function->unit->object->header.e_machine;
    return has_name_in(function, names) || ((machine == EM_AARCH64 || machine == EM_RISCV) &&
                                            function->symbol->other & STO_VARIANT_CONVENTION);
}

static bool uses_return_address_itself(const struct refusals *refusals,
                                       const struct link_function *function)
{
    static const char *const names[] = {"dlsym", "dlvsym", "dlopen", "backtrace", NULL};
    if (function->origin != FUNCTION_IN_OBJECT)
        return has_name_in(function, names);
    const struct unit_code *code = g_hash_table_lookup(refusals->functions->code, function->unit);
    /* Instrumented code passes it to the hooks, which ours ignore. */
    return function->returns_from_exception ||
           (!(function->is_instrumented && refusals->functions->is_instrumented) &&
            disassembly_reads_return_address(code->disassembly, function->symbol, function->end));
}

/* A tail call hands the return address on. */
static bool uses_return_address(struct refusals *refusals, const struct link_function *start)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_add(waiting, (void *)start);
    while (waiting->len > 0) {
        struct link_function *function = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (!g_hash_table_add(seen, function))
            continue;
        if (!g_hash_table_contains(refusals->link_users, function))
            g_hash_table_insert(refusals->link_users, function,
                                uses_return_address_itself(refusals, function) ? function : NULL);
        if (g_hash_table_lookup(refusals->link_users, function))
            return true;
        g_ptr_array_extend(waiting, function->tail_callees, NULL, NULL);
    }
    return false;
}

/* At this offset of the table, or with UINT64_MAX at any. */
static bool is_in_vectors(const struct link_function *function, uint64_t offset)
{
    for (size_t i = 0; i < function->references->len; i++) {
        const struct reference *reference = function_reference(function, i);
        if (reference->is_vector &&
            (offset == UINT64_MAX || reference->edit.relocation.offset == offset))
            return true;
    }
    return false;
}

static bool starts_the_program(const struct refusals *refusals,
                               const struct link_function *function)
{
    if (is_in_vectors(function, RESET_VECTOR_OFFSET))
        return true;
    const struct elf_symbol *placed = linked_find(refusals->linked, function->symbol->name);
    uint64_t entry = refusals->linked->object->header.e_entry;
    return placed && placed->value == entry && entry != 0 && function->references->len == 0;
}

const char *refusals_find(struct refusals *refusals, const struct link_function *function)
{
    if (function->origin == FUNCTION_INLINED)
        return "it is inlined wherever it is called";
    if (function->origin == FUNCTION_OF_LTO)
        return "link-time optimisation (LTO) makes its code";
    if (!refusals->functions->processor)
        return "calls can be traced only on x86-64, ARM, AArch64, RISC-V, SPARC V8 and 32-bit "
               "PowerPC";
    if (returns_twice(function))
        return "it returns twice";
    if (is_returned_to(function))
        return "it is reached by a return, not by a call";
    if (function->is_resolver)
        return "the loader runs it to choose among versions of a function (IFUNC), so trace those";
    if (has_special_callers(function))
        return "it depends on being called directly";
    if (function->is_recorder || g_hash_table_contains(refusals->under_recorder, function))
        return "it is used by the recorder itself";
    if (function->origin == FUNCTION_IN_OBJECT &&
        !linked_find(refusals->linked, function->symbol->name))
        return "nothing uses it, so the linker discards it";
    if (starts_the_program(refusals, function))
        return "the program starts there, before the recorder can";
    if (function->returns_from_exception)
        return "it returns from a processor exception";
    if (function->switches_threads && is_in_vectors(function, UINT64_MAX))
        return "it is an exception handler that returns into another thread";
    return uses_return_address(refusals, function)
               ? "it uses its own return address, which tracing would change"
               : NULL;
}
