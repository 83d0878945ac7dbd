/*
 * A stream with no packets has no mark at which to go on after damage. There the evidence is a
 * long run of events that decode, with times that fit together. Private to read/.
 */
#ifndef CONTRAIL_READ_RESYNC_H
#define CONTRAIL_READ_RESYNC_H

#include "ctf/decode/decoder.h"
#include "read/stamp_history.h"

/* Even if every id were valid, random stamps pass for so many less than once in 10^9. */
#define RESYNC_RUN_EVENTS 16
/* So near the end, an event that does not decode may simply be cut. */
#define RESYNC_CUT_BYTES 256

struct resync_search {
    size_t offset; /* The next to try. In the end, the first event to trust or the data's size. */
    size_t tries;
};

/* Moves the decoder. Returns false to be called again once the data has grown. */
bool resync_find(struct resync_search *search, struct decoder *decoder,
                 const struct stamp_history *history);

#endif
