/* Where each reference to a traced function is sent, and which calls stay unseen. */
#include "link/tracing.h"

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
        const struct reference *reference = function_reference(function, i);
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
        traced_remark(traced, COVERAGE_PART, "it is inlined in %u place%s", inlined_count,
                      plural(inlined_count));
    if (function->clone)
        traced_remark(traced, COVERAGE_PART, "some calls go to its clone %s", function->clone);
    if (function->resolved_calls > 0)
        traced_remark(traced, COVERAGE_PART, "the assembler has already resolved %u call%s%s",
                      function->resolved_calls, plural(function->resolved_calls),
                      function->has_neighbours ? " (compile with -ffunction-sections)"
                                               : " to itself");
    if (function->has_neighbours && !tracing->processor->shims)
        traced_remark(traced, COVERAGE_PART,
                      "its own object may call it unseen (compile with -ffunction-sections)");
    if (tracing->functions->has_lto && function->symbol->binding != STB_LOCAL)
        traced_remark(traced, COVERAGE_PART, "any calls from LTO objects are not seen");
    if (function->origin == FUNCTION_IN_OBJECT && is_dynamic(tracing, function))
        traced_remark(traced, COVERAGE_PART, "it is exported, and calls from outside are not seen");
}

void traced_route_references(const struct tracing *tracing, struct traced *traced,
                             unsigned inlined_count)
{
    const struct function *function = traced->function;
    size_t earlier_remarks = traced->remarks->len;
    const char *hindrance = choose_pointer_route(tracing, traced);
    if (hindrance)
        traced_remark(traced, COVERAGE_PART, "calls through pointers are not seen, as %s",
                      hindrance);
    for (size_t i = 0; i < function->references->len; i++) {
        const struct reference *reference = function_reference(function, i);
        enum route route = route_of(tracing, traced, reference);
        traced->has_wrapper |= route == ROUTE_WRAPPER;
        traced->has_shim |= route == ROUTE_SHIM;
        hindrance = find_hindrance(tracing, function, reference);
        if (hindrance && !strstr(traced->remarks->str, hindrance))
            traced_remark(traced, COVERAGE_PART, "%s", hindrance);
    }
    remark_on_unseen_calls(tracing, traced, inlined_count);
    if (traced->has_wrapper || traced->has_shim)
        return;
    if (traced->remarks->len == earlier_remarks) {
        traced_remark(traced, COVERAGE_WHOLE, "nothing calls it");
        return;
    }
    /* What would have been recorded no longer matters. */
    g_string_erase(traced->remarks, 0, earlier_remarks ? (gssize)earlier_remarks + 2 : 0);
    traced->coverage = COVERAGE_REFUSED;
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
            const struct reference *reference = function_reference(function, j);
            enum route route = route_of(tracing, traced, reference);
            if (route != ROUTE_DIRECT)
                object_redirect(reference->unit->object, &reference->relocation,
                                route == ROUTE_SHIM ? shim : wrapper, reference->clears_word);
        }
    }
}
