/* Reads the blocks of TSDL metadata: trace, env, clock, stream and event. */
#include "ctf/schema/tsdl/parser.h"
#include "ctf/schema/tsdl/tsdl.h"

#include <inttypes.h>
#include <string.h>

/* Blocks may come in any order, so events wait until all streams are known. */
struct pending_event {
    struct event_class event;
    unsigned line;
    bool has_stream_id;
    uint64_t stream_id;
};

struct tsdl_document {
    struct tsdl_parser parser;
    struct schema *schema;
    bool has_trace;
    GHashTable *streams; /* By id. */
    GHashTable *clock_names;
    GArray *events;
};

/* Each list is in the order of its block's own enumeration below. */
const char *const tsdl_trace_keys[] = {"major", "minor",         "byte_order",
                                       "uuid",  "packet.header", NULL};
const char *const tsdl_clock_keys[] = {"name",     "uuid",   "description", "freq", "precision",
                                       "offset_s", "offset", "absolute",    NULL};
const char *const tsdl_stream_keys[] = {"id", "packet.context", "event.header", "event.context",
                                        NULL};
const char *const tsdl_event_keys[] = {
    "name", "id", "stream_id", "loglevel", "model.emf.uri", "version", "context", "fields", NULL};

/* The state of reading one block, entry by entry. */
struct tsdl_block {
    struct tsdl_parser *parser;
    const char *const *keys;
    const struct attribute **attributes; /* Where unknown entries go, or NULL. */
    unsigned line;
    struct lexical_scope scope;
    struct property property;
    int key;           /* The index of the current entry in `keys`. */
    struct type *type; /* Of `key := type`, or else NULL. */
};

static void block_begin(struct tsdl_block *block, struct tsdl_parser *parser,
                        const char *const *keys, const struct attribute **attributes)
{
    *block = (struct tsdl_block){
        .parser = parser,
        .keys = keys,
        .attributes = attributes,
        .line = parser->lexer.token.line,
    };
    tsdl_enter_scope(parser, &block->scope);
    lexer_expect(&parser->lexer, '{');
}

/* Reads an entry. Returns false if it only defines a type. */
static bool read_entry(struct tsdl_block *block)
{
    struct tsdl_parser *parser = block->parser;
    if (lexer_peek(&parser->lexer) == ';' || tsdl_parse_definition(parser))
        return false;
    if (tsdl_at_compound(parser)) {
        tsdl_parse_type(parser);
        return false;
    }
    property_read_key(&block->property, &parser->lexer);
    block->type = NULL;
    block->property.value = (struct tsdl_value){.kind = VALUE_LIST};
    if (lexer_accept(&parser->lexer, TOKEN_TYPE_ASSIGN)) {
        block->type = &tsdl_parse_attributes(parser, tsdl_parse_type(parser))->type;
    } else {
        lexer_expect(&parser->lexer, '=');
        property_read_value(&block->property, &parser->lexer);
    }
    return true;
}

/* Moves to the next known entry, or to any if there are no keys. False at the end of the block. */
static bool block_next(struct tsdl_block *block)
{
    struct lexer *lexer = &block->parser->lexer;
    while (lexer_peek(lexer) != '}' && lexer_peek(lexer) != TOKEN_END) {
        bool has_entry = read_entry(block);
        lexer_expect(lexer, ';');
        if (!has_entry || lexer->drafting->error)
            continue;
        if (!block->keys)
            return true;
        block->key = property_identify(&block->property, block->keys);
        if (block->key >= 0)
            return true;
        if (!block->type && block->attributes)
            property_keep(&block->property, block->attributes);
    }
    lexer_expect(lexer, '}');
    tsdl_leave_scope(block->parser);
    return false;
}

static bool block_had(const struct tsdl_block *block, int key)
{
    return block->property.seen & 1U << key;
}

static void block_require(const struct tsdl_block *block, int key, const char *block_name)
{
    if (!block_had(block, key))
        drafting_fail(block->parser->drafting, block->line, "the %s block has no `%s`", block_name,
                      block->keys[key]);
}

static struct type *block_type(const struct tsdl_block *block)
{
    if (!block->type)
        property_fail(&block->property, "given a type with `:=`");
    return block->type;
}

static const char *block_text(const struct tsdl_block *block)
{
    return schema_copy_text(block->parser->drafting->schema, property_text(&block->property));
}

static void read_uuid(const struct property *property, uint8_t uuid[16])
{
    if (!uuid_parse_text(property_text(property), uuid))
        property_fail(property, "of the form 01234567-89ab-cdef-0123-456789abcdef");
}

static void read_trace(struct tsdl_document *document)
{
    enum {
        MAJOR,
        MINOR,
        ORDER,
        UUID,
        HEADER
    };
    static const struct choice orders[] = {{"le", 0}, {"be", 1}, {"network", 1}, {NULL, 0}};
    struct schema *schema = document->schema;
    struct tsdl_block block;
    block_begin(&block, &document->parser, tsdl_trace_keys, &schema->attributes);
    if (document->has_trace)
        drafting_fail(document->parser.drafting, block.line, "there is a second trace block");
    document->has_trace = true;
    while (block_next(&block)) {
        const struct property *property = &block.property;
        if (block.key == MAJOR && property_unsigned(property) != 1)
            property_fail(property, "1");
        else if (block.key == MINOR &&
                 property_unsigned(property) != (schema->version == CTF_1_8 ? 8 : 9))
            property_fail(property, "8 or 9, and agree with the first comment");
        else if (block.key == ORDER)
            property_choice(property, orders);
        else if (block.key == UUID)
            read_uuid(property, schema->uuid);
        else if (block.key == HEADER)
            schema->packet_header = block_type(&block);
        schema->has_uuid = block_had(&block, UUID);
    }
    block_require(&block, MAJOR, "trace");
    block_require(&block, MINOR, "trace");
    block_require(&block, ORDER, "trace");
}

static bool is_above_signed(const struct tsdl_value *integer)
{
    return !integer->is_negative && integer->magnitude > INT64_MAX;
}

static void read_env(struct tsdl_document *document)
{
    struct tsdl_block block;
    for (block_begin(&block, &document->parser, NULL, NULL); block_next(&block);) {
        const struct property *property = &block.property;
        if (property->value.kind != VALUE_INTEGER) {
            schema_add_env_text(document->schema, property->key, property_text(property));
        } else if (is_above_signed(&property->value)) {
            g_autofree char *digits = g_strdup_printf("%" PRIu64, property->value.magnitude);
            schema_add_env_text(document->schema, property->key, digits);
        } else {
            schema_add_env_number(document->schema, property->key, property_signed(property));
        }
    }
}

static void set_clock_offset(struct clock_class *clock, const struct tsdl_value *cycles)
{
    clock->offset_cycles = cycles->magnitude;
    if (cycles->is_negative) {
        uint64_t seconds = (cycles->magnitude - 1) / clock->frequency_hz + 1;
        clock->offset_s = (int64_t)((uint64_t)clock->offset_s - seconds);
        clock->offset_cycles = seconds * clock->frequency_hz - cycles->magnitude;
    }
    clock_normalize_offset(clock);
}

static void read_clock(struct tsdl_document *document)
{
    enum {
        NAME,
        UUID,
        DESCRIPTION,
        FREQUENCY,
        PRECISION,
        SECONDS,
        CYCLES,
        ABSOLUTE
    };
    struct clock_class *clock = schema_add_clock(document->schema, "", 1000000000);
    struct tsdl_value cycles = {0};
    struct tsdl_block block;
    for (block_begin(&block, &document->parser, tsdl_clock_keys, &clock->attributes);
         block_next(&block);) {
        const struct property *property = &block.property;
        uint8_t uuid[16];
        if (block.key == NAME) {
            clock->name = block_text(&block);
        } else if (block.key == UUID) {
            read_uuid(property, uuid);
            clock->uuid = block_text(&block);
        } else if (block.key == DESCRIPTION) {
            clock->description = block_text(&block);
        } else if (block.key == FREQUENCY) {
            if (property_unsigned(property) == 0)
                property_fail(property, "above 0");
            clock->frequency_hz = MAX(property->value.magnitude, 1);
        } else if (block.key == PRECISION) {
            clock->precision_cycles = property_unsigned(property);
        } else if (block.key == SECONDS) {
            clock->offset_s = property_signed(property);
            if (is_above_signed(&property->value))
                property_fail(property, "below 2^63");
        } else if (block.key == CYCLES) {
            property_signed(property);
            cycles = property->value;
        } else {
            clock->starts_at_unix_epoch = property_boolean(property);
        }
    }
    block_require(&block, NAME, "clock");
    if (!g_hash_table_add(document->clock_names, (void *)clock->name))
        drafting_fail(document->parser.drafting, block.line, "two clocks are named `%s`",
                      clock->name);
    set_clock_offset(clock, &cycles);
}

static void read_stream(struct tsdl_document *document)
{
    enum {
        ID,
        PACKET_CONTEXT,
        EVENT_HEADER,
        EVENT_CONTEXT
    };
    struct stream_class *stream = schema_add_stream_class(document->schema, 0);
    struct tsdl_block block;
    for (block_begin(&block, &document->parser, tsdl_stream_keys, &stream->attributes);
         block_next(&block);) {
        if (block.key == ID)
            stream->id = property_unsigned(&block.property);
        else if (block.key == PACKET_CONTEXT)
            stream->packet_context = block_type(&block);
        else if (block.key == EVENT_HEADER)
            stream->event_header = block_type(&block);
        else
            stream->common_context = block_type(&block);
    }
    if (!g_hash_table_insert(document->streams, &stream->id, stream))
        drafting_fail(document->parser.drafting, block.line, "two streams have the id %" PRIu64,
                      stream->id);
}

static void read_event(struct tsdl_document *document)
{
    enum {
        NAME,
        ID,
        STREAM_ID,
        LOG_LEVEL,
        EMF_URI,
        VERSION,
        CONTEXT,
        FIELDS
    };
    struct pending_event pending = {0};
    struct event_class *event = &pending.event;
    struct tsdl_block block;
    for (block_begin(&block, &document->parser, tsdl_event_keys, &event->attributes);
         block_next(&block);) {
        const struct property *property = &block.property;
        if (block.key == NAME)
            event->name = block_text(&block);
        else if (block.key == ID)
            event->id = property_unsigned(property);
        else if (block.key == STREAM_ID)
            pending.stream_id = property_unsigned(property);
        else if (block.key == LOG_LEVEL)
            event->log_level = property_signed(property);
        else if (block.key == EMF_URI)
            event->emf_uri = block_text(&block);
        else if (block.key == CONTEXT)
            event->context = block_type(&block);
        else if (block.key == FIELDS)
            event->payload = block_type(&block);
        else if (document->schema->version == CTF_1_9 || property->value.kind == VALUE_INTEGER)
            event->version = property_unsigned(property);
    }
    block_require(&block, NAME, "event");
    event->has_log_level = block_had(&block, LOG_LEVEL);
    pending.line = block.line;
    pending.has_stream_id = block_had(&block, STREAM_ID);
    g_array_append_val(document->events, pending);
}

static void read_declaration(struct tsdl_document *document)
{
    struct tsdl_parser *parser = &document->parser;
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept_keyword(lexer, "event")) {
        read_event(document);
    } else if (lexer_accept_keyword(lexer, "trace")) {
        read_trace(document);
    } else if (lexer_accept_keyword(lexer, "env")) {
        read_env(document);
    } else if (lexer_accept_keyword(lexer, "clock")) {
        read_clock(document);
    } else if (lexer_accept_keyword(lexer, "stream")) {
        read_stream(document);
    } else if (lexer_accept_keyword(lexer, "callsite")) {
        struct tsdl_block block;
        for (block_begin(&block, parser, NULL, NULL); block_next(&block);)
            continue;
    } else if (tsdl_at_compound(parser)) {
        while (tsdl_at_compound(parser))
            tsdl_parse_type(parser);
    } else if (lexer_peek(lexer) != ';' && !tsdl_parse_definition(parser)) {
        lexer_fail_expecting(lexer, "a block or the definition of a type");
    }
    lexer_expect(lexer, ';');
}

static struct stream_class *find_stream(struct tsdl_document *document,
                                        const struct pending_event *pending)
{
    GPtrArray *streams = document->schema->stream_classes;
    if (streams->len == 0 && pending->stream_id == 0) {
        struct stream_class *stream = schema_add_stream_class(document->schema, 0);
        g_hash_table_insert(document->streams, &stream->id, stream);
    }
    if (!pending->has_stream_id && streams->len == 1)
        return streams->pdata[0];
    struct stream_class *stream = g_hash_table_lookup(document->streams, &pending->stream_id);
    if (!pending->has_stream_id)
        drafting_fail(document->parser.drafting, pending->line,
                      "event `%s` has no `stream_id`, and there are several streams",
                      pending->event.name);
    else if (!stream)
        drafting_fail(document->parser.drafting, pending->line,
                      "event `%s` belongs to stream %" PRIu64 ", which does not exist",
                      pending->event.name, pending->stream_id);
    return stream;
}

static void place_events(struct tsdl_document *document)
{
    struct drafting *drafting = document->parser.drafting;
    for (guint i = 0; i < document->events->len && !drafting->error; i++) {
        const struct pending_event *pending =
            &g_array_index(document->events, struct pending_event, i);
        struct stream_class *stream = find_stream(document, pending);
        if (stream)
            drafting_add_event(drafting, pending->line, stream, &pending->event);
    }
}

/* Old versions of LTTng forgot to say that their clock is absolute. */
static void correct_lttng_clock(const struct schema *schema)
{
    const struct env_entry *tracer = schema_find_env(schema, "tracer_name");
    if (!tracer || !tracer->text || !g_str_has_prefix(tracer->text, "lttng"))
        return;
    for (guint i = 0; i < schema->clocks->len; i++) {
        struct clock_class *clock = schema->clocks->pdata[i];
        clock->starts_at_unix_epoch |= g_str_equal(clock->name, "monotonic");
    }
}

static void finish(struct tsdl_document *document)
{
    struct drafting *drafting = document->parser.drafting;
    if (!document->has_trace)
        drafting_fail(drafting, document->parser.lexer.line, "there is no trace block");
    place_events(document);
    correct_lttng_clock(document->schema);
    bind_schema(drafting, &tsdl_dialect);
    for (guint i = 0; i < document->parser.loose_drafts->len; i++) {
        const struct draft *draft = document->parser.loose_drafts->pdata[i];
        if (!draft->reference->was_bound)
            drafting_fail(drafting, draft->line, "the length `%s` is not a field",
                          draft->reference->path[0]);
    }
}

/* The version and the byte order govern the types that come before the trace block too. */
static void look_ahead(struct tsdl_parser *parser, const char *text, size_t size)
{
    struct schema *schema = parser->drafting->schema;
    struct drafting trial = {.schema = schema, .name = ""};
    enum ctf_version version = CTF_1_8;
    schema->version = CTF_1_9;
    struct lexer lexer;
    lexer_init(&lexer, &trial, text, size);
    while (lexer_peek(&lexer) != TOKEN_END) {
        if (!lexer_accept_keyword(&lexer, "trace"))
            lexer_advance(&lexer);
        else if (lexer_accept(&lexer, '{'))
            break;
    }
    for (int depth = 1; depth > 0 && lexer_peek(&lexer) != TOKEN_END; lexer_advance(&lexer)) {
        if (depth == 1 && lexer_accept_keyword(&lexer, "minor") && lexer_accept(&lexer, '='))
            version = lexer.token.integer == 9 ? CTF_1_9 : CTF_1_8;
        if (depth == 1 && lexer_accept_keyword(&lexer, "byte_order") && lexer_accept(&lexer, '='))
            parser->is_big_endian = !lexer_at_keyword(&lexer, "le");
        depth += lexer.token.kind == '{' || lexer.token.kind == '(';
        depth -= lexer.token.kind == '}' || lexer.token.kind == ')';
    }
    schema->version = version;
    lexer_deinit(&lexer);
    g_clear_error(&trial.error);
}

static void read_signature(struct drafting *drafting, const char *text)
{
    static const char prefix[] = "/* CTF ";
    if (!g_str_has_prefix(text, prefix) || !g_ascii_isdigit(text[strlen(prefix)]))
        return;
    text += strlen(prefix);
    g_autofree char *number = g_strndup(text, MIN(strspn(text, "0123456789."), 20));
    if (g_str_equal(number, "1.8") || g_str_has_prefix(number, "1.8."))
        drafting->schema->version = CTF_1_8;
    else if (g_str_equal(number, "1.9"))
        drafting->schema->version = CTF_1_9;
    else
        drafting_refuse(drafting, 1, "unknown CTF version %s; expected 1.8 or 1.9", number);
}

struct schema *tsdl_parse(const char *name, const char *text, size_t size,
                          enum packet_order packets, GError **error)
{
    struct drafting drafting;
    drafting_begin(&drafting, name);
    g_autoptr(GPtrArray) loose_drafts = g_ptr_array_new();
    g_autoptr(GHashTable) streams = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) clock_names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct pending_event));
    struct tsdl_document document = {
        .parser = {.drafting = &drafting, .loose_drafts = loose_drafts},
        .schema = drafting.schema,
        .streams = streams,
        .clock_names = clock_names,
        .events = events,
    };
    struct tsdl_parser *parser = &document.parser;
    look_ahead(parser, text, size);
    read_signature(&drafting, text);
    lexer_init(&parser->lexer, &drafting, text, size);
    struct lexical_scope top = {0};
    tsdl_enter_scope(parser, &top);
    while (lexer_peek(&parser->lexer) != TOKEN_END)
        read_declaration(&document);
    tsdl_leave_scope(parser);
    finish(&document);
    if (packets == (parser->is_big_endian ? PACKETS_LITTLE_ENDIAN : PACKETS_BIG_ENDIAN))
        drafting_fail(&drafting, 1, "the byte order of the metadata packets is not the trace's");
    lexer_deinit(&parser->lexer);
    return drafting_finish(&drafting, error);
}
