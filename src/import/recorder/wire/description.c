#include "import/recorder/wire/description.h"

enum {
    DEPTH_LIMIT = 16,
    WORD_SIZE = 4
};

size_t description_size(const uint8_t *bytes, size_t size, bool big_endian)
{
    return size < WORD_SIZE ? 0 : load_u32(bytes, big_endian) & 0xffff;
}

/* Returns NULL if the string does not end. */
static const char *take_string(const char **at, const char *end)
{
    const char *string = *at;
    const char *null = memchr(string, '\0', (size_t)(end - string));
    *at = null ? null + 1 : end;
    return null ? string : NULL;
}

bool description_read(struct description *description, const uint8_t *bytes, size_t size,
                      bool big_endian)
{
    if (size < (size_t)CONTRAIL_DESCRIPTION_VALUES * WORD_SIZE ||
        description_size(bytes, size, big_endian) != size)
        return false;
    size_t word_count = load_u32(bytes, big_endian) >> 16;
    if (word_count < CONTRAIL_DESCRIPTION_VALUES || word_count * WORD_SIZE > size)
        return false;
    uint32_t class = load_u32(bytes + (size_t)CONTRAIL_DESCRIPTION_CLASS * WORD_SIZE, big_endian);
    *description = (struct description){
        .kind = class >> 16,
        .version = class & 0xffff,
        .fields = (const char *)bytes + word_count * WORD_SIZE,
        .end = (const char *)bytes + size,
        .values = bytes + (size_t)CONTRAIL_DESCRIPTION_VALUES * WORD_SIZE,
        .value_count = word_count - CONTRAIL_DESCRIPTION_VALUES,
        .is_big_endian = big_endian,
    };
    description->name = take_string(&description->fields, description->end);
    description->format = take_string(&description->fields, description->end);
    return description->format && description->name[0];
}

bool description_has_codes(const struct description *description, const char *codes)
{
    const char *at = description->fields;
    for (const char *field; (field = take_string(&at, description->end)) && *field == *codes;)
        if (*codes++ == '\0')
            return true;
    return false;
}

struct builder {
    struct description rest; /* The fields and values that have not been used. */
    struct schema *schema;
    unsigned pointer_size;
    const char *path[DEPTH_LIMIT + 1]; /* To the struct being built. */
    size_t depth;
    const struct member *extra;
    const char *displaced; /* The new name of a field that had the extra one's. */
};

static struct type *new_number(const struct builder *builder, char code)
{
    static const char codes[] = "bBhHiIqQ";
    const char *integer = code ? strchr(codes, code) : NULL;
    struct type *type = schema_new_integer(builder->schema, 32, false);
    type->is_big_endian = builder->rest.is_big_endian;
    if (integer) {
        type->size_bits = 8U << (integer - codes) / 2;
        type->is_signed = g_ascii_islower(code);
    } else if (code == 'P') {
        type->size_bits = builder->pointer_size * 8;
        type->display_base = 16;
    } else if (code == 'f' || code == 'd') {
        type->kind = TYPE_FLOAT;
        type->size_bits = code == 'f' ? 32 : 64;
    } else {
        return NULL;
    }
    return type;
}

static struct type *new_enumeration(struct builder *builder)
{
    struct description *rest = &builder->rest;
    const char *text = take_string(&rest->fields, rest->end);
    g_auto(GStrv) labels = g_strsplit(text ? text : "", ",", -1);
    size_t count = g_strv_length(labels);
    if (count == 0 || count > rest->value_count)
        return NULL;
    struct type *type = new_number(builder, 'i');
    type->mapping_count = count;
    type->mappings = schema_allocate(builder->schema, count * sizeof *type->mappings);
    for (size_t i = 0; i < count; i++, rest->value_count--, rest->values += WORD_SIZE) {
        uint64_t value = (uint64_t)(int64_t)(int32_t)load_u32(rest->values, rest->is_big_endian);
        struct range range = {value, value};
        g_autofree char *label = g_utf8_make_valid(g_strstrip(labels[i]), -1);
        type->mappings[i] = (struct mapping){
            .label = schema_copy_text(builder->schema, label),
            .values = {schema_copy(builder->schema, &range, sizeof range), 1},
        };
    }
    return type;
}

static struct type *new_array(struct schema *schema, struct type *element, uint64_t length)
{
    struct type *type = schema_allocate(schema, sizeof *type);
    *type = (struct type){
        .kind = TYPE_ARRAY, .alignment_bits = 8, .element = element, .length = length};
    return type;
}

/* The members of a struct that is being built, and the set of their names. */
struct members {
    GArray *list;
    GHashTable *names;
};

static const char *unique_name(struct builder *builder, struct members *members, const char *wanted,
                               const char *suffix)
{
    g_autofree char *valid = g_utf8_make_valid(wanted, -1);
    g_autoptr(GString) name = g_string_append(g_string_new(valid), suffix);
    while (name->len == 0 || g_hash_table_contains(members->names, name->str))
        g_string_append_printf(name, "_%u", members->list->len);
    const char *copy = schema_copy_text(builder->schema, name->str);
    g_hash_table_add(members->names, (char *)copy);
    return copy;
}

static struct type *new_bytes(struct builder *builder, struct members *members, const char *name)
{
    struct member length = {.name = unique_name(builder, members, name, "_length"),
                            .type = new_number(builder, 'H')};
    g_array_append_val(members->list, length);
    struct type *type =
        new_array(builder->schema, schema_new_integer(builder->schema, 8, false), 0);
    type->element->display_base = 16;
    type->extent = EXTENT_LOCATED;
    builder->path[builder->depth] = length.name;
    type->location = (struct location){
        .scope = SCOPE_PAYLOAD,
        .path = schema_copy(builder->schema, builder->path, sizeof builder->path),
        .depth = builder->depth + 1,
    };
    return type;
}

static struct type *new_struct(struct builder *builder, char end_code, const struct member *extra);

static struct type *new_field(struct builder *builder, struct members *members, char code,
                              const char *name)
{
    switch (code) {
    case CONTRAIL_CODE_STRING:
        return schema_new_string(builder->schema);
    case CONTRAIL_CODE_BYTES:
        return new_bytes(builder, members, name);
    case CONTRAIL_CODE_ENUM:
        return new_enumeration(builder);
    case CONTRAIL_CODE_STRUCT: {
        if (builder->depth == DEPTH_LIMIT)
            return NULL;
        builder->path[builder->depth++] = name;
        struct type *type = new_struct(builder, CONTRAIL_CODE_STRUCT_END, NULL);
        builder->depth--;
        return type;
    }
    default:
        return new_number(builder, code);
    }
}

static bool add_member(struct builder *builder, struct members *members, const char *field)
{
    char *code = (char *)field;
    uint64_t length = g_ascii_isdigit(*field) ? g_ascii_strtoull(field, &code, 10) : 0;
    if (*code == '\0' || length > CONTRAIL_MAX_PACKET_SIZE)
        return false;
    struct member member = {.name = unique_name(builder, members, code + 1, "")};
    if (builder->extra && builder->depth == 0 && strcmp(code + 1, builder->extra->name) == 0)
        builder->displaced = member.name;
    member.type =
        length > 0 ? new_number(builder, *code) : new_field(builder, members, *code, member.name);
    if (!member.type)
        return false;
    if (length > 0)
        member.type = new_array(builder->schema, member.type, length);
    g_array_append_val(members->list, member);
    return true;
}

static struct type *new_struct(struct builder *builder, char end_code, const struct member *extra)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct member));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    struct members members = {list, names};
    if (extra)
        g_hash_table_add(names, (char *)extra->name);
    for (;;) {
        const char *field = take_string(&builder->rest.fields, builder->rest.end);
        if (field && *field == end_code)
            break;
        if (!field || !add_member(builder, &members, field))
            return NULL;
    }
    if (extra)
        g_array_append_vals(list, extra, 1);
    return schema_new_struct(builder->schema, (const struct member *)(void *)list->data, list->len);
}

/* The format means the application's field, whatever that is now called. */
static char *new_format(const struct builder *builder)
{
    g_autofree char *format = g_utf8_make_valid(builder->rest.format, -1);
    if (!builder->displaced)
        return g_steal_pointer(&format);
    /* The first choice steps over an escaped brace. */
    g_autofree char *pattern =
        g_strdup_printf("\\{\\{(*SKIP)(*FAIL)|\\{\\K%s\\b", builder->extra->name);
    g_autoptr(GRegex) reference = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace_literal(reference, format, -1, 0, builder->displaced, 0, NULL);
}

struct type *description_new_payload(const struct description *description, struct schema *schema,
                                     unsigned pointer_size, const struct member *extra)
{
    struct builder builder = {
        .rest = *description, .schema = schema, .pointer_size = pointer_size, .extra = extra};
    struct type *payload = new_struct(&builder, '\0', extra);
    if (payload && description->format[0]) {
        g_autofree char *format = new_format(&builder);
        payload->hints.format = schema_copy_text(schema, format);
    }
    return payload;
}

/* `bytes` is NULL, or has `size` bytes with any length field just before. */
static size_t field_size(const struct type *type, const uint8_t *bytes, size_t size,
                         bool big_endian)
{
    if (type->kind == TYPE_STRUCT)
        return payload_size(type, type->member_count, bytes, size, big_endian);
    if (type->extent == EXTENT_FIXED)
        return type->kind == TYPE_ARRAY ? type->length * type->element->size_bits / 8
                                        : type->size_bits / 8;
    if (!bytes)
        return PAYLOAD_SIZE_VARIES;
    if (type->kind == TYPE_ARRAY)
        return load_u16(bytes - sizeof(uint16_t), big_endian);
    return strnlen((const char *)bytes, size) + 1;
}

size_t payload_size(const struct type *type, size_t member_count, const uint8_t *bytes, size_t size,
                    bool big_endian)
{
    size_t total = 0;
    for (size_t i = 0; i < member_count; i++) {
        size_t step = field_size(type->members[i].type, bytes ? bytes + total : NULL, size - total,
                                 big_endian);
        if (step > size - total)
            return PAYLOAD_SIZE_VARIES;
        total += step;
    }
    return total;
}

bool description_is_of_call(const struct description *description)
{
    enum contrail_event_kind kind = description->kind;
    return kind == CONTRAIL_KIND_SPAN_BEGIN || kind == CONTRAIL_KIND_SPAN_END ||
           kind == CONTRAIL_KIND_FUNCTION_ENTRY || kind == CONTRAIL_KIND_FUNCTION_EXIT;
}

bool description_is_of_any_function(const struct description *description)
{
    return !description->format[0] && g_str_equal(description->name, CONTRAIL_ANY_FUNCTION);
}
