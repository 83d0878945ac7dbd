#include "link/generate/initial_maps.h"

#include "base/replace.h"
#include "control/elf_catalogue.h"
#include "os/file.h"

struct script *initial_maps_create(const struct map_options *options, GError **error)
{
    AUTO(script) maps = script_create();
    for (char **file = options->files; file && *file; file++)
        if (!script_add_file(maps, *file, error))
            return NULL;
    for (char **text = options->texts; text && *text; text++)
        if (!script_add_text(maps, *text, NULL, error))
            return NULL;
    return g_steal_pointer(&maps);
}

/* From each symbol of a traced function to the name of its events. */
static GHashTable *index_names(const struct tracing *tracing)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < tracing->traced->len; i++) {
        const struct traced *traced = tracing->traced->pdata[i];
        const GPtrArray *symbols = traced->function->names;
        for (guint j = 0; traced->extent != TRACED_NOT && j < symbols->len; j++)
            g_hash_table_insert(names, symbols->pdata[j], traced->name);
    }
    return names;
}

/* What a list of functions becomes. */
struct list_meaning {
    const char *key;
    const char *verb;
    const char *if_none_is_traced;
};

/* With an empty list rtems-tld records nothing, which nobody can want, so that means no limit. */
static void append_list(GString *text, const GPtrArray *symbols, const struct list_meaning *meaning,
                        GHashTable *names, struct report *report)
{
    if (!symbols || symbols->len == 0)
        return;
    g_autoptr(GString) traced = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    for (guint i = 0; i < symbols->len; i++) {
        const char *name = g_hash_table_lookup(names, symbols->pdata[i]);
        GString *list = name ? traced : others;
        name = name ? name : symbols->pdata[i];
        g_string_append(list, list->len > 0 ? ", " : "");
        script_append_name(list, name, strlen(name), false);
    }
    if (others->len > 0)
        report_add(report, REPORT_WARNING, "among the %s but not traced%s: %s", meaning->key,
                   traced->len > 0 ? "" : ", so no call will be recorded", others->str);
    if (g_hash_table_size(names) > 0)
        g_string_append_printf(text, "%s %s;",
                               traced->len > 0 ? meaning->verb : meaning->if_none_is_traced,
                               traced->str);
}

bool initial_maps_add_lists(struct script *maps, const struct map_options *options,
                            const struct tracing *tracing, struct report *report, GError **error)
{
    static const struct list_meaning enables = {"enables", "only function", "disable function *"};
    static const struct list_meaning triggers = {"triggers", "start on entry", "stop"};
    g_autoptr(GHashTable) names = index_names(tracing);
    g_autoptr(GString) text = g_string_new(NULL);
    append_list(text, options->enables, &enables, names, report);
    append_list(text, options->triggers, &triggers, names, report);
    AUTO(script) lists = script_create();
    if (!script_add_text(lists, text->str, "the configuration", error))
        return false;
    while (lists->statements->len > 0)
        g_ptr_array_insert(maps->statements, 0,
                           g_ptr_array_steal_index(lists->statements, lists->statements->len - 1));
    return true;
}

/* As CONTRAIL_MAPS() would, but with no header whose settings could differ from the program's. */
void initial_maps_write(const struct script *maps, GString *code)
{
    if (maps->statements->len == 0)
        return;
    g_string_append(code, "\nvoid contrail_maps_start(const char *text);\n\n"
                          "void contrail_on_start(void)\n{\n    contrail_maps_start(");
    for (guint i = 0; i < maps->statements->len; i++) {
        const struct script_statement *statement = maps->statements->pdata[i];
        g_autofree char *escaped = g_strescape(statement->text, NULL);
        g_autoptr(GString) literal = g_string_new(escaped);
        replace_text(literal, "?", "\\?", 0); /* Two may start a trigraph. */
        g_string_append_printf(code, "\n        \"%s;\"", literal->str);
    }
    g_string_append(code, ");\n}\n");
}

bool initial_maps_check(const struct script *maps, const char *program, struct report *report,
                        GError **error)
{
    if (maps->statements->len == 0 || !g_file_test(program, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(GError) cause = NULL;
    AUTO(symbols) symbols = symbols_create(program, &cause);
    AUTO(elf_catalogue) events = symbols ? elf_catalogue_create(symbols, &cause) : NULL;
    if (!events)
        report_add(report, REPORT_WARNING, "the maps' names are not checked: %s", cause->message);
    if (!events || script_check(maps, &events->catalogue, &events->limits, error))
        return true;
    file_remove(program);
    return false;
}
