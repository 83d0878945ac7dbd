#include "ctf/schema/walk.h"

#include "ctf/schema/roles.h"

static size_t current_option(const struct walk *walk, const struct type *variant)
{
    for (size_t i = 0; i < walk->depth; i++) {
        if (walk->steps[i].type == variant)
            return walk->steps[i].index;
    }
    return 0;
}

const struct type *walk_find(const struct walk *walk, const struct location *location)
{
    const struct type *type = walk->roots[location->scope];
    for (size_t used = 0; type->element || type->member_count;) {
        if (type->element)
            type = type->element;
        else if (type->kind == TYPE_VARIANT)
            type = type->members[current_option(walk, type)].type;
        else
            type = type_find_member(type, location->path[used++])->type;
    }
    return type;
}

char *walk_describe(const struct walk *walk)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < walk->depth; i++) {
        const struct walk_step *step = &walk->steps[i];
        const char *name = step->type->member_count ? step->type->members[step->index].name : NULL;
        if (name)
            g_string_append_printf(text, "%s%s", text->len ? "." : "field `", name);
    }
    if (text->len)
        g_string_append(text, "` in ");
    g_string_append_printf(text, "the %s", scope_names[walk->scope].plain);
    if (walk->event)
        g_string_append_printf(text, " of event `%s`", walk->event->name);
    return g_string_free(text, false);
}
