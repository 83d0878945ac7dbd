/*
 * JSON, written straight into a buffer. Each function adds the comma if one is due. A key is our
 * own word, which needs no escape. It is NULL in an array, at the top and after json_add_key().
 */
#ifndef CONTRAIL_BASE_JSON_WRITER_H
#define CONTRAIL_BASE_JSON_WRITER_H

#include "base/digits.h"
#include "base/escape.h"

/* Returns where the value goes, with room for a number. */
static inline char *json_begin_value(struct text_buffer *json, const char *key)
{
    size_t length = key ? strlen(key) : 0;
    char *at = text_buffer_reserve(json, length + MAX_NUMBER_LENGTH);
    if (key ? at[-1] != '{' : at > json->start && at[-1] != '[' && at[-1] != ':' && at[-1] != '\n')
        *at++ = ',';
    if (key) {
        *at++ = '"';
        at = put_text_bytes(at, key, length);
        *at++ = '"';
        *at++ = ':';
    }
    return at;
}

/* A short literal. */
static inline void json_add_word(struct text_buffer *json, const char *key, const char *word)
{
    json->at = put_text_bytes(json_begin_value(json, key), word, strlen(word));
}

static inline void json_begin_object(struct text_buffer *json, const char *key)
{
    json_add_word(json, key, "{");
}

static inline void json_end_object(struct text_buffer *json)
{
    text_buffer_add(json, "}");
}

static inline void json_begin_array(struct text_buffer *json, const char *key)
{
    json_add_word(json, key, "[");
}

static inline void json_end_array(struct text_buffer *json)
{
    text_buffer_add(json, "]");
}

static inline void json_add_null(struct text_buffer *json, const char *key)
{
    json_add_word(json, key, "null");
}

static inline void json_add_bool(struct text_buffer *json, const char *key, bool is_true)
{
    json_add_word(json, key, is_true ? "true" : "false");
}

static inline void json_add_signed(struct text_buffer *json, const char *key, int64_t number)
{
    json->at = put_signed(json_begin_value(json, key), number);
}

static inline void json_add_unsigned(struct text_buffer *json, const char *key, uint64_t number)
{
    json->at = put_unsigned(json_begin_value(json, key), number);
}

static inline void json_add_bytes(struct text_buffer *json, const char *key, const char *text,
                                  size_t length)
{
    json_add_word(json, key, "\"");
    escape_append(json, text, length, ESCAPE_JSON);
    text_buffer_add(json, "\"");
}

static inline void json_add_string(struct text_buffer *json, const char *key, const char *text)
{
    json_add_bytes(json, key, text, strlen(text));
}

/* No text, or an empty one, is null. */
static inline void json_add_text(struct text_buffer *json, const char *key, const char *text)
{
    if (text && *text)
        json_add_string(json, key, text);
    else
        json_add_null(json, key);
}

/* `number` / 10^`places`, with all its decimal places. */
void json_add_fixed(struct text_buffer *json, const char *key, int64_t number, unsigned places);

/* What is not finite is null. */
void json_add_real(struct text_buffer *json, const char *key, double real);

/* A key that comes from the input. */
void json_add_key(struct text_buffer *json, const char *text);

/* Appends what these functions wrote to `indented`, with a line for each member. */
void json_indent(const struct text_buffer *json, struct text_buffer *indented);

#endif
