#include "output/view/field_values.h"

#include "base/json_writer.h"

#include <math.h>

/* JavaScript's numbers hold no more. */
#define LARGEST_EXACT (INT64_C(1) << 53)

/* A number or a string. Each option of a variant is one, and has a value only if it is chosen. */
struct leaf {
    const struct field *field;
    const struct field *named; /* The field itself, or the variant around it. */
    char *path;                /* NULL if that would lead to another field. */
};

struct class_leaves {
    const struct event_plan *plan;
    GArray *of_event;
    GArray *of_packet;
};

struct field_values {
    struct event_log *log;
    GArray *classes;
};

static void add_options(GArray *leaves, const struct field *field, const struct field *named,
                        const char *path)
{
    enum type_kind kind = field->type->kind;
    if (kind <= TYPE_STRING)
        g_array_append_val(leaves, ((struct leaf){field, named, g_strdup(path)}));
    for (size_t i = 0; (kind == TYPE_VARIANT || kind == TYPE_OPTIONAL) && i < field->child_count;
         i++)
        add_options(leaves, &field->children[i], named, path);
}

static void add_members(GArray *leaves, const struct event_plan *plan, const struct field *parent,
                        const char *prefix)
{
    for (size_t i = 0; parent && i < parent->child_count; i++) {
        const struct field *member = &parent->children[i];
        g_autofree char *path = g_strconcat(prefix, *prefix ? "." : "", member->name, NULL);
        if (member->type->kind == TYPE_STRUCT)
            add_members(leaves, plan, member, path);
        else
            add_options(leaves, member, member,
                        event_plan_find(plan, path) == member ? path : NULL);
    }
}

static void clear_leaf(struct leaf *leaf)
{
    g_free(leaf->path);
}

/* The plan may be NULL. */
static GArray *list_leaves(const struct event_plan *plan, enum scope first, enum scope last)
{
    GArray *leaves = g_array_new(false, false, sizeof(struct leaf));
    g_array_set_clear_func(leaves, (GDestroyNotify)clear_leaf);
    for (enum scope scope = first; plan && scope <= last; scope++)
        add_members(leaves, plan, plan->scopes[scope], "");
    return leaves;
}

static void clear_class(struct class_leaves *class)
{
    g_array_unref(class->of_event);
    g_array_unref(class->of_packet);
}

struct field_values *field_values_create(struct event_log *log)
{
    struct field_values *fields = g_new(struct field_values, 1);
    *fields = (struct field_values){log, g_array_new(false, false, sizeof(struct class_leaves))};
    g_array_set_clear_func(fields->classes, (GDestroyNotify)clear_class);
    for (unsigned i = 0; i < event_log_class_count(log); i++) {
        const struct event_plan *plan = event_log_class(log, i);
        struct class_leaves class = {plan, list_leaves(plan, SCOPE_COMMON_CONTEXT, SCOPE_PAYLOAD),
                                     list_leaves(plan, SCOPE_PACKET_CONTEXT, SCOPE_PACKET_CONTEXT)};
        g_array_append_val(fields->classes, class);
    }
    return fields;
}

void field_values_destroy(struct field_values *fields)
{
    g_array_unref(fields->classes);
    g_free(fields);
}

/* As a signed number, whatever the field is, and in quotes if it is long. */
static void add_bits(uint64_t bits, struct text_buffer *json)
{
    int64_t number = (int64_t)bits;
    char digits[MAX_NUMBER_LENGTH];
    if (number > -LARGEST_EXACT && number < LARGEST_EXACT)
        json_add_signed(json, NULL, number);
    else
        json_add_bytes(json, NULL, digits, (size_t)(put_signed(digits, number) - digits));
}

static void add_labels(const struct type *type, struct text_buffer *json)
{
    json_begin_array(json, "labels");
    for (const struct mapping *mapping = type->mappings;
         mapping < type->mappings + type->mapping_count; mapping++) {
        for (size_t i = 0; i < mapping->values.count; i++) {
            json_begin_array(json, NULL);
            json_add_string(json, NULL, mapping->label);
            add_bits(mapping->values.ranges[i].lower, json);
            add_bits(mapping->values.ranges[i].upper, json);
            json_end_array(json);
        }
    }
    json_end_array(json);
}

static void describe_leaf(const struct event_plan *plan, const struct leaf *leaf,
                          struct text_buffer *json)
{
    static const char *const kinds[] = {[TYPE_INTEGER] = "integer",
                                        [TYPE_BOOLEAN] = "boolean",
                                        [TYPE_BIT_ARRAY] = "bits",
                                        [TYPE_FLOAT] = "real",
                                        [TYPE_STRING] = "text"};
    const struct type *type = leaf->field->type;
    json_begin_object(json, NULL);
    json_begin_array(json, "names");
    if (leaf->path)
        json_add_string(json, NULL, leaf->path);
    if (leaf->named == plan->stream->cpu && !event_plan_find(plan, "cpu"))
        json_add_string(json, NULL, "cpu");
    json_end_array(json);
    json_add_string(json, "kind", kinds[type->kind]);
    json_add_unsigned(json, "size", type->size_bits);
    json_add_bool(json, "is_signed", type->is_signed);
    json_add_bool(json, "is_decimal", type->display_base == 10);
    if (type->mapping_count > 0)
        add_labels(type, json);
    json_end_object(json);
}

static void describe_leaves(const char *key, const struct event_plan *plan, const GArray *leaves,
                            struct text_buffer *json)
{
    json_begin_array(json, key);
    for (unsigned i = 0; i < leaves->len; i++)
        describe_leaf(plan, &g_array_index(leaves, struct leaf, i), json);
    json_end_array(json);
}

void field_values_add_classes(const struct field_values *fields, struct text_buffer *json)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "classes");
    for (unsigned i = 0; i < fields->classes->len; i++) {
        const struct class_leaves *class = &g_array_index(fields->classes, struct class_leaves, i);
        json_begin_object(json, NULL);
        describe_leaves("event", class->plan, class->of_event, json);
        describe_leaves("packet", class->plan, class->of_packet, json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void add_real(double real, struct text_buffer *json)
{
    if (isfinite(real))
        json_add_real(json, NULL, real);
    else
        json_add_string(json, NULL, isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity");
}

static void add_values(const GArray *leaves, const struct value *frame, struct text_buffer *json)
{
    for (unsigned i = 0; i < leaves->len; i++) {
        const struct leaf *leaf = &g_array_index(leaves, struct leaf, i);
        const struct value *value = &frame[leaf->field->slot];
        if (field_chosen(leaf->named, frame) != leaf->field)
            json_add_null(json, NULL);
        else if (leaf->field->type->kind == TYPE_STRING)
            json_add_bytes(json, NULL, value->text, value->length);
        else if (leaf->field->type->kind == TYPE_FLOAT)
            add_real(field_real(leaf->field, value), json);
        else
            add_bits(value->u, json);
    }
}

struct page_writer {
    const struct field_values *fields;
    GPtrArray *packet_frames; /* Those that have been written. */
    struct text_buffer *json;
};

/* It begins with its packet's values, or with their number if the page has had them. */
static void add_event(void *context, G_GNUC_UNUSED size_t index, const struct event *event,
                      G_GNUC_UNUSED const struct logged_event *logged)
{
    struct page_writer *writer = context;
    const struct class_leaves *class =
        &g_array_index(writer->fields->classes, struct class_leaves, event->plan->index);
    struct text_buffer *json = writer->json;
    unsigned packet;
    json_begin_array(json, NULL);
    if (g_ptr_array_find(writer->packet_frames, event->packet->values, &packet)) {
        json_add_unsigned(json, NULL, packet);
    } else {
        g_ptr_array_add(writer->packet_frames, (void *)event->packet->values);
        json_begin_array(json, NULL);
        add_values(class->of_packet, event->packet->values, json);
        json_end_array(json);
    }
    add_values(class->of_event, event->values, json);
    json_end_array(json);
}

void field_values_add_page(const struct field_values *fields, uint64_t page_number,
                           struct text_buffer *json)
{
    g_autoptr(GPtrArray) packet_frames = g_ptr_array_new();
    json_begin_object(json, NULL);
    json_begin_array(json, "values");
    event_log_visit(fields->log, page_number, add_event,
                    &(struct page_writer){fields, packet_frames, json});
    json_end_array(json);
    json_end_object(json);
}
