#include "link/call_event.h"

#include "link/readings.h"

#include <contrail/wire.h>
#include <inttypes.h>

/* These keep a description within its 65,535 bytes. */
#define MAX_LABELS_SIZE 16000
#define MAX_NAME_SIZE 1000
#define MAX_FIELDS_SIZE 48000
#define MAX_DEPTH 12

struct call_event {
    const struct traced *traced;
    GString *format;
    GString *fields; /* Null-terminated strings. */
    GString *label_values;
    size_t label_count;
    GString *stores; /* For the fast path, which takes only plain numbers. */
    GString *pieces;
    size_t piece_count;
    size_t size;
    bool is_slow;

    /* Of the value that is being added. */
    const char *base;
    size_t size_limit;
    uint64_t offset_limit;
};

static void add_field(struct call_event *event, uint64_t length, char code, const char *name)
{
    if (length > 0)
        g_string_append_printf(event->fields, "%" PRIu64, length);
    g_string_append_printf(event->fields, "%c%.*s%c", code, MAX_NAME_SIZE, name, '\0');
}

static void G_GNUC_PRINTF(3, 4)
    add_number(struct call_event *event, uint64_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    unsigned bits = (unsigned)size * 8;
    g_string_append_printf(event->stores, "            CONTRAIL_PUT(&out, uint%u_t, %s);\n", bits,
                           value);
    g_string_append_printf(event->pieces, "                CONTRAIL_VALUE_PIECE(uint%u_t, %s),\n",
                           bits, value);
    event->piece_count++;
    event->size += size;
}

static void add_piece(struct call_event *event, const char *address, const char *size,
                      const char *kind)
{
    g_string_append_printf(event->pieces, "                {%s, %s, CONTRAIL_PIECE_%s},\n", address,
                           size, kind);
    event->piece_count++;
    event->is_slow = true;
}

/* 0 for what the recorder has no number for. */
static char number_code(const struct ctype *type)
{
    if (type->kind == CTYPE_POINTER)
        return 'P';
    if (type->size > 8 || (type->kind != CTYPE_FLOAT && type->kind != CTYPE_INTEGER))
        return 0;
    if (type->kind == CTYPE_FLOAT)
        return type->size == 4 ? 'f' : 'd';
    return (type->is_signed ? "bhiq" : "BHIQ")[g_bit_nth_msf(type->size, -1)];
}

static bool add_labels(struct call_event *event, const struct ctype *type, const char *name)
{
    if (!type->labels || type->labels->len == 0 || type->size > 4)
        return false;
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < type->labels->len; i++) {
        const struct ctype_label *label = &g_array_index(type->labels, struct ctype_label, i);
        g_string_append_printf(names, "%s%s", i > 0 ? "," : "", label->name);
        g_string_append_printf(values, ", %" PRId32, (int32_t)label->value);
    }
    if (names->len + 4 * (event->label_count + type->labels->len) + event->fields->len >
        MAX_LABELS_SIZE)
        return false;
    add_field(event, 0, CONTRAIL_CODE_ENUM, name);
    g_string_append_len(event->fields, names->str, (gssize)names->len + 1);
    g_string_append(event->label_values, values->str);
    event->label_count += type->labels->len;
    return true;
}

/* Floats are copied as integers, which cannot disturb the floating-point unit. */
static void add_scalar(struct call_event *event, const char *name, const struct ctype *type,
                       uint64_t offset_bits, unsigned width_bits)
{
    uint64_t size = 4;
    if (!add_labels(event, type, name)) {
        add_field(event, 0, number_code(type), name);
        size = type->size;
    }
    if (width_bits)
        add_number(event, size, "contrail_bits(%s, %" PRIu64 ", %u, %d)", event->base, offset_bits,
                   width_bits, type->is_signed);
    else
        add_number(event, size, "CONTRAIL_AT(%sint%" PRIu64 "_t, %s, %" PRIu64 ")",
                   type->is_signed ? "" : "u", type->size * 8, event->base, offset_bits / 8);
}

static void add_numbers(struct call_event *event, const char *name, char code, uint64_t size,
                        uint64_t length, uint64_t offset)
{
    length = MIN(length, MIN(event->size_limit - event->size, event->offset_limit - offset) / size);
    if (length == 0)
        return;
    add_field(event, length, code, name);
    g_autofree char *address = g_strdup_printf("(const char *)%s + %" PRIu64, event->base, offset);
    g_autofree char *bytes = g_strdup_printf("%" PRIu64, length * size);
    add_piece(event, address, bytes, "VALUE");
    event->size += length * size;
}

static void add_part(struct call_event *event, const char *name, const struct ctype *type,
                     uint64_t offset, unsigned depth);

static bool has_room(const struct call_event *event, uint64_t offset, uint64_t size)
{
    return event->size + MAX(size, 8) <= event->size_limit &&
           offset + size <= event->offset_limit && event->fields->len < MAX_FIELDS_SIZE;
}

static void add_members(struct call_event *event, const struct ctype *type, uint64_t offset,
                        unsigned depth)
{
    for (size_t i = 0; type->members && i < type->members->len; i++) {
        const struct ctype_member *member = &g_array_index(type->members, struct ctype_member, i);
        uint64_t offset_bits = offset * 8 + member->offset_bits;
        if (!member->name)
            add_members(event, member->type, offset_bits / 8, depth);
        else if (!member->width_bits)
            add_part(event, member->name, member->type, offset_bits / 8, depth);
        else if (number_code(member->type) &&
                 has_room(event, offset_bits / 8, (offset_bits % 8 + member->width_bits + 7) / 8))
            add_scalar(event, member->name, member->type, offset_bits, member->width_bits);
    }
    for (uint64_t i = 0; i < MIN(type->length, MAX_VALUE_BYTES); i++) {
        g_autofree char *name = type->kind == CTYPE_COMPLEX ? g_strdup(i ? "imag" : "real")
                                                            : g_strdup_printf("item%" PRIu64, i);
        add_part(event, name, type->element, offset + i * type->element->size, depth);
    }
}

static void add_part(struct call_event *event, const char *name, const struct ctype *type,
                     uint64_t offset, unsigned depth)
{
    if (!has_room(event, offset, ctype_is_aggregate(type) ? 1 : type->size) || depth > MAX_DEPTH)
        return;
    if (number_code(type)) {
        add_scalar(event, name, type, offset * 8, 0);
    } else if (type->kind == CTYPE_FLOAT) {
        add_field(event, 0, 'd', name);
        add_number(event, 8, "contrail_narrow((const char *)%s + %" PRIu64 ")", event->base,
                   offset);
    } else if (type->kind == CTYPE_INTEGER) {
        add_numbers(event, name, 'Q', 8, 2, offset);
    } else if (type->kind == CTYPE_OPAQUE) {
        add_numbers(event, name, 'B', 1, type->size, offset);
    } else if (type->kind == CTYPE_ARRAY && number_code(type->element) && !type->element->labels) {
        add_numbers(event, name, number_code(type->element), type->element->size, type->length,
                    offset);
    } else {
        size_t start = event->fields->len;
        size_t piece_count = event->piece_count;
        add_field(event, 0, CONTRAIL_CODE_STRUCT, name);
        add_members(event, type, offset, depth + 1);
        add_field(event, 0, CONTRAIL_CODE_STRUCT_END, "");
        if (event->piece_count == piece_count)
            g_string_truncate(event->fields, start);
    }
}

/* Adds it to the format too. */
static void add_whole(struct call_event *event, const char *name, const struct ctype *type,
                      const char *base, uint64_t limit)
{
    size_t piece_count = event->piece_count;
    event->base = base;
    event->offset_limit = limit;
    event->size_limit = event->size + MAX(limit, MAX_VALUE_BYTES) + 8;
    add_part(event, name, type, 0, 0);
    if (event->piece_count == piece_count)
        g_string_append(event->format, "...");
    else
        g_string_append_printf(event->format, "{%s%s}", name,
                               type->kind == CTYPE_POINTER ? ":#x" : "");
}

static char *variable_of(const struct traced *traced, const struct call_value *value)
{
    return value == &traced->result
               ? g_strdup("r")
               : g_strdup_printf("a%td",
                                 value - (struct call_value *)(void *)traced->parameters->data);
}

static void add_bytes(struct call_event *event, const struct reading_request *request,
                      const char *name, const char *pointer)
{
    g_autofree char *count = request->counter ? variable_of(event->traced, request->counter)
                                              : g_strdup_printf("%" PRIu64, request->count);
    g_autofree char *size =
        g_strdup_printf("contrail_bounded(%s, %" PRIu64 ", %u)", count,
                        request->pointee ? request->pointee->size : 1, request->limit);
    add_field(event, 0, CONTRAIL_CODE_BYTES, name);
    add_piece(event, pointer, size, "BYTES");
    g_string_append_printf(event->format, "{%s}", name);
}

static void add_value(struct call_event *event, const struct call_value *value, bool is_exit)
{
    const struct reading_request *request = readings_find(event->traced, value, is_exit);
    g_autofree char *variable = variable_of(event->traced, value);
    if (request && request->kind == READ_STRING) {
        g_autofree char *limit = g_strdup_printf("%u", request->limit);
        add_field(event, 0, CONTRAIL_CODE_STRING, value->field_name);
        add_piece(event, variable, limit, "STRING");
        g_string_append_printf(event->format, "\"{%s}\"", value->field_name);
        return;
    }
    g_autofree char *address = g_strconcat("&", variable, NULL);
    add_whole(event, value->field_name, value->type, address, MAX_VALUE_BYTES);
    if (!request)
        return;
    g_string_append(event->format, " -> ");
    g_autofree char *name = g_strconcat(value->field_name, "_target", NULL);
    g_autofree char *target = g_strdup_printf("contrail_or_zeros(%s)", variable);
    if (request->kind == READ_BYTES)
        add_bytes(event, request, name, variable);
    else
        add_whole(event, name, request->pointee, target, MIN(request->limit, MAX_VALUE_BYTES));
}

static void add_format_text(struct call_event *event, const char *text)
{
    for (const char *at = text; *at && at < text + MAX_NAME_SIZE; at++)
        g_string_append_printf(event->format, *at == '{' || *at == '}' ? "%1$c%1$c" : "%c", *at);
}

static void add_values(struct call_event *event, bool is_exit)
{
    const struct traced *traced = event->traced;

    g_string_append(event->format, is_exit ? " returned" : traced->is_entry_only ? "(..." : "(");
    if (is_exit && traced->result.name) {
        g_string_append_c(event->format, ' ');
        add_value(event, &traced->result, true);
    }
    const char *separator = is_exit ? ", " : "";
    for (size_t i = 0; i < traced->parameters->len; i++) {
        const struct call_value *value = &g_array_index(traced->parameters, struct call_value, i);
        if (!value->name || (is_exit && !readings_find(traced, value, true)))
            continue;
        g_string_append(event->format, separator);
        separator = ", ";
        add_format_text(event, value->name);
        g_string_append(event->format, " = ");
        add_value(event, value, is_exit);
    }
    g_string_append(event->format, is_exit ? "" : ")");
}

static void append_literal(GString *to, const char *bytes, size_t size)
{
    g_string_append_c(to, '"');
    for (size_t i = 0; i < size; i++) {
        if (g_ascii_isprint(bytes[i]) && !strchr("\"\\?", bytes[i]))
            g_string_append_c(to, bytes[i]);
        else
            g_string_append_printf(to, "\\%03o", (uint8_t)bytes[i]);
    }
    g_string_append_c(to, '"');
}

static void write_description(const struct call_event *event, enum contrail_event_kind kind,
                              unsigned index, GString *to)
{
    g_autoptr(GString) strings = g_string_new(NULL);
    g_string_printf(strings, "%.*s%c%s%c", MAX_NAME_SIZE, event->traced->name, '\0',
                    event->format->str, '\0');
    g_string_append_len(strings, event->fields->str, (gssize)event->fields->len);
    bool is_partly =
        kind == CONTRAIL_KIND_FUNCTION_ENTRY && event->traced->coverage != COVERAGE_WHOLE;
    size_t word_count = CONTRAIL_DESCRIPTION_VALUES + event->label_count;
    size_t strings_size = round_up(strings->len + 1, 4);
    g_string_append_printf(
        to,
        "static const struct { int32_t words[%zu]; char strings[%zu]; } "
        "description_%u CONTRAIL_DESCRIPTION_PLACE_ = {\n    {%#zx, %#x%s},\n    ",
        word_count, strings_size, index, word_count << 16 | (word_count * 4 + strings_size),
        kind << 16 | (is_partly ? CONTRAIL_PARTLY_TRACED : 0), event->label_values->str);
    append_literal(to, strings->str, strings->len);
    g_string_append(to, "};\n");
}

static void write_statements(const struct call_event *event, enum call_moment moment,
                             unsigned index, GString *to)
{
    const struct traced *traced = event->traced;
    g_string_append_printf(to, "    if ((gate = CONTRAIL_LOAD(gates_%u[%d], RELAXED))) {\n        ",
                           traced->number, moment);
    if (!event->is_slow)
        g_string_append_printf(to,
                               "struct contrail_writer out;\n"
                               "        if (contrail_call_begin(&out, gate)) {\n%s"
                               "            contrail_writer_end(&out, %zu);\n        } else ",
                               event->stores->str, event->size);
    g_string_append_printf(
        to,
        "{\n            const struct contrail_piece pieces[] = {\n%s            };\n"
        "            contrail_emit%s(&events[%u], pieces, %zu);\n        }\n    }\n",
        event->pieces->str, traced->has_shim ? "_for_shim" : "", index, event->piece_count);
}

void call_event_write(const struct traced *traced, enum call_moment moment, unsigned index,
                      const struct call_event_texts *texts)
{
    g_autoptr(GString) format = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    g_autoptr(GString) label_values = g_string_new(NULL);
    g_autoptr(GString) stores = g_string_new(NULL);
    g_autoptr(GString) pieces = g_string_new(NULL);
    struct call_event event = {.traced = traced,
                               .format = format,
                               .fields = fields,
                               .label_values = label_values,
                               .stores = stores,
                               .pieces = pieces,
                               .size = sizeof(struct contrail_record)};
    add_field(&event, 0, 'P', "addr");
    add_number(&event, traced->pointer_size, "(uintptr_t)real_%u", traced->number);
    add_format_text(&event, traced->name);
    if (moment == MOMENT_UNWINDING)
        g_string_append(format, " was left by an exception");
    else
        add_values(&event, moment == MOMENT_EXIT);
    event.is_slow |= moment == MOMENT_UNWINDING;

    /* An entry that no exit follows would make all later calls look nested in it. */
    enum contrail_event_kind kind = traced->is_entry_only    ? CONTRAIL_KIND_PLAIN
                                    : moment != MOMENT_ENTRY ? CONTRAIL_KIND_FUNCTION_EXIT
                                                             : CONTRAIL_KIND_FUNCTION_ENTRY;
    write_description(&event, kind, index, texts->descriptions);
    g_string_append_printf(texts->table, "    {&gates_%u[%d], &description_%u, %zu, %d},\n",
                           traced->number, moment, index, event.size, kind);
    write_statements(&event, moment, index, texts->body);
}
