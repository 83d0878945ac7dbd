/* A stage that bytes are pushed through on their way to an importer. How they are cut into writes
 * never matters. */
#ifndef CONTRAIL_SOURCE_BYTE_SINK_H
#define CONTRAIL_SOURCE_BYTE_SINK_H

#include "source/source.h"

#include <stdbool.h>

enum ending {
    ENDING_COMPLETE, /* Nothing more comes, so whatever is unfinished was cut. */
    ENDING_STOPPED,  /* The user asked to stop. */
    ENDING_BROKEN,   /* It was cut, and that has been reported. */
    ENDING_UNMARKED, /* The mark of the end is missing, so even what looks whole may be cut. */
};

struct byte_sink {
    bool (*write)(struct byte_sink *sink, const uint8_t *bytes, size_t size, GError **error);
    /* Bytes are missing here, and that has been reported. Optional. */
    bool (*skip)(struct byte_sink *sink, GError **error);
    /* Someone is waiting: pass on all that can be. Optional. */
    bool (*flush)(struct byte_sink *sink, GError **error);
    bool (*finish)(struct byte_sink *sink, enum ending ending, GError **error);
    void (*destroy)(struct byte_sink *sink);
};

/* Makes the stage that finds out what some bytes are. `name` says where they are from. */
struct byte_sink_factory {
    struct byte_sink *(*create)(const struct byte_sink_factory *factory, const char *name);
    /* Whether these bytes, at least BYTE_SINK_SIGNATURE_SIZE of them, begin anything but text. */
    bool (*recognises)(const uint8_t *bytes);
    /* The offset of the first thing in a console's output that is a binary stream, or `size`. */
    size_t (*find_stream)(const uint8_t *bytes, size_t size);
    struct report *report;
    bool *is_corrupt; /* Set while bytes are passed on that have failed their checksum. */
    const struct source *source; /* Where it all comes from. */
};

enum {
    BYTE_SINK_SIGNATURE_SIZE = 8
};

/* These three accept NULL. */
static inline bool byte_sink_skip(struct byte_sink *sink, GError **error)
{
    return !sink || !sink->skip || sink->skip(sink, error);
}

static inline bool byte_sink_flush(struct byte_sink *sink, GError **error)
{
    return !sink || !sink->flush || sink->flush(sink, error);
}

static inline void byte_sink_destroy(struct byte_sink *sink)
{
    if (sink)
        sink->destroy(sink);
}

#endif
