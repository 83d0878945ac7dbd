/* Output under construction. Writers reserve room once and then store with no further checks. */
#ifndef CONTRAIL_BASE_TEXT_BUFFER_H
#define CONTRAIL_BASE_TEXT_BUFFER_H

#include <glib.h>
#include <string.h>

/* Always free after the reserved room, so that a writer may store whole words. */
#define TEXT_BUFFER_SLACK 64

/* A zeroed buffer is empty. Free `start` with g_free(). */
struct text_buffer {
    char *start;
    char *at;
    char *end;
};

void text_buffer_grow(struct text_buffer *buffer, size_t size);

static inline size_t text_buffer_size(const struct text_buffer *buffer)
{
    return (size_t)(buffer->at - buffer->start);
}

/* Returns `at`, which the caller moves past what it writes. */
static inline char *text_buffer_reserve(struct text_buffer *buffer, size_t size)
{
    if (G_UNLIKELY((size_t)(buffer->end - buffer->at) < size + TEXT_BUFFER_SLACK))
        text_buffer_grow(buffer, size);
    return buffer->at;
}

/* Returns the end. */
static inline char *put_text_bytes(char *at, const char *text, size_t length)
{
    return (char *)memcpy(at, text, length) + length;
}

static inline void text_buffer_append(struct text_buffer *buffer, const char *text, size_t length)
{
    buffer->at = put_text_bytes(text_buffer_reserve(buffer, length), text, length);
}

static inline void text_buffer_add(struct text_buffer *buffer, const char *text)
{
    text_buffer_append(buffer, text, strlen(text));
}

#endif
