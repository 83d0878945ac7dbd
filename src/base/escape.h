/* Keeps text from a trace as text, wherever it is written. */
#ifndef CONTRAIL_BASE_ESCAPE_H
#define CONTRAIL_BASE_ESCAPE_H

#include "base/bytes.h"
#include "base/text_buffer.h"

enum escape {
    ESCAPE_NOTHING,
    ESCAPE_CONTROLS,        /* Whatever could drive a terminal, and nothing else. */
    ESCAPE_STRING,          /* Within quotes, as Babeltrace does. */
    ESCAPE_TERMINAL_STRING, /* Both of those. */
    ESCAPE_JSON,            /* Bytes that are not UTF-8 become U+FFFD. */
    ESCAPE_JSON_IN_CSV,
};

void escape_append(struct text_buffer *buffer, const char *text, size_t length, enum escape escape);

static inline void escape_add(struct text_buffer *buffer, const char *text, enum escape escape)
{
    escape_append(buffer, text, strlen(text), escape);
}

/*
 * Copies text that needs no escape of any kind, or returns false. Reads and writes up to 16 bytes
 * past the end.
 */
static inline bool copy_if_plain(char *to, const char *text, size_t length)
{
    typedef int8_t chunk_t __attribute__((vector_size(16)));
    static const chunk_t places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t done = 0;; done += sizeof(chunk_t)) {
        chunk_t chunk;
        memcpy(&chunk, text + done, sizeof chunk);
        memcpy(to + done, &chunk, sizeof chunk);
        chunk_t special = (chunk < ' ') | (chunk == '"') | (chunk == '\'') | (chunk == '?') |
                          (chunk == '\\') | (chunk == 0x7f);
        special &= places < (int8_t)MIN(length - done, sizeof chunk);
        uint64_t halves[2];
        memcpy(halves, &special, sizeof halves);
        if (halves[0] | halves[1])
            return false;
        if (length - done <= sizeof chunk)
            return true;
    }
}

#endif
