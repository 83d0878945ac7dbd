#include "symbols/load_map.h"

#include "base/heap.h"
#include "base/id_map.h"

enum map_change {
    CHANGE_NONE,
    CHANGE_LOAD,
    CHANGE_UNLOAD,
    CHANGE_BUILD_ID,
    CHANGE_RESET,
};

/* What matters in one event class. */
struct class_fields {
    enum map_change change;
    struct process_source process;
    const struct field *address;
    const struct field *size;
    const struct field *path;
    const struct field *build_id;
};

struct loaded_object {
    uint64_t address;
    uint64_t size;
    char *path;
    char *build_id; /* In hexadecimal, or NULL. */
    _Atomic bool is_opened;
    struct symbols *symbols; /* Borrowed, or NULL. */
};

struct load_map {
    struct load_map_options options;
    struct report *report;
    GPtrArray *classes; /* By the index of the event plan. */
    GHashTable *spaces; /* Arrays of objects, by address space. */
    GHashTable *files;  /* Symbols or NULL, by path. */
    GHashTable *warned; /* Paths. */
    unsigned recording;
    uint64_t revision;
    pthread_mutex_t opening_lock;
};

static void object_deinit(void *data)
{
    struct loaded_object *object = data;
    g_free(object->path);
    g_free(object->build_id);
}

static void destroy_any_symbols(void *symbols)
{
    if (symbols)
        symbols_destroy(symbols);
}

static guint hash_space(const void *key)
{
    const struct address_space *space = key;
    return 31 * space->boot->index + (guint)space->process;
}

static gboolean are_same_space(const void *left, const void *right)
{
    return address_space_equals(left, right);
}

struct load_map *load_map_create(const struct load_map_options *options, struct report *report)
{
    struct load_map *map = g_new0(struct load_map, 1);
    map->options = *options;
    map->report = report;
    map->revision = options->executable && !symbols_is_relocatable(options->executable);
    pthread_mutex_init(&map->opening_lock, NULL);
    map->classes = g_ptr_array_new_with_free_func(g_free);
    map->spaces =
        g_hash_table_new_full(hash_space, are_same_space, g_free, (GDestroyNotify)g_array_unref);
    map->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_any_symbols);
    map->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return map;
}

void load_map_destroy(struct load_map *map)
{
    g_ptr_array_unref(map->classes);
    g_hash_table_unref(map->spaces);
    g_hash_table_unref(map->files);
    g_hash_table_unref(map->warned);
    pthread_mutex_destroy(&map->opening_lock);
    g_free(map);
}

bool load_map_follows_events(const struct load_map *map)
{
    return map->options.opens_objects || symbols_is_relocatable(map->options.executable);
}

static const struct field *find(const struct field *scope, const char *name, enum type_kind kind)
{
    const struct field *field = field_find(scope, name);
    return field && field->type->kind == kind ? field : NULL;
}

static bool names_load(const char *name)
{
    static const char *const loads[] = {"lttng_ust_statedump:bin_info", "lttng_ust_lib:load",
                                        "lttng_ust_dl:dlopen", "lttng_ust_dl:dlmopen", NULL};
    return name && g_strv_contains(loads, name);
}

bool load_map_is_declared_in(const struct schema *schema)
{
    for (unsigned i = 0; i < schema->stream_classes->len; i++) {
        const GPtrArray *classes =
            ((const struct stream_class *)schema->stream_classes->pdata[i])->event_classes;
        for (unsigned j = 0; j < classes->len; j++) {
            if (names_load(((const struct event_class *)classes->pdata[j])->name))
                return true;
        }
    }
    return false;
}

static enum map_change classify(const char *name, const struct class_fields *fields)
{
    if (g_str_equal(name, "lttng_ust_statedump:start"))
        return CHANGE_RESET;
    if (!g_str_has_prefix(name, "lttng_ust_") || !fields->address)
        return CHANGE_NONE;
    if (names_load(name) && fields->size && fields->path)
        return CHANGE_LOAD;
    if (g_str_has_suffix(name, ":build_id") && fields->build_id)
        return CHANGE_BUILD_ID;
    return g_str_equal(name, "lttng_ust_lib:unload") ? CHANGE_UNLOAD : CHANGE_NONE;
}

struct process_source process_source_of(const struct event_plan *plan)
{
    const struct env_entry *entry = schema_find_env(plan->stream->trace->schema, "vpid");
    struct process_source source = {.process = entry ? entry->number : 0};
    for (enum scope scope = SCOPE_COMMON_CONTEXT; !source.field && scope < SCOPE_PAYLOAD; scope++)
        source.field = find(plan->scopes[scope], "vpid", TYPE_INTEGER);
    return source;
}

static struct class_fields *find_fields(const struct event_plan *plan)
{
    const struct field *payload = plan->scopes[SCOPE_PAYLOAD];
    struct class_fields *fields = g_new0(struct class_fields, 1);
    fields->process = process_source_of(plan);
    fields->address = find(payload, "baddr", TYPE_INTEGER);
    fields->size = find(payload, "memsz", TYPE_INTEGER);
    fields->path = find(payload, "path", TYPE_STRING);
    fields->build_id = find(payload, "build_id", TYPE_ARRAY);
    if (!fields->build_id || !fields->build_id->is_packed)
        fields->build_id = find(payload, "build_id", TYPE_BLOB);
    fields->change = classify(plan->name, fields);
    return fields;
}

static inline const struct class_fields *fields_of(struct load_map *map,
                                                   const struct event_plan *plan)
{
    void **place = array_place(map->classes, plan->index);
    if (G_UNLIKELY(!*place))
        *place = find_fields(plan);
    return *place;
}

static GArray *enter_space(struct load_map *map, struct address_space space)
{
    GArray *objects = g_hash_table_lookup(map->spaces, &space);
    if (!objects) {
        objects = g_array_new(false, false, sizeof(struct loaded_object));
        g_array_set_clear_func(objects, object_deinit);
        g_hash_table_insert(map->spaces, heap_copy(&space, sizeof space), objects);
    }
    return objects;
}

static struct loaded_object *object_at(GArray *objects, uint64_t address)
{
    for (unsigned i = 0; i < objects->len; i++) {
        struct loaded_object *object = &g_array_index(objects, struct loaded_object, i);
        if (address - object->address < object->size)
            return object;
    }
    return NULL;
}

static void remove_overlapping(GArray *objects, uint64_t address, uint64_t size)
{
    for (unsigned i = objects->len; i-- > 0;) {
        const struct loaded_object *object = &g_array_index(objects, struct loaded_object, i);
        if (address - object->address < object->size || object->address - address < size)
            g_array_remove_index_fast(objects, i);
    }
}

bool load_map_is_changed_by(struct load_map *map, const struct event *event)
{
    return fields_of(map, event->plan)->change != CHANGE_NONE;
}

void load_map_apply(struct load_map *map, const struct event *event)
{
    const struct class_fields *fields = fields_of(map, event->plan);
    if (event->packet->origin->recording != map->recording)
        g_hash_table_remove_all(map->spaces);
    map->recording = event->packet->origin->recording;
    GArray *objects = enter_space(map, address_space_of(event, &fields->process));
    map->revision++;
    uint64_t address = fields->address ? event_value(event, fields->address)->u : 0;
    struct loaded_object *known = object_at(objects, address);
    if (fields->change == CHANGE_RESET) {
        g_array_set_size(objects, 0);
    } else if (fields->change == CHANGE_UNLOAD) {
        remove_overlapping(objects, address, 1);
    } else if (fields->change == CHANGE_LOAD) {
        const struct value *path = event_value(event, fields->path);
        struct loaded_object object = {address, event_value(event, fields->size)->u,
                                       .path = g_strndup(path->text, path->length)};
        remove_overlapping(objects, address, object.size);
        g_array_append_val(objects, object);
    } else if (fields->change == CHANGE_BUILD_ID && known) {
        const struct value *id = event_value(event, fields->build_id);
        g_free(known->build_id);
        known->build_id = symbols_format_build_id(id->bytes, id->length);
        known->is_opened = false;
    }
}

/* A path comes from the trace, so it must not lead to a pipe or a device. */
static struct symbols *open_file(struct load_map *map, const char *path)
{
    void *symbols;
    if (g_hash_table_lookup_extended(map->files, path, NULL, &symbols))
        return symbols;
    symbols = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? symbols_create(path, NULL) : NULL;
    g_hash_table_insert(map->files, g_strdup(path), symbols);
    return symbols;
}

static struct symbols *give_up(struct load_map *map, const char *path, const char *reason)
{
    if (g_hash_table_add(map->warned, g_strdup(path)))
        report_add(map->report, REPORT_WARNING, "no symbols for %s: %s", path, reason);
    return NULL;
}

static bool has_file_name(const char *path, const char *other_path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *other_name = g_path_get_basename(other_path);
    return g_str_equal(name, other_name);
}

static struct symbols *open_object(struct load_map *map, const struct loaded_object *object)
{
    const struct load_map_options *options = &map->options;
    const char *root = options->sysroot ? options->sysroot : "/";
    const char *id = object->build_id;
    g_autofree char *clean_path = g_canonicalize_filename(object->path, "/");
    g_autofree char *path = g_build_filename(root, clean_path, NULL);
    struct symbols *symbols = options->executable;
    if (symbols && id && g_strcmp0(id, symbols_build_id(symbols)) == 0)
        return symbols;

    if (!symbols || !has_file_name(object->path, options->executable_path)) {
        if (!options->opens_objects)
            return NULL;
        g_autofree char *debug_path =
            id && *id
                ? g_strdup_printf("%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id, id + 2)
                : NULL;
        symbols = debug_path ? open_file(map, debug_path) : NULL;
        symbols = symbols ? symbols : open_file(map, path);
    }
    if (!symbols)
        return give_up(map, path, "it is missing or not an ELF file; see --sysroot");
    if (id && g_strcmp0(id, symbols_build_id(symbols)) != 0)
        return give_up(map, path, "the file is of another build than the one traced");
    return symbols;
}

static struct symbols *symbols_of(struct load_map *map, struct loaded_object *object)
{
    if (object->is_opened)
        return object->symbols;
    LOCK_FOR_SCOPE(&map->opening_lock);
    if (!object->is_opened)
        object->symbols = open_object(map, object);
    object->is_opened = true;
    return object->symbols;
}

const char *load_map_describe_in(struct load_map *map, struct address_space space, uint64_t address)
{
    GArray *objects = g_hash_table_lookup(map->spaces, &space);
    struct loaded_object *object = objects ? object_at(objects, address) : NULL;
    struct symbols *symbols = object ? symbols_of(map, object) : map->options.executable;
    if (symbols && symbols_is_relocatable(symbols)) {
        if (!object)
            return NULL;
        address += symbols_base_address(symbols) - object->address;
    }
    return symbols && symbols_cover(symbols, address) ? symbols_describe(symbols, address) : NULL;
}

const char *load_map_describe(struct load_map *map, const struct event *event, uint64_t address)
{
    return load_map_describe_in(map, address_space_of(event, &fields_of(map, event->plan)->process),
                                address);
}

uint64_t load_map_revision(const struct load_map *map)
{
    return map->revision;
}
