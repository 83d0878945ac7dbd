/* The times of events as text. */
#ifndef CONTRAIL_READ_TIME_TEXT_H
#define CONTRAIL_READ_TIME_TEXT_H

#include "base/digits.h"

#include <glib.h>

#define MAX_TIME_LENGTH 48

enum time_form {
    TIME_OF_DAY,
    TIME_WITH_DATE,
    TIME_IN_SECONDS,
};

/* Remembers the text of the last whole second. Set the first two and zero the rest. */
struct time_writer {
    enum time_form form;
    bool is_gmt;

    bool has_second;
    int64_t second_ns;
    size_t length;
    char text[MAX_TIME_LENGTH];
};

/* Seconds with nine decimals. */
char *put_seconds(char *at, int64_t ns);

char *put_time_anew(struct time_writer *writer, char *at, int64_t ns);

/* A time before the origin is always in seconds. */
static inline char *put_time(struct time_writer *writer, char *at, int64_t ns)
{
    uint64_t fraction = (uint64_t)ns - (uint64_t)writer->second_ns;
    if (G_UNLIKELY(fraction >= 1000000000 || !writer->has_second))
        return put_time_anew(writer, at, ns);
    memcpy(at, writer->text, 32);
    return put_nine_digits(at + writer->length, (uint32_t)fraction);
}

/* For messages. Free it with g_free(). */
char *time_to_text(struct time_writer *writer, int64_t ns);

#endif
