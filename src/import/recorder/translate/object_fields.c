#include "import/recorder/translate/object_fields.h"

#include "import/recorder/wire/description.h"
#include "vocab/own_events.h"

struct object_fields {
    struct type *payload;
    size_t count;
    size_t indices[]; /* Among the payload's members. */
};

static bool has_member(const GArray *members, const char *name)
{
    for (guint i = 0; i < members->len; i++)
        if (strcmp(g_array_index(members, struct member, i).name, name) == 0)
            return true;
    return false;
}

/* Returns false if the member is no object's id. */
static bool add_name_member(const struct member *id, GArray *members, GString *format,
                            struct schema *schema)
{
    g_autofree char *reference = g_strdup_printf("{%s" CONTRAIL_OBJECT_SPEC "}", id->name);
    g_autofree char *name = g_strconcat(id->name, "_name", NULL);
    const char *at = strstr(format->str, reference);
    if (!at || id->type->kind != TYPE_INTEGER || id->type->size_bits != 32 ||
        has_member(members, name))
        return false;
    gssize spec = at - format->str + 1 + (gssize)strlen(id->name);
    g_string_insert(g_string_erase(format, spec, (gssize)strlen(CONTRAIL_OBJECT_SPEC)), spec,
                    "_name");
    struct member member = {.name = schema_copy_text(schema, name),
                            .type = schema_new_string(schema)};
    g_array_append_val(members, member);
    return true;
}

struct object_fields *object_fields_find(const struct type *payload, struct schema *schema)
{
    if (!payload->hints.format || !strstr(payload->hints.format, CONTRAIL_OBJECT_SPEC))
        return NULL;
    struct object_fields *fields =
        schema_allocate(schema, sizeof *fields + payload->member_count * sizeof *fields->indices);
    fields->count = 0;
    g_autoptr(GString) format = g_string_new(payload->hints.format);
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
    g_array_append_vals(members, payload->members, (guint)payload->member_count);
    for (size_t i = 0; i < payload->member_count; i++)
        if (add_name_member(&payload->members[i], members, format, schema))
            fields->indices[fields->count++] = i;
    fields->payload =
        schema_new_struct(schema, &g_array_index(members, struct member, 0), members->len);
    fields->payload->hints.format = schema_copy_text(schema, format->str);
    return fields->count > 0 ? fields : NULL;
}

struct type *object_fields_payload(const struct object_fields *fields)
{
    return fields->payload;
}

/* One that has no name is called by its id, in hex. */
static const struct thread_label *find_label(struct names *names, uint32_t id)
{
    const struct named *thread = names_find(names, CONTRAIL_NAME_THREAD, id);
    return &(thread->is_known ? thread : names_find(names, CONTRAIL_NAME_LOCK, id))->label;
}

void object_fields_add_names(const struct object_fields *fields, struct names *names,
                             const uint8_t *bytes, size_t size, bool big_endian, GByteArray *out)
{
    g_byte_array_set_size(out, VERBATIM_SHORT_SIZE); /* So many can always be read. */
    g_byte_array_append(g_byte_array_set_size(out, 0), bytes, (guint)size);
    for (size_t i = 0; i < fields->count; i++) {
        size_t offset = payload_size(fields->payload, fields->indices[i], bytes, size, big_endian);
        const struct thread_label *label = find_label(names, load_u32(bytes + offset, big_endian));
        g_byte_array_append(out, (const uint8_t *)label->name, label->name_size);
    }
}
