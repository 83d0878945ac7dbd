#include "link/tld/ini.h"

#include "base/words.h"
#include "os/file.h"
#include "os/text_file.h"

#include <string.h>

struct ini {
    const char *const *directories;
    const char *const *optional_files;
    GPtrArray *sections;
    GHashTable *by_name;
    GHashTable *loaded; /* Canonical paths. */
};

static void clear_record(void *element)
{
    struct ini_record *record = element;
    g_free(record->key);
    g_free(record->value);
    g_free(record->place);
}

static void destroy_section(void *element)
{
    struct ini_section *section = element;
    g_free(section->name);
    g_array_unref(section->records);
    g_free(section);
}

struct ini *ini_create(const char *const *directories, const char *const *optional_files)
{
    struct ini *ini = g_new(struct ini, 1);
    *ini =
        (struct ini){directories, optional_files, g_ptr_array_new_with_free_func(destroy_section),
                     g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return ini;
}

void ini_destroy(struct ini *ini)
{
    g_hash_table_unref(ini->by_name);
    g_hash_table_unref(ini->loaded);
    g_ptr_array_unref(ini->sections);
    g_free(ini);
}

const struct ini_section *ini_section(const struct ini *ini, const char *name)
{
    return g_hash_table_lookup(ini->by_name, name);
}

/* Within one file, a section may be opened again. */
static struct ini_section *open_section(struct ini *ini, GHashTable *own, char *heading)
{
    heading[strcspn(heading, "]")] = '\0';
    const char *name = g_strstrip(heading + 1);
    struct ini_section *section = g_hash_table_lookup(own, name);
    if (section)
        return section;
    section = g_new(struct ini_section, 1);
    *section =
        (struct ini_section){g_strdup(name), g_array_new(false, false, sizeof(struct ini_record))};
    g_array_set_clear_func(section->records, clear_record);
    g_ptr_array_add(ini->sections, section);
    g_hash_table_insert(own, section->name, section);
    if (!ini_section(ini, name))
        g_hash_table_insert(ini->by_name, section->name, section);
    return section;
}

/* Leaves `*line` at the closing tag. Returns NULL if there is none. */
static char *read_block(char ***line, const char *tag)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (++*line; **line; ++*line) {
        if (g_str_equal(g_strchomp(**line), tag))
            return g_string_free(g_steal_pointer(&text), false);
        g_string_append_printf(text, "%s\n", **line);
    }
    return NULL;
}

static bool parse(struct ini *ini, GHashTable *own, const char *path, const char *text,
                  GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    struct ini_section *section = NULL;
    for (char **line = lines; *line; line++) {
        char *start = g_strstrip(*line);
        if (!*start || *start == ';' || *start == '#')
            continue;
        if (*start == '[' && strchr(start, ']')) {
            section = open_section(ini, own, start);
            continue;
        }
        g_autofree char *place = g_strdup_printf("%s:%td", path, line - lines + 1);
        char *equals = strchr(start, '=');
        if (!equals || !section)
            return error_set(error, ERROR_INVALID, "%s: expected %s", place,
                             section ? "KEY = VALUE or [SECTION]" : "[SECTION]");
        *equals = '\0';
        const char *value = g_strchug(equals + 1);
        char *content =
            g_str_has_prefix(value, "<<<") ? read_block(&line, value + 3) : g_strdup(value);
        if (!content)
            return error_set(error, ERROR_INVALID, "%s: no line ends the block with %s", place,
                             value + 3);
        struct ini_record record = {g_strdup(g_strchomp(start)), content, g_steal_pointer(&place)};
        g_array_append_val(section->records, record);
    }
    return true;
}

static char *locate(const struct ini *ini, const char *name)
{
    char *path = g_strdup(name);
    for (const char *const *directory = ini->directories; !g_file_test(path, G_FILE_TEST_EXISTS);
         directory++) {
        g_free(path);
        if (!*directory)
            return NULL;
        path = g_build_filename(*directory, name, NULL);
    }
    return path;
}

bool ini_load(struct ini *ini, const char *name, GError **error)
{
    g_autofree char *path = locate(ini, name);
    if (!path)
        return g_strv_contains(ini->optional_files, name) ||
               error_set(error, ERROR_INVALID, "cannot find %s; -P gives its directory", name);
    if (!g_hash_table_add(ini->loaded, file_resolve(path)))
        return true;
    g_autofree char *text = text_file_read(path, TEXT_FILE_SIZE_LIMIT, error);
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    if (!text || !parse(ini, own, path, text, error))
        return false;
    const struct ini_section *includes = g_hash_table_lookup(own, "includes");
    return !includes || ini_include(ini, includes, error);
}

char **ini_split(const char *value)
{
    g_autoptr(GPtrArray) items = words_new(NULL);
    char quote = '\0';
    int depth = 0;
    for (const char *at = value, *start = value;; at++) {
        if (*at && quote) {
            if (*at == quote)
                quote = '\0';
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
        } else if (*at && (*at != ',' || depth > 0)) {
            depth += (*at == '(') - (*at == ')');
        } else {
            g_autofree char *item = g_strstrip(g_strndup(start, (size_t)(at - start)));
            if (*item)
                words_add(items, item, NULL);
            if (!*at)
                return words_to_strv(items);
            start = at + 1;
        }
    }
}

static const struct ini_record *record_at(const struct ini_section *section, size_t index)
{
    return &g_array_index(section->records, struct ini_record, index);
}

bool ini_include(struct ini *ini, const struct ini_section *section, GError **error)
{
    for (size_t i = 0; i < section->records->len; i++) {
        const struct ini_record *record = record_at(section, i);
        g_auto(GStrv) names = ini_split(g_str_equal(record->key, "include") ? record->value : "");
        for (char **name = names; *name; name++) {
            if (!ini_load(ini, *name, error)) {
                g_prefix_error(error, "%s: ", record->place);
                return false;
            }
        }
    }
    return true;
}

bool ini_follow(const struct ini *ini, const struct ini_section *section, const char *key,
                GPtrArray *sections, GError **error)
{
    for (size_t i = 0; i < section->records->len; i++) {
        const struct ini_record *record = record_at(section, i);
        g_auto(GStrv) names = ini_split(g_str_equal(record->key, key) ? record->value : "");
        for (char **name = names; *name; name++) {
            const struct ini_section *named = ini_section(ini, *name);
            if (!named)
                return error_set(error, ERROR_INVALID, "%s: there is no section [%s]",
                                 record->place, *name);
            if (!g_ptr_array_find(sections, named, NULL))
                g_ptr_array_add(sections, (void *)named);
        }
    }
    return true;
}

static void add_items(const struct ini_section *section, const char *key, GPtrArray *items)
{
    for (size_t i = 0; i < section->records->len; i++) {
        const struct ini_record *record = record_at(section, i);
        g_auto(GStrv) parts = ini_split(g_str_equal(record->key, key) ? record->value : "");
        for (char **part = parts; *part; part++) {
            size_t size = strlen(*part);
            size_t quotes = size >= 2 && strchr("\"'", **part) && (*part)[size - 1] == **part;
            g_ptr_array_add(items, g_strndup(*part + quotes, size - 2 * quotes));
        }
    }
}

bool ini_collect(const struct ini *ini, const struct ini_section *section, const char *plural_key,
                 const char *key, GPtrArray *items, GError **error)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new();
    g_ptr_array_add(sections, (void *)section);
    for (size_t i = 0; i < sections->len; i++) {
        add_items(sections->pdata[i], key, items);
        if (!ini_follow(ini, sections->pdata[i], plural_key, sections, error))
            return false;
    }
    return true;
}
