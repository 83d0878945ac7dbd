#include "link/wrappers.h"

#include "link/call_event.h"

#include <inttypes.h>

struct generator {
    GString *declarations;
    GString *table;
    GString *functions;
    GHashTable *type_names; /* By type. */
    unsigned event_count;
    bool has_exceptions;
};

static const char *name_type(struct generator *generator, const struct ctype *type);

static void write_member(struct generator *generator, const struct ctype_member *member,
                         size_t index, GString *text)
{
    for (uint64_t at = member->offset_bits - member->gap_bits, step; at < member->offset_bits;
         at += step) {
        step = MIN(8 - at % 8, member->offset_bits - at);
        g_string_append_printf(text, " uint8_t gap%" PRIu64 " : %" PRIu64 ";", at, step);
    }
    g_string_append_printf(text, " %s m%zu", name_type(generator, member->type), index);
    if (member->width_bits)
        g_string_append_printf(text, " : %u", member->width_bits);
    if (member->alignment)
        g_string_append_printf(text, " __attribute__((aligned(%u)))", member->alignment);
    g_string_append_c(text, ';');
}

/* It only carries the value, so it needs the original's layout but none of its names. */
static char *declare_aggregate(struct generator *generator, const struct ctype *type)
{
    g_autoptr(GString) text =
        g_string_new(type->kind == CTYPE_ARRAY   ? name_type(generator, type->element)
                     : type->kind == CTYPE_UNION ? "union {"
                                                 : "struct {");
    for (size_t i = 0; type->members && i < type->members->len; i++)
        write_member(generator, &g_array_index(type->members, struct ctype_member, i), i, text);
    g_string_append(text, type->members ? " }" : "");
    if (type->asked_alignment)
        g_string_append_printf(text, " __attribute__((aligned(%u)))", type->asked_alignment);

    char *name = g_strdup_printf("type_%u", g_hash_table_size(generator->type_names));
    GString *to = generator->declarations;
    if (type->packing)
        g_string_append_printf(to, "#pragma pack(%u)\n", type->packing);
    g_string_append_printf(to, "typedef %s %s", text->str, name);
    if (type->kind == CTYPE_ARRAY)
        g_string_append_printf(to, "[%" PRIu64 "]", type->length);
    g_string_append_printf(to, ";\n%s_Static_assert(sizeof(%s) == %" PRIu64 ", \"as in DWARF\");\n",
                           type->packing ? "#pragma pack()\n" : "", name, type->size);
    return name;
}

static char *spell_type(struct generator *generator, const struct ctype *type)
{
    switch (type->kind) {
    case CTYPE_VOID:
        return g_strdup("void");
    case CTYPE_POINTER:
        return g_strdup("void *");
    case CTYPE_INTEGER:
        return g_strdup_printf("%s%sint%" PRIu64 "_t", type->size == 16 ? "__" : "",
                               type->is_signed ? "" : "u", type->size * 8);
    case CTYPE_FLOAT:
        return g_strdup(type->size == 4 ? "float" : type->size == 8 ? "double" : "long double");
    case CTYPE_COMPLEX:
        return g_strconcat("_Complex ", name_type(generator, type->element), NULL);
    default:
        return declare_aggregate(generator, type);
    }
}

static const char *name_type(struct generator *generator, const struct ctype *type)
{
    char *name = g_hash_table_lookup(generator->type_names, type);
    if (!name)
        g_hash_table_insert(generator->type_names, (void *)type,
                            name = spell_type(generator, type));
    return name;
}

struct prototype {
    const char *result;
    GString *parameters;
    GString *arguments;
};

static void declare(struct generator *generator, const struct traced *traced,
                    const struct prototype *prototype, const char *role)
{
    g_autofree char *symbol = traced_symbol(traced, role);
    /* A body that is not inlined leaves its wrapper a test and a jump. */
    g_string_append_printf(
        generator->declarations, "%s%s %s_%u(%s) __asm__(\"%s\");\n",
        g_str_equal(role, "real") ? "" : "CONTRAIL_HIDDEN __attribute__((noinline)) ",
        prototype->result, role, traced->number, prototype->parameters->str, symbol);
}

static void write_body(struct generator *generator, const struct traced *traced,
                       const struct prototype *prototype, GString *to)
{
    struct call_event_texts texts = {generator->declarations, generator->table, to};
    bool has_result = !g_str_equal(prototype->result, "void");
    bool may_unwind = generator->has_exceptions && !traced->is_entry_only;
    if (may_unwind)
        g_string_append_printf(to, "\nCONTRAIL_INLINE void leave_%u(const bool *is_running);\n",
                               traced->number);
    g_string_append_printf(to, "\n%s body_%u(%s)\n{\n    uint32_t gate;\n", prototype->result,
                           traced->number, prototype->parameters->str);
    call_event_write(traced, MOMENT_ENTRY, generator->event_count++, &texts);
    if (may_unwind)
        g_string_append_printf(
            to, "    bool is_running __attribute__((cleanup(leave_%u))) = true;\n", traced->number);
    if (!traced->is_entry_only) {
        g_string_append_printf(to, "    %s%sreal_%u(%s);\n%s", has_result ? prototype->result : "",
                               has_result ? " r = " : "", traced->number, prototype->arguments->str,
                               may_unwind ? "    is_running = false;\n" : "");
        call_event_write(traced, MOMENT_EXIT, generator->event_count++, &texts);
    }
    g_string_append(to, has_result ? "    return r;\n}\n" : "}\n");
    if (!may_unwind)
        return;
    g_string_append_printf(to,
                           "\nCONTRAIL_INLINE void leave_%u(const bool *is_running)\n{\n"
                           "    uint32_t gate;\n    if (!*is_running)\n        return;\n",
                           traced->number);
    call_event_write(traced, MOMENT_UNWINDING, generator->event_count++, &texts);
    g_string_append(to, "}\n");
}

static void write_function(struct generator *generator, const struct traced *traced)
{
    g_autoptr(GString) parameters = g_string_new(traced->parameters->len == 0 ? "void" : "");
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (size_t i = 0; i < traced->parameters->len; i++) {
        const struct ctype *type = g_array_index(traced->parameters, struct call_value, i).type;
        g_string_append_printf(parameters, "%s%s a%zu", i ? ", " : "", name_type(generator, type),
                               i);
        g_string_append_printf(arguments, "%sa%zu", i ? ", " : "", i);
    }
    struct prototype prototype = {traced->is_entry_only ? "void"
                                                        : name_type(generator, traced->result.type),
                                  parameters, arguments};
    g_autofree char *gates = traced_symbol(traced, "gates");
    g_string_append_printf(generator->declarations,
                           "\nCONTRAIL_HIDDEN uint32_t gates_%u[%d] __asm__(\"%s\") = {0};\n",
                           traced->number, 2 + generator->has_exceptions, gates);
    declare(generator, traced, &prototype, "real");
    declare(generator, traced, &prototype, "body");

    /* One that nothing calls keeps its events, so that their names can still be enabled. */
    g_autoptr(GString) body = g_string_new(NULL);
    write_body(generator, traced, &prototype, body);
    if (traced->has_wrapper || traced->has_shim)
        g_string_append(generator->functions, body->str);
    if (!traced->has_wrapper)
        return;
    declare(generator, traced, &prototype, "traced");
    g_string_append_printf(generator->functions,
                           "\n%1$s traced_%2$u(%3$s)\n{\n"
                           "    if (contrail_either_is_open(gates_%2$u))\n"
                           "        return body_%2$u(%4$s);\n"
                           "    return real_%2$u(%4$s);\n}\n",
                           prototype.result, traced->number, parameters->str, arguments->str);
}

GString *wrappers_write(const struct tracing *tracing)
{
    GString *text = g_string_new("/* Made by contrail link. */\n#include \"calls.h\"\n");
    g_autoptr(GString) table = g_string_new(NULL);
    g_autoptr(GString) functions = g_string_new(NULL);
    g_autoptr(GHashTable) type_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct generator generator = {text,       table, functions,
                                  type_names, 0,     linked_has_exceptions(tracing->linked)};
    for (size_t i = 0; i < tracing->traced->len; i++)
        if (((struct traced *)tracing->traced->pdata[i])->coverage != COVERAGE_REFUSED)
            write_function(&generator, tracing->traced->pdata[i]);
    if (table->len > 0)
        g_string_append_printf(
            text,
            "\nstatic const struct contrail_event events[] CONTRAIL_EVENT_PLACE = {\n%s};\n%s",
            table->str, functions->str);
    return text;
}

GString *wrappers_write_shims(const struct tracing *tracing)
{
    GString *text = NULL;
    for (size_t i = 0; i < tracing->traced->len; i++) {
        const struct traced *traced = tracing->traced->pdata[i];
        if (!traced->has_shim)
            continue;
        if (!text)
            g_string_printf(text = g_string_new(NULL),
                            "/* Made by contrail link. */\n#include \"%s\"\n\n",
                            tracing->processor->shims);
        g_string_append(text, "contrail_shim");
        static const char *const roles[] = {"shim", "real", "body", "gates"};
        for (size_t j = 0; j < G_N_ELEMENTS(roles); j++) {
            g_autofree char *symbol = traced_symbol(traced, roles[j]);
            g_string_append_printf(text, " \"%s\",", symbol);
        }
        g_string_append_printf(text, " %" PRIu64 ", %u, %u, %d\n", traced->shape.stack_bytes,
                               traced->shape.integer_results, traced->shape.float_results,
                               traced->is_entry_only);
    }
    return text;
}
