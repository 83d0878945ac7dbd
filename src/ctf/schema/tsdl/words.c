#include "ctf/schema/tsdl/words.h"

#include "ctf/schema/words.h"

#include <stdlib.h>
#include <string.h>

static int compare_words(const void *word, const void *entry)
{
    return strcmp(word, *(const char *const *)entry);
}

bool tsdl_is_keyword(const char *word)
{
    static const char *const sorted[] = {
        "_Bool",  "_Complex", "_Imaginary", "align",   "callsite", "char",    "clock",
        "const",  "double",   "enum",       "env",     "event",    "float",   "floating_point",
        "int",    "integer",  "long",       "short",   "signed",   "stream",  "string",
        "struct", "trace",    "typealias",  "typedef", "unsigned", "variant", "void",
    };
    return bsearch(word, sorted, G_N_ELEMENTS(sorted), sizeof *sorted, compare_words);
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_')
        length++;
    return length;
}

bool tsdl_is_word(const char *text)
{
    return !text[word_length(text)];
}

bool tsdl_is_path(const char *text)
{
    for (;; text++) {
        size_t length = word_length(text);
        if (length == 0 || g_ascii_isdigit(text[0]))
            return false;
        text += length;
        if (*text != '.')
            return !*text;
    }
}

void tsdl_append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *next = text; *next; next++) {
        bool ends_comment = *next == '/' && next > text && next[-1] == '*';
        if (*next == '"' || *next == '\\')
            g_string_append_printf(out, "\\%c", *next);
        else if (*next == '\n')
            g_string_append(out, "\\n");
        else if ((unsigned char)*next < ' ' || ends_comment)
            g_string_append_printf(out, "\\%03o", *next);
        else
            g_string_append_c(out, *next);
    }
    g_string_append_c(out, '"');
}

static void append_value(GString *out, json_object *value)
{
    const char *path = json_object_get_string(json_object_object_get(value, TSDL_IDENTIFIER_KEY));
    if (json_object_is_type(value, json_type_array)) {
        g_string_append_c(out, '[');
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            g_string_append(out, i ? ", " : " ");
            append_value(out, json_object_array_get_idx(value, i));
        }
        g_string_append(out, " ]");
    } else if (json_object_is_type(value, json_type_string)) {
        tsdl_append_string(out, json_object_get_string(value));
    } else if (path && tsdl_is_path(path)) {
        g_string_append(out, path);
    } else if (json_object_is_type(value, json_type_object)) {
        tsdl_append_string(out, json_object_to_json_string(value));
    } else {
        g_string_append(out, json_object_to_json_string(value));
    }
}

void tsdl_append_json(GString *out, const char *json)
{
    g_autoptr(json_object) value = json_parse_text(json);
    append_value(out, value);
}
