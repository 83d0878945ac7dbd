/* Reads the fragments of CTF 2 metadata. */
#include "ctf/schema/ctf2/ctf2.h"
#include "ctf/schema/ctf2/object.h"

#include <errno.h>
#include <inttypes.h>

/* json-c holds a whole fragment in memory, at up to a kilobyte a value. */
#define MAX_FRAGMENT_VALUES 1000000

struct ctf2_document {
    struct ctf2_parser parser;
    struct schema *schema;
    bool has_preamble;
    bool has_trace_class;
    GHashTable *clocks;  /* By id. */
    GHashTable *streams; /* By id. */
};

static void finish_fragment(struct ctf2_parser *parser, json_object *json, json_object *ours,
                            const struct attribute **attributes)
{
    ctf2_keep(parser, json, "namespace", json_type_string);
    ctf2_keep(parser, json, "name", json_type_string);
    ctf2_keep(parser, json, "uid", json_type_string);
    ctf2_finish_object(parser, json, ours, CTF2_LEFTOVERS, attributes);
}

static struct type *read_scope(struct ctf2_parser *parser, json_object *json, const char *key)
{
    if (!json_object_object_get_ex(json, key, NULL))
        return NULL;
    return &ctf2_parse_type(parser, ctf2_take(parser, json, key, json_type_null))->type;
}

static void read_preamble(struct ctf2_document *document, json_object *json)
{
    struct ctf2_parser *parser = &document->parser;
    uint64_t version = ctf2_take_unsigned(parser, json, ctf2_required(parser, json, "version"), 2);
    if (version != 2)
        drafting_refuse(parser->drafting, parser->line,
                        "unknown CTF version %" PRIu64 "; expected 2", version);
    json_object *uuid = ctf2_take(parser, json, "uuid", json_type_array);
    document->schema->has_uuid = uuid != NULL;
    for (size_t i = 0; uuid && i < 16; i++) {
        json_object *byte = json_object_array_get_idx(uuid, i);
        int64_t value = json_object_is_type(byte, json_type_int) ? json_object_get_int64(byte) : -1;
        if (json_count(uuid) != 16 || value < 0 || value > UINT8_MAX)
            ctf2_fail(parser, "`uuid` must be 16 integers from 0 to 255");
        document->schema->uuid[i] = (uint8_t)value;
    }
    ctf2_finish_object(parser, json, NULL, CTF2_PREAMBLE_LEFTOVERS, &document->schema->attributes);
}

static void read_alias(struct ctf2_document *document, json_object *json)
{
    struct ctf2_parser *parser = &document->parser;
    const char *name = ctf2_take_text(parser, json, ctf2_required(parser, json, "name"));
    struct type *type = read_scope(parser, json, ctf2_required(parser, json, "field-class"));
    if (name && !g_hash_table_insert(parser->aliases, (void *)name, draft_of(type)))
        ctf2_fail(parser, "the alias `%s` is defined twice", name);
    const struct attribute *dropped = NULL;
    ctf2_finish_object(parser, json, NULL, CTF2_LEFTOVERS, &dropped);
}

static void read_environment(struct ctf2_document *document, json_object *environment)
{
    json_object_object_foreach(environment, name, value)
    {
        bool is_integer = json_object_is_type(value, json_type_int);
        if (is_integer && json_object_get_uint64(value) <= INT64_MAX)
            schema_add_env_number(document->schema, name, json_object_get_int64(value));
        else if (is_integer || json_object_is_type(value, json_type_string))
            schema_add_env_text(document->schema, name, json_object_get_string(value));
        else
            ctf2_fail(&document->parser,
                      "the environment entry `%s` must be a string or an integer", name);
    }
}

static void read_trace_class(struct ctf2_document *document, json_object *json)
{
    struct ctf2_parser *parser = &document->parser;
    struct schema *schema = document->schema;
    if (document->has_trace_class || schema->stream_classes->len)
        ctf2_fail(parser, "there may be one trace class, before the data stream classes");
    document->has_trace_class = true;
    json_object *environment = ctf2_take(parser, json, "environment", json_type_object);
    if (environment)
        read_environment(document, environment);
    schema->packet_header = read_scope(parser, json, "packet-header-field-class");
    finish_fragment(parser, json, ctf2_take_ours(parser, json), &schema->attributes);
}

static void read_clock_offset(struct ctf2_parser *parser, json_object *json,
                              struct clock_class *clock)
{
    json_object *offset = ctf2_take(parser, json, "offset-from-origin", json_type_object);
    json_object *seconds = ctf2_take(parser, offset, "seconds", json_type_int);
    if (json_object_get_uint64(seconds) > INT64_MAX)
        ctf2_fail(parser, "`seconds` must be below 2^63");
    clock->offset_s = json_object_get_int64(seconds);
    clock->offset_cycles = ctf2_take_unsigned(parser, offset, "cycles", 0);
    if (clock->offset_cycles >= clock->frequency_hz)
        ctf2_fail(parser,
                  "a clock's `frequency` must be above 0, and above the `cycles` of its offset");
    ctf2_refuse_the_rest(parser, offset);
}

static void read_clock_class(struct ctf2_document *document, json_object *json)
{
    static const char *const origins[] = {"unix-epoch", NULL};
    struct ctf2_parser *parser = &document->parser;
    const char *id = ctf2_take_text(parser, json, ctf2_required(parser, json, "id"));
    uint64_t frequency_hz =
        ctf2_take_unsigned(parser, json, ctf2_required(parser, json, "frequency"), 1);
    struct clock_class *clock = schema_add_clock(document->schema, id, frequency_hz);
    if (id && !g_hash_table_insert(document->clocks, (void *)id, clock))
        ctf2_fail(parser, "two clock classes have the id `%s`", id);
    read_clock_offset(parser, json, clock);
    clock->description = ctf2_take_text(parser, json, "description");
    clock->precision_cycles = ctf2_take_unsigned(parser, json, "precision", 0);
    if (json_object_is_type(json_object_object_get(json, "origin"), json_type_object))
        ctf2_keep(parser, json, "origin", json_type_object);
    clock->starts_at_unix_epoch = ctf2_take_choice(parser, json, "origin", origins, -1) == 0;
    const char *uid = json_object_get_string(json_object_object_get(json, "uid"));
    if (uid && g_uuid_string_is_valid(uid))
        clock->uuid = ctf2_take_text(parser, json, "uid");
    if (g_strcmp0(json_object_get_string(json_object_object_get(json, "name")), id) == 0)
        ctf2_take(parser, json, "name", json_type_string);
    ctf2_keep(parser, json, "accuracy", json_type_int);
    finish_fragment(parser, json, ctf2_take_ours(parser, json), &clock->attributes);
}

static void read_stream_class(struct ctf2_document *document, json_object *json)
{
    struct ctf2_parser *parser = &document->parser;
    struct stream_class *stream =
        schema_add_stream_class(document->schema, ctf2_take_unsigned(parser, json, "id", 0));
    if (!g_hash_table_insert(document->streams, &stream->id, stream))
        ctf2_fail(parser, "two data stream classes have the id %" PRIu64, stream->id);
    const char *clock = ctf2_take_text(parser, json, "default-clock-class-id");
    stream->clock = clock ? g_hash_table_lookup(document->clocks, clock) : NULL;
    if (clock && !stream->clock)
        ctf2_fail(parser, "no clock class `%s` has been defined", clock);
    stream->packet_context = read_scope(parser, json, "packet-context-field-class");
    stream->event_header = read_scope(parser, json, "event-record-header-field-class");
    stream->common_context = read_scope(parser, json, "event-record-common-context-field-class");
    finish_fragment(parser, json, ctf2_take_ours(parser, json), &stream->attributes);
}

/* Babeltrace and LTTng put into attributes what CTF 1 had keywords for. */
static void read_event_conventions(struct ctf2_parser *parser, json_object *json, const char *space,
                                   struct event_class *event)
{
    json_object *attributes = json_object_object_get(json, "attributes");
    json_object *theirs = json_object_object_get(attributes, space);
    const char *level = json_object_get_string(json_object_object_get(theirs, "log-level"));
    for (int i = 0; level && ctf2_log_levels[i] && !event->has_log_level; i++) {
        event->has_log_level = g_str_equal(ctf2_log_levels[i], level);
        event->log_level = event->has_log_level ? i : 0;
    }
    if (level && event->has_log_level)
        ctf2_take(parser, theirs, "log-level", json_type_null);
    if (json_object_is_type(json_object_object_get(theirs, "emf-uri"), json_type_string))
        event->emf_uri = ctf2_take_text(parser, theirs, "emf-uri");
    if (json_is_empty_object(theirs))
        json_object_object_del(attributes, space);
}

static void read_event_class(struct ctf2_document *document, json_object *json)
{
    struct ctf2_parser *parser = &document->parser;
    uint64_t stream_id = ctf2_take_unsigned(parser, json, "data-stream-class-id", 0);
    struct stream_class *stream = g_hash_table_lookup(document->streams, &stream_id);
    if (!stream) {
        ctf2_fail(parser, "no data stream class %" PRIu64 " has been defined", stream_id);
        return;
    }
    struct event_class event = {.id = ctf2_take_unsigned(parser, json, "id", 0)};
    const char *name = ctf2_take_text(parser, json, "name");
    event.name = name ? name : "<unknown>";
    event.context = read_scope(parser, json, "specific-context-field-class");
    event.payload = read_scope(parser, json, "payload-field-class");
    read_event_conventions(parser, json, CTF2_BABELTRACE_NAMESPACE, &event);
    read_event_conventions(parser, json, CTF2_LTTNG_NAMESPACE, &event);
    json_object *ours = ctf2_take_ours(parser, json);
    event.version = ctf2_take_unsigned(parser, ours, "version", 0);
    json_object *level = ctf2_take(parser, ours, "loglevel", json_type_int);
    if (level) {
        event.has_log_level = true;
        event.log_level = json_object_get_int64(level);
    }
    finish_fragment(parser, json, ours, &event.attributes);
    drafting_add_event(parser->drafting, parser->line, stream, &event);
}

static void read_fragment(struct ctf2_document *document, json_object *json)
{
    static const char *const types[] = {"preamble",    "field-class-alias", "trace-class",
                                        "clock-class", "data-stream-class", "event-record-class",
                                        NULL};
    static void (*const readers[])(struct ctf2_document *, json_object *) = {
        read_preamble,    read_alias,        read_trace_class,
        read_clock_class, read_stream_class, read_event_class,
    };
    struct ctf2_parser *parser = &document->parser;
    int type = ctf2_take_choice(parser, json, ctf2_required(parser, json, "type"), types, 0);
    if ((readers[type] == read_preamble) == document->has_preamble)
        ctf2_fail(parser, "the first fragment, and no other, must be the preamble");
    document->has_preamble = true;
    if (!parser->drafting->error)
        readers[type](document, json);
}

/* json-c would clamp such an integer without a word. */
static bool is_too_large(const char *number)
{
    char *end;
    errno = 0;
    if (*number == '-')
        g_ascii_strtoll(number, &end, 10);
    else
        g_ascii_strtoull(number, &end, 10);
    return errno && !strchr(".eE", *end);
}

/* Checks the limits on the fragment that starts here. Returns its end, and counts its lines. */
static const char *scan_fragment(struct drafting *drafting, const char *text, unsigned *line)
{
    size_t depth = 0, values = 0;
    for (bool in_string = false; *text && *text != CTF2_SEPARATOR; text++) {
        *line += *text == '\n';
        in_string ^= *text == '"';
        if (in_string) {
            text += *text == '\\' && text[1];
        } else if (*text == '{' || *text == '[') {
            depth++;
            values++;
        } else if ((*text == '}' || *text == ']') && --depth == 0) {
            text++;
            break;
        } else if (*text == '-' || g_ascii_isdigit(*text)) {
            if (is_too_large(text))
                drafting_refuse(drafting, *line, "this integer does not fit in 64 bits");
            text += strspn(text + 1, "0123456789.eE+-");
        } else if (*text == '\'' || *text == '/') {
            /* json-c would take it for a quote or a comment, in which to hide from the limits. */
            drafting_fail(drafting, *line, "invalid JSON: unexpected `%c`", *text);
        } else {
            values += *text == ',';
        }
    }
    if (values > MAX_FRAGMENT_VALUES)
        drafting_refuse(drafting, *line, "a fragment has more than %d values", MAX_FRAGMENT_VALUES);
    return text;
}

static json_object *parse_json(struct ctf2_parser *parser, const char *text, const char *end)
{
    g_autoptr(json_tokener) tokener = json_tokener_new_ex(CTF2_MAX_JSON_DEPTH);
    json_object *json = json_tokener_parse_ex(tokener, text, (int)(end - text));
    enum json_tokener_error status = json_tokener_get_error(tokener);
    if (status == json_tokener_success)
        return json;
    unsigned line = parser->line;
    for (size_t i = 0; i < json_tokener_get_parse_end(tokener); i++)
        line += text[i] == '\n';
    if (status == json_tokener_error_depth)
        drafting_refuse(parser->drafting, line, "types nest more than %d deep", SCHEMA_MAX_DEPTH);
    drafting_fail(parser->drafting, line, "invalid JSON: %s",
                  status == json_tokener_continue ? "the fragment is cut short"
                                                  : json_tokener_error_desc(status));
    return NULL;
}

static void read_fragments(struct ctf2_document *document, const char *text, const char *end)
{
    struct ctf2_parser *parser = &document->parser;
    for (unsigned line = 1; !parser->drafting->error;) {
        for (; g_ascii_isspace(*text) || *text == CTF2_SEPARATOR; text++)
            line += *text == '\n';
        parser->line = line;
        if (text == end)
            return;
        if (*text != '{') {
            ctf2_fail(parser, "expected a fragment, which is a JSON object");
            return;
        }
        const char *start = text;
        text = scan_fragment(parser->drafting, start, &line);
        g_autoptr(json_object) json =
            parser->drafting->error ? NULL : parse_json(parser, start, text);
        if (json)
            read_fragment(document, json);
        g_ptr_array_set_size(parser->taken, 0);
    }
}

static void release_json(void *json)
{
    json_object_put(json);
}

struct schema *ctf2_parse(const char *name, const char *text, size_t size, GError **error)
{
    struct drafting drafting;
    drafting_begin(&drafting, name);
    drafting.schema->version = CTF_2;
    g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func(release_json);
    g_autoptr(GHashTable) aliases = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) clocks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) streams = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct ctf2_document document = {
        .parser = {.drafting = &drafting, .taken = taken, .aliases = aliases},
        .schema = drafting.schema,
        .clocks = clocks,
        .streams = streams,
    };
    read_fragments(&document, text, text + size);
    if (!document.has_preamble)
        drafting_fail(&drafting, 1, "there is no preamble");
    bind_schema(&drafting, &ctf2_dialect);
    return drafting_finish(&drafting, error);
}
