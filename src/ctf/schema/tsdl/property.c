#include "ctf/schema/tsdl/property.h"

#include "ctf/schema/tsdl/words.h"

#include <json.h>
#include <math.h>
#include <string.h>

#define MAX_LIST_DEPTH 16

/* Words joined by dots. Keywords are words like any other here. */
static const char *read_path(struct lexer *lexer)
{
    const char *first = lexer_peek(lexer) == TOKEN_WORD ? lexer->token.text : "";
    lexer_expect(lexer, TOKEN_WORD);
    if (lexer_peek(lexer) != '.')
        return first;
    g_autoptr(GString) path = g_string_new(first);
    while (lexer_accept(lexer, '.')) {
        if (lexer_peek(lexer) == TOKEN_WORD)
            g_string_append(g_string_append_c(path, '.'), lexer->token.text);
        lexer_expect(lexer, TOKEN_WORD);
    }
    return g_string_chunk_insert(lexer->texts, path->str);
}

void property_read_key(struct property *property, struct lexer *lexer)
{
    property->drafting = lexer->drafting;
    property->line = lexer->token.line;
    property->key = read_path(lexer);
}

static struct tsdl_value read_value(struct lexer *lexer, unsigned depth);

static struct tsdl_value read_list(struct lexer *lexer, unsigned depth)
{
    if (depth > MAX_LIST_DEPTH)
        drafting_refuse(lexer->drafting, lexer->token.line, "values nest more than %d deep",
                        MAX_LIST_DEPTH);
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct tsdl_value));
    while (lexer_peek(lexer) != ']' && lexer_peek(lexer) != TOKEN_END) {
        struct tsdl_value item = read_value(lexer, depth + 1);
        g_array_append_val(items, item);
        if (!lexer_accept(lexer, ','))
            break;
    }
    lexer_expect(lexer, ']');
    return (struct tsdl_value){
        .kind = VALUE_LIST,
        .items = schema_copy(lexer->drafting->schema, items->data,
                             items->len * sizeof(struct tsdl_value)),
        .item_count = items->len,
    };
}

static struct tsdl_value read_number(struct lexer *lexer)
{
    bool is_negative = lexer_accept(lexer, '-');
    if (!is_negative)
        lexer_accept(lexer, '+');
    struct token token = lexer->token;
    if (lexer_accept(lexer, TOKEN_REAL))
        return (struct tsdl_value){
            .kind = VALUE_REAL, .is_negative = is_negative, .text = token.text};
    if (!lexer_accept(lexer, TOKEN_INTEGER))
        lexer_fail_expecting(lexer, "a value");
    if (is_negative && token.integer > (uint64_t)INT64_MAX + 1)
        drafting_fail(lexer->drafting, token.line, "this integer does not fit in 64 bits");
    return (struct tsdl_value){.is_negative = is_negative && token.integer,
                               .magnitude = token.integer};
}

static struct tsdl_value read_value(struct lexer *lexer, unsigned depth)
{
    const char *text = lexer->token.text;
    if (lexer_peek(lexer) == TOKEN_WORD)
        return (struct tsdl_value){.kind = VALUE_PATH, .text = read_path(lexer)};
    if (lexer_accept(lexer, TOKEN_STRING))
        return (struct tsdl_value){.kind = VALUE_STRING, .text = text};
    if (lexer_accept(lexer, '['))
        return read_list(lexer, depth);
    if (depth > MAX_LIST_DEPTH || !lexer_accept(lexer, '('))
        return read_number(lexer);
    struct tsdl_value value = read_value(lexer, depth + 1);
    lexer_expect(lexer, ')');
    return value;
}

void property_read_value(struct property *property, struct lexer *lexer)
{
    property->value = read_value(lexer, 1);
}

int property_identify(struct property *property, const char *const *keys)
{
    for (int i = 0; keys[i]; i++) {
        if (keys[i][0] != property->key[0] || strcmp(keys[i], property->key) != 0)
            continue;
        if (property->seen & 1U << i)
            drafting_fail(property->drafting, property->line, "`%s` is given twice", keys[i]);
        property->seen |= 1U << i;
        return i;
    }
    return -1;
}

void property_fail(const struct property *property, const char *expected)
{
    drafting_fail(property->drafting, property->line, "`%s` must be %s", property->key, expected);
}

uint64_t property_unsigned(const struct property *property)
{
    if (property->value.kind != VALUE_INTEGER || property->value.is_negative)
        property_fail(property, "an integer of 0 or more");
    return property->value.magnitude;
}

static int64_t value_signed(const struct tsdl_value *value)
{
    return (int64_t)(value->is_negative ? 0 - value->magnitude : value->magnitude);
}

int64_t property_signed(const struct property *property)
{
    if (property->value.kind != VALUE_INTEGER)
        property_fail(property, "an integer");
    return value_signed(&property->value);
}

const char *property_text(const struct property *property)
{
    if (property->value.kind == VALUE_STRING || property->value.kind == VALUE_PATH)
        return property->value.text;
    property_fail(property, "a string");
    return "";
}

bool property_boolean(const struct property *property)
{
    const struct tsdl_value *value = &property->value;
    if (value->kind == VALUE_INTEGER && !value->is_negative && value->magnitude <= 1)
        return value->magnitude;
    if (value->kind == VALUE_PATH && g_ascii_strcasecmp(value->text, "true") == 0)
        return true;
    if (value->kind != VALUE_PATH || g_ascii_strcasecmp(value->text, "false") != 0)
        property_fail(property, "true or false, without quotes");
    return false;
}

int property_choice(const struct property *property, const struct choice *choices)
{
    for (size_t i = 0; property->value.kind == VALUE_PATH && choices[i].word; i++) {
        if (strcmp(choices[i].word, property->value.text) == 0)
            return choices[i].meaning;
    }
    g_autoptr(GString) expected = g_string_new("one of these, without quotes:");
    for (size_t i = 0; choices[i].word; i++)
        g_string_append_printf(expected, " %s", choices[i].word);
    property_fail(property, expected->str);
    return choices[0].meaning;
}

static json_object *value_to_json(const struct tsdl_value *value)
{
    json_object *json = NULL;
    switch (value->kind) {
    case VALUE_INTEGER:
        return value->is_negative ? json_object_new_int64(value_signed(value))
                                  : json_object_new_uint64(value->magnitude);
    case VALUE_REAL:
        return json_object_new_double(fmin(g_ascii_strtod(value->text, NULL), G_MAXDOUBLE) *
                                      (value->is_negative ? -1 : 1));
    case VALUE_STRING:
        return json_object_new_string(value->text);
    case VALUE_PATH:
        json = json_object_new_object();
        json_object_object_add(json, TSDL_IDENTIFIER_KEY, json_object_new_string(value->text));
        break;
    case VALUE_LIST:
        json = json_object_new_array();
        for (size_t i = 0; i < value->item_count; i++)
            json_object_array_add(json, value_to_json(&value->items[i]));
        break;
    }
    return json;
}

void property_keep(const struct property *property, const struct attribute **attributes)
{
    json_object *json = value_to_json(&property->value);
    drafting_add_attribute(property->drafting, property->line, attributes, property->key,
                           json_object_to_json_string_ext(json, JSON_C_TO_STRING_PLAIN));
    json_object_put(json);
}
