/* What the importers of one input share. */
#ifndef CONTRAIL_IMPORT_CONTEXT_H
#define CONTRAIL_IMPORT_CONTEXT_H

#include "import/options.h"
#include "import/other_formats.h"
#include "source/source.h"
#include "vocab/writer.h"

struct import_context {
    const struct import_options *options;
    const struct source *source;
    struct packet_sink *sink;
    struct report *report;
    struct memory_reader *memory_reader; /* Optional: where an image gets what it lacks. */
    bool is_recognised;           /* Something in the input was a recording, if only its start. */
    unsigned recording_count;     /* Of those that have begun a trace. */
    uint64_t placed_damage_count; /* The report's, when the last recording ended. */
    bool has_lost_recording;
    bool lacks_end_mark; /* The user stopped a recording that would have had one. */
    bool is_corrupt;     /* See struct byte_sink_factory. */
    uint8_t start[OTHER_FORMATS_START_SIZE]; /* Of the input, once it is decompressed. */
    size_t start_size;
    unsigned start_depth;
};

/* A recording's first byte has been seen. Any damage since the last one ended took a whole one. */
void import_expect_recording(struct import_context *context);

/* Begins the input's next recording. */
struct vocabulary *import_begin_recording(struct import_context *context,
                                          struct vocab_target target);

/*
 * Due when all of a recording's damage has been reported, at the time of its end on some CPU.
 * Damage that made no gap is written too, so that a conversion forgets none.
 */
void import_place_damage(struct import_context *context, struct moment moment);

/* If damage took one recording of several, adds one of which nothing is known. */
void import_add_lost_recording(struct import_context *context);

#endif
