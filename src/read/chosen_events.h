/* Batches of the events that a filter lets through. */
#ifndef CONTRAIL_READ_CHOSEN_EVENTS_H
#define CONTRAIL_READ_CHOSEN_EVENTS_H

#include "read/filter.h"
#include "symbols/load_map.h"

#define CHOSEN_EVENTS_MAX 2048

struct chosen_events {
    struct reader *reader;
    struct filter *filter;
    struct load_map *load_map; /* Optional. */
    /*
     * The last event read, if it loads or unloads an object. The batch ends there. The caller
     * applies it to the map once it has done with the batch, and clears it.
     */
    const struct event *map_change;
};

/* Drops what the batch held, and reads up to CHOSEN_EVENTS_MAX. Returns what ended the batch. */
enum read_status chosen_events_read(struct chosen_events *chosen, struct event_batch *batch,
                                    struct event *events, size_t *count, GError **error);

#endif
