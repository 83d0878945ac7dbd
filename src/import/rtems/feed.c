#include "import/rtems/feed.h"

enum {
    CROWD_ITEMS = 768 * 1024
};

struct queue {
    GArray *spans;
    guint taken_count;
    uint64_t used_index; /* The items before it are done with. */
    uint64_t end_index;
    int64_t next_ns; /* Of the time line's next item. */
};

struct feed {
    struct timeline *timeline;
    unsigned cpu_count;
    struct queue *queues;
    uint64_t waiting_count;
};

struct feed *feed_create(struct timeline *timeline, unsigned cpu_count)
{
    struct feed *feed = g_new(struct feed, 1);
    *feed = (struct feed){
        .timeline = timeline, .cpu_count = cpu_count, .queues = g_new0(struct queue, cpu_count)};
    for (unsigned cpu = 0; cpu < cpu_count; cpu++)
        feed->queues[cpu].spans = g_array_new(false, false, sizeof(struct span));
    return feed;
}

void feed_destroy(struct feed *feed)
{
    for (unsigned cpu = 0; cpu < feed->cpu_count; cpu++)
        g_array_unref(feed->queues[cpu].spans);
    g_free(feed->queues);
    g_free(feed);
}

static unsigned find_earliest(const struct feed *feed)
{
    unsigned earliest = 0;
    for (unsigned cpu = 1; cpu < feed->cpu_count; cpu++) {
        if (feed->queues[cpu].next_ns < feed->queues[earliest].next_ns)
            earliest = cpu;
    }
    return earliest;
}

/* Returns how many items it added: about a page, unless the time line has fewer. */
static uint64_t add_some(struct feed *feed, unsigned cpu, int64_t complete_ns)
{
    struct queue *queue = &feed->queues[cpu];
    uint64_t begin_index = queue->end_index;
    while (queue->next_ns < complete_ns && queue->end_index - begin_index < ITEM_PAGE_LENGTH) {
        struct span span = timeline_take(feed->timeline, cpu);
        g_array_append_val(queue->spans, span);
        queue->end_index = span.end_index;
        queue->next_ns = timeline_next_time(feed->timeline, cpu);
    }
    return queue->end_index - begin_index;
}

int64_t feed_refill(struct feed *feed, int64_t complete_ns)
{
    feed->waiting_count = 0;
    for (unsigned cpu = 0; cpu < feed->cpu_count; cpu++) {
        struct queue *queue = &feed->queues[cpu];
        g_array_remove_range(queue->spans, 0, queue->taken_count);
        queue->taken_count = 0;
        timeline_release(feed->timeline, cpu, queue->used_index);
        queue->next_ns = timeline_next_time(feed->timeline, cpu);
        feed->waiting_count += queue->end_index - queue->used_index;
    }
    /* The earliest go first, so that a long backlog comes out of the spool a batch at a time. */
    uint64_t limit = 2 * FEED_BATCH_ITEMS + (uint64_t)feed->cpu_count * ITEM_PAGE_LENGTH;
    for (uint64_t added = 0;;) {
        unsigned cpu = find_earliest(feed);
        if (feed->queues[cpu].next_ns >= complete_ns || added > limit)
            return MIN(feed->queues[cpu].next_ns, complete_ns);
        added += add_some(feed, cpu, complete_ns);
    }
}

bool feed_is_crowded(const struct feed *feed)
{
    return feed->waiting_count > CROWD_ITEMS;
}

bool feed_take(struct feed *feed, unsigned cpu, struct span *span)
{
    struct queue *queue = &feed->queues[cpu];
    const struct span *next = feed_peek(feed, cpu, 0);
    queue->used_index = span->end_index;
    if (!next)
        return false;
    *span = *next;
    queue->taken_count++;
    return true;
}

const struct span *feed_peek(const struct feed *feed, unsigned cpu, size_t skipped)
{
    const struct queue *queue = &feed->queues[cpu];
    size_t index = queue->taken_count + skipped;
    return index < queue->spans->len ? &g_array_index(queue->spans, struct span, index) : NULL;
}
