#include "import/rtems/translate/feed.h"

#include "base/merge.h"

enum {
    CROWD_ITEMS = 768 * 1024
};

struct span_queue {
    GArray *spans;
    guint taken_count;
    uint64_t used_index; /* The items before it are done with. */
    uint64_t end_index;
};

struct span_feed {
    struct timeline *timeline;
    unsigned cpu_count;
    struct span_queue *queues;
    struct merge merge; /* Of the CPUs, by their next items on the time line. */
    uint64_t waiting_count;
};

struct delivery {
    unsigned cpu;
    struct item_span span;
};

struct span_batch {
    GArray *deliveries;
    int64_t complete_ns;
    uint64_t used_indexes[]; /* Of each CPU, once the batch is closed. */
};

struct span_feed *feed_create(struct timeline *timeline, unsigned cpu_count)
{
    struct span_feed *feed = g_new(struct span_feed, 1);
    *feed = (struct span_feed){.timeline = timeline,
                               .cpu_count = cpu_count,
                               .queues = g_new0(struct span_queue, cpu_count)};
    for (unsigned cpu = 0; cpu < cpu_count; cpu++)
        feed->queues[cpu].spans = g_array_new(false, false, sizeof(struct item_span));
    merge_resize(&feed->merge, cpu_count);
    return feed;
}

void feed_destroy(struct span_feed *feed)
{
    for (unsigned cpu = 0; cpu < feed->cpu_count; cpu++)
        g_array_unref(feed->queues[cpu].spans);
    g_free(feed->queues);
    merge_deinit(&feed->merge);
    g_free(feed);
}

/* Returns how many items it added: about a page, unless the time line has fewer. */
static uint64_t gather_some(struct timeline *timeline, struct span_batch *batch, unsigned cpu,
                            int64_t *next_ns)
{
    uint64_t count = 0;
    while (*next_ns < batch->complete_ns && count < ITEM_PAGE_LENGTH) {
        struct delivery delivery = {cpu, timeline_take(timeline, cpu)};
        g_array_append_val(batch->deliveries, delivery);
        count += (uint64_t)(delivery.span.end - delivery.span.at);
        *next_ns = timeline_next_time(timeline, cpu);
    }
    return count;
}

struct span_batch *feed_gather(struct span_feed *feed, int64_t complete_ns)
{
    struct span_batch *batch =
        g_malloc(sizeof *batch + feed->cpu_count * sizeof *batch->used_indexes);
    batch->deliveries = g_array_new(false, false, sizeof(struct delivery));
    batch->complete_ns = complete_ns;
    for (unsigned cpu = 0; cpu < feed->cpu_count; cpu++)
        feed->merge.times[cpu] = timeline_next_time(feed->timeline, cpu);
    merge_rebuild(&feed->merge);

    /* The earliest go first, so that a long backlog comes out of the spool a batch at a time. */
    uint64_t limit = 2 * FEED_BATCH_ITEMS + (uint64_t)feed->cpu_count * ITEM_PAGE_LENGTH;
    for (uint64_t count = 0;;) {
        unsigned cpu = (unsigned)merge_first(&feed->merge);
        int64_t next_ns = merge_first_time(&feed->merge);
        if (next_ns >= complete_ns || count > limit) {
            batch->complete_ns = MIN(next_ns, complete_ns);
            return batch;
        }
        count += gather_some(feed->timeline, batch, cpu, &next_ns);
        merge_set(&feed->merge, cpu, next_ns);
    }
}

void feed_release(struct span_feed *feed, struct span_batch *batch)
{
    for (unsigned cpu = 0; cpu < feed->cpu_count; cpu++)
        timeline_release(feed->timeline, cpu, batch->used_indexes[cpu]);
    g_array_unref(batch->deliveries);
    g_free(batch);
}

int64_t batch_complete_ns(const struct span_batch *batch)
{
    return batch->complete_ns;
}

void feed_open(struct span_feed *feed, const struct span_batch *batch)
{
    for (guint i = 0; i < batch->deliveries->len; i++) {
        const struct delivery *delivery = &g_array_index(batch->deliveries, struct delivery, i);
        struct span_queue *queue = &feed->queues[delivery->cpu];
        g_array_append_val(queue->spans, delivery->span);
        queue->end_index = delivery->span.end_index;
    }
}

void feed_close(struct span_feed *feed, struct span_batch *batch)
{
    feed->waiting_count = 0;
    for (unsigned cpu = 0; cpu < feed->cpu_count; cpu++) {
        struct span_queue *queue = &feed->queues[cpu];
        g_array_remove_range(queue->spans, 0, queue->taken_count);
        queue->taken_count = 0;
        batch->used_indexes[cpu] = queue->used_index;
        feed->waiting_count += queue->end_index - queue->used_index;
    }
}

bool feed_is_crowded(const struct span_feed *feed)
{
    return feed->waiting_count > CROWD_ITEMS;
}

bool feed_take(struct span_feed *feed, unsigned cpu, struct item_span *span)
{
    struct span_queue *queue = &feed->queues[cpu];
    const struct item_span *next = feed_peek(feed, cpu, 0);
    queue->used_index = span->end_index;
    if (!next)
        return false;
    *span = *next;
    queue->taken_count++;
    return true;
}

const struct item_span *feed_peek(const struct span_feed *feed, unsigned cpu, size_t skipped)
{
    const struct span_queue *queue = &feed->queues[cpu];
    size_t index = queue->taken_count + skipped;
    return index < queue->spans->len ? &g_array_index(queue->spans, struct item_span, index) : NULL;
}
