/* The packed history in a target's memory. */
#ifndef CONTRAIL_IMPORT_RECORDER_ORDER_MEMORY_HISTORY_H
#define CONTRAIL_IMPORT_RECORDER_ORDER_MEMORY_HISTORY_H

#include "import/recorder/order/memory.h"

struct memory_history {
    /*
     * Of struct wire_packet, by ring and then in order. `events_before` counts all that the ring
     * was given before, whatever became of them, and `events_lost` is 0.
     */
    GArray *packets;
    GPtrArray *records; /* What they borrow. */
};

/* Says where it lies. The count is 0 if there is none. */
struct contrail_packed_history memory_find_history(const struct memory *memory,
                                                   const struct contrail_anchor *anchor);

/* Reports the blocks that are damaged or missing, and leaves them out. */
struct memory_history *memory_history_create(const struct memory *memory,
                                             const struct contrail_anchor *anchor,
                                             struct report *report, const char *name);
void memory_history_destroy(struct memory_history *history);

#endif
