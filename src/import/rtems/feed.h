/*
 * The spans that the translator has been given. It reads nothing else of the time line, so the two
 * can work at once, on two threads, and meet only to refill this.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_FEED_H
#define CONTRAIL_IMPORT_RTEMS_FEED_H

#include "import/rtems/timeline.h"

/* Enough that meeting costs little, and few enough to stay in the cache. */
enum {
    FEED_BATCH_ITEMS = 64 * 1024
};

struct feed *feed_create(struct timeline *timeline, unsigned cpu_count);
void feed_destroy(struct feed *feed);

/*
 * Moves on to the next batch, given that every item before `complete_ns` is on the time line.
 * Returns the time before which every item is in the feed.
 */
int64_t feed_refill(struct feed *feed, int64_t complete_ns);

/* Whether so much is waiting that the translator should not wait for more. */
bool feed_is_crowded(const struct feed *feed);

/* Gives a CPU's next span, whose items last until the take after. False if there is none yet. */
bool feed_take(struct feed *feed, unsigned cpu, struct span *span);

/* The span that would be taken after `skipped` others, or NULL. */
const struct span *feed_peek(const struct feed *feed, unsigned cpu, size_t skipped);

#endif
