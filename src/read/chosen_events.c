#include "read/chosen_events.h"

#define BATCH_BITS (8 * 256 * 1024)

static enum read_status read_all(struct chosen_events *chosen, struct event *events, size_t *count,
                                 GError **error)
{
    *count = CHOSEN_EVENTS_MAX;
    enum read_status status =
        reader_fill_batch(chosen->reader, events, NULL, count, BATCH_BITS, error);
    /* The filter keeps the time of the recording's first event. */
    if (*count > 0)
        filter_accepts(chosen->filter, events);
    return status;
}

enum read_status chosen_events_read(struct chosen_events *chosen, struct event_batch *batch,
                                    struct event *events, size_t *count, GError **error)
{
    bool follows_loads = chosen->load_map && load_map_follows_events(chosen->load_map);
    bool is_filtering = !filter_is_empty(chosen->filter);
    reader_begin_batch(chosen->reader, batch);
    if (!is_filtering && !follows_loads)
        return read_all(chosen, events, count, error);
    *count = 0;
    for (size_t i = 0; i < CHOSEN_EVENTS_MAX && batch->size_bits < BATCH_BITS; i++) {
        struct event *event = &events[*count];
        enum read_status status = reader_next(chosen->reader, event, error);
        if (status != READ_EVENT)
            return status;
        /* An empty filter still needs a recording's first event. A load map rules out seeking. */
        *count += (!is_filtering && i > 0) ||
                  filter_steer(chosen->filter, chosen->reader, event, !follows_loads);
        if (follows_loads && load_map_is_changed_by(chosen->load_map, event)) {
            chosen->map_change = event;
            break;
        }
    }
    return READ_EVENT;
}
