#ifndef CONTRAIL_READ_READER_OPTIONS_H
#define CONTRAIL_READ_READER_OPTIONS_H

#include "base/progress.h"
#include "ctf/decode/plan.h"
#include "import/foreign/translator.h"
#include "import/import.h"

struct reader_options {
    struct source_options source;
    struct import_options import;
    const char *metadata_path;       /* Optional. The input is then one stream that it describes. */
    plan_needs_values *needs_values; /* Optional, and called with `context`. */
    void *context;
    struct progress *progress; /* Optional. */
    /*
     * READ_LOSS also tells where each stream begins, ends and goes back in time. That an imported
     * stream has ended is known only when its recording has, so that may come after later events.
     * The events' own times are then mended so that they never go back within a stream.
     */
    bool wants_edges;
    bool fails_at_stop; /* `source.stop` then cancels reading, where it would end the input. */
    /* Each boot of each machine is a recording of its own, even where their times overlap. */
    bool separates_boots;
    /* Another tracer's trace that is read alone comes in the vocabulary, if it needs it so much. */
    enum translation_need translates;
};

#endif
