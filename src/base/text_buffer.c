#include "base/text_buffer.h"

void text_buffer_grow(struct text_buffer *buffer, size_t size)
{
    size_t used = text_buffer_size(buffer);
    size_t capacity = 2 * used + size + 4 * TEXT_BUFFER_SLACK;
    buffer->start = g_realloc(buffer->start, capacity);
    buffer->at = buffer->start + used;
    buffer->end = buffer->start + capacity;
}
