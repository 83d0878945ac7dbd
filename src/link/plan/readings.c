#include "link/plan/readings.h"

const struct reading_request *readings_find(const struct traced *traced,
                                            const struct call_value *pointer, bool is_at_exit)
{
    for (size_t i = 0; i < traced->readings->len; i++) {
        const struct reading_request *request =
            &g_array_index(traced->readings, struct reading_request, i);
        if (request->pointer == pointer && request->is_at_exit == is_at_exit)
            return request;
    }
    return NULL;
}

static const struct call_value *find_value(const struct traced *traced, const char *name)
{
    for (size_t i = 0; i < traced->parameters->len; i++)
        if (g_strcmp0(g_array_index(traced->parameters, struct call_value, i).name, name) == 0)
            return &g_array_index(traced->parameters, struct call_value, i);
    return g_strcmp0(traced->result.name, name) == 0 ? &traced->result : NULL;
}

/* NULL for void. */
static const struct ctype *read_pointee(const struct tracing *tracing, const struct ctype *pointer)
{
    Dwarf_Die die = pointer->pointee;
    const struct ctype *type =
        pointer->has_pointee ? type_reader_read(tracing->reader, &die) : NULL;
    return type && type->size > 0 ? type : NULL;
}

/* Returns what is wrong with the request, or NULL. */
static const char *complete(const struct tracing *tracing, const struct traced *traced,
                            const char *count, struct reading_request *request)
{
    if (request->pointer->type->kind != CTYPE_POINTER)
        return "it is not a pointer";
    request->pointee = read_pointee(tracing, request->pointer->type);
    request->is_at_exit |= request->pointer == &traced->result;
    if (!count || !*count) {
        request->kind =
            request->pointee && request->pointee->is_character ? READ_STRING : READ_VALUE;
        return request->pointee ? NULL : "what it points to has no known size, so add [COUNT]";
    }
    request->kind = READ_BYTES;
    if (g_ascii_string_to_unsigned(count, 10, 1, INT32_MAX, &request->count, NULL))
        return NULL;
    request->counter = find_value(traced, count);
    if (!request->counter || request->counter->type->kind != CTYPE_INTEGER)
        return "the count must be a number, an integer parameter or the result";
    return request->counter == &traced->result && !request->is_at_exit
               ? "the result is known only afterwards, so use --read-after"
               : NULL;
}

static bool apply(const struct tracing *tracing, const char *text, struct reading_request model,
                  GError **error)
{
    const char *option = model.is_at_exit ? "--read-after" : "--read";
    g_auto(GStrv) parts = g_regex_split_simple("^(.+):(\\w+)(?:\\[(\\w+)\\])?$", text, 0, 0);
    if (g_strv_length(parts) < 4)
        return error_set(error, ERROR_USAGE,
                         "%s '%s': expected FUNCTION:POINTER or FUNCTION:POINTER[COUNT]", option,
                         text);
    bool has_matched = false;
    for (size_t i = 0; i < tracing->traced->len; i++) {
        struct traced *traced = tracing->traced->pdata[i];
        struct reading_request request = model;
        if (!traced->wrapper || !(request.pointer = find_value(traced, parts[2])) ||
            !(g_str_equal(parts[1], traced->name) ||
              selection_matches_symbol(parts[1], traced->function->symbol->name)))
            continue;
        const char *fault = complete(tracing, traced, parts[3], &request);
        if (fault)
            return error_set(error, ERROR_USAGE, "%s '%s': in %s, %s", option, text, traced->name,
                             fault);
        /* A value that may be wrong is never read through. */
        if (request.pointer->place.count > 0 &&
            (!request.counter || request.counter->place.count > 0))
            g_array_append_val(traced->readings, request);
        has_matched = true;
    }
    return has_matched ||
           error_set(error, ERROR_INVALID, "%s '%s' matches no parameter of a traced function",
                     option, text);
}

static void add_string(const struct tracing *tracing, struct traced *traced,
                       const struct call_value *value, int limit)
{
    struct reading_request request = {.pointer = value, .limit = (unsigned)limit};
    if (value->name && value->place.count > 0 && value->type->points_to_constant &&
        !complete(tracing, traced, NULL, &request) && request.kind == READ_STRING)
        g_array_append_val(traced->readings, request);
}

bool readings_apply(const struct tracing *tracing, const struct reading_options *options,
                    GError **error)
{
    if (options->limit < 1 || options->limit > MAX_READ_LIMIT)
        return error_set(error, ERROR_USAGE, "--read-limit: expected 1 to %d", MAX_READ_LIMIT);
    for (int is_at_exit = 0; is_at_exit <= 1; is_at_exit++) {
        struct reading_request model = {.is_at_exit = is_at_exit,
                                        .limit = (unsigned)options->limit};
        for (char **text = is_at_exit ? options->at_exit : options->at_entry; text && *text; text++)
            if (!apply(tracing, *text, model, error))
                return false;
    }
    for (size_t i = 0; options->reads_all_strings && i < tracing->traced->len; i++) {
        struct traced *traced = tracing->traced->pdata[i];
        for (size_t j = 0; j < traced->parameters->len; j++)
            add_string(tracing, traced, &g_array_index(traced->parameters, struct call_value, j),
                       options->limit);
        add_string(tracing, traced, &traced->result, options->limit);
    }
    return true;
}
