#include "output/print/hints.h"

#include "output/print/format_string.h"
#include "output/print/hint_scope.h"
#include "output/print/plugins.h"

struct hinter {
    struct hint_scope top;
    struct plugins *plugins;
    struct report *report;
    pthread_mutex_t lock;
    GHashTable *faulty_formats;
};

static void warn(struct hinter *hinter, const struct event_plan *event, const char *format,
                 const char *problem)
{
    pthread_mutex_lock(&hinter->lock);
    if (g_hash_table_add(hinter->faulty_formats, g_strdup(format)))
        report_add(hinter->report, REPORT_WARNING,
                   "event %s: the format \"%.200s\" is faulty: %.200s; showing the default text",
                   event->name, format, problem);
    pthread_mutex_unlock(&hinter->lock);
}

struct hinter *hinter_create(char *const *plugin_paths, struct report *report, GError **error)
{
    AUTO(hinter) hinter = g_new0(struct hinter, 1);
    hinter->top = (struct hint_scope){.hinter = hinter, .warn = warn, .repeats = 1};
    hinter->plugins = plugins_create(report);
    hinter->report = report;
    hinter->faulty_formats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    pthread_mutex_init(&hinter->lock, NULL);
    for (; plugin_paths && *plugin_paths; plugin_paths++) {
        if (!plugins_load(hinter->plugins, *plugin_paths, error))
            return NULL;
    }
    return g_steal_pointer(&hinter);
}

void hinter_destroy(struct hinter *hinter)
{
    plugins_destroy(hinter->plugins);
    g_hash_table_unref(hinter->faulty_formats);
    pthread_mutex_destroy(&hinter->lock);
    g_free(hinter);
}

static struct field_printer *find_printer(const struct print_style *style,
                                          const struct event_plan *event, const struct field *field)
{
    const struct hint_scope *scope = style->printer_context;
    const struct hints *hints = &field->type->hints;
    if (field == scope->unhinted)
        return NULL;
    struct field_printer *printer =
        hints->printers ? plugins_find_printer(scope->hinter->plugins, field) : NULL;
    return !printer && hints->format ? format_string_compile(style, event, field) : printer;
}

void hinter_attach(struct hinter *hinter, struct print_style *style)
{
    style->find_printer = find_printer;
    style->printer_context = &hinter->top;
}
