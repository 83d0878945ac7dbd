#include "schema/walk.h"

#include "schema/roles.h"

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
