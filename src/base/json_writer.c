#include "base/json_writer.h"

#include <math.h>

void json_add_fixed(struct text_buffer *json, const char *key, int64_t number, unsigned places)
{
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    uint64_t unit = (uint64_t)powers_of_ten[places];
    char *at = json_begin_value(json, key);
    *at = '-';
    at = put_unsigned(at + (number < 0), magnitude / unit);
    *at = '.';
    json->at = places > 0 ? put_padded(at + 1, magnitude % unit, 10, places) : at;
}

void json_add_real(struct text_buffer *json, const char *key, double real)
{
    if (isfinite(real))
        json->at = put_exact_real(json_begin_value(json, key), real, false);
    else
        json_add_null(json, key);
}

void json_add_key(struct text_buffer *json, const char *text)
{
    text_buffer_add(json, json->at[-1] == '{' ? "\"" : ",\"");
    escape_add(json, text, ESCAPE_JSON);
    text_buffer_add(json, "\":");
}

static void begin_line(struct text_buffer *indented, size_t depth)
{
    text_buffer_add(indented, "\n");
    while (depth-- > 0)
        text_buffer_add(indented, "  ");
}

static size_t measure_string(const char *quote)
{
    size_t length = 1;
    while (quote[length] != '"')
        length += quote[length] == '\\' ? 2 : 1;
    return length + 1;
}

void json_indent(const struct text_buffer *json, struct text_buffer *indented)
{
    size_t depth = 0;
    size_t length;
    for (const char *at = json->start; at < json->at; at += length) {
        bool opens = *at == '{' || *at == '[';
        if (*at == '}' || *at == ']')
            begin_line(indented, --depth);
        length = *at == '"' ? measure_string(at) : 1;
        text_buffer_append(indented, at, length);
        depth += opens;
        if (*at == ',' || (opens && at[1] != '}' && at[1] != ']'))
            begin_line(indented, depth);
        if (*at == ':')
            text_buffer_add(indented, " ");
    }
    text_buffer_add(indented, "\n");
}
