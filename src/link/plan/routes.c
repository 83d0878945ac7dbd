#include "link/plan/routes.h"

#define FIXED "the linker is told the full path of an object, and takes no copy"

static bool is_global(const struct link_function *function)
{
    return function->symbol->binding != STB_LOCAL;
}

static bool is_dynamic(const struct routing *routing, const struct link_function *function)
{
    for (size_t i = 0; i < function->names->len && is_global(function); i++)
        if (g_hash_table_contains(routing->linked->dynamic, function->names->pdata[i]))
            return !g_str_equal(function->names->pdata[i], "main");
    return false;
}

/* A later link may choose another definition. */
static bool is_replaceable(const struct link_command *command, const struct link_function *function)
{
    return command->is_partial &&
           (function->symbol->binding == STB_WEAK ||
            object_comdat_name(function->unit->object, function->symbol->section));
}

/* Returns why a reference must stay as it is, or NULL. */
static const char *find_hindrance(const struct link_function *function,
                                  const struct reference *reference)
{
    const struct relocation *relocation = &reference->edit.relocation;
    if (reference->unit->file->is_fixed)
        return FIXED;
    if (reference->use == USE_SHORT_JUMP)
        return "a short jump to it could not reach a wrapper";
    if (reference->is_unwrapped)
        return "the recorder wraps it, so calls within its own object are not traced";
    if (relocation->type == 0)
        return "the assembler has resolved its address";
    /* A computed goto, and large-model code on x86-64, reckon from a label. */
    if (reference->use == USE_ADDRESS && reference->from == function && !relocation->is_by_name &&
        !function->is_instrumented &&
        (function->has_indirect_jump || relocation->offset < function->begin + 8))
        return "it may use its start as a label";
    return NULL;
}

/* Pointers to a function must stay equal, so they all change or none does. */
static void route_pointers(struct traced *traced, const struct routing *routing)
{
    const struct link_function *function = traced->function;
    const char *hindrance = is_dynamic(routing, function) ? "shared libraries see its address"
                            : is_replaceable(routing->command, function) ? "it is weak"
                            : routing->functions->has_lto && is_global(function)
                                ? "LTO objects may take its address"
                                : NULL;
    bool is_taken = false;
    for (size_t i = 0; i < function->references->len; i++) {
        const struct reference *reference = function_reference(function, i);
        is_taken |= reference->use == USE_ADDRESS;
        if (reference->use == USE_ADDRESS)
            hindrance = hindrance ?: find_hindrance(function, reference);
    }
    traced->redirects_pointers = !hindrance;
    if (hindrance && is_taken)
        traced_remark(traced, TRACED_PARTLY, "calls through pointers are not seen, as %s",
                      hindrance);
    if (hindrance && routing->command->is_partial && is_global(function))
        traced_remark(traced, TRACED_PARTLY, "calls from outside this link are not seen, as %s",
                      hindrance);
}

static void route_references(struct traced *traced, const struct routing *routing)
{
    const struct link_function *function = traced->function;
    route_pointers(traced, routing);
    for (size_t i = 0; i < function->references->len; i++) {
        const struct reference *reference = function_reference(function, i);
        bool is_address = reference->use == USE_ADDRESS;
        if (reference->unit->is_recorder || (reference->from && reference->from->is_recorder) ||
            (is_address && !traced->redirects_pointers))
            continue;
        const char *hindrance = find_hindrance(function, reference);
        if (hindrance)
            traced_remark(traced, TRACED_PARTLY, "%s", hindrance);
        else
            g_ptr_array_add(traced->redirected, (void *)reference);
    }
    if (routing->functions->has_lto && is_global(function))
        traced_remark(traced, TRACED_PARTLY, "any calls from LTO objects are not seen");
    if (function->origin == FUNCTION_IN_OBJECT && is_dynamic(routing, function))
        traced_remark(traced, TRACED_PARTLY, "it is exported, and calls from outside are not seen");
}

/* By its own name if it can, so that a shared library's may still be replaced at run time. */
static bool name_real(struct traced *traced, const struct routing *routing, const char *stem,
                      const char *suffix)
{
    const struct link_function *function = traced->function;
    const char *name = function->symbol->name;
    const struct link_command *command = routing->command;
    if (is_global(function) && symbol_is_plain(name) &&
        (!command->is_partial || is_replaceable(command, function))) {
        traced->real = g_strconcat(link_command_wraps(command, name) ? "__real_" : "", name, NULL);
        return true;
    }
    if (function->unit->file->is_fixed || !function->unit->edit ||
        is_replaceable(command, function))
        return false;
    traced->real = g_strconcat(stem, ".real.", suffix, NULL);
    object_edit_export(function->unit->edit, function->symbol, traced->real);
    return true;
}

void traced_route(struct traced *traced, const struct routing *routing, const char *suffix)
{
    const struct link_function *function = traced->function;
    route_references(traced, routing);
    bool is_called_later =
        routing->command->is_partial && is_global(function) && traced->redirects_pointers;
    if (traced->redirected->len == 0 && !is_called_later)
        traced_remark(traced, traced->extent == TRACED_WHOLLY ? TRACED_WHOLLY : TRACED_NOT, "%s",
                      traced->extent == TRACED_WHOLLY ? "nothing calls it" : "");
    if (traced->extent == TRACED_NOT)
        return;
    g_autofree char *stem =
        g_strndup(function->symbol->name, strcspn(function->symbol->name, ".@"));
    const char *plain = symbol_is_plain(stem) && g_str_is_ascii(stem) ? stem : "function";
    if (!name_real(traced, routing, plain, suffix)) {
        traced_remark(traced, TRACED_NOT, "%s",
                      function->unit->file->is_fixed ? FIXED : "a wrapper cannot name it");
        return;
    }
    traced->wrapper = g_strconcat(plain, ".traced.", suffix, NULL);
    for (size_t i = 0; i < traced->redirected->len; i++) {
        const struct reference *reference = traced->redirected->pdata[i];
        object_edit_redirect(reference->unit->edit, reference->edit, traced->wrapper);
    }
}
