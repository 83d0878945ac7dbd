#include "ctf/schema/draft.h"

#include <inttypes.h>
#include <string.h>

#define MAX_WORK 200000000
#define MAX_ATTRIBUTES 64
#define MAX_MESSAGE_LENGTH 400

G_GNUC_PRINTF(4, 0)
static void set_error(struct drafting *drafting, enum error_code code, unsigned line,
                      const char *format, va_list arguments)
{
    if (drafting->error)
        return;
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    error_set(&drafting->error, code, "%s:%u: %.*s%s", drafting->name, line, MAX_MESSAGE_LENGTH,
              cause, strlen(cause) > MAX_MESSAGE_LENGTH ? "..." : "");
}

bool drafting_fail(struct drafting *drafting, unsigned line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(drafting, ERROR_INVALID, line, format, arguments);
    va_end(arguments);
    return false;
}

bool drafting_refuse(struct drafting *drafting, unsigned line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(drafting, ERROR_UNSUPPORTED, line, format, arguments);
    va_end(arguments);
    return false;
}

bool drafting_spend(struct drafting *drafting, unsigned line, uint64_t steps)
{
    drafting->work += steps;
    if (drafting->work > MAX_WORK)
        drafting_refuse(drafting, line, "finding lengths and selectors takes more than %d steps",
                        MAX_WORK);
    return !drafting->error;
}

void drafting_add_event(struct drafting *drafting, unsigned line, struct stream_class *stream,
                        const struct event_class *event)
{
    *schema_add_event_class(drafting->schema, stream, event->id, NULL) = *event;
    char *key = g_strdup_printf("%" PRIu64 " %" PRIu64, stream->id, event->id);
    if (!g_hash_table_add(drafting->event_ids, key))
        drafting_fail(drafting, line,
                      "event `%s` is the second with the id %" PRIu64 " in its stream class",
                      event->name, event->id);
}

void drafting_begin(struct drafting *drafting, const char *name)
{
    *drafting = (struct drafting){
        .schema = schema_create(),
        .name = name,
        .event_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

struct schema *drafting_finish(struct drafting *drafting, GError **error)
{
    g_hash_table_unref(drafting->event_ids);
    if (!drafting->error)
        return drafting->schema;
    g_propagate_error(error, drafting->error);
    schema_destroy(drafting->schema);
    return NULL;
}

struct draft *draft_create(struct drafting *drafting, enum type_kind kind, unsigned line)
{
    struct draft *draft = schema_allocate(drafting->schema, sizeof *draft);
    draft->type.kind = kind;
    draft->type.alignment_bits = kind == TYPE_STRING || kind == TYPE_BLOB ? 8 : 1;
    draft->type.display_base = 10;
    draft->line = line;
    return draft;
}

struct draft *draft_copy(struct drafting *drafting, const struct draft *draft)
{
    return schema_copy(drafting->schema, draft, sizeof *draft);
}

static void count_child(struct draft *draft, const struct type *type)
{
    const struct draft *child = draft_of(type);
    draft->depth = MAX(draft->depth, child->depth + 1);
    draft->field_count += child->field_count + 1;
    draft->depends_on_place |= child->depends_on_place;
}

void draft_close(struct drafting *drafting, struct draft *draft)
{
    struct type *type = &draft->type;
    draft->depends_on_place |= draft->reference || draft->clock_name || type->roles;
    for (size_t i = 0; i < type->member_count; i++)
        count_child(draft, type->members[i].type);
    if (type->element)
        count_child(draft, type->element);
    type->alignment_bits = MAX(type->alignment_bits, type_content_alignment(type));
    if (draft->depth >= SCHEMA_MAX_DEPTH)
        drafting_refuse(drafting, draft->line, "types nest more than %d deep", SCHEMA_MAX_DEPTH);
    if (draft->field_count > SCHEMA_MAX_FIELDS)
        drafting_refuse(drafting, draft->line, "this type expands to more than %d fields",
                        SCHEMA_MAX_FIELDS);
}

uint32_t drafting_check_alignment(struct drafting *drafting, unsigned line, uint64_t bits)
{
    if (bits == 0 || bits & (bits - 1))
        drafting_fail(drafting, line, "the alignment %" PRIu64 " is not a power of two", bits);
    else if (bits > DRAFT_MAX_ALIGNMENT_BITS)
        drafting_refuse(drafting, line, "the alignment %" PRIu64 " is above 2^30 bits", bits);
    return drafting->error ? 1 : (uint32_t)bits;
}

void drafting_add_attribute(struct drafting *drafting, unsigned line, const struct attribute **list,
                            const char *name, const char *json)
{
    struct schema *schema = drafting->schema;
    size_t count = 0;
    for (const struct attribute *old = *list; old; old = old->next) {
        if (strcmp(old->name, name) == 0)
            continue;
        struct attribute *copy = schema_copy(schema, old, sizeof *old);
        *list = copy;
        list = &copy->next;
        count++;
    }
    struct attribute added = {schema_copy_text(schema, name), schema_copy_text(schema, json), NULL};
    *list = schema_copy(schema, &added, sizeof added);
    if (count >= MAX_ATTRIBUTES)
        drafting_refuse(drafting, line, "more than %d unknown attributes in one place",
                        MAX_ATTRIBUTES);
}

bool uuid_parse_text(const char *text, uint8_t uuid[16])
{
    if (!g_uuid_string_is_valid(text))
        return false;
    for (size_t i = 0; i < 16; i++, text += 2) {
        text += *text == '-';
        uuid[i] = (uint8_t)(g_ascii_xdigit_value(text[0]) * 16 + g_ascii_xdigit_value(text[1]));
    }
    return true;
}
