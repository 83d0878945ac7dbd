/* The public face of the reader. Its opaque types are our own under other names. */
#include "read/reader.h"

#include <contrail/reader.h>

#include <stddef.h>

struct contrail_reader {
    struct reader *reader;
    struct report report;
    contrail_message_handler *handler;
    void *context;
    struct event event;
    struct loss_total lost;
    GError *failure;
};

const char *contrail_error_message(const struct contrail_error *error)
{
    return ((const GError *)error)->message;
}

void contrail_error_destroy(struct contrail_error *error)
{
    if (error)
        g_error_free((GError *)error);
}

static void give_failure(const struct contrail_reader *reader, struct contrail_error **error)
{
    if (error && reader->failure)
        *error = (struct contrail_error *)g_error_copy(reader->failure);
}

static void pass_message(void *context, enum report_level level, const char *text)
{
    const struct contrail_reader *reader = context;
    if (reader->handler && level != REPORT_SUMMARY)
        reader->handler(reader->context, level == REPORT_DAMAGE, text);
}

/* Files are opened as they are needed, and by then the program may have changed directory. */
static char *anchor_input(const char *input)
{
    if (g_path_is_absolute(input) || g_str_equal(input, "-") ||
        !g_file_test(input, G_FILE_TEST_EXISTS))
        return g_strdup(input);
    g_autofree char *directory = g_get_current_dir();
    return g_build_filename(directory, input, NULL);
}

struct contrail_reader *contrail_reader_open(const char *input, contrail_message_handler *handler,
                                             void *context, struct contrail_error **error)
{
    struct contrail_reader *reader = g_new0(struct contrail_reader, 1);
    reader->report = (struct report){.show = pass_message, .context = reader};
    reader->handler = handler;
    reader->context = context;
    struct reader_options options = {.source.connect_timeout_s = SOURCE_DEFAULT_CONNECT_TIMEOUT_S};
    g_autofree char *path = anchor_input(input);
    reader->reader =
        reader_create((const char *[]){path, NULL}, &options, &reader->report, &reader->failure);
    if (reader->reader)
        return reader;
    give_failure(reader, error);
    contrail_reader_close(reader);
    return NULL;
}

void contrail_reader_close(struct contrail_reader *reader)
{
    if (!reader)
        return;
    g_clear_pointer(&reader->reader, reader_destroy);
    g_clear_error(&reader->failure);
    g_free(reader);
}

const struct contrail_event *contrail_reader_next(struct contrail_reader *reader,
                                                  struct contrail_error **error)
{
    while (!reader->failure) {
        enum read_status status = reader_next(reader->reader, &reader->event, &reader->failure);
        if (status == READ_EVENT)
            return (const struct contrail_event *)&reader->event;
        if (status == READ_END)
            break;
        if (status == READ_LOSS) {
            loss_total_add(&reader->lost, loss_amount(reader_loss(reader->reader)));
        }
    }
    give_failure(reader, error);
    return NULL;
}

uint64_t contrail_reader_lost_events(const struct contrail_reader *reader)
{
    return reader->lost.events;
}

uint64_t contrail_reader_lost_packets(const struct contrail_reader *reader)
{
    return reader->lost.packets;
}

uint64_t contrail_reader_damage_count(const struct contrail_reader *reader)
{
    return reader->report.damage_count;
}

static const struct event *inside(const struct contrail_event *event)
{
    return (const struct event *)event;
}

const char *contrail_event_name(const struct contrail_event *event)
{
    return inside(event)->plan->name;
}

unsigned contrail_event_class_index(const struct contrail_event *event)
{
    return inside(event)->plan->index;
}

unsigned contrail_event_recording(const struct contrail_event *event)
{
    return inside(event)->packet->origin->recording;
}

bool contrail_event_has_time(const struct contrail_event *event)
{
    return event_has_time(inside(event));
}

int64_t contrail_event_time_ns(const struct contrail_event *event)
{
    return inside(event)->time_ns;
}

int64_t contrail_event_cpu(const struct contrail_event *event)
{
    return inside(event)->packet->cpu;
}

static inline enum contrail_field_kind kind_of(const struct type *type)
{
    /* By the kind, and by whether it is signed. */
    static const uint8_t kinds[][2] = {
        [TYPE_INTEGER] = {CONTRAIL_FIELD_UNSIGNED, CONTRAIL_FIELD_SIGNED},
        [TYPE_BOOLEAN] = {CONTRAIL_FIELD_BOOLEAN},
        [TYPE_BIT_ARRAY] = {CONTRAIL_FIELD_UNSIGNED},
        [TYPE_FLOAT] = {CONTRAIL_FIELD_REAL},
        [TYPE_STRING] = {CONTRAIL_FIELD_STRING},
        [TYPE_BLOB] = {CONTRAIL_FIELD_BLOB},
        [TYPE_STRUCT] = {CONTRAIL_FIELD_STRUCT},
        [TYPE_ARRAY] = {CONTRAIL_FIELD_ARRAY},
    };
    return kinds[type->kind][(type->kind == TYPE_INTEGER) & type->is_signed];
}

/*
 * Callers copy a field two words at a time, and such a load stalls unless one store wrote both.
 * That would cost more than all else here, so the words are stored in pairs.
 */
static inline struct contrail_field make_field(enum contrail_field_kind kind, const char *name,
                                               const struct field *layout,
                                               const struct value *frame, uint64_t bits)
{
    typedef uintptr_t pair __attribute__((vector_size(2 * sizeof(uintptr_t))));
    G_STATIC_ASSERT(offsetof(struct contrail_field, layout) == sizeof(pair));
    uintptr_t kind_word = 0;
    memcpy(&kind_word, &kind, sizeof kind);
    struct contrail_field field;
    memcpy(&field, &(pair){kind_word, (uintptr_t)name}, sizeof(pair));
    memcpy(&field.layout, &(pair){(uintptr_t)layout, (uintptr_t)frame}, sizeof(pair));
    field.bits = bits;
    return field;
}

/* A number is copied, since the frame of a packed array's element does not last. */
__attribute__((always_inline)) static inline struct contrail_field wrap(const struct field *field,
                                                                        const struct value *frame)
{
    const char *name = field ? field->name : NULL;
    if (G_UNLIKELY(field &&
                   (field->type->kind == TYPE_VARIANT || field->type->kind == TYPE_OPTIONAL)))
        field = field_chosen(field, frame);
    if (!field)
        return make_field(CONTRAIL_FIELD_NONE, name, NULL, NULL, 0);
    enum contrail_field_kind kind = kind_of(field->type);
    if (kind == CONTRAIL_FIELD_STRUCT)
        return make_field(kind, name, field, frame, 0);
    uint64_t bits = frame[field->slot].u & -(uint64_t)(kind < CONTRAIL_FIELD_STRING);
    return make_field(kind, name, field, frame, kind == CONTRAIL_FIELD_BOOLEAN ? bits != 0 : bits);
}

struct contrail_field contrail_event_scope(const struct contrail_event *event,
                                           enum contrail_scope scope)
{
    static const enum scope scopes[] = {SCOPE_PACKET_CONTEXT, SCOPE_COMMON_CONTEXT,
                                        SCOPE_SPECIFIC_CONTEXT, SCOPE_PAYLOAD};
    if ((size_t)scope >= G_N_ELEMENTS(scopes))
        return wrap(NULL, NULL);
    return wrap(inside(event)->plan->scopes[scopes[scope]],
                event_frame(inside(event), scopes[scope]));
}

struct contrail_field contrail_event_field(const struct contrail_event *event, const char *path)
{
    const struct field *field = event_plan_find(inside(event)->plan, path);
    return wrap(field, field ? event_frame(inside(event), field->scope) : NULL);
}

struct contrail_field contrail_field_member(struct contrail_field field, const char *path)
{
    return wrap(field_find(field.layout, path), field.frame);
}

static const struct value *value_of(struct contrail_field field)
{
    return (const struct value *)field.frame + ((const struct field *)field.layout)->slot;
}

static inline size_t count_children(struct contrail_field field)
{
    if (field.kind == CONTRAIL_FIELD_STRUCT)
        return ((const struct field *)field.layout)->child_count;
    return field.kind == CONTRAIL_FIELD_ARRAY ? value_of(field)->length : 0;
}

size_t contrail_field_count(struct contrail_field field)
{
    return count_children(field);
}

struct contrail_field contrail_field_at(struct contrail_field field, size_t index)
{
    const struct field *layout = field.layout;
    if (index >= count_children(field))
        return wrap(NULL, NULL);
    if (field.kind == CONTRAIL_FIELD_STRUCT)
        return wrap(&layout->children[index], field.frame);
    struct value scratch;
    return wrap(layout->children, field_element(layout, value_of(field), index, &scratch));
}

uint64_t contrail_field_unsigned(struct contrail_field field)
{
    return field.kind == CONTRAIL_FIELD_REAL ? 0 : field.bits;
}

int64_t contrail_field_signed(struct contrail_field field)
{
    return field.kind == CONTRAIL_FIELD_REAL ? 0 : (int64_t)field.bits;
}

double contrail_field_real(struct contrail_field field)
{
    if (field.kind == CONTRAIL_FIELD_REAL)
        return field_real(field.layout, &(struct value){.u = field.bits});
    return field.kind == CONTRAIL_FIELD_SIGNED ? (double)(int64_t)field.bits : (double)field.bits;
}

const char *contrail_field_bytes(struct contrail_field field, size_t *size)
{
    bool has_bytes = field.kind == CONTRAIL_FIELD_STRING || field.kind == CONTRAIL_FIELD_BLOB;
    *size = has_bytes ? value_of(field)->length : 0;
    return has_bytes ? value_of(field)->text : NULL;
}

const char *contrail_field_label(struct contrail_field field, size_t index)
{
    const struct field *layout = field.layout;
    for (size_t i = 0; layout && i < layout->type->mapping_count; i++) {
        const struct mapping *mapping = &layout->type->mappings[i];
        if (field_has_mapping(layout, mapping, field.bits) && index-- == 0)
            return mapping->label;
    }
    return NULL;
}
