/* How a stream's time stamps have behaved so far, to judge the next by. Private to read/. */
#ifndef CONTRAIL_READ_STAMP_HISTORY_H
#define CONTRAIL_READ_STAMP_HISTORY_H

#include "ctf/decode/plan.h"

/* The weight of steps that it takes to show that no damage lies among them. */
#define STAMP_PROOF_BITS 24

struct stamp_history {
    uint64_t mask;  /* 0 unless every header has a stamp of the same width. */
    uint64_t range; /* The mask, or for a wide stamp what stands in for it. */
    uint64_t longest_step;
    bool has_stamp;
};

static inline void stamp_history_attach(struct stamp_history *history,
                                        const struct stream_plan *plan)
{
    const uint64_t wide_range_s = 60;
    const struct header_shapes *shapes = &plan->header_shapes;
    bool is_uniform = shapes->count == 1 && shapes->selector.mask == 0 && plan->class->clock;
    history->mask = is_uniform ? shapes->shapes[0].timestamp.mask : 0;
    history->range = MIN(
        history->mask, MAX(UINT32_MAX, wide_range_s * MIN(plan->frequency_hz, UINT64_C(1) << 40)));
}

/* Narrower stamps take any step in their stride. */
static inline bool stamp_history_is_telling(const struct stamp_history *history)
{
    return history->mask >= UINT32_MAX;
}

/* Up to this far, a step forward is ordinary, and a step back is a swap of two events. */
static inline uint64_t stamp_history_usual_step(const struct stamp_history *history)
{
    return CLAMP(history->longest_step, history->range / 512, history->range / 16) * 2;
}

/* No step up to this is a surprise. */
static inline uint64_t stamp_history_calm_step(const struct stamp_history *history)
{
    if (!stamp_history_is_telling(history))
        return history->mask;
    return 2 * MAX(stamp_history_usual_step(history) / 2, MIN(history->longest_step, INT64_MAX));
}

static inline bool stamp_history_is_surprised(const struct stamp_history *history, uint64_t step)
{
    return step > stamp_history_calm_step(history) &&
           history->mask - step >= stamp_history_usual_step(history);
}

/*
 * How seldom garbage would make so short a step, in bits. One step is never proof by itself, and
 * one of no length is what any repeated bytes make.
 */
static inline unsigned stamp_history_weigh(const struct stamp_history *history, uint64_t step)
{
    if (step == 0 || step > history->range / 2)
        return 0;
    return MIN(63 - __builtin_clzll(history->range / step), STAMP_PROOF_BITS / 2);
}

#endif
