/*
 * One boot of a target, from the end of the stream's head on. Its items flow through the ring
 * repair (version 9 only), the time line and the translator into the vocabulary.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_RECORDING_H
#define CONTRAIL_IMPORT_RTEMS_RECORDING_H

#include "import/rtems/frame/head.h"

/* Borrows all its arguments. */
struct rtems_recording *recording_create(struct import_context *context, const char *name,
                                         const struct rtems_head *head);
void recording_destroy(struct rtems_recording *recording);

void recording_begin_chunk(struct rtems_recording *recording, unsigned cpu);
void recording_begin_ring_chunk(struct rtems_recording *recording, unsigned cpu, uint32_t tail,
                                uint32_t head);
void recording_add_items(struct rtems_recording *recording, const uint8_t *items, size_t count);
void recording_add_loss(struct rtems_recording *recording, uint64_t count);

/* Damage cost at least this many items, and perhaps whole chunks of other CPUs. */
void recording_skip(struct rtems_recording *recording, uint64_t count, bool is_same_chunk);

/* Whether the last chunk announced more items than it has had. */
bool recording_expects_items(const struct rtems_recording *recording);

/* Before the first item: some are wrong, and it is not known which. */
void recording_distrust(struct rtems_recording *recording);

void recording_flush(struct rtems_recording *recording);

/* Writes all that was held back, and the summary. */
enum recording_end {
    STREAM_ENDS, /* Perhaps in the middle of a chunk: nothing in a stream marks its end. */
    DUMP_ENDS,
    INPUT_IS_CUT,
};

void recording_finish(struct rtems_recording *recording, enum recording_end end);

#endif
