#include "ctf/schema/ctf2/object.h"

void ctf2_fail(struct ctf2_parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (parser->field)
        drafting_fail(parser->drafting, parser->line, "field `%s`: %s", parser->field, cause);
    else
        drafting_fail(parser->drafting, parser->line, "%s", cause);
}

const char *ctf2_required(struct ctf2_parser *parser, json_object *object, const char *key)
{
    if (!json_object_object_get_ex(object, key, NULL))
        ctf2_fail(parser, "the property `%s` is missing", key);
    return key;
}

static const char *describe(json_type type)
{
    static const char *const names[] = {
        [json_type_null] = "null",
        [json_type_boolean] = "a boolean",
        [json_type_double] = "a real number",
        [json_type_int] = "an integer",
        [json_type_object] = "an object",
        [json_type_array] = "an array",
        [json_type_string] = "a string",
    };
    return names[type];
}

bool ctf2_check(struct ctf2_parser *parser, json_object *value, json_type type, const char *what)
{
    if (!json_object_is_type(value, type))
        ctf2_fail(parser, "%s must be %s, not %s", what, describe(type),
                  describe(json_object_get_type(value)));
    return !parser->drafting->error;
}

json_object *ctf2_take(struct ctf2_parser *parser, json_object *object, const char *key,
                       json_type type)
{
    json_object *value;
    if (!json_object_object_get_ex(object, key, &value))
        return NULL;
    if (type != json_type_null && !json_object_is_type(value, type)) {
        g_autofree char *what = g_strdup_printf("`%s`", key);
        ctf2_check(parser, value, type, what);
        return NULL;
    }
    g_ptr_array_add(parser->taken, json_object_get(value));
    json_object_object_del(object, key);
    return value;
}

const char *ctf2_take_text(struct ctf2_parser *parser, json_object *object, const char *key)
{
    json_object *value = ctf2_take(parser, object, key, json_type_string);
    return schema_copy_text(parser->drafting->schema, json_object_get_string(value));
}

uint64_t ctf2_take_unsigned(struct ctf2_parser *parser, json_object *object, const char *key,
                            uint64_t fallback)
{
    json_object *value = ctf2_take(parser, object, key, json_type_int);
    if (json_object_get_int64(value) < 0)
        ctf2_fail(parser, "`%s` must not be negative", key);
    return value ? json_object_get_uint64(value) : fallback;
}

int ctf2_take_choice(struct ctf2_parser *parser, json_object *object, const char *key,
                     const char *const *words, int fallback)
{
    const char *word = json_object_get_string(ctf2_take(parser, object, key, json_type_string));
    if (!word)
        return fallback;
    for (int i = 0; words[i]; i++) {
        if (g_str_equal(words[i], word))
            return i;
    }
    g_autofree char *expected = g_strjoinv(", ", (char **)words);
    ctf2_fail(parser, "unknown `%s`: `%s`; expected one of %s", key, word, expected);
    return fallback;
}

json_object *ctf2_take_ours(struct ctf2_parser *parser, json_object *object)
{
    return ctf2_take(parser, json_object_object_get(object, "attributes"), CTF2_OUR_NAMESPACE,
                     json_type_object);
}

static const char *first_key(json_object *object)
{
    const struct lh_table *table = json_object_get_object(object);
    return table && table->head ? lh_entry_k(table->head) : NULL;
}

void ctf2_refuse_the_rest(struct ctf2_parser *parser, json_object *object)
{
    if (first_key(object))
        ctf2_fail(parser, "unknown property `%s`", first_key(object));
}

static void refuse_extensions(struct ctf2_parser *parser, json_object *extensions)
{
    json_object_object_foreach(extensions, space, contents)
    {
        if (first_key(contents))
            drafting_refuse(parser->drafting, parser->line,
                            "unknown extension `%s` in the namespace `%s`", first_key(contents),
                            space);
        else if (!json_is_empty_object(contents))
            drafting_refuse(parser->drafting, parser->line, "unknown extension `%s`", space);
    }
}

static void keep_ours(struct ctf2_parser *parser, json_object *ours,
                      const struct attribute **attributes)
{
    json_object_object_foreach(ours, key, value)
    {
        if (parser->drafting->error)
            return;
        drafting_add_attribute(parser->drafting, parser->line, attributes, key,
                               json_object_to_json_string_ext(value, CTF2_JSON_STYLE));
    }
}

void ctf2_keep(struct ctf2_parser *parser, json_object *object, const char *key, json_type type)
{
    json_object *value = ctf2_take(parser, object, key, type);
    if (!value)
        return;
    if (!parser->leftovers)
        parser->leftovers = json_object_new_object();
    json_object_object_add(parser->leftovers, key, json_object_get(value));
}

void ctf2_finish_object(struct ctf2_parser *parser, json_object *object, json_object *ours,
                        const char *leftovers_name, const struct attribute **attributes)
{
    json_object *extensions = ctf2_take(parser, object, "extensions", json_type_object);
    if (extensions)
        refuse_extensions(parser, extensions);
    if (ours)
        keep_ours(parser, ours, attributes);
    if (json_is_empty_object(json_object_object_get(object, "attributes")))
        json_object_object_del(object, "attributes");
    ctf2_keep(parser, object, "attributes", json_type_object);
    g_autoptr(json_object) leftovers = g_steal_pointer(&parser->leftovers);
    if (leftovers) {
        g_autoptr(json_object) text =
            json_object_new_string(json_object_to_json_string_ext(leftovers, CTF2_JSON_STYLE));
        drafting_add_attribute(parser->drafting, parser->line, attributes, leftovers_name,
                               json_object_to_json_string_ext(text, CTF2_JSON_STYLE));
    }
    ctf2_refuse_the_rest(parser, object);
}
