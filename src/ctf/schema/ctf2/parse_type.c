/* Reads the field classes of CTF 2. */
#include "ctf/schema/ctf2/object.h"
#include "ctf/schema/roles.h"

#include <inttypes.h>
#include <stdlib.h>

static struct range read_range(struct ctf2_parser *parser, json_object *pair, struct draft *owner)
{
    if (!ctf2_check(parser, pair, json_type_array, "a range"))
        return (struct range){0};
    if (json_count(pair) != 2)
        ctf2_fail(parser, "a range must have two bounds");
    uint64_t bounds[2] = {0};
    bool is_negative[2] = {false};
    for (size_t i = 0; i < 2 && !parser->drafting->error; i++) {
        json_object *bound = json_object_array_get_idx(pair, i);
        ctf2_check(parser, bound, json_type_int, "the bound of a range");
        is_negative[i] = json_object_get_int64(bound) < 0;
        bounds[i] =
            is_negative[i] ? (uint64_t)json_object_get_int64(bound) : json_object_get_uint64(bound);
        owner->needs_signed |= is_negative[i];
        owner->needs_unsigned |= !is_negative[i] && bounds[i] > INT64_MAX;
    }
    if (is_negative[0] == is_negative[1] ? bounds[0] > bounds[1] : is_negative[1])
        ctf2_fail(parser, "the range %s ends before it starts", json_object_to_json_string(pair));
    return (struct range){bounds[0], bounds[1]};
}

static struct range_set read_ranges(struct ctf2_parser *parser, json_object *json,
                                    struct draft *owner)
{
    if (ctf2_check(parser, json, json_type_array, "a set of ranges") && json_count(json) == 0)
        ctf2_fail(parser, "a set of ranges must not be empty");
    struct range_set set = {.count = json_count(json)};
    set.ranges = schema_allocate(parser->drafting->schema, set.count * sizeof *set.ranges);
    for (size_t i = 0; i < set.count; i++)
        set.ranges[i] = read_range(parser, json_object_array_get_idx(json, i), owner);
    return set;
}

static const char *find_sign_problem(const struct draft *owner, const struct type *integer)
{
    if (owner->needs_signed && !integer->is_signed)
        return "a range has a negative bound, but the integer is unsigned";
    if (owner->needs_unsigned && integer->is_signed)
        return "a range has a bound above 2^63 - 1, but the integer is signed";
    return NULL;
}

static void read_mappings(struct ctf2_parser *parser, json_object *json, struct draft *draft)
{
    if (!json)
        return;
    struct schema *schema = parser->drafting->schema;
    struct type *type = &draft->type;
    type->mappings =
        schema_allocate(schema, (size_t)json_object_object_length(json) * sizeof *type->mappings);
    json_object_object_foreach(json, label, ranges)
    {
        type->mappings[type->mapping_count++] =
            (struct mapping){schema_copy_text(schema, label), read_ranges(parser, ranges, draft)};
    }
    const char *problem = find_sign_problem(draft, type);
    if (problem)
        ctf2_fail(parser, "%s", problem);
}

static void read_roles(struct ctf2_parser *parser, json_object *json, struct type *type)
{
    json_object *roles = ctf2_take(parser, json, "roles", json_type_array);
    for (size_t i = 0; i < json_count(roles); i++) {
        json_object *role = json_object_array_get_idx(roles, i);
        if (!ctf2_check(parser, role, json_type_string, "a role"))
            return;
        const struct role_name *entry = role_names;
        while (entry->role && !g_str_equal(entry->ctf2, json_object_get_string(role)))
            entry++;
        if (!entry->role || (entry->role == ROLE_TRACE_UUID) != (type->kind == TYPE_BLOB))
            ctf2_fail(parser, "`%s` is not a role of such a field", json_object_get_string(role));
        if (entry->role == ROLE_TRACE_UUID && !parser->drafting->schema->has_uuid)
            ctf2_fail(parser, "it holds the metadata's UUID, but the preamble has none");
        type->roles |= entry->role;
    }
}

static void read_alignment(struct ctf2_parser *parser, json_object *json, const char *key,
                           struct type *type)
{
    type->alignment_bits = drafting_check_alignment(parser->drafting, parser->line,
                                                    ctf2_take_unsigned(parser, json, key, 1));
}

static void read_bits(struct ctf2_parser *parser, json_object *json, struct type *type)
{
    static const char *const byte_orders[] = {"little-endian", "big-endian", NULL};
    static const char *const bit_orders[] = {"first-to-last", "last-to-first", NULL};
    uint64_t bits = ctf2_take_unsigned(parser, json, ctf2_required(parser, json, "length"), 0);
    if (type->kind == TYPE_FLOAT && bits != 16 && bits != 32 && bits != 64)
        ctf2_fail(parser,
                  "`length` is %" PRIu64 "; a floating-point number must have 16, 32 or 64 bits",
                  bits);
    if (bits == 0 || bits > 64)
        ctf2_fail(parser, "`length` is %" PRIu64 "; it must be from 1 to 64 bits", bits);
    type->size_bits = (uint32_t)bits;
    type->is_big_endian =
        ctf2_take_choice(parser, json, ctf2_required(parser, json, "byte-order"), byte_orders, 0);
    type->has_reversed_bits = ctf2_take_choice(parser, json, "bit-order", bit_orders,
                                               type->is_big_endian) != type->is_big_endian;
    read_alignment(parser, json, "alignment", type);
}

static void read_base(struct ctf2_parser *parser, json_object *json, struct type *type)
{
    uint64_t base = ctf2_take_unsigned(parser, json, "preferred-display-base", 10);
    if (base != 2 && base != 8 && base != 10 && base != 16)
        ctf2_fail(parser, "`preferred-display-base` must be 2, 8, 10 or 16");
    type->display_base = (uint8_t)base;
}

static void read_integer(struct ctf2_parser *parser, json_object *json, struct draft *draft)
{
    struct type *type = &draft->type;
    type->size_bits = 64;
    type->alignment_bits = 8;
    if (type->extent == EXTENT_FIXED)
        read_bits(parser, json, type);
    read_base(parser, json, type);
    read_mappings(parser, ctf2_take(parser, json, "mappings", json_type_object), draft);
    if (!type->is_signed)
        read_roles(parser, json, type);
}

static void read_flags(struct ctf2_parser *parser, json_object *json, struct draft *draft)
{
    const struct type *type = &draft->type;
    read_mappings(parser,
                  ctf2_take(parser, json, ctf2_required(parser, json, "flags"), json_type_object),
                  draft);
    if (type->mapping_count == 0)
        ctf2_fail(parser, "a bit map needs at least one flag");
    for (size_t i = 0; i < type->mapping_count; i++) {
        for (size_t j = 0; j < type->mappings[i].values.count; j++) {
            if (type->mappings[i].values.ranges[j].upper >= type->size_bits)
                ctf2_fail(parser, "the flag `%s` names a bit past the end",
                          type->mappings[i].label);
        }
    }
}

static void read_reference(struct ctf2_parser *parser, json_object *owner, const char *key,
                           struct draft *draft)
{
    struct schema *schema = parser->drafting->schema;
    json_object *json =
        ctf2_take(parser, owner, ctf2_required(parser, owner, key), json_type_object);
    const char *origins[SCOPE_COUNT + 1] = {NULL};
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        origins[scope] = scope_names[scope].ctf2;
    int origin = ctf2_take_choice(parser, json, "origin", origins, -1);
    json_object *path =
        ctf2_take(parser, json, ctf2_required(parser, json, "path"), json_type_array);
    struct draft_reference reference = {
        .path = schema_allocate(schema, json_count(path) * sizeof(char *)),
        .depth = json_count(path),
        .has_scope = origin >= 0,
        .scope = (enum scope)MAX(origin, 0),
    };
    for (size_t i = 0; i < reference.depth; i++) {
        json_object *name = json_object_array_get_idx(path, i);
        if (name && ctf2_check(parser, name, json_type_string, "a name in a `path`"))
            reference.path[i] = schema_copy_text(schema, json_object_get_string(name));
    }
    if (reference.depth == 0 || !reference.path[reference.depth - 1])
        ctf2_fail(parser, "a `path` must end with a name");
    ctf2_refuse_the_rest(parser, json);
    draft->reference = schema_copy(schema, &reference, sizeof reference);
}

static void read_length(struct ctf2_parser *parser, json_object *json, struct draft *draft)
{
    if (draft->type.extent == EXTENT_FIXED)
        draft->type.length =
            ctf2_take_unsigned(parser, json, ctf2_required(parser, json, "length"), 0);
    else if (draft->type.extent == EXTENT_LOCATED)
        read_reference(parser, json, "length-field-location", draft);
}

static void read_string(struct ctf2_parser *parser, json_object *json, struct draft *draft)
{
    read_length(parser, json, draft);
    draft->type.encoding =
        ctf2_take_choice(parser, json, "encoding", ctf2_encodings, ENCODING_UTF8);
}

static struct draft *read_child(struct ctf2_parser *parser, json_object *json, const char *key)
{
    return ctf2_parse_type(
        parser, ctf2_take(parser, json, ctf2_required(parser, json, key), json_type_null));
}

static void read_hints(struct ctf2_parser *parser, json_object *ours, struct hints *hints)
{
    struct schema *schema = parser->drafting->schema;
    const char *format = ctf2_take_text(parser, ours, "format");
    hints->format = format ? format : hints->format;
    json_object *printers = ctf2_take(parser, ours, "printers", json_type_array);
    if (printers)
        hints->printers = schema_allocate(schema, (json_count(printers) + 1) * sizeof(char *));
    for (size_t i = 0; i < json_count(printers); i++) {
        json_object *name = json_object_array_get_idx(printers, i);
        if (ctf2_check(parser, name, json_type_string, "the name of a printer"))
            hints->printers[i] = schema_copy_text(schema, json_object_get_string(name));
    }
}

static struct member read_member(struct ctf2_parser *parser, json_object *json,
                                 struct draft *parent)
{
    const char *outer_field = parser->field;
    if (parent->type.kind == TYPE_STRUCT)
        ctf2_required(parser, json, "name");
    struct member member = {.name = ctf2_take_text(parser, json, "name")};
    parser->field = member.name ? member.name : outer_field;
    if (parent->type.kind == TYPE_VARIANT) {
        const char *key = ctf2_required(parser, json, "selector-field-ranges");
        member.selected_by =
            read_ranges(parser, ctf2_take(parser, json, key, json_type_null), parent);
    }
    struct draft *draft = read_child(parser, json, "field-class");
    if (json_object_object_get(json, "attributes"))
        draft = draft_copy(parser->drafting, draft);
    json_object *ours = ctf2_take_ours(parser, json);
    if (json_object_get_boolean(ctf2_take(parser, ours, "escaped", json_type_boolean)) &&
        member.name && member.name[0] == '_')
        member.name++;
    read_hints(parser, ours, &draft->type.hints);
    ctf2_finish_object(parser, json, ours, CTF2_MEMBER_LEFTOVERS, &draft->type.attributes);
    parser->field = outer_field;
    member.type = &draft->type;
    return member;
}

static void read_members(struct ctf2_parser *parser, json_object *list, struct draft *draft)
{
    struct type *type = &draft->type;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    type->members =
        schema_allocate(parser->drafting->schema, json_count(list) * sizeof *type->members);
    for (size_t i = 0; i < json_count(list); i++) {
        json_object *json = json_object_array_get_idx(list, i);
        if (!ctf2_check(parser, json, json_type_object, "a member or option"))
            return;
        struct member member = type->members[type->member_count++] =
            read_member(parser, json, draft);
        /* The specification forbids twins, but actf's traces have them. */
        type->has_twin_names |= member.name && !g_hash_table_add(names, (void *)member.name);
    }
}

static void read_variant(struct ctf2_parser *parser, json_object *json, struct draft *draft)
{
    read_reference(parser, json, "selector-field-location", draft);
    read_members(parser,
                 ctf2_take(parser, json, ctf2_required(parser, json, "options"), json_type_array),
                 draft);
    if (draft->type.member_count == 0)
        ctf2_fail(parser, "a variant needs at least one option");
    if (variant_options_overlap(&draft->type, draft->needs_signed))
        ctf2_fail(parser, "the ranges of two options overlap");
}

static void read_optional(struct ctf2_parser *parser, json_object *json, struct draft *draft)
{
    read_reference(parser, json, "selector-field-location", draft);
    json_object *ranges = ctf2_take(parser, json, "selector-field-ranges", json_type_array);
    if (ranges)
        draft->type.enabled_by = read_ranges(parser, ranges, draft);
    draft->type.element = &read_child(parser, json, "field-class")->type;
}

static void read_layout(struct ctf2_parser *parser, json_object *json, struct draft *draft)
{
    struct type *type = &draft->type;
    switch (type->kind) {
    case TYPE_INTEGER:
        read_integer(parser, json, draft);
        break;
    case TYPE_BIT_ARRAY:
        /* Not in the specification, but actf's traces have it. */
        read_base(parser, json, type);
        read_bits(parser, json, type);
        break;
    case TYPE_BOOLEAN:
    case TYPE_FLOAT:
        read_bits(parser, json, type);
        break;
    case TYPE_STRING:
        read_string(parser, json, draft);
        break;
    case TYPE_BLOB:
        read_length(parser, json, draft);
        type->media_type = ctf2_take_text(parser, json, "media-type");
        if (type->extent == EXTENT_FIXED)
            read_roles(parser, json, type);
        break;
    case TYPE_STRUCT:
        read_alignment(parser, json, "minimum-alignment", type);
        read_members(parser, ctf2_take(parser, json, "member-classes", json_type_array), draft);
        break;
    case TYPE_ARRAY:
        read_length(parser, json, draft);
        read_alignment(parser, json, "minimum-alignment", type);
        type->element = &read_child(parser, json, "element-field-class")->type;
        break;
    case TYPE_OPTIONAL:
        read_optional(parser, json, draft);
        break;
    case TYPE_VARIANT:
        read_variant(parser, json, draft);
        break;
    }
}

static struct draft *find_alias(struct ctf2_parser *parser, const char *name)
{
    struct draft *draft = g_hash_table_lookup(parser->aliases, name);
    if (!draft)
        ctf2_fail(parser, "no field class alias `%s` has been defined", name);
    return draft ? draft : draft_create(parser->drafting, TYPE_STRUCT, parser->line);
}

struct draft *ctf2_parse_type(struct ctf2_parser *parser, json_object *json)
{
    if (json_object_is_type(json, json_type_string))
        return find_alias(parser, json_object_get_string(json));
    ctf2_check(parser, json, json_type_object, "a field class");
    const char *name = json_object_get_string(
        ctf2_take(parser, json, ctf2_required(parser, json, "type"), json_type_string));
    const struct ctf2_class *class = ctf2_classes;
    while (class->name && g_strcmp0(class->name, name) != 0)
        class ++;
    if (name && !class->name)
        ctf2_fail(parser, "unknown field class `%s`", name);
    if (parser->drafting->error)
        return draft_create(parser->drafting, TYPE_STRUCT, parser->line);

    struct draft *draft = draft_create(parser->drafting, class->kind, parser->line);
    draft->type.extent = class->extent;
    draft->type.is_signed = class->is_signed;
    read_layout(parser, json, draft);
    if (class->has_flags)
        read_flags(parser, json, draft);
    json_object *ours = ctf2_take_ours(parser, json);
    read_hints(parser, ours, &draft->type.hints);
    ctf2_finish_object(parser, json, ours, CTF2_LEFTOVERS, &draft->type.attributes);
    draft_close(parser->drafting, draft);
    return draft;
}

static void resolve(struct binder *binder, struct draft *draft)
{
    const struct walk *walk = &binder->walk;
    const struct draft_reference *reference = draft->reference;
    enum scope scope = reference->has_scope ? reference->scope : walk->scope;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    if (!reference->has_scope) {
        binder_append_path(binder, walk->depth, path);
        g_ptr_array_set_size(path, (gint)path->len - 1);
    }
    drafting_spend(binder->drafting, draft->line, reference->depth);
    for (size_t i = 0; i < reference->depth; i++) {
        if (reference->path[i])
            g_ptr_array_add(path, (void *)reference->path[i]);
        else if (path->len)
            g_ptr_array_set_size(path, (gint)path->len - 1);
        else
            binder_fail(binder, draft, "the path of its %s leads out of the root",
                        draft_dependency(draft));
    }
    /* The path spells an escaped member with its underscore. */
    const char *first = path->pdata[0];
    const struct type *root = scope <= walk->scope ? walk->roots[scope] : NULL;
    if (root && first[0] == '_' && !type_find_member(root, first) &&
        ctf2_is_escaped(scope, root, first + 1))
        path->pdata[0] = (void *)(first + 1);
    binder_set_location(binder, draft, scope, path);
}

static void check_selector(struct binder *binder, struct draft *draft, const struct type *selector)
{
    const char *problem = find_sign_problem(draft, selector);
    if (problem)
        binder_fail(binder, draft, "for its selector, %s", problem);
    if (selector->kind == TYPE_BOOLEAN)
        draft->type.enabled_by = (struct range_set){0};
    else if (draft->type.kind == TYPE_OPTIONAL && draft->type.enabled_by.count == 0)
        binder_fail(binder, draft,
                    "its selector is an integer, so it needs `selector-field-ranges`");
}

const struct dialect ctf2_dialect = {.resolve = resolve, .select = check_selector};
