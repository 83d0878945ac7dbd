/* How an input is to be imported, and how far that has got. */
#ifndef CONTRAIL_IMPORT_OPTIONS_H
#define CONTRAIL_IMPORT_OPTIONS_H

#include <stdbool.h>

struct import_options {
    struct symbols *symbols;               /* Resolves code addresses. Optional. */
    const struct event_names *event_names; /* Renames RTEMS events. Optional. */
    bool keeps_cycles; /* The clock is the recorder's raw counter, at its first frequency. */
    /* In a file, no mark passes the beginning of a loss, however late the target tells of it. */
    bool waits_for_losses;
    bool has_chosen_end; /* The user gave a time to stop at, so a cut need not matter. */
};

enum import_status {
    IMPORT_MORE,
    IMPORT_DONE, /* Every trace has ended and the summary is in the report. */
    IMPORT_FAILED,
};

#endif
