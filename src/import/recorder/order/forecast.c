#include "import/recorder/order/forecast.h"

#include "import/recorder/wire/frames.h"
#include "os/file.h"

enum {
    BLOCK_SIZE = 128 * 1024
};

struct ring_forecast {
    uint64_t events_lost;
    uint64_t events_sent;
    bool has_loss;
    uint64_t loss_cycles; /* Of the latest packet that follows one, in any boot. */
};

struct forecast {
    bool is_blind;
    bool has_break;
    bool is_open; /* There has been a packet since the last end mark. */
    uint32_t next_sequence;
    char *path; /* Until it has been read. */
    struct wire_packets packets;
    GArray *rings;
};

struct forecast *forecast_create(void)
{
    struct forecast *forecast = g_new(struct forecast, 1);
    *forecast = (struct forecast){.rings = g_array_new(false, true, sizeof(struct ring_forecast))};
    wire_packets_init(&forecast->packets);
    return forecast;
}

struct forecast *forecast_create_for_frames(const char *path)
{
    struct forecast *forecast = forecast_create();
    forecast->is_blind = true;
    forecast->path = g_strdup(path);
    return forecast;
}

void forecast_destroy(struct forecast *forecast)
{
    g_free(forecast->path);
    wire_packets_deinit(&forecast->packets);
    g_array_unref(forecast->rings);
    g_free(forecast);
}

void forecast_add_packet(struct forecast *forecast, const struct contrail_packet *header)
{
    if (header->ring >= RING_LIMIT)
        return;
    if (header->ring >= forecast->rings->len)
        g_array_set_size(forecast->rings, header->ring + 1);
    struct ring_forecast *ring =
        &g_array_index(forecast->rings, struct ring_forecast, header->ring);
    if (header->events_lost != ring->events_lost || header->events_before != ring->events_sent) {
        ring->has_loss = true;
        ring->loss_cycles = MAX(ring->loss_cycles, header->begin_cycles);
    }
    ring->events_lost = header->events_lost;
    ring->events_sent = header->events_before + header->event_count;
}

static bool take_frame(void *context, const struct wire_frame *frame, G_GNUC_UNUSED GError **error)
{
    struct forecast *forecast = context;
    forecast->has_break |=
        !frame->is_intact || (forecast->is_open && frame->sequence != forecast->next_sequence);
    forecast->next_sequence = frame->sequence + 1;
    forecast->is_open &= frame->type != CONTRAIL_FRAME_END;
    if (!frame_read_packets(frame, &forecast->packets))
        return true;
    const GArray *list = forecast->packets.list;
    for (guint i = 0; i < list->len; i++)
        forecast_add_packet(forecast, &g_array_index(list, struct wire_packet, i).header);
    forecast->is_open = true;
    return true;
}

void forecast_read_file(struct forecast *forecast)
{
    g_autofree char *path = g_steal_pointer(&forecast->path);
    AUTO_FD fd = path ? file_open(path, NULL, NULL) : -1;
    if (fd < 0)
        return;
    AUTO(frame_finder) finder = frame_finder_create(take_frame, forecast);
    g_autofree uint8_t *block = g_malloc(BLOCK_SIZE);
    gssize size;
    while ((size = file_read(fd, block, BLOCK_SIZE)) > 0)
        frame_finder_write(finder, block, (size_t)size, NULL);
    frame_finder_finish(finder, NULL);
    forecast->is_blind = size < 0;
}

bool forecast_expects_loss(const struct forecast *forecast, size_t ring, uint64_t cycles)
{
    if (forecast->is_blind || ring >= forecast->rings->len)
        return forecast->is_blind;
    const struct ring_forecast *known = &g_array_index(forecast->rings, struct ring_forecast, ring);
    return known->has_loss && known->loss_cycles >= cycles;
}

void forecast_add_break(struct forecast *forecast)
{
    forecast->has_break = true;
}

bool forecast_expects_break(const struct forecast *forecast)
{
    return forecast->has_break || forecast->is_open;
}
