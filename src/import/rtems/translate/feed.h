/*
 * The spans that the translator has been given. It reads nothing else of the time line, so the two
 * can work at once, on two threads, with batches going to and fro between them.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TRANSLATE_FEED_H
#define CONTRAIL_IMPORT_RTEMS_TRANSLATE_FEED_H

#include "import/rtems/time/timeline.h"

/* Enough that handing over costs little, and few enough to stay in the cache. */
enum {
    FEED_BATCH_ITEMS = 64 * 1024
};

struct span_feed *feed_create(struct timeline *timeline, unsigned cpu_count);
void feed_destroy(struct span_feed *feed);

/* On the time line's side, given that every item before `complete_ns` is on it. */
struct span_batch *feed_gather(struct span_feed *feed, int64_t complete_ns);
/* Frees a batch that has been closed, and the items that were done with by then. */
void feed_release(struct span_feed *feed, struct span_batch *batch);

/* The time before which every item is in this batch or an earlier one. */
int64_t batch_complete_ns(const struct span_batch *batch);

/* The rest is on the translator's side, which takes the batches in the order of their gathering. */
void feed_open(struct span_feed *feed, const struct span_batch *batch);
void feed_close(struct span_feed *feed, struct span_batch *batch);

/* Whether so much is waiting that the translator should not wait for more. */
bool feed_is_crowded(const struct span_feed *feed);

/* Gives a CPU's next span, whose items last until the take after. False if there is none yet. */
bool feed_take(struct span_feed *feed, unsigned cpu, struct item_span *span);

/* The span that would be taken after `skipped` others, or NULL. */
const struct item_span *feed_peek(const struct span_feed *feed, unsigned cpu, size_t skipped);

#endif
