/* What the importers of one input share. */
#ifndef CONTRAIL_IMPORT_CONTEXT_H
#define CONTRAIL_IMPORT_CONTEXT_H

#include "import/import.h"
#include "vocab/writer.h"

struct import_context {
    const struct import_options *options;
    const struct source *source;
    struct packet_sink *sink;
    struct report *report;
    bool is_recognised;       /* Something in the input was a recording, if only its start. */
    unsigned recording_count; /* Of those that have begun a trace. */
};

/* Begins the input's next recording. */
struct vocabulary *import_begin_recording(struct import_context *context,
                                          struct vocab_target target);

#endif
