/* What TSDL leaves implicit: roles by name, the reach of a field name, options by label. */
#include "ctf/schema/roles.h"
#include "ctf/schema/tsdl/parser.h"

#include <string.h>

#define DEFAULT_FREQUENCY_HZ 1000000000

static struct clock_class *find_clock(struct binder *binder, const struct draft *draft)
{
    struct schema *schema = binder->drafting->schema;
    drafting_spend(binder->drafting, draft->line, schema->clocks->len);
    for (guint i = 0; draft->clock_name && i < schema->clocks->len; i++) {
        struct clock_class *clock = schema->clocks->pdata[i];
        if (strcmp(clock->name, draft->clock_name) == 0)
            return clock;
    }
    if (draft->clock_name)
        binder_fail(binder, draft, "there is no clock `%s`", draft->clock_name);
    else if (schema->clocks->len == 0)
        return schema_add_clock(schema, "default", DEFAULT_FREQUENCY_HZ);
    else if (schema->clocks->len == 1)
        return schema->clocks->pdata[0];
    else
        binder_fail(binder, draft, "it does not say which of the clocks it maps to");
    return NULL;
}

static void assign_clock(struct binder *binder, struct draft *draft)
{
    if (!(draft->type.roles & ROLE_PACKET_END_TIMESTAMP))
        draft->type.roles |= ROLE_TIMESTAMP;
    struct clock_class *clock = find_clock(binder, draft);
    if (!clock || !binder->stream)
        return;
    if (binder->stream->clock && binder->stream->clock != clock)
        binder_fail(binder, draft, "its stream maps to two clocks, `%s` and `%s`",
                    binder->stream->clock->name, clock->name);
    binder->stream->clock = clock;
}

static void assign_roles(struct binder *binder, struct draft *draft)
{
    const struct walk *walk = &binder->walk;
    struct type *type = &draft->type;
    const struct walk_step *step = walk->depth ? &walk->steps[walk->depth - 1] : NULL;
    uint32_t role = 0;
    if (step && step->type->member_count)
        role =
            role_implied_by_name(walk->scope, walk->depth, step->type->members[step->index].name);
    if (role == ROLE_EVENT_CLASS_ID && step->type->kind != TYPE_STRUCT)
        role = 0;
    if (role == ROLE_TRACE_UUID && type->kind == TYPE_ARRAY && type->length == 16 &&
        type->element->kind == TYPE_INTEGER && type->element->size_bits == 8 &&
        type->alignment_bits == 8) {
        type->kind = TYPE_BLOB;
        type->element = NULL;
        type->roles = binder->drafting->schema->has_uuid ? role : 0;
    } else if (role != ROLE_TRACE_UUID && type->kind == TYPE_INTEGER) {
        type->roles = role;
    }
    if (draft->clock_name || type->roles & (ROLE_TIMESTAMP | ROLE_PACKET_END_TIMESTAMP))
        assign_clock(binder, draft);
}

/* Looks among the first `count` members. A 1.8 reference may leave out the underscore. */
static const struct member *find_spelled(struct binder *binder, const struct type *type,
                                         size_t count, const char *word)
{
    const struct draft *draft = draft_of(type);
    if (!drafting_spend(binder->drafting, draft->line, count))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(draft->spellings[i], word) == 0)
            return &type->members[i];
    }
    const struct member *member = type_find_member(type, word);
    return member && member < type->members + count ? member : NULL;
}

/* Follows the reference down from a struct, which is at `step` of the walk or else before it. */
static void descend(struct binder *binder, struct draft *draft, enum scope scope, size_t step)
{
    const struct walk *walk = &binder->walk;
    const struct draft_reference *reference = draft->reference;
    const struct type *type = scope == walk->scope ? walk->steps[step].type : walk->roots[scope];
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    binder_append_path(binder, step, path);
    for (size_t i = 0; i < reference->depth; i++) {
        while (type && type->element)
            type = type->element;
        const struct member *member =
            type ? find_spelled(binder, type, type->member_count, reference->path[i]) : NULL;
        /* Unlike a location, a TSDL path names the options on its way. */
        if (!member || type->kind == TYPE_STRUCT)
            g_ptr_array_add(path, (void *)(member ? member->name : reference->path[i]));
        type = member ? member->type : NULL;
    }
    binder_set_location(binder, draft, scope, path);
}

static void resolve_relative(struct binder *binder, struct draft *draft)
{
    const struct walk *walk = &binder->walk;
    const struct draft_reference *reference = draft->reference;
    for (size_t i = walk->depth; i-- > 0;) {
        const struct walk_step *step = &walk->steps[i];
        size_t in_sight = step->index + (reference->depth > 1);
        if (step->type->kind == TYPE_STRUCT &&
            (reference->anchor
                 ? draft_of(step->type)->serial == reference->anchor
                 : find_spelled(binder, step->type, in_sight, reference->path[0]) != NULL)) {
            descend(binder, draft, walk->scope, i);
            return;
        }
    }
    for (enum scope scope = walk->scope; scope-- > 0;) {
        const struct type *root = walk->roots[scope];
        if (root && find_spelled(binder, root, root->member_count, reference->path[0])) {
            descend(binder, draft, scope, 0);
            return;
        }
    }
    binder_fail(binder, draft, "its %s, `%s`, is not an earlier field", draft_dependency(draft),
                reference->path[0]);
}

static void resolve_env(struct binder *binder, struct draft *draft)
{
    const struct schema *schema = binder->drafting->schema;
    const char *name = draft->reference->path[1];
    drafting_spend(binder->drafting, draft->line, schema->env->len);
    const struct env_entry *entry = schema_find_env(schema, name);
    if (!entry || entry->text || entry->number < 0) {
        binder_fail(binder, draft, "its length, `env.%s`, is not an integer of 0 or more", name);
        return;
    }
    draft->type.extent = EXTENT_FIXED;
    draft->type.length = (uint64_t)entry->number;
}

static void resolve(struct binder *binder, struct draft *draft)
{
    const struct draft_reference *reference = draft->reference;
    if (reference->has_scope)
        descend(binder, draft, reference->scope, 0);
    else if (draft->type.extent == EXTENT_LOCATED && reference->depth == 2 && !reference->anchor &&
             g_str_equal(reference->path[0], "env"))
        resolve_env(binder, draft);
    else
        resolve_relative(binder, draft);
}

const struct range_set *tsdl_find_label(struct drafting *drafting, const struct draft *variant,
                                        size_t option, const struct type *selector)
{
    const char *name = variant->type.members[option].name;
    const struct range_set *near_match = NULL;
    if (!drafting_spend(drafting, variant->line, selector->mapping_count))
        return NULL;
    for (size_t i = 0; i < selector->mapping_count; i++) {
        const struct mapping *mapping = &selector->mappings[i];
        if (strcmp(mapping->label, variant->spellings[option]) == 0)
            return &mapping->values;
        /* Writers disagree on whether a label has the underscore that escapes its option. */
        if (strcmp(mapping->label, name) == 0 ||
            (mapping->label[0] == '_' && strcmp(mapping->label + 1, name) == 0))
            near_match = &mapping->values;
    }
    return near_match;
}

static void select_options(struct binder *binder, struct draft *draft, const struct type *selector)
{
    bool has_match = false;
    for (size_t i = 0; i < draft->type.member_count; i++) {
        const struct range_set *values = tsdl_find_label(binder->drafting, draft, i, selector);
        if (values)
            draft->type.members[i].selected_by = *values;
        has_match |= values != NULL;
    }
    if (!has_match)
        binder_fail(binder, draft, "its tag %s",
                    selector->mapping_count ? "has no label that names an option"
                                            : "is not an enum");
}

const struct dialect tsdl_dialect = {
    .assign_roles = assign_roles,
    .resolve = resolve,
    .select = select_options,
};
