/* The place for triggers and filters. It costs nothing for events that are not watched. */
#ifndef CONTRAIL_WATCH_H
#define CONTRAIL_WATCH_H

#include <contrail/recorder.h>

/*
 * Sees an event before it is recorded, even while the recorder is paused or the ring is full, and
 * returns whether to record it. There is a piece for each field. It runs with interrupts masked
 * and must not record. If it pauses or resumes the recorder, this event is still recorded.
 * Once it has refused an event, the trace counts as incomplete until the watcher is replaced.
 */
typedef bool contrail_watcher(struct contrail_ring *ring, const struct contrail_event *event,
                              const struct contrail_piece *pieces, uint64_t cycles,
                              bool is_in_interrupt);

/* It sees the events whose state is CONTRAIL_WATCHED. NULL removes it. */
CONTRAIL_EXTERN void contrail_set_watcher(contrail_watcher *watcher);

/* Shows it every event of a ring that is not off: to filter by thread, or to count events. */
CONTRAIL_EXTERN void contrail_watch_ring(struct contrail_ring *ring, bool is_watched);

CONTRAIL_EXTERN bool contrail_is_paused(void);

/* If the program defines it, as CONTRAIL_MAPS() does, it runs once the recorder has started. */
CONTRAIL_EXTERN void contrail_on_start(void) __attribute__((weak));

/* The clock as it is now, to turn a duration into cycles. */
CONTRAIL_EXTERN void contrail_clock_get(struct contrail_clock *clock);

#endif
