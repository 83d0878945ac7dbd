/* Writes CTF 2 metadata, one fragment a line. */
#include "base/error.h"
#include "ctf/schema/ctf2/ctf2.h"
#include "ctf/schema/roles.h"
#include "ctf/schema/walk.h"
#include "ctf/schema/words.h"

struct ctf2_writer {
    GString *out;
    struct walk walk;
    bool escapes_contexts;
    GError *error; /* The first refusal. */
};

static void refuse_field(struct ctf2_writer *writer, const char *construct)
{
    g_autofree char *field = walk_describe(&writer->walk);
    if (!writer->error)
        error_set(&writer->error, ERROR_UNSUPPORTED,
                  "CTF 2 cannot express %s (%s); CTF 1.8 and 1.9 can", construct, field);
}

static json_object *new_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_object_new_string(valid);
}

static void put(json_object *object, const char *key, json_object *value)
{
    g_autofree char *valid = g_utf8_make_valid(key, -1);
    json_object_object_add(object, valid, value);
}

static void put_text(json_object *object, const char *key, const char *text)
{
    if (text)
        put(object, key, new_text(text));
}

static void put_unsigned(json_object *object, const char *key, uint64_t number)
{
    put(object, key, json_object_new_uint64(number));
}

/* Returns the object under a key, which it makes if need be. */
static json_object *child(json_object *object, const char *key)
{
    if (!json_object_is_type(json_object_object_get(object, key), json_type_object))
        put(object, key, json_object_new_object());
    return json_object_object_get(object, key);
}

static json_object *namespace_of(json_object *object, const char *name)
{
    return child(child(object, "attributes"), name);
}

static void put_leftovers(json_object *object, const struct attribute *list, const char *name)
{
    for (; list && !g_str_equal(list->name, name); list = list->next)
        continue;
    g_autoptr(json_object) text = list ? json_parse_text(list->json) : NULL;
    g_autoptr(json_object) leftovers = text ? json_parse_text(json_object_get_string(text)) : NULL;
    for (size_t i = 0; leftovers && ctf2_leftover_keys[i]; i++) {
        json_object *value = json_object_object_get(leftovers, ctf2_leftover_keys[i]);
        if (value)
            put(object, ctf2_leftover_keys[i], json_object_get(value));
    }
}

/* Must come before anything else is put into the object's attributes. */
static void put_attributes(json_object *object, const struct attribute *list)
{
    put_leftovers(object, list, CTF2_LEFTOVERS);
    for (; list; list = list->next) {
        if (!g_str_equal(list->name, CTF2_LEFTOVERS) &&
            !g_str_equal(list->name, CTF2_MEMBER_LEFTOVERS) &&
            !g_str_equal(list->name, CTF2_PREAMBLE_LEFTOVERS))
            put(namespace_of(object, CTF2_OUR_NAMESPACE), list->name, json_parse_text(list->json));
    }
}

static void put_hints(json_object *object, const struct hints *hints)
{
    if (hints->format)
        put_text(namespace_of(object, CTF2_OUR_NAMESPACE), "format", hints->format);
    if (!hints->printers)
        return;
    json_object *printers = json_object_new_array();
    for (size_t i = 0; hints->printers[i]; i++)
        json_object_array_add(printers, new_text(hints->printers[i]));
    put(namespace_of(object, CTF2_OUR_NAMESPACE), "printers", printers);
}

/* Only unsigned integers have roles in CTF 2. */
static bool is_written_signed(const struct type *type)
{
    return type->is_signed && !type->roles;
}

static json_object *new_ranges(const struct range_set *set, bool is_signed)
{
    json_object *ranges = json_object_new_array();
    for (size_t i = 0; i < set->count; i++) {
        json_object *pair = json_object_new_array();
        uint64_t bounds[] = {set->ranges[i].lower, set->ranges[i].upper};
        for (size_t j = 0; j < 2; j++)
            json_object_array_add(pair, is_signed ? json_object_new_int64((int64_t)bounds[j])
                                                  : json_object_new_uint64(bounds[j]));
        json_object_array_add(ranges, pair);
    }
    return ranges;
}

static void put_roles(struct ctf2_writer *writer, json_object *json, const struct type *type)
{
    json_object *roles = json_object_new_array();
    uint32_t unwritten = type->roles;
    for (const struct role_name *entry = role_names; entry->role; entry++) {
        if (entry->scope == writer->walk.scope && type->roles & entry->role) {
            json_object_array_add(roles, json_object_new_string(entry->ctf2));
            unwritten &= ~entry->role;
        }
    }
    if (unwritten)
        refuse_field(writer, "a field outside the headers that updates the clock");
    put(json, "roles", roles);
}

static void put_number(json_object *json, const struct type *type)
{
    if (type->extent == EXTENT_FIXED) {
        put_unsigned(json, "length", type->size_bits);
        put_text(json, "byte-order", type->is_big_endian ? "big-endian" : "little-endian");
        if (type->has_reversed_bits)
            put_text(json, "bit-order", type->is_big_endian ? "first-to-last" : "last-to-first");
        if (type->alignment_bits > 1)
            put_unsigned(json, "alignment", type->alignment_bits);
    }
    if (type->kind == TYPE_INTEGER && type->display_base && type->display_base != 10)
        put_unsigned(json, "preferred-display-base", type->display_base);
    for (size_t i = 0; i < type->mapping_count; i++)
        put(child(json, type->kind == TYPE_INTEGER ? "mappings" : "flags"), type->mappings[i].label,
            new_ranges(&type->mappings[i].values, is_written_signed(type)));
}

static bool is_escaped(const struct ctf2_writer *writer, enum scope scope, size_t depth,
                       const char *name)
{
    return writer->escapes_contexts && depth == 0 &&
           ctf2_is_escaped(scope, writer->walk.roots[scope], name);
}

static json_object *new_member_name(const struct ctf2_writer *writer, enum scope scope,
                                    size_t depth, const char *name)
{
    g_autofree char *spelling =
        g_strconcat(is_escaped(writer, scope, depth, name) ? "_" : "", name, NULL);
    return new_text(spelling);
}

/* Whether the location names a member of the innermost struct around the current field. */
static bool is_sibling(const struct walk *walk, const struct location *location)
{
    size_t depth = 0;
    for (size_t i = 0; i < walk->depth; i++) {
        const struct walk_step *step = &walk->steps[i];
        if (step->type->kind != TYPE_STRUCT)
            continue;
        if (++depth < location->depth &&
            !g_str_equal(step->type->members[step->index].name, location->path[depth - 1]))
            return false;
    }
    return location->scope == walk->scope && depth == location->depth;
}

static void put_location(const struct ctf2_writer *writer, json_object *owner, const char *key,
                         const struct location *location)
{
    /* Trace Compass follows only paths of one name. */
    size_t first = is_sibling(&writer->walk, location) ? location->depth - 1 : 0;
    if (first == 0)
        put_text(child(owner, key), "origin", scope_names[location->scope].ctf2);
    json_object *path = json_object_new_array();
    for (size_t i = first; i < location->depth; i++)
        json_object_array_add(path, new_member_name(writer, location->scope, i, location->path[i]));
    put(child(owner, key), "path", path);
}

static json_object *new_type(struct ctf2_writer *writer, const struct type *type);

static json_object *new_member(struct ctf2_writer *writer, const struct member *member)
{
    const struct walk *walk = &writer->walk;
    json_object *json = json_object_new_object();
    if (member->name)
        put(json, "name", new_member_name(writer, walk->scope, walk->depth - 1, member->name));
    put(json, "field-class", new_type(writer, member->type));
    put_leftovers(json, member->type->attributes, CTF2_MEMBER_LEFTOVERS);
    if (is_escaped(writer, walk->scope, walk->depth - 1, member->name))
        put(namespace_of(json, CTF2_OUR_NAMESPACE), "escaped", json_object_new_boolean(true));
    return json;
}

static void put_contents(struct ctf2_writer *writer, json_object *json, const struct type *type)
{
    bool has_selector = type->kind == TYPE_VARIANT || type->kind == TYPE_OPTIONAL;
    bool is_signed = has_selector && is_written_signed(walk_find(&writer->walk, &type->location));
    if (has_selector)
        put_location(writer, json, "selector-field-location", &type->location);
    else if (type->alignment_bits > type_content_alignment(type))
        put_unsigned(json, "minimum-alignment", type->alignment_bits);
    if (type->kind == TYPE_VARIANT && variant_options_overlap(type, is_signed))
        refuse_field(writer, "a variant whose options have overlapping ranges");
    if (type->enabled_by.count)
        put(json, "selector-field-ranges", new_ranges(&type->enabled_by, is_signed));

    struct walk_step *step = walk_enter(&writer->walk, type);
    json_object *members = type->element ? NULL : json_object_new_array();
    for (; step->index < type->member_count; step->index++) {
        const struct member *member = &type->members[step->index];
        /* TSDL allows an option that nothing selects. */
        if (has_selector && member->selected_by.count == 0)
            continue;
        json_object *entry = new_member(writer, member);
        if (has_selector)
            put(entry, "selector-field-ranges", new_ranges(&member->selected_by, is_signed));
        json_object_array_add(members, entry);
    }
    if (type->element)
        put(json, has_selector ? "field-class" : "element-field-class",
            new_type(writer, type->element));
    else
        put(json, has_selector ? "options" : "member-classes", members);
    walk_leave(&writer->walk);
}

static const char *class_name(const struct type *type)
{
    const struct ctf2_class *class = ctf2_classes;
    bool has_flags = type->kind == TYPE_BIT_ARRAY && type->mapping_count;
    while (class->name &&
           (class->kind != type->kind || class->extent != type->extent ||
            class->has_flags != has_flags ||
            class->is_signed != (type->kind == TYPE_INTEGER && is_written_signed(type))))
        class ++;
    g_assert(class->name);
    return class->name;
}

static json_object *new_type(struct ctf2_writer *writer, const struct type *type)
{
    json_object *json = json_object_new_object();
    put_text(json, "type", class_name(type));
    bool has_length =
        type->kind == TYPE_STRING || type->kind == TYPE_BLOB || type->kind == TYPE_ARRAY;
    if (has_length && type->extent == EXTENT_FIXED)
        put_unsigned(json, "length", type->length);
    else if (has_length && type->extent == EXTENT_LOCATED)
        put_location(writer, json, "length-field-location", &type->location);

    if (type->kind == TYPE_STRING)
        put_text(json, "encoding",
                 type->encoding == ENCODING_UTF8 ? NULL : ctf2_encodings[type->encoding]);
    else if (type->kind == TYPE_BLOB)
        put_text(json, "media-type", type->media_type);
    else if (type->size_bits)
        put_number(json, type);
    else
        put_contents(writer, json, type);
    if (type->roles)
        put_roles(writer, json, type);
    put_attributes(json, type->attributes);
    put_hints(json, &type->hints);
    return json;
}

static void put_scope(struct ctf2_writer *writer, json_object *json, const char *key,
                      enum scope scope, const struct type *root)
{
    walk_begin_scope(&writer->walk, scope, root);
    if (root)
        put(json, key, new_type(writer, root));
}

static json_object *new_fragment(const char *type)
{
    json_object *json = json_object_new_object();
    put_text(json, "type", type);
    return json;
}

static void write_fragment(struct ctf2_writer *writer, json_object *json)
{
    g_string_append_printf(writer->out, "%c%s\n", CTF2_SEPARATOR,
                           json_object_to_json_string_ext(json, CTF2_JSON_STYLE));
    json_object_put(json);
}

static void write_preamble(struct ctf2_writer *writer, const struct schema *schema)
{
    json_object *json = new_fragment("preamble");
    put_unsigned(json, "version", 2);
    if (schema->has_uuid) {
        json_object *uuid = json_object_new_array();
        for (size_t i = 0; i < sizeof schema->uuid; i++)
            json_object_array_add(uuid, json_object_new_int(schema->uuid[i]));
        put(json, "uuid", uuid);
    }
    put_leftovers(json, schema->attributes, CTF2_PREAMBLE_LEFTOVERS);
    write_fragment(writer, json);
}

static void write_trace_class(struct ctf2_writer *writer, const struct schema *schema)
{
    json_object *json = new_fragment("trace-class");
    for (guint i = 0; i < schema->env->len; i++) {
        const struct env_entry *entry = schema->env->pdata[i];
        put(child(json, "environment"), entry->name,
            entry->text ? new_text(entry->text) : json_object_new_int64(entry->number));
    }
    put_scope(writer, json, "packet-header-field-class", SCOPE_PACKET_HEADER,
              schema->packet_header);
    put_attributes(json, schema->attributes);
    write_fragment(writer, json);
}

static void write_clock_class(struct ctf2_writer *writer, struct clock_class clock)
{
    clock_normalize_offset(&clock);
    json_object *json = new_fragment("clock-class");
    put_text(json, "id", clock.name);
    put_text(json, "name", clock.name);
    put_text(json, "uid", clock.uuid);
    put_text(json, "description", clock.description);
    put_unsigned(json, "frequency", clock.frequency_hz);
    if (clock.precision_cycles)
        put_unsigned(json, "precision", clock.precision_cycles);
    put_text(json, "origin", clock.starts_at_unix_epoch ? "unix-epoch" : NULL);
    put(child(json, "offset-from-origin"), "seconds", json_object_new_int64(clock.offset_s));
    put_unsigned(child(json, "offset-from-origin"), "cycles", clock.offset_cycles);
    put_attributes(json, clock.attributes);
    write_fragment(writer, json);
}

static void write_event_class(struct ctf2_writer *writer, uint64_t stream_id,
                              const struct event_class *event)
{
    writer->walk.event = event;
    json_object *json = new_fragment("event-record-class");
    put_text(json, "name", event->name);
    put_unsigned(json, "id", event->id);
    put_unsigned(json, "data-stream-class-id", stream_id);
    put_scope(writer, json, "specific-context-field-class", SCOPE_SPECIFIC_CONTEXT, event->context);
    put_scope(writer, json, "payload-field-class", SCOPE_PAYLOAD, event->payload);
    put_attributes(json, event->attributes);
    if (event->version)
        put_unsigned(namespace_of(json, CTF2_OUR_NAMESPACE), "version", event->version);
    if (event->emf_uri)
        put_text(namespace_of(json, CTF2_BABELTRACE_NAMESPACE), "emf-uri", event->emf_uri);
    if (event->has_log_level &&
        (uint64_t)event->log_level < g_strv_length((char **)ctf2_log_levels))
        put_text(namespace_of(json, CTF2_BABELTRACE_NAMESPACE), "log-level",
                 ctf2_log_levels[event->log_level]);
    else if (event->has_log_level)
        put(namespace_of(json, CTF2_OUR_NAMESPACE), "loglevel",
            json_object_new_int64(event->log_level));
    write_fragment(writer, json);
    writer->walk.event = NULL;
}

static void write_stream_class(struct ctf2_writer *writer, const struct stream_class *stream)
{
    json_object *json = new_fragment("data-stream-class");
    put_unsigned(json, "id", stream->id);
    put_text(json, "default-clock-class-id", stream->clock ? stream->clock->name : NULL);
    put_scope(writer, json, "packet-context-field-class", SCOPE_PACKET_CONTEXT,
              stream->packet_context);
    put_scope(writer, json, "event-record-header-field-class", SCOPE_EVENT_HEADER,
              stream->event_header);
    put_scope(writer, json, "event-record-common-context-field-class", SCOPE_COMMON_CONTEXT,
              stream->common_context);
    put_attributes(json, stream->attributes);
    write_fragment(writer, json);
    for (guint i = 0; i < stream->event_classes->len; i++)
        write_event_class(writer, stream->id, stream->event_classes->pdata[i]);
}

char *ctf2_format(const struct schema *schema, GError **error)
{
    /* Other readers show the underscores, so only traces that Trace Compass analyses get them. */
    const struct env_entry *domain = schema_find_env(schema, "domain");
    struct ctf2_writer writer = {.out = g_string_new(NULL),
                                 .escapes_contexts = domain && g_strcmp0(domain->text, "ust") == 0};
    write_preamble(&writer, schema);
    write_trace_class(&writer, schema);
    for (guint i = 0; i < schema->clocks->len; i++)
        write_clock_class(&writer, *(struct clock_class *)schema->clocks->pdata[i]);
    for (guint i = 0; i < schema->stream_classes->len; i++)
        write_stream_class(&writer, schema->stream_classes->pdata[i]);
    bool has_failed = writer.error != NULL;
    if (has_failed)
        g_propagate_error(error, writer.error);
    return g_string_free(writer.out, has_failed);
}
