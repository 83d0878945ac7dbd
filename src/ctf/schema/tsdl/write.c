/* Writes the blocks of TSDL metadata. */
#include "base/error.h"
#include "ctf/schema/tsdl/tsdl.h"
#include "ctf/schema/tsdl/words.h"
#include "ctf/schema/tsdl/writer.h"

#include <inttypes.h>

void tsdl_refuse(struct tsdl_writer *writer, const char *format, ...)
{
    if (writer->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(&writer->error, ERROR_UNSUPPORTED, "CTF %s cannot express %s; CTF 2 can",
              writer->version == CTF_1_8 ? "1.8" : "1.9", what);
}

void tsdl_write_attributes(struct tsdl_writer *writer, GString *out,
                           const struct attribute *attributes, const struct type *type,
                           const char *const *keys, const char *separator)
{
    for (const struct attribute *attribute = attributes; attribute; attribute = attribute->next) {
        if (!tsdl_is_path(attribute->name) || (type ? tsdl_is_key_of_type(attribute->name, type)
                                                    : g_strv_contains(keys, attribute->name)))
            tsdl_refuse(writer, "the attribute name `%s`", attribute->name);
        g_string_append_printf(out, "%s = ", attribute->name);
        tsdl_append_json(out, attribute->json);
        g_string_append(out, separator);
    }
}

static void write_text(struct tsdl_writer *writer, const char *key, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(writer->out, "\t%s = ", key);
    tsdl_append_string(writer->out, text);
    g_string_append(writer->out, ";\n");
}

static void write_unsigned(struct tsdl_writer *writer, const char *key, uint64_t number)
{
    g_string_append_printf(writer->out, "\t%s = %" PRIu64 ";\n", key, number);
}

static void write_signed(struct tsdl_writer *writer, const char *key, int64_t number)
{
    g_string_append_printf(writer->out, "\t%s = %" PRId64 ";\n", key, number);
}

/* Ends a block, with the entries that readers of 1.8 would warn about. */
static void end_block(struct tsdl_writer *writer, const char *const *keys, uint64_t version,
                      const struct attribute *attributes)
{
    g_autoptr(GString) extras = g_string_new(NULL);
    if (version)
        g_string_append_printf(extras, "version = %" PRIu64 "; ", version);
    tsdl_write_attributes(writer, extras, attributes, NULL, keys, "; ");
    if (extras->len && writer->version == CTF_1_8)
        g_string_append_printf(writer->out, "\t" TSDL_ANNOTATION " %s*/\n", extras->str);
    else if (extras->len)
        g_string_append_printf(writer->out, "\t%s\n", g_strchomp(extras->str));
    g_string_append(writer->out, "};\n");
}

static void write_trace(struct tsdl_writer *writer, const struct schema *schema)
{
    g_string_append_printf(writer->out,
                           "\ntrace {\n\tmajor = 1;\n\tminor = %d;\n\tbyte_order = %s;\n",
                           writer->version == CTF_1_8 ? 8 : 9, writer->is_big_endian ? "be" : "le");
    if (schema->has_uuid) {
        g_autoptr(GString) uuid = g_string_new(NULL);
        for (size_t i = 0; i < sizeof schema->uuid; i++) {
            bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
            g_string_append_printf(uuid, "%s%02x", starts_group ? "-" : "", schema->uuid[i]);
        }
        write_text(writer, "uuid", uuid->str);
    }
    tsdl_write_scope(writer, SCOPE_PACKET_HEADER, schema->packet_header);
    end_block(writer, tsdl_trace_keys, 0, schema->attributes);
}

static void write_env(struct tsdl_writer *writer, const struct schema *schema)
{
    if (schema->env->len == 0)
        return;
    g_string_append(writer->out, "\nenv {\n");
    for (guint i = 0; i < schema->env->len; i++) {
        const struct env_entry *entry = schema->env->pdata[i];
        if (!tsdl_is_path(entry->name))
            tsdl_refuse(writer, "the name of the environment entry `%s`", entry->name);
        if (entry->text)
            write_text(writer, entry->name, entry->text);
        else
            write_signed(writer, entry->name, entry->number);
    }
    end_block(writer, NULL, 0, NULL);
}

/* Fields refer to a clock by an identifier, and CTF 2 allows any text. */
static char *spell_clock(const struct schema *schema, const struct clock_class *clock)
{
    if (tsdl_is_word(clock->name) && tsdl_is_path(clock->name) && !tsdl_is_keyword(clock->name))
        return g_strdup(clock->name);
    guint index = 0;
    g_ptr_array_find(schema->clocks, clock, &index);
    return g_strdup_printf("unnamed_clock_%u", index);
}

static void write_clock(struct tsdl_writer *writer, const struct schema *schema,
                        const struct clock_class *clock)
{
    g_autofree char *name = spell_clock(schema, clock);
    g_string_append(writer->out, "\nclock {\n");
    write_text(writer, "name", name);
    write_text(writer, "uuid", clock->uuid);
    write_text(writer, "description", clock->description);
    /* Trace Compass applies the frequency to the offset as soon as it reads that. */
    write_unsigned(writer, "freq", clock->frequency_hz);
    if (clock->precision_cycles)
        write_unsigned(writer, "precision", clock->precision_cycles);
    write_signed(writer, "offset_s", clock->offset_s);
    write_unsigned(writer, "offset", clock->offset_cycles);
    if (clock->starts_at_unix_epoch)
        g_string_append(writer->out, "\tabsolute = TRUE;\n");
    end_block(writer, tsdl_clock_keys, 0, clock->attributes);
}

static void write_event(struct tsdl_writer *writer, const struct stream_class *stream,
                        const struct event_class *event, bool has_stream_id)
{
    writer->walk.event = event;
    g_string_append(writer->out, "\nevent {\n");
    write_text(writer, "name", event->name);
    write_unsigned(writer, "id", event->id);
    if (has_stream_id)
        write_unsigned(writer, "stream_id", stream->id);
    if (event->has_log_level)
        write_signed(writer, "loglevel", event->log_level);
    write_text(writer, "model.emf.uri", event->emf_uri);
    tsdl_write_scope(writer, SCOPE_SPECIFIC_CONTEXT, event->context);
    tsdl_write_scope(writer, SCOPE_PAYLOAD, event->payload);
    end_block(writer, tsdl_event_keys, event->version, event->attributes);
    writer->walk.event = NULL;
}

static bool has_stream_class_id(const struct type *header)
{
    for (size_t i = 0; header && i < header->member_count; i++) {
        if (header->members[i].type->roles & ROLE_STREAM_CLASS_ID)
            return true;
    }
    return false;
}

static void write_stream(struct tsdl_writer *writer, const struct schema *schema,
                         const struct stream_class *stream)
{
    /* Babeltrace refuses an id that no packet header carries. */
    bool has_id = stream->id != 0 || has_stream_class_id(schema->packet_header);
    g_autofree char *clock_name = stream->clock ? spell_clock(schema, stream->clock) : NULL;
    writer->clock_name = clock_name;
    g_string_append(writer->out, "\nstream {\n");
    if (has_id)
        write_unsigned(writer, "id", stream->id);
    tsdl_write_scope(writer, SCOPE_PACKET_CONTEXT, stream->packet_context);
    tsdl_write_scope(writer, SCOPE_EVENT_HEADER, stream->event_header);
    tsdl_write_scope(writer, SCOPE_COMMON_CONTEXT, stream->common_context);
    end_block(writer, tsdl_stream_keys, 0, stream->attributes);
    for (guint i = 0; i < stream->event_classes->len; i++)
        write_event(writer, stream, stream->event_classes->pdata[i], has_id);
    writer->clock_name = NULL;
}

static bool type_has_bit_fields(const struct type *type)
{
    if (!type)
        return false;
    for (size_t i = 0; i < type->member_count; i++) {
        if (type_has_bit_fields(type->members[i].type))
            return true;
    }
    return type->size_bits % 8 != 0 || type_has_bit_fields(type->element);
}

static bool has_bit_fields(const struct schema *schema)
{
    bool found = type_has_bit_fields(schema->packet_header);
    for (guint i = 0; i < schema->stream_classes->len; i++) {
        const struct stream_class *stream = schema->stream_classes->pdata[i];
        found = found || type_has_bit_fields(stream->packet_context) ||
                type_has_bit_fields(stream->event_header) ||
                type_has_bit_fields(stream->common_context);
        for (guint j = 0; j < stream->event_classes->len; j++) {
            const struct event_class *event = stream->event_classes->pdata[j];
            found =
                found || type_has_bit_fields(event->context) || type_has_bit_fields(event->payload);
        }
    }
    return found;
}

char *tsdl_format(const struct schema *schema, enum ctf_version version, GError **error)
{
    const struct type *header = schema->packet_header;
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) aliases = g_string_new(NULL);
    g_autoptr(GHashTable) alias_names =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct tsdl_writer writer = {
        .version = version,
        .is_big_endian = header && header->member_count && header->members[0].type->is_big_endian,
        .has_bit_fields = has_bit_fields(schema),
        .out = out,
        .aliases = aliases,
        .alias_names = alias_names,
    };
    write_trace(&writer, schema);
    write_env(&writer, schema);
    for (guint i = 0; i < schema->clocks->len; i++)
        write_clock(&writer, schema, schema->clocks->pdata[i]);
    for (guint i = 0; i < schema->stream_classes->len; i++)
        write_stream(&writer, schema, schema->stream_classes->pdata[i]);
    if (writer.error) {
        g_propagate_error(error, writer.error);
        return NULL;
    }
    return g_strconcat(version == CTF_1_8 ? "/* CTF 1.8 */\n\n" : "/* CTF 1.9 */\n\n", aliases->str,
                       out->str, NULL);
}
