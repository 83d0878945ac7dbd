#include "ctf/schema/tsdl/spelling.h"

#include "ctf/schema/roles.h"
#include "ctf/schema/tsdl/words.h"

#include <string.h>

void tsdl_refuse_field(struct tsdl_writer *writer, const char *construct)
{
    g_autofree char *field = walk_describe(&writer->walk);
    tsdl_refuse(writer, "%s (%s)", construct, field);
}

/* Our aliases end in _t, and some readers take a field with such a name for a type. */
static bool needs_escape(const char *name)
{
    return tsdl_is_keyword(name) || g_ascii_isdigit(name[0]) || !name[0] ||
           g_str_has_suffix(name, "_t");
}

/* CTF 1 knows a role by the name of its field. */
static const char *usual_name(enum scope scope, const struct type *parent,
                              const struct member *member)
{
    for (const struct role_name *entry = role_names; entry->role; entry++) {
        if (entry->scope == scope && member->type->roles & entry->role &&
            !type_find_member(parent, entry->field))
            return entry->field;
    }
    return member->name;
}

static void append_member_name(const struct tsdl_writer *writer, GString *out, enum scope scope,
                               const char *name)
{
    bool is_old = writer->version == CTF_1_8;
    /* Viewers look for `cpu_id` and `v` bare, but for `_vtid`. */
    if (needs_escape(name) || (is_old && (scope > SCOPE_EVENT_HEADER || name[0] == '_')))
        g_string_append_c(out, is_old ? '_' : '$');
    g_string_append(out, name);
}

static bool has_twin_role(const struct type *parent, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (parent->members[i].type->roles & parent->members[index].type->roles)
            return true;
    }
    return false;
}

static const char *name_at(enum scope scope, const struct type *parent, size_t index)
{
    const struct member *member = &parent->members[index];
    /* Readers know the CPU by this name, whatever else the field is for. */
    if (!member->type->roles || has_twin_role(parent, index) ||
        g_strcmp0(member->name, "cpu_id") == 0)
        return member->name;
    return usual_name(scope, parent, member);
}

void tsdl_write_member_name(struct tsdl_writer *writer, GString *out)
{
    const struct walk *walk = &writer->walk;
    const struct walk_step *step = &walk->steps[walk->depth - 1];
    const struct type *type = step->type->members[step->index].type;
    const char *name = name_at(walk->scope, step->type, step->index);
    uint32_t implied = role_implied_by_name(walk->scope, walk->depth, name);
    /* A mapping to the clock marks a timestamp, whatever its name. */
    if (type->roles & ~(implied | ROLE_TIMESTAMP))
        tsdl_refuse_field(writer, "a role in this place");
    else if (implied & ~type->roles & ~ROLE_TRACE_UUID && type->kind == TYPE_INTEGER)
        tsdl_refuse_field(writer, "this name without its usual role");
    else if (!tsdl_is_word(name))
        tsdl_refuse_field(writer, "a name that is not an identifier");
    append_member_name(writer, out, walk->scope, name);
}

static bool range_sets_equal(const struct range_set *a, const struct range_set *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->ranges, b->ranges, a->count * sizeof *a->ranges) == 0);
}

static const char *find_label(const struct type *selector, const struct member *option)
{
    const char *found = NULL;
    for (size_t i = 0; i < selector->mapping_count; i++) {
        const struct mapping *mapping = &selector->mappings[i];
        if (range_sets_equal(&mapping->values, &option->selected_by) &&
            (!found || g_strcmp0(mapping->label, option->name) == 0))
            found = mapping->label;
    }
    return found;
}

void tsdl_write_option_name(struct tsdl_writer *writer, GString *out, const struct type *selector)
{
    const struct walk_step *step = &writer->walk.steps[writer->walk.depth - 1];
    const struct member *option = &step->type->members[step->index];
    const char *label = option->selected_by.count ? find_label(selector, option) : option->name;
    if (!label || !label[0] || !tsdl_is_word(label)) {
        tsdl_refuse_field(writer, "a variant option that no label of its selector names");
        return;
    }
    /* 1.8 matches the identifier with the label, then drops an underscore from it. */
    bool is_escaped = label[0] == '_' && g_strcmp0(label + 1, option->name) == 0;
    const char *name = is_escaped ? label + 1 : label;
    if (writer->version == CTF_1_8 &&
        (is_escaped || name[0] == '_' || tsdl_is_keyword(name) || g_ascii_isdigit(name[0])))
        g_string_append_c(out, '_');
    else if (writer->version == CTF_1_9 && needs_escape(name))
        g_string_append_c(out, '$');
    g_string_append(out, name);
}

/*
 * Finds the innermost struct around the current field that the location goes through. Returns its
 * step and how much of the path leads to it.
 */
static size_t find_common_step(const struct walk *walk, const struct location *location,
                               size_t *used)
{
    size_t common = 0;
    *used = 0;
    for (size_t i = 1; i < walk->depth && *used + 1 < location->depth; i++) {
        if (walk->steps[i].type->kind != TYPE_STRUCT)
            continue;
        const struct walk_step *outer = &walk->steps[common];
        if (strcmp(outer->type->members[outer->index].name, location->path[*used]) != 0)
            break;
        common = i;
        ++*used;
    }
    return common;
}

/* Babeltrace looks at later members too, and at the options of variants. */
static bool is_shadowed(const struct walk *walk, size_t step, const char *name)
{
    for (size_t i = step + 1; i < walk->depth; i++) {
        if (type_find_member(walk->steps[i].type, name))
            return true;
    }
    return false;
}

const struct type *tsdl_write_location(struct tsdl_writer *writer, GString *out,
                                       const struct location *location)
{
    const struct walk *walk = &writer->walk;
    size_t used = 0;
    size_t common = location->scope == walk->scope ? find_common_step(walk, location, &used) : 0;
    const struct type *type = common ? walk->steps[common].type : walk->roots[location->scope];
    /* Not every reader follows absolute paths, so they are the last resort. */
    if (location->scope != walk->scope || is_shadowed(walk, common, location->path[used])) {
        g_string_append_printf(out, "%s.", scope_names[location->scope].tsdl);
        for (size_t i = 0; i < common; i++) {
            if (walk->steps[i].type->kind != TYPE_ARRAY)
                g_string_append_printf(out, "%s.", writer->spellings[i]);
        }
    }
    for (size_t i = used; i < location->depth; i++) {
        const struct member *member =
            type->kind == TYPE_STRUCT ? type_find_member(type, location->path[i]) : NULL;
        if (!member)
            break;
        if (i > used)
            g_string_append_c(out, '.');
        append_member_name(writer, out, location->scope,
                           name_at(location->scope, type, (size_t)(member - type->members)));
        type = member->type;
        if (i + 1 == location->depth && type->kind == TYPE_INTEGER)
            return type;
    }
    tsdl_refuse_field(writer, "a length or selector inside another array or variant");
    return NULL;
}
