/*
 * A stream with no packets has no mark at which to go on after damage. There the evidence is a
 * long run of events that decode, with times that fit together. Private to read/.
 */
#ifndef CONTRAIL_READ_RESYNC_H
#define CONTRAIL_READ_RESYNC_H

#include "ctf/decode/decoder.h"

/* The search ends after so many bytes with no run. */
#define RESYNC_SEARCH_LIMIT ((size_t)1024 * 1024)
/* So near the end, an event that does not decode may simply be cut. */
#define RESYNC_CUT_BYTES 256

/* How a stream's time stamps have behaved so far. */
struct stamp_history {
    uint64_t mask;  /* 0 unless every header has a stamp of the same width. */
    uint64_t range; /* The mask, or for a wide stamp what stands in for it. */
    uint64_t longest_step;
    bool has_stamp;
};

void stamp_history_attach(struct stamp_history *history, const struct stream_plan *plan);

/* Narrower stamps take any step in their stride. */
static inline bool stamp_history_is_telling(const struct stamp_history *history)
{
    return history->mask >= UINT32_MAX;
}

/* A step up to this is no surprise. */
static inline uint64_t stamp_history_usual_step(const struct stamp_history *history)
{
    return CLAMP(history->longest_step, history->range / 512, history->range / 16) * 2;
}

static inline bool stamp_history_is_surprised(const struct stamp_history *history, uint64_t step)
{
    uint64_t usual = stamp_history_usual_step(history);
    return step / 2 > MAX(usual / 2, history->longest_step) && history->mask - step >= usual;
}

/* Whether the decoder's packet is all of its data, and has the stamps to judge events by. */
bool resync_applies(const struct decoder *decoder, const struct stamp_history *history);

/*
 * Whether the event that the decoder has begun, after a surprising step from `last_cycles`, is only
 * bytes that happen to decode.
 */
bool resync_is_stray(const struct decoder *decoder, const struct stamp_history *history,
                     uint64_t last_cycles);

/* The offset of the first event to trust from `from` on, or the size of the data. */
size_t resync_find(const struct decoder *decoder, const struct stamp_history *history,
                   uint64_t last_cycles, size_t from);

/*
 * Whether damage with more events after it follows the event that the decoder has just read. It may
 * then have begun within that event. This may move the decoder's window.
 */
bool resync_precedes_damage(struct decoder *decoder, const struct stamp_history *history);

#endif
