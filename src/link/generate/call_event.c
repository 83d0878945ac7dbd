#include "link/generate/call_event.h"

#include "link/plan/readings.h"

#include <inttypes.h>

/* These keep a description within its 65,535 bytes. */
#define MAX_LABELS_SIZE 16000
#define MAX_NAME_SIZE 1000
#define MAX_FIELDS_SIZE 48000
#define MAX_DEPTH 12

struct event_builder {
    const struct call_event *output;
    const struct traced *traced;
    GString *format;
    GString *fields; /* Null-terminated strings. */
    GString *label_values;
    size_t label_count;

    /* Of the value that is being added. */
    const struct value_place *place;
    size_t size_limit;
    uint64_t offset_limit;
};

/* ---- Steps ---- */

void recipe_init(struct recipe *recipe)
{
    *recipe = (struct recipe){.steps = g_array_new(false, false, sizeof(struct contrail_step))};
}

void recipe_deinit(struct recipe *recipe)
{
    g_array_unref(recipe->steps);
}

static void add_step(struct recipe *recipe, enum contrail_operation operation, unsigned source,
                     uint64_t size, uint64_t at, uint64_t detail)
{
    struct contrail_step step = {(uint8_t)operation, (uint8_t)source, (uint16_t)size, (uint16_t)at,
                                 (uint16_t)MIN(detail, UINT16_MAX)};
    g_array_append_val(recipe->steps, step);
}

/* Makes a field of some bytes of a value. What lies between its parts is padding. */
static void gather(struct recipe *recipe, const struct value_place *place, uint64_t offset,
                   uint64_t size)
{
    enum contrail_operation operation = CONTRAIL_STEP_FIELD;
    for (uint64_t end = offset + size; offset < end;
         offset += size, operation = CONTRAIL_STEP_MORE) {
        const struct value_part *part = place_part_at(place, offset);
        size = part ? MIN(end, part->offset + part->size) - offset : 1;
        add_step(recipe, operation, part ? part->source : CONTRAIL_FROM_INTEGERS, size,
                 part ? part->at + offset - part->offset : 0, 0);
    }
}

static void end_field(struct recipe *recipe, uint64_t size)
{
    recipe->bytes += size;
    recipe->field_count++;
}

/* Returns where an exit finds what the entry had at `place`. */
static struct value_place keep(const struct event_builder *event, const struct value_place *place,
                               uint64_t size)
{
    struct value_place kept = {0};
    place_add(&kept, CONTRAIL_FROM_KEPT, event->output->keep->bytes, size);
    gather(event->output->keep, place, 0, size);
    end_field(event->output->keep, size);
    return kept;
}

/* ---- Fields ---- */

static void add_field(struct event_builder *event, uint64_t length, char code, const char *name)
{
    if (length > 0)
        g_string_append_printf(event->fields, "%" PRIu64, length);
    g_string_append_printf(event->fields, "%c%.*s%c", code, MAX_NAME_SIZE, name, '\0');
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

static bool add_labels(struct event_builder *event, const struct ctype *type, const char *name)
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

static void add_scalar(struct event_builder *event, const char *name, const struct ctype *type,
                       uint64_t offset_bits, unsigned width_bits)
{
    struct recipe *recipe = event->output->recipe;
    uint64_t size = 4;
    if (!add_labels(event, type, name)) {
        add_field(event, 0, number_code(type), name);
        size = type->size;
    }
    unsigned bits = width_bits ? MIN(width_bits, 64) : (unsigned)type->size * 8;
    gather(recipe, event->place, offset_bits / 8,
           event->place->is_double ? 8 : (offset_bits % 8 + bits + 7) / 8);
    if (event->place->is_double)
        add_step(recipe, CONTRAIL_STEP_SINGLE, 0, size, 0, 0);
    else if (width_bits || size != type->size)
        add_step(recipe, CONTRAIL_STEP_BITS, type->is_signed, size, offset_bits % 8, bits);
    end_field(recipe, size);
}

static void add_numbers(struct event_builder *event, const char *name, char code, uint64_t size,
                        uint64_t length, uint64_t offset)
{
    struct recipe *recipe = event->output->recipe;
    length =
        MIN(length, MIN(event->size_limit - recipe->bytes, event->offset_limit - offset) / size);
    if (length == 0)
        return;
    add_field(event, length, code, name);
    gather(recipe, event->place, offset, length * size);
    end_field(recipe, length * size);
}

static void add_part(struct event_builder *event, const char *name, const struct ctype *type,
                     uint64_t offset, unsigned depth);

static bool has_room(const struct event_builder *event, uint64_t offset, uint64_t size)
{
    return event->output->recipe->bytes + MAX(size, 8) <= event->size_limit &&
           offset + size <= event->offset_limit && event->fields->len < MAX_FIELDS_SIZE;
}

static void add_members(struct event_builder *event, const struct ctype *type, uint64_t offset,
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

static void add_part(struct event_builder *event, const char *name, const struct ctype *type,
                     uint64_t offset, unsigned depth)
{
    struct recipe *recipe = event->output->recipe;
    if (!has_room(event, offset, ctype_is_aggregate(type) ? 1 : type->size) || depth > MAX_DEPTH)
        return;
    if (number_code(type)) {
        add_scalar(event, name, type, offset * 8, 0);
    } else if (type->kind == CTYPE_FLOAT) {
        add_field(event, 0, 'd', name);
        gather(recipe, event->place, offset, type->size);
        add_step(recipe, CONTRAIL_STEP_NARROW, 0, 8, 0, 0);
        end_field(recipe, 8);
    } else if (type->kind == CTYPE_INTEGER) {
        add_numbers(event, name, 'Q', 8, 2, offset);
    } else if (type->kind == CTYPE_OPAQUE) {
        add_numbers(event, name, 'B', 1, type->size, offset);
    } else if (type->kind == CTYPE_ARRAY && number_code(type->element) && !type->element->labels) {
        add_numbers(event, name, number_code(type->element), type->element->size, type->length,
                    offset);
    } else {
        size_t start = event->fields->len;
        size_t field_count = recipe->field_count;
        add_field(event, 0, CONTRAIL_CODE_STRUCT, name);
        add_members(event, type, offset, depth + 1);
        add_field(event, 0, CONTRAIL_CODE_STRUCT_END, "");
        if (recipe->field_count == field_count)
            g_string_truncate(event->fields, start);
    }
}

/* ---- Values ---- */

/* A float is shown as C would, with the digits that its type is good for. */
static const char *format_of(const struct ctype *type)
{
    if (type->kind == CTYPE_FLOAT)
        return type->size == 4 ? ":.7g" : ":.15g";
    return type->kind == CTYPE_POINTER ? ":#x" : type->is_object_id ? CONTRAIL_OBJECT_SPEC : "";
}

/* Adds it to the format too. */
static void add_whole(struct event_builder *event, const char *name, const struct ctype *type,
                      const struct value_place *place, uint64_t limit)
{
    const struct recipe *recipe = event->output->recipe;
    size_t field_count = recipe->field_count;
    event->place = place;
    event->offset_limit = limit;
    event->size_limit = recipe->bytes + MAX(limit, MAX_VALUE_BYTES) + 8;
    add_part(event, name, type, 0, 0);
    if (recipe->field_count == field_count)
        g_string_append(event->format, "...");
    else
        g_string_append_printf(event->format, "{%s%s}", name, format_of(type));
}

static void add_target(struct event_builder *event, const char *name, const struct ctype *type,
                       const struct value_place *pointer, enum contrail_operation operation,
                       uint64_t limit)
{
    struct value_place target = {0};
    place_add(&target, CONTRAIL_FROM_TARGET, 0, MIN(type->size, limit));
    gather(event->output->recipe, pointer, 0, event->output->pointer_size);
    add_step(event->output->recipe, operation, 0, target.size, 0, 0);
    add_whole(event, name, type, &target, limit);
}

/* By the exit, the parameters and the address of a result in memory have left their places. */
static struct value_place find_place(const struct event_builder *event,
                                     const struct call_value *value, bool is_exit)
{
    if (!is_exit || (value == &event->traced->result && !value->place.is_indirect))
        return value->place;
    return keep(event, &value->place,
                value->place.is_indirect ? event->output->pointer_size : value->type->size);
}

static void add_sequence(struct event_builder *event, const struct reading_request *request,
                         const char *name, const struct value_place *pointer)
{
    struct recipe *recipe = event->output->recipe;
    bool is_string = request->kind == READ_STRING;
    uint64_t element_size = request->pointee ? request->pointee->size : 1;
    const struct call_value *counter = request->counter;
    if (counter) {
        struct value_place place = find_place(event, counter, request->is_at_exit);
        gather(recipe, &place, 0, counter->type->size);
        add_step(recipe, CONTRAIL_STEP_BITS, counter->type->is_signed, 8, 0,
                 MIN(counter->type->size * 8, 64));
        add_step(recipe, CONTRAIL_STEP_COUNT, 0, 0, 0, element_size);
    }
    gather(recipe, pointer, 0, event->output->pointer_size);
    add_step(recipe, is_string ? CONTRAIL_STEP_STRING : CONTRAIL_STEP_ARRAY, 0,
             is_string || counter ? request->limit
                                  : MIN(request->limit, request->count * element_size),
             0, 0);
    end_field(recipe, 0);
    add_field(event, 0, is_string ? CONTRAIL_CODE_STRING : CONTRAIL_CODE_BYTES, name);
    g_string_append_printf(event->format, is_string ? "\"{%s}\"" : "{%s}", name);
}

static void add_value(struct event_builder *event, const struct call_value *value, bool is_exit)
{
    if (value->place.count == 0) {
        g_string_append_c(event->format, '?');
        return;
    }
    const struct reading_request *request = readings_find(event->traced, value, is_exit);
    struct value_place place = find_place(event, value, is_exit);
    if (value->place.is_indirect)
        add_target(event, value->field_name, value->type, &place, CONTRAIL_STEP_FOLLOW,
                   MAX_VALUE_BYTES);
    else if (request && request->kind == READ_STRING)
        add_sequence(event, request, value->field_name, &place);
    else
        add_whole(event, value->field_name, value->type, &place, MAX_VALUE_BYTES);
    if (!request || request->kind == READ_STRING)
        return;
    g_string_append(event->format, " -> ");
    g_autofree char *name = g_strconcat(value->field_name, "_target", NULL);
    if (request->kind == READ_BYTES)
        add_sequence(event, request, name, &place);
    else
        add_target(event, name, request->pointee, &place, CONTRAIL_STEP_POINT,
                   MIN(request->limit, MAX_VALUE_BYTES));
}

static void add_format_text(struct event_builder *event, const char *text)
{
    for (const char *at = text; *at && at < text + MAX_NAME_SIZE; at++)
        g_string_append_printf(event->format, *at == '{' || *at == '}' ? "%1$c%1$c" : "%c", *at);
}

static void add_values(struct event_builder *event, bool is_exit)
{
    const struct traced *traced = event->traced;

    g_string_append(event->format, is_exit ? " returned" : "(");
    if (is_exit && traced->result.name) {
        g_string_append_c(event->format, ' ');
        add_value(event, &traced->result, true);
    }
    const char *separator = is_exit ? ", " : "";
    for (size_t i = 0; i < traced->parameters->len; i++) {
        const struct call_value *value = traced_parameter(traced, i);
        if (is_exit && !readings_find(traced, value, true))
            continue;
        g_string_append(event->format, separator);
        separator = ", ";
        add_format_text(event, value->name);
        g_string_append(event->format, " = ");
        add_value(event, value, is_exit);
    }
    if (!is_exit && traced->has_more_parameters)
        g_string_append_printf(event->format, "%s...", separator);
    g_string_append(event->format, is_exit ? "" : ")");
}

static void add_bare_exit(struct event_builder *event)
{
    static const char labels[] = "was left by an exception,went on by a tail call,returned ?";
    g_string_append(event->format, " {how}");
    add_field(event, 0, CONTRAIL_CODE_ENUM, "how");
    g_string_append_len(event->fields, labels, sizeof labels);
    g_string_append_printf(event->label_values, ", %d, %d, %d", CONTRAIL_BY_EXCEPTION,
                           CONTRAIL_BY_TAIL_CALL, CONTRAIL_BY_RETURN);
    event->label_count = CONTRAIL_BY_RETURN + 1;
    end_field(event->output->recipe, sizeof(int32_t));
}

/* ---- The description ---- */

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

static void write_description(const struct event_builder *event, enum contrail_event_kind kind,
                              unsigned index, GString *to)
{
    g_autoptr(GString) strings = g_string_new(NULL);
    g_string_printf(strings, "%.*s%c%s%c", MAX_NAME_SIZE, event->traced->name, '\0',
                    event->format->str, '\0');
    g_string_append_len(strings, event->fields->str, (gssize)event->fields->len);
    bool is_partly = kind == CONTRAIL_KIND_FUNCTION_ENTRY && event->traced->extent != TRACED_WHOLLY;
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

size_t call_event_write(const struct call_event *output, const struct traced *traced,
                        enum contrail_call_moment moment)
{
    g_autoptr(GString) format = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    g_autoptr(GString) label_values = g_string_new(NULL);
    struct event_builder event = {output, traced, format, fields, label_values, .label_count = 0};
    add_field(&event, 0, 'P', "addr");
    add_format_text(&event, traced->name);
    if (moment == CONTRAIL_CALL_BARE_EXIT)
        add_bare_exit(&event);
    else if (moment == CONTRAIL_CALL_BARE_ENTRY)
        g_string_append(format, "(?)");
    else
        add_values(&event, moment == CONTRAIL_CALL_EXIT);
    write_description(&event, call_event_kind(moment), output->index, output->description);
    return sizeof(struct contrail_record) + output->pointer_size + output->recipe->bytes;
}
