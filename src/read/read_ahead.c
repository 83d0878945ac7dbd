#include "read/read_ahead.h"

#include "read/conveyor.h"

enum {
    TRAY_COUNT = 8,
    TRAY_EVENTS = 2048,
    TRAY_BITS = 8 * 256 * 1024,
    TRAY_RUNS = 64,
};

struct tray {
    struct event_batch batch;
    size_t run_count;
    struct event_run runs[TRAY_RUNS];
    struct event events[TRAY_EVENTS];
    const uint8_t *places[TRAY_EVENTS];
};

struct read_ahead {
    struct reader *reader;
    GError *error;
    struct tray trays[TRAY_COUNT];
    struct conveyor *conveyor;
    const struct event_run *next_run;
    const struct event_run *end_run;
};

/* Returns whether the recording goes on. */
static bool fill_tray(struct read_ahead *ahead, struct tray *tray)
{
    reader_begin_batch(ahead->reader, &tray->batch);
    struct event_run *run;
    size_t used = 0;
    tray->run_count = 0;
    do {
        run = &tray->runs[tray->run_count++];
        run->events = tray->events + used;
        run->places = tray->places + used;
        run->count = TRAY_EVENTS - used;
        run->status = reader_fill_batch(ahead->reader, tray->events + used, tray->places + used,
                                        &run->count, TRAY_BITS, &ahead->error);
        run->loss = *reader_loss(ahead->reader);
        run->loss.packet = NULL;
        used += run->count;
    } while (run->status == READ_LOSS && tray->run_count < TRAY_RUNS);
    return run->status <= READ_LOSS;
}

static void fill_trays(struct conveyor *conveyor, void *tray, void *ahead)
{
    for (bool goes_on = true; goes_on && tray; tray = conveyor_send(conveyor))
        goes_on = fill_tray(ahead, tray);
}

struct read_ahead *read_ahead_create(struct reader *reader)
{
    g_assert(!reader_is_live(reader));
    /* Zeroing all the trays would take longer than reading a short recording. */
    struct read_ahead *ahead = g_new(struct read_ahead, 1);
    ahead->reader = reader;
    ahead->error = NULL;
    ahead->next_run = ahead->end_run = NULL;
    for (size_t i = 0; i < TRAY_COUNT; i++)
        ahead->trays[i].batch = (struct event_batch){0};
    ahead->conveyor =
        conveyor_create(ahead->trays, TRAY_COUNT, sizeof(struct tray), fill_trays, ahead);
    return ahead;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
    conveyor_destroy(ahead->conveyor);
    for (size_t i = 0; i < TRAY_COUNT; i++)
        event_batch_deinit(&ahead->trays[i].batch);
    g_clear_error(&ahead->error);
    g_free(ahead);
}

const struct event_run *read_ahead_next(struct read_ahead *ahead, GError **error)
{
    if (ahead->next_run == ahead->end_run) {
        const struct tray *tray = conveyor_receive(ahead->conveyor);
        ahead->next_run = tray->runs;
        ahead->end_run = tray->runs + tray->run_count;
    }
    if (ahead->next_run->status == READ_FAILED)
        g_propagate_error(error, g_steal_pointer(&ahead->error));
    return ahead->next_run++;
}
