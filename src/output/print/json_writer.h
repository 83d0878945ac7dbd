/*
 * JSON, written straight into a buffer that already holds the opening bracket. Each function adds
 * the comma if one is due. A key is NULL in an array.
 */
#ifndef CONTRAIL_OUTPUT_PRINT_JSON_WRITER_H
#define CONTRAIL_OUTPUT_PRINT_JSON_WRITER_H

#include "output/print/digits.h"
#include "output/print/escape.h"

/* Returns where the value goes, with room for a number. */
static inline char *json_begin_value(struct text_buffer *json, const char *key)
{
    size_t length = key ? strlen(key) : 0;
    char *at = text_buffer_reserve(json, length + MAX_NUMBER_LENGTH);
    if (at[-1] != '{' && at[-1] != '[')
        *at++ = ',';
    if (key) {
        *at++ = '"';
        at = mempcpy(at, key, length);
        at = mempcpy(at, "\":", 2);
    }
    return at;
}

/* A short literal, or an opening bracket. */
static inline void json_add_word(struct text_buffer *json, const char *key, const char *word)
{
    json->at = mempcpy(json_begin_value(json, key), word, strlen(word));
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

/* No text, or an empty one, is null. */
static inline void json_add_text(struct text_buffer *json, const char *key, const char *text)
{
    if (text && *text)
        json_add_bytes(json, key, text, strlen(text));
    else
        json_add_word(json, key, "null");
}

#endif
