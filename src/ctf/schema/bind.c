#include "ctf/schema/bind.h"

#include "ctf/schema/roles.h"

#include <inttypes.h>

/* For a type that is not around the current field, in place of a step of the walk. */
#define OFF_WALK SIZE_MAX

bool binder_fail(struct binder *binder, const struct draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *field = walk_describe(&binder->walk);
    return drafting_fail(binder->drafting, draft->line, "%s: %s", field, cause);
}

void binder_append_path(const struct binder *binder, size_t step, GPtrArray *path)
{
    for (size_t i = 0; i < step; i++) {
        const struct walk_step *outer = &binder->walk.steps[i];
        if (outer->type->kind == TYPE_STRUCT)
            g_ptr_array_add(path, (void *)outer->type->members[outer->index].name);
    }
}

void binder_set_location(struct binder *binder, struct draft *draft, enum scope scope,
                         const GPtrArray *path)
{
    draft->type.location = (struct location){
        .scope = scope,
        .path = schema_copy(binder->drafting->schema, path->pdata, path->len * sizeof(char *)),
        .depth = path->len,
    };
}

const char *draft_dependency(const struct draft *draft)
{
    bool selects = draft->type.kind == TYPE_VARIANT || draft->type.kind == TYPE_OPTIONAL;
    return selects ? "selector" : "length";
}

/* The search for the fields that a location names: one for each option of a variant on the way. */
struct field_search {
    struct binder *binder;
    const struct draft *source;
    const struct type *target;
};

static bool search_fail(const struct field_search *search, const char *problem)
{
    const struct location *location = &search->source->type.location;
    g_autoptr(GString) path = g_string_new(NULL);
    for (size_t i = 0; i < location->depth; i++)
        g_string_append_printf(path, "%s%s", i ? "." : "", location->path[i]);
    return binder_fail(search->binder, search->source, "its %s, `%s` in the %s, %s",
                       draft_dependency(search->source), path->str,
                       scope_names[location->scope].plain, problem);
}

static bool accept_target(struct field_search *search, const struct type *target)
{
    enum type_kind source = search->source->type.kind;
    bool is_integer = target->kind == TYPE_INTEGER;
    if (source == TYPE_OPTIONAL && !is_integer && target->kind != TYPE_BOOLEAN)
        return search_fail(search, "is neither a boolean nor an integer");
    if (source == TYPE_VARIANT && !is_integer)
        return search_fail(search, "is not an integer");
    if (source != TYPE_OPTIONAL && source != TYPE_VARIANT && (!is_integer || target->is_signed))
        return search_fail(search, "is not an unsigned integer");
    if (search->target &&
        (search->target->kind != target->kind || search->target->is_signed != target->is_signed))
        return search_fail(search, "has different types in the options of a variant");
    search->target = target;
    return true;
}

static bool search_in(struct field_search *search, const struct type *type, size_t step,
                      size_t used);

static bool search_struct(struct field_search *search, const struct type *type, size_t step,
                          size_t used)
{
    const struct member *member = type_find_member(type, search->source->type.location.path[used]);
    if (!member)
        return search_fail(search, "does not exist");
    size_t index = (size_t)(member - type->members);
    size_t end = type->has_twin_names ? type->member_count : index + 1;
    if (!drafting_spend(search->binder->drafting, search->source->line, end))
        return false;
    for (size_t i = index + 1; i < end; i++) {
        if (g_str_equal(type->members[i].name, member->name))
            return search_fail(search, "is the name of two fields");
    }
    if (step == OFF_WALK || index < search->binder->walk.steps[step].index)
        return search_in(search, member->type, OFF_WALK, used + 1);
    if (index > search->binder->walk.steps[step].index)
        return search_fail(search, "comes after it");
    return search_in(search, member->type, step + 1, used + 1);
}

static bool search_in(struct field_search *search, const struct type *type, size_t step,
                      size_t used)
{
    const struct walk *walk = &search->binder->walk;
    bool is_around = step != OFF_WALK;
    bool is_path_left = used < search->source->type.location.depth;
    if (step == walk->depth)
        return search_fail(search, "is this very field or part of it");
    if (type->kind == TYPE_STRUCT && is_path_left)
        return search_struct(search, type, step, used);
    if (type->kind == TYPE_OPTIONAL || (type->kind == TYPE_ARRAY && is_around))
        return search_in(search, type->element, is_around ? step + 1 : OFF_WALK, used);
    if (type->kind == TYPE_VARIANT && is_around)
        return search_in(search, type->members[walk->steps[step].index].type, step + 1, used);
    if (type->kind == TYPE_VARIANT) {
        for (size_t i = 0; i < type->member_count; i++) {
            if (!drafting_spend(search->binder->drafting, search->source->line, 1) ||
                !search_in(search, type->members[i].type, OFF_WALK, used))
                return false;
        }
        return true;
    }
    if (!is_path_left)
        return accept_target(search, type);
    return search_fail(search, type->kind == TYPE_ARRAY ? "is inside an array that has ended"
                                                        : "does not exist");
}

static void bind_location(struct binder *binder, struct draft *draft)
{
    draft->reference->was_bound = true;
    binder->dialect->resolve(binder, draft);
    const struct location *location = &draft->type.location;
    if (binder->drafting->error || location->depth == 0)
        return;
    const struct walk *walk = &binder->walk;
    struct field_search search = {.binder = binder, .source = draft};
    if (location->scope > walk->scope)
        search_fail(&search, "comes after it");
    else if (!walk->roots[location->scope])
        search_fail(&search, "does not exist");
    else
        search_in(&search, walk->roots[location->scope],
                  location->scope == walk->scope ? 0 : OFF_WALK, 0);
    if (!binder->drafting->error && draft->type.extent != EXTENT_LOCATED)
        binder->dialect->select(binder, draft, search.target);
}

static void check_roles(struct binder *binder, const struct draft *draft)
{
    const struct type *type = &draft->type;
    uint32_t misplaced = type->roles;
    for (const struct role_name *entry = role_names; entry->role; entry++) {
        if (entry->scope == binder->walk.scope)
            misplaced &= ~entry->role;
    }
    /* CTF 1 lets any field of a stream update the clock. */
    if (binder->drafting->schema->version != CTF_2 && binder->stream)
        misplaced &= ~ROLE_TIMESTAMP;
    for (const struct role_name *entry = role_names; entry->role; entry++) {
        if (misplaced & entry->role)
            binder_fail(binder, draft, "the role `%s` has no place here", entry->ctf2);
    }
    if (type->roles & ROLE_MAGIC && type->size_bits != 32)
        binder_fail(binder, draft, "the magic number must have 32 bits");
    if (type->roles & ROLE_TRACE_UUID && type->length != 16)
        binder_fail(binder, draft, "a UUID must have 16 bytes");
    if (type->roles & (ROLE_TIMESTAMP | ROLE_PACKET_END_TIMESTAMP) && binder->stream &&
        !binder->stream->clock)
        binder_fail(binder, draft, "it is a timestamp, but its stream class has no clock");
    binder->roles_seen |= type->roles;
}

static void bind_type(struct binder *binder, struct type **slot)
{
    bool may_gain_role = binder->dialect->assign_roles && binder->walk.scope <= SCOPE_EVENT_HEADER;
    if (binder->drafting->error || (!draft_of(*slot)->depends_on_place && !may_gain_role))
        return;
    struct draft *draft = draft_copy(binder->drafting, draft_of(*slot));
    struct type *type = *slot = &draft->type;
    if (type->member_count)
        type->members = schema_copy(binder->drafting->schema, type->members,
                                    type->member_count * sizeof *type->members);
    if (binder->walk.depth == 0)
        binder->walk.roots[binder->walk.scope] = type;
    if (binder->dialect->assign_roles)
        binder->dialect->assign_roles(binder, draft);
    if (type->roles)
        check_roles(binder, draft);
    if (draft->reference)
        bind_location(binder, draft);
    else if (type->kind == TYPE_VARIANT)
        binder_fail(binder, draft, "the variant has no tag");

    struct walk_step *step = walk_enter(&binder->walk, type);
    for (; step->index < type->member_count; step->index++)
        bind_type(binder, &type->members[step->index].type);
    if (type->element)
        bind_type(binder, &type->element);
    walk_leave(&binder->walk);
}

static void bind_scope(struct binder *binder, enum scope scope, struct type **root)
{
    walk_begin_scope(&binder->walk, scope, *root);
    if (!*root)
        return;
    const struct draft *draft = draft_of(*root);
    binder->field_count += draft->field_count;
    if (draft->type.kind != TYPE_STRUCT)
        binder_fail(binder, draft, "it must be a struct");
    if (binder->field_count > SCHEMA_MAX_FIELDS)
        drafting_refuse(binder->drafting, draft->line, "the types expand to more than %d fields",
                        SCHEMA_MAX_FIELDS);
    bind_type(binder, root);
}

static unsigned line_of(const struct type *root)
{
    return root ? draft_of(root)->line : 1;
}

static void bind_stream(struct binder *binder, struct stream_class *stream)
{
    binder->stream = stream;
    binder->roles_seen = 0;
    binder->walk.event = NULL;
    bind_scope(binder, SCOPE_PACKET_CONTEXT, &stream->packet_context);
    bind_scope(binder, SCOPE_EVENT_HEADER, &stream->event_header);
    bind_scope(binder, SCOPE_COMMON_CONTEXT, &stream->common_context);
    for (guint i = 0; i < stream->event_classes->len; i++) {
        struct event_class *event = stream->event_classes->pdata[i];
        binder->walk.event = event;
        bind_scope(binder, SCOPE_SPECIFIC_CONTEXT, &event->context);
        bind_scope(binder, SCOPE_PAYLOAD, &event->payload);
    }
    /* In CTF 2 such a stream holds events of class 0. */
    if (binder->drafting->schema->version != CTF_2 && stream->event_classes->len > 1 &&
        !(binder->roles_seen & ROLE_EVENT_CLASS_ID))
        drafting_fail(binder->drafting, line_of(stream->event_header),
                      "stream class %" PRIu64 " has several event classes, but no id in its event "
                      "header to tell them apart",
                      stream->id);
}

void bind_schema(struct drafting *drafting, const struct dialect *dialect)
{
    struct schema *schema = drafting->schema;
    struct binder binder = {.drafting = drafting, .dialect = dialect};
    bind_scope(&binder, SCOPE_PACKET_HEADER, &schema->packet_header);
    if (schema->stream_classes->len > 1 && !(binder.roles_seen & ROLE_STREAM_CLASS_ID))
        drafting_fail(drafting, line_of(schema->packet_header),
                      "there are several stream classes, but no id in the packet header to tell "
                      "them apart");
    for (guint i = 0; i < schema->stream_classes->len && !drafting->error; i++)
        bind_stream(&binder, schema->stream_classes->pdata[i]);
}
