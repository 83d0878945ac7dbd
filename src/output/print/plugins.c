#include "output/print/plugins.h"

#include "base/error.h"
#include "os/file.h"
#include "os/process.h"
#include "output/print/format_spec.h"

#include <contrail/printer.h>

#define BUILD_TREE_PRINTERS "contrail-printers"

struct plugins {
    pthread_mutex_t lock; /* Also held while a printer runs that is not thread-safe. */
    GPtrArray *printers;
    bool has_installed_ones;
    struct report *report;
};

struct plugins *plugins_create(struct report *report)
{
    struct plugins *plugins = g_new0(struct plugins, 1);
    pthread_mutex_init(&plugins->lock, NULL);
    plugins->printers = g_ptr_array_new();
    plugins->report = report;
    return plugins;
}

/* The objects stay loaded, since they may have started threads or registered exit handlers. */
void plugins_destroy(struct plugins *plugins)
{
    pthread_mutex_destroy(&plugins->lock);
    g_ptr_array_unref(plugins->printers);
    g_free(plugins);
}

static bool load_file(struct plugins *plugins, const char *path, GError **error)
{
    const void *table;
    if (!file_announce_input(path, error) ||
        !process_load_plugin(path, "contrail_printers", &table, error))
        return false;
    const struct contrail_printer *printer = table;
    if (!printer)
        return error_set(error, ERROR_INVALID,
                         "%s is not a printer plugin: it does not define contrail_printers", path);
    for (; printer->version; printer++) {
        if (printer->version != CONTRAIL_PRINTER_VERSION)
            return error_set(error, ERROR_UNSUPPORTED,
                             "%s was built for version %u of the printer interface, not %d", path,
                             printer->version, CONTRAIL_PRINTER_VERSION);
        if (!printer->name || !printer->print)
            return error_set(error, ERROR_INVALID, "%s has a printer with no name or no function",
                             path);
        g_ptr_array_add(plugins->printers, (void *)printer);
    }
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *list_objects(const char *path)
{
    GPtrArray *objects = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (name[0] != '.' && g_str_has_suffix(name, ".so"))
            g_ptr_array_add(objects, g_build_filename(path, name, NULL));
    }
    g_ptr_array_sort(objects, compare_paths);
    return objects;
}

bool plugins_load(struct plugins *plugins, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return load_file(plugins, path, error);
    g_autoptr(GPtrArray) objects = list_objects(path);
    for (guint i = 0; i < objects->len; i++) {
        if (!load_file(plugins, objects->pdata[i], error))
            return false;
    }
    return objects->len > 0 ||
           error_set(error, ERROR_USAGE, "there is no plugin (*.so) in %s", path);
}

static void load_installed(struct plugins *plugins)
{
    g_autofree char *home = process_program_directory(NULL);
    if (!home)
        return;
    g_autofree char *in_build_tree = g_build_filename(home, BUILD_TREE_PRINTERS, NULL);
    g_autofree char *installed = g_build_filename(home, CONTRAIL_INSTALLED_PRINTERS, NULL);
    g_autoptr(GPtrArray) objects =
        list_objects(g_file_test(in_build_tree, G_FILE_TEST_IS_DIR) ? in_build_tree : installed);
    for (guint i = 0; i < objects->len; i++) {
        g_autoptr(GError) error = NULL;
        if (!load_file(plugins, objects->pdata[i], &error))
            report_add(plugins->report, REPORT_WARNING, "%s", error->message);
    }
}

/* Never a variant or an optional: those are looked through. */
static enum contrail_print_kind usual_kind(const struct type *type)
{
    switch (type->kind) {
    case TYPE_INTEGER:
    case TYPE_BOOLEAN:
    case TYPE_BIT_ARRAY:
        return type->is_signed ? CONTRAIL_PRINT_SIGNED : CONTRAIL_PRINT_UNSIGNED;
    case TYPE_FLOAT:
        return CONTRAIL_PRINT_REAL;
    case TYPE_STRING:
        return CONTRAIL_PRINT_STRING;
    case TYPE_BLOB:
        return CONTRAIL_PRINT_BYTES;
    case TYPE_ARRAY:
        return CONTRAIL_PRINT_ARRAY;
    case TYPE_STRUCT:
        return CONTRAIL_PRINT_STRUCT;
    default:
        return CONTRAIL_PRINT_ABSENT;
    }
}

/* Whether it can also be seen as bytes. CTF 1's arrays of characters are strings to us. */
static bool holds_bytes(const struct type *type)
{
    if (type->kind == TYPE_STRING)
        return type->extent != EXTENT_TERMINATED;
    return type->kind == TYPE_ARRAY && type->element->kind == TYPE_INTEGER &&
           type->element->size_bits == 8;
}

static void describe(struct contrail_print_value *out, const struct field *field,
                     const struct value *frame);

static void get_part(const struct contrail_print_value *whole, size_t index,
                     struct contrail_print_value *part)
{
    const struct field *field = whole->internal[0];
    const struct value *frame = whole->internal[1];
    struct value scratch;
    if (index >= whole->count ||
        (field->type->kind != TYPE_STRUCT && field->type->kind != TYPE_ARRAY))
        *part = (struct contrail_print_value){.name = ""};
    else if (field->type->kind == TYPE_STRUCT)
        describe(part, &field->children[index], frame);
    else
        describe(part, field->children, field_element(field, &frame[field->slot], index, &scratch));
}

static void describe(struct contrail_print_value *out, const struct field *field,
                     const struct value *frame)
{
    const char *name = field->name ? field->name : "";
    while (field->type->kind == TYPE_VARIANT ||
           (field->type->kind == TYPE_OPTIONAL && frame[field->slot].u))
        field = &field->children[field->type->kind == TYPE_VARIANT ? frame[field->slot].u : 0];
    *out = (struct contrail_print_value){
        .kind = usual_kind(field->type),
        .name = name,
        .size_bits = field->type->size_bits,
        .count = field->child_count,
        .get = get_part,
        .internal = {field, frame},
    };
    const struct value *value = &frame[field->slot];
    if (out->kind & (CONTRAIL_PRINT_UNSIGNED | CONTRAIL_PRINT_SIGNED)) {
        out->unsigned_value = value->u;
        out->signed_value = value->i;
    } else if (out->kind == CONTRAIL_PRINT_REAL) {
        out->real_value = field_real(field, value);
    } else if (out->kind != CONTRAIL_PRINT_STRUCT) {
        out->count = out->kind == CONTRAIL_PRINT_ABSENT ? 0 : value->length;
        out->bytes =
            out->kind & (CONTRAIL_PRINT_STRING | CONTRAIL_PRINT_BYTES) ? value->bytes : NULL;
    }
}

struct plugin_printer {
    struct field_printer printer;
    const struct contrail_printer *plugin;
    pthread_mutex_t *lock; /* Or NULL. */
    const struct field *field;
    bool wants_bytes;
    GByteArray *gathered;
};

struct plugin_output {
    struct contrail_print_output output;
    struct text_buffer *buffer;
};

static void write_output(struct contrail_print_output *output, const char *text, size_t length)
{
    format_append_safely(((struct plugin_output *)output)->buffer, text, length);
}

static void view_as_bytes(struct plugin_printer *self, const struct value *value,
                          struct contrail_print_value *view)
{
    view->kind = CONTRAIL_PRINT_BYTES;
    view->bytes = value->bytes;
    if (self->field->type->kind != TYPE_ARRAY || self->field->is_packed)
        return;
    g_byte_array_set_size(self->gathered, (guint)value->length);
    for (uint64_t i = 0; i < value->length; i++)
        self->gathered->data[i] =
            (uint8_t)field_element(self->field, value, i, NULL)[self->field->children->slot].u;
    view->bytes = self->gathered->data;
}

static void run_plugin(struct field_printer *printer, const struct event *event G_GNUC_UNUSED,
                       const struct value *frame, struct text_buffer *buffer)
{
    struct plugin_printer *self = (struct plugin_printer *)printer;
    struct contrail_print_value value;
    describe(&value, self->field, frame);
    if (self->wants_bytes)
        view_as_bytes(self, &frame[self->field->slot], &value);
    struct plugin_output output = {{write_output}, buffer};
    if (self->lock)
        pthread_mutex_lock(self->lock);
    self->plugin->print(&value, &output.output);
    if (self->lock)
        pthread_mutex_unlock(self->lock);
}

static void plugin_printer_destroy(struct field_printer *printer)
{
    g_byte_array_unref(((struct plugin_printer *)printer)->gathered);
    g_free(printer);
}

static const struct contrail_printer *find_plugin(struct plugins *plugins, const struct type *type)
{
    unsigned kinds = usual_kind(type) | (holds_bytes(type) ? CONTRAIL_PRINT_BYTES : 0);
    for (const char **name = type->hints.printers; *name; name++) {
        for (guint i = 0; i < plugins->printers->len; i++) {
            const struct contrail_printer *plugin = plugins->printers->pdata[i];
            if (plugin->accepts & kinds && g_str_equal(plugin->name, *name))
                return plugin;
        }
    }
    return NULL;
}

struct field_printer *plugins_find_printer(struct plugins *plugins, const struct field *field)
{
    pthread_mutex_lock(&plugins->lock);
    if (!plugins->has_installed_ones)
        load_installed(plugins);
    plugins->has_installed_ones = true;
    const struct contrail_printer *plugin = find_plugin(plugins, field->type);
    pthread_mutex_unlock(&plugins->lock);
    if (!plugin)
        return NULL;
    bool takes_it_as_text = usual_kind(field->type) & plugin->accepts & CONTRAIL_PRINT_STRING;
    struct plugin_printer *self = g_new(struct plugin_printer, 1);
    *self = (struct plugin_printer){
        .printer = {.print = run_plugin, .destroy = plugin_printer_destroy},
        .plugin = plugin,
        .lock = plugin->is_thread_safe ? NULL : &plugins->lock,
        .field = field,
        .wants_bytes =
            holds_bytes(field->type) && plugin->accepts & CONTRAIL_PRINT_BYTES && !takes_it_as_text,
        .gathered = g_byte_array_new(),
    };
    return &self->printer;
}
