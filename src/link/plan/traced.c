#include "link/plan/traced.h"

static void clear_value(void *element)
{
    g_free(((struct call_value *)element)->name);
    g_free(((struct call_value *)element)->field_name);
}

struct traced *traced_create(struct link_function *function, const char *symbol)
{
    g_autofree char *name = symbol_source_name(symbol, false);
    struct traced *traced = g_new(struct traced, 1);
    *traced = (struct traced){
        .function = function,
        /* A part that was split off is called from its function, and is not another call of it. */
        .name = g_strconcat(name, strstr(symbol, ".part.") ? ".part" : NULL, NULL),
        .remarks = g_string_new(NULL),
        .redirected = g_ptr_array_new(),
        .parameters = g_array_new(false, false, sizeof(struct call_value)),
        .readings = g_array_new(false, false, sizeof(struct reading_request)),
    };
    g_array_set_clear_func(traced->parameters, clear_value);
    return traced;
}

void traced_destroy(struct traced *traced)
{
    clear_value(&traced->result);
    g_free(traced->name);
    g_free(traced->wrapper);
    g_free(traced->real);
    g_string_free(traced->remarks, true);
    g_ptr_array_unref(traced->redirected);
    g_array_unref(traced->parameters);
    g_array_unref(traced->readings);
    g_free(traced);
}

void traced_remark(struct traced *traced, enum traced_extent extent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *remark = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    traced->extent = MAX(traced->extent, extent);
    if (!strstr(traced->remarks->str, remark))
        g_string_append_printf(traced->remarks, "%s%s", traced->remarks->len > 0 ? "; " : "",
                               remark);
}
