/* From a signature to the values that the machine passes. */
#include "link/tracing.h"

/* A shim copies them, and some instructions reach no further. */
#define MAX_STACK_BYTES 1536

static const struct ctype pointers[] = {
    {.kind = CTYPE_POINTER, .size = 4, .alignment = 4},
    {.kind = CTYPE_POINTER, .size = 8, .alignment = 8},
};

/* The attribute leaves no trace in DWARF, and matters where unions are passed by address. */
static bool may_be_transparent(const struct ctype *type)
{
    return type->kind == CTYPE_UNION &&
           g_array_index(type->members, struct ctype_member, 0).type->kind == CTYPE_POINTER;
}

static const char *find_obstacle(const struct ctype *type, const struct processor *processor,
                                 bool is_result)
{
    if (type->is_indirect)
        return is_result && !processor->result_address_is_first
                   ? "a C++ object in a way that C cannot on this processor"
                   : NULL;
    if (!type->obstacle && !is_result && !processor->shape_call && may_be_transparent(type))
        return "a union that may be transparent";
    return type->obstacle;
}

static void add_parameter(struct traced *traced, GHashTable *taken, const char *name,
                          const struct ctype *type)
{
    struct call_value value = {.name = g_strdup(name), .type = type};
    if (name) {
        g_autoptr(GString) field = g_string_new(name);
        g_strcanon(field->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
        while (g_hash_table_contains(taken, field->str))
            g_string_append_c(field, '_');
        value.field_name = g_strdup(field->str);
        g_hash_table_add(taken, value.field_name);
    }
    g_array_append_val(traced->parameters, value);
}

static void take_values(struct traced *traced, const struct signature *signature,
                        const struct tracing *tracing)
{
    const struct ctype *pointer = &pointers[traced->pointer_size == 8];
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(taken, "addr");
    g_hash_table_add(taken, "result");

    const struct ctype *result = signature->result;
    bool returns_this = signature->is_structor && tracing->processor->structors_return_this;
    traced->result.type = result->is_indirect || returns_this ? pointer : result;
    if (result->is_indirect) {
        add_parameter(traced, taken, NULL, pointer);
    } else if (result->kind != CTYPE_VOID) {
        traced->result.name = g_strdup("result");
        traced->result.field_name = g_strdup("result");
    }
    for (size_t i = 0; i < signature->parameters->len; i++) {
        const struct parameter *parameter =
            &g_array_index(signature->parameters, struct parameter, i);
        g_autofree char *numbered = g_strdup_printf("arg%zu", i + 1);
        add_parameter(traced, taken, parameter->name ?: numbered,
                      parameter->type->is_indirect ? pointer : parameter->type);
    }
}

char *traced_take_signature(struct traced *traced, const struct signature *signature,
                            const struct tracing *tracing)
{
    const struct processor *processor = tracing->processor;
    if (signature->obstacle)
        return g_strdup(signature->obstacle);
    if (signature->is_from_optimising_clang && traced->function->symbol->binding == STB_LOCAL)
        return g_strdup("Clang may have changed the signature of a static function");
    const char *obstacle = find_obstacle(signature->result, processor, true);
    if (obstacle)
        return g_strconcat("it returns ", obstacle, NULL);
    for (size_t i = 0; i < signature->parameters->len && !obstacle; i++)
        obstacle = find_obstacle(g_array_index(signature->parameters, struct parameter, i).type,
                                 processor, false);
    if (obstacle)
        return g_strconcat("it takes ", obstacle, NULL);

    take_values(traced, signature, tracing);
    if (!processor->shape_call)
        return NULL;
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (size_t i = 0; i < traced->parameters->len; i++)
        g_ptr_array_add(types,
                        (void *)g_array_index(traced->parameters, struct call_value, i).type);
    traced->shape =
        processor->shape_call(&tracing->linked->object->header, traced->result.type, types);
    if (traced->shape.stack_bytes > MAX_STACK_BYTES)
        return g_strdup_printf("its arguments take more than %d bytes of stack", MAX_STACK_BYTES);
    return traced->shape.obstacle ? g_strconcat("it takes ", traced->shape.obstacle, NULL) : NULL;
}
