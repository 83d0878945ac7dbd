/*
 * Version 9 sends straight from the ring while the target goes on writing to it, so the oldest
 * items of a chunk may have been replaced by newer ones. This stage holds each chunk until its
 * CPU's next, drops what was replaced, and counts all loss from the rings' tails and heads.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_RING_REPAIR_H
#define CONTRAIL_IMPORT_RTEMS_TIME_RING_REPAIR_H

#include "import/rtems/time/timeline.h"

struct ring_repair *ring_repair_create(const struct rtems_format *format,
                                       struct timeline *timeline);
void ring_repair_destroy(struct ring_repair *repair);

void ring_repair_begin_chunk(struct ring_repair *repair, unsigned cpu, uint32_t tail,
                             uint32_t head);

/* Items that belong to no such chunk go straight on to the time line. */
void ring_repair_add_items(struct ring_repair *repair, const uint8_t *items, size_t count);

bool ring_repair_is_chunk_whole(const struct ring_repair *repair);

void ring_repair_release_all(struct ring_repair *repair);

#endif
