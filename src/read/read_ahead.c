#include "read/read_ahead.h"

#include "base/pipeline.h"

enum {
    BATCH_COUNT = 8,
    BATCH_EVENTS = 2048,
    BATCH_BITS = 8 * 256 * 1024,
    BATCH_RUNS = 64,
};

struct run_batch {
    struct event_batch held;
    size_t run_count;
    struct event_run runs[BATCH_RUNS];
    struct event events[BATCH_EVENTS];
    const uint8_t *places[BATCH_EVENTS];
};

struct read_ahead {
    /* The thread's. */
    struct reader *reader;
    bool has_ended;
    GError *error;

    struct pipeline *pipeline;
    struct run_batch *current;
    size_t next_run;
    struct run_batch *batches;
};

static void fill_batch(void *job, void *context)
{
    struct read_ahead *ahead = context;
    struct run_batch *batch = job;
    if (ahead->has_ended)
        return;
    reader_begin_batch(ahead->reader, &batch->held);
    struct event_run *run;
    size_t used = 0;
    batch->run_count = 0;
    do {
        run = &batch->runs[batch->run_count++];
        run->events = batch->events + used;
        run->places = batch->places + used;
        run->count = BATCH_EVENTS - used;
        run->status = reader_fill_batch(ahead->reader, batch->events + used, batch->places + used,
                                        &run->count, BATCH_BITS, &ahead->error);
        run->loss = *reader_loss(ahead->reader);
        run->loss.packet = NULL;
        used += run->count;
    } while (run->status == READ_LOSS && batch->run_count < BATCH_RUNS);
    ahead->has_ended = run->status > READ_LOSS;
}

struct read_ahead *read_ahead_create(struct reader *reader)
{
    g_assert(!reader_is_live(reader));
    struct read_ahead *ahead = g_new(struct read_ahead, 1);
    *ahead = (struct read_ahead){
        .reader = reader,
        .pipeline = pipeline_create(fill_batch, ahead, BATCH_COUNT / 2),
        /* Zeroing them would take longer than reading a short recording. */
        .batches = g_new(struct run_batch, BATCH_COUNT),
    };
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        ahead->batches[i].held = (struct event_batch){0};
        pipeline_give(ahead->pipeline, &ahead->batches[i]);
    }
    return ahead;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
    pipeline_destroy(ahead->pipeline);
    for (size_t i = 0; i < BATCH_COUNT; i++)
        event_batch_deinit(&ahead->batches[i].held);
    g_free(ahead->batches);
    g_clear_error(&ahead->error);
    g_free(ahead);
}

const struct event_run *read_ahead_next(struct read_ahead *ahead, GError **error)
{
    if (!ahead->current || ahead->next_run == ahead->current->run_count) {
        if (ahead->current)
            pipeline_give(ahead->pipeline, ahead->current);
        ahead->current = pipeline_take_back(ahead->pipeline, 0);
        ahead->next_run = 0;
    }
    const struct event_run *run = &ahead->current->runs[ahead->next_run++];
    if (run->status == READ_FAILED)
        g_propagate_error(error, g_steal_pointer(&ahead->error));
    return run;
}
