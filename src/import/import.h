/* Reads any input that is not yet CTF, a step at a time, and pushes it into a packet sink. */
#ifndef CONTRAIL_IMPORT_IMPORT_H
#define CONTRAIL_IMPORT_IMPORT_H

#include "base/report.h"
#include "ctf/packet_sink.h"
#include "source/source.h"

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

/*
 * If the path is a directory that needs importing although it is CTF, because the recorder wrote
 * it, gives the file to make the source from. Otherwise NULL.
 */
char *import_find_in_directory(const char *path);

/* Borrows all its arguments. */
struct import *import_create(struct source *source, const struct import_options *options,
                             struct packet_sink *sink, struct report *report);
void import_destroy(struct import *import);
DEFINE_AUTO(import)

/* Takes one block from the source. On a quiet live source it returns within a fraction of a second.
 */
enum import_status import_step(struct import *import, GError **error);

#endif
