/*
 * One CPU's items while they wait for their time and their turn. They are numbered from 0 for
 * good. What does not fit in memory goes to a spool on disk.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_ITEM_QUEUE_H
#define CONTRAIL_IMPORT_RTEMS_TIME_ITEM_QUEUE_H

#include "import/rtems/frame/events.h"
#include "os/spool.h"

enum {
    ITEM_PAGE_LENGTH = 1024
};

struct rtems_item {
    uint64_t word; /* The event, and above it the counter with every wrap that shows. */
    uint64_t data;
};

/* Shared by the queues of a recording. */
struct item_store {
    GPtrArray *spare_pages;
    size_t page_count; /* In memory. */
    struct spool *spool;
    size_t spooled_count;
    struct rtems_item *glimpse; /* For a look at a spooled page. */
    GError **error;
};

struct item_queue {
    struct item_store *store;
    GArray *pages;
    uint64_t first_page; /* The number of pages[0]. */
    uint64_t kept_page;  /* Those before it have been released. */
    uint64_t held_page;  /* Those up to it stay out of the spool. */
    uint64_t length;
};

static inline int64_t item_ticks(const struct rtems_item *item)
{
    return (int64_t)(item->word >> RTEMS_EVENT_BITS);
}

/* If the spool fails, `*error` is set and the items that it lost read as zeros. */
void item_store_init(struct item_store *store, GError **error);
void item_store_deinit(struct item_store *store);

void item_queue_init(struct item_queue *queue, struct item_store *store);
void item_queue_deinit(struct item_queue *queue);

/* Room for `*count` items, at least one. The caller adds what it uses to `length`. */
struct rtems_item *item_queue_reserve(struct item_queue *queue, size_t *count);

/* The items from `index` to the end of its page, borrowed until the next peek into any queue. */
const struct rtems_item *item_queue_peek(struct item_queue *queue, uint64_t index, size_t *count);

/* The same, but they stay in memory until they are released. */
const struct rtems_item *item_queue_hold(struct item_queue *queue, uint64_t index, size_t *count);

/* Lets go of the items before `index`, which must have been held. */
void item_queue_release(struct item_queue *queue, uint64_t index);

#endif
