#include "output/print/field_path.h"

#include "ctf/schema/roles.h"

static void add_step(struct field_path *path, uint64_t index)
{
    if (!path->steps)
        path->steps = g_array_new(false, false, sizeof(struct path_step));
    struct path_step step = {path->target, index};
    g_array_append_val(path->steps, step);
}

static bool enter_child(struct field_path *path, size_t index)
{
    if (index >= path->target->child_count)
        return false;
    if (path->target->type->kind == TYPE_VARIANT)
        add_step(path, index);
    path->target = &path->target->children[index];
    return true;
}

static bool enter_member(struct field_path *path, const char *name)
{
    for (size_t i = 0; i < path->target->child_count; i++) {
        if (g_strcmp0(path->target->children[i].name, name) == 0)
            return enter_child(path, i);
    }
    return false;
}

static bool enter_element(struct field_path *path, uint64_t index)
{
    /* A byte of a blob stands where the one element of a packed array would. */
    static const struct type byte_type = {.kind = TYPE_INTEGER, .size_bits = 8, .display_base = 10};
    static const struct field byte = {.type = &byte_type};
    const struct type *type = path->target->type;
    if (type->kind == TYPE_STRUCT)
        return enter_child(path, index);
    if ((type->kind != TYPE_ARRAY && type->kind != TYPE_BLOB) ||
        (type->extent == EXTENT_FIXED && index >= type->length))
        return false;
    add_step(path, index);
    path->target = type->kind == TYPE_BLOB ? &byte : path->target->children;
    return true;
}

static bool enter(struct field_path *path, const char *key)
{
    for (; path->target->type->kind == TYPE_OPTIONAL; path->target = path->target->children)
        add_step(path, 1);
    guint64 index;
    if (g_ascii_string_to_unsigned(key, 10, 0, G_MAXUINT64, &index, NULL))
        return enter_element(path, index);
    return enter_member(path, key);
}

/* Follows `.name` and `[key]` to the end of the text. */
static bool enter_all(struct field_path *path, const char *text)
{
    while (*text == '.' || *text == '[') {
        bool has_brackets = *text++ == '[';
        g_autofree char *key = g_strndup(text, strcspn(text, has_brackets ? "]" : ".["));
        text += strlen(key);
        if ((has_brackets && *text++ != ']') || !enter(path, key))
            return false;
    }
    return !*text;
}

static void start_at(struct field_path *path, const struct field *field, bool is_within_owner)
{
    field_path_deinit(path);
    *path = (struct field_path){
        .target = field, .is_within_owner = is_within_owner, .scope = field->scope};
}

static bool find_in_owner(struct field_path *path, const char *first, const char *rest,
                          const struct field *owner)
{
    enum type_kind kind = owner->type->kind;
    bool has_parts = kind == TYPE_STRUCT || kind == TYPE_ARRAY || kind == TYPE_BLOB;
    start_at(path, owner, true);
    if ((has_parts || !g_str_equal(first, "0")) && enter(path, first))
        return enter_all(path, rest);
    start_at(path, owner, true);
    return (g_strcmp0(owner->name, first) == 0 || (!has_parts && g_str_equal(first, "0"))) &&
           enter_all(path, rest);
}

static bool find_in_scope(struct field_path *path, const struct field *root, const char *rest)
{
    if (!root)
        return false;
    start_at(path, root, false);
    return enter_all(path, rest);
}

/* The decoder does not keep the event header. */
static bool find_in_event(struct field_path *path, const char *name, const struct event_plan *event)
{
    g_autofree char *dotted = g_strconcat(".", name, NULL);
    for (enum scope scope = SCOPE_COUNT; scope-- > 0;) {
        const struct field *root = scope == SCOPE_EVENT_HEADER ? NULL : event->scopes[scope];
        const char *prefix = scope_names[scope].tsdl;
        /* Users need not know which of the two contexts a field is in. */
        if (scope == SCOPE_COMMON_CONTEXT && !g_str_has_prefix(name, prefix))
            prefix = scope_names[SCOPE_SPECIFIC_CONTEXT].tsdl;
        if (g_str_has_prefix(name, prefix)
                ? find_in_scope(path, root, name + strlen(prefix))
                : !g_ascii_isdigit(*name) && find_in_scope(path, root, dotted))
            return true;
    }
    return false;
}

const char *field_path_init(struct field_path *path, const char *name, size_t position,
                            const struct event_plan *event, const struct field *owner)
{
    *path = (struct field_path){0};
    size_t length = strcspn(name, ".[");
    g_autofree char *first = length ? g_strndup(name, length) : g_strdup_printf("%zu", position);
    if (find_in_owner(path, first, name + length, owner) ||
        (length && find_in_event(path, name, event)))
        return NULL;
    return "there is no such field";
}

void field_path_deinit(struct field_path *path)
{
    g_clear_pointer(&path->steps, g_array_unref);
}

const struct value *field_path_take_steps(const struct field_path *path, const struct value *frame,
                                          struct value *scratch)
{
    for (guint i = 0; i < path->steps->len; i++) {
        const struct path_step *step = &g_array_index(path->steps, struct path_step, i);
        const struct value *value = &frame[step->from->slot];
        enum type_kind kind = step->from->type->kind;
        bool has_elements = kind == TYPE_ARRAY || kind == TYPE_BLOB;
        if (has_elements ? step->index >= value->length : step->index != value->u)
            return NULL;
        if (kind == TYPE_ARRAY) {
            frame = field_element(step->from, value, step->index, scratch);
        } else if (kind == TYPE_BLOB) {
            scratch->u = value->bytes[step->index];
            frame = scratch;
        }
    }
    return frame;
}
