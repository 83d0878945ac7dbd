#include "read/read_ahead.h"

#define STRETCH_COUNT 4
#define MAX_STRETCH_BITS (8 << 20)

struct read_ahead {
    struct reader *reader;
    GThread *thread;
    GAsyncQueue *empty;
    GAsyncQueue *full;
    struct stretch *lent;
    GError *error;
    bool has_had_time; /* In this recording. */
    struct stretch stretches[STRETCH_COUNT];
};

static void fill(struct read_ahead *ahead, struct stretch *stretch)
{
    struct reader *reader = ahead->reader;
    reader_begin_batch(reader, &stretch->batch);
    g_clear_pointer(&stretch->first_losses, g_array_unref);
    size_t count = 0;
    enum read_status status = READ_EVENT;
    for (; count < STRETCH_EVENTS && stretch->batch.size_bits < MAX_STRETCH_BITS; count++) {
        status = reader_next(reader, &stretch->events[count], &ahead->error);
        if (G_UNLIKELY(status != READ_EVENT))
            break;
        if (G_UNLIKELY(!ahead->has_had_time) && event_has_time(&stretch->events[count])) {
            ahead->has_had_time = true;
            stretch->first_losses = reader_list_first_losses(reader);
        }
    }
    stretch->count = count;
    stretch->status = status;
    stretch->loss = *reader_loss(reader);
    ahead->has_had_time &= status != READ_RECORDING;
}

static void *read_all(void *context)
{
    struct read_ahead *ahead = context;
    for (bool is_last = false; !is_last;) {
        struct stretch *stretch = g_async_queue_pop(ahead->empty);
        fill(ahead, stretch);
        is_last = stretch->status >= READ_END;
        g_async_queue_push(ahead->full, stretch);
    }
    return NULL;
}

struct read_ahead *read_ahead_create(struct reader *reader)
{
    g_assert(!reader_is_live(reader));
    struct read_ahead *ahead = g_new0(struct read_ahead, 1);
    ahead->reader = reader;
    ahead->empty = g_async_queue_new();
    ahead->full = g_async_queue_new();
    for (size_t i = 0; i < STRETCH_COUNT; i++)
        g_async_queue_push(ahead->empty, &ahead->stretches[i]);
    ahead->thread = g_thread_new("read ahead", read_all, ahead);
    return ahead;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
    g_thread_join(ahead->thread);
    for (size_t i = 0; i < STRETCH_COUNT; i++) {
        event_batch_deinit(&ahead->stretches[i].batch);
        g_clear_pointer(&ahead->stretches[i].first_losses, g_array_unref);
    }
    g_async_queue_unref(ahead->empty);
    g_async_queue_unref(ahead->full);
    g_free(ahead);
}

const struct stretch *read_ahead_next(struct read_ahead *ahead, GError **error)
{
    if (ahead->lent)
        g_async_queue_push(ahead->empty, ahead->lent);
    ahead->lent = g_async_queue_pop(ahead->full);
    if (ahead->lent->status == READ_FAILED)
        g_propagate_error(error, ahead->error);
    return ahead->lent;
}
