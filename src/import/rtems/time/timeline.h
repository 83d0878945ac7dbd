/*
 * Gives items their time. They go in chunk by chunk, in the order of the stream, and come out CPU
 * by CPU, in stretches that each have a map from counter to uptime. docs/events.md says what
 * is assumed and what is guessed.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_TIMELINE_H
#define CONTRAIL_IMPORT_RTEMS_TIME_TIMELINE_H

#include "import/rtems/frame/format.h"
#include "import/rtems/time/stretch.h"

/* Every item before `time_ns` can be taken now. At last that is TIMELINE_END. */
typedef void timeline_progress(void *context, int64_t time_ns);

/* A failure of the spool, or a recording that is too long, sets `*error`. */
struct timeline *timeline_create(const struct rtems_format *format, timeline_progress *progress,
                                 void *context, GError **error);
void timeline_destroy(struct timeline *timeline);

/* A chunk is all that a CPU had when it was drained. A fetch may instead go on with the last. */
void timeline_begin_chunk(struct timeline *timeline, unsigned cpu);
void timeline_begin_fetch(struct timeline *timeline, unsigned cpu);
void timeline_add_items(struct timeline *timeline, const uint8_t *items, size_t count);
void timeline_add_loss(struct timeline *timeline, uint64_t count);
/* About so many items were unreadable here: of the present chunk, or else of any CPU. */
void timeline_add_damage(struct timeline *timeline, uint64_t count, bool is_same_chunk);
/* `is_whole` says that the last chunk is, if it ends a dump. */
void timeline_finish(struct timeline *timeline, bool is_whole);

/* How many stretches of this CPU's follow damage, with those that are yet to come. */
uint64_t timeline_damage_count(const struct timeline *timeline, unsigned cpu);

/* How many items have their time and have not been taken. */
uint64_t timeline_placed_count(const struct timeline *timeline);

/* How many have not been taken, with or without their time. */
uint64_t timeline_held_count(const struct timeline *timeline);

/* The time of a CPU's next such item, or TIMELINE_END. */
int64_t timeline_next_time(struct timeline *timeline, unsigned cpu);

/* The span that begins with that item. It lasts until its items are released. */
struct item_span timeline_take(struct timeline *timeline, unsigned cpu);
void timeline_release(struct timeline *timeline, unsigned cpu, uint64_t end_index);

/* A look at the first drain from item `index` on, with no times, borrowed until the next. */
bool timeline_peek_first_drain(struct timeline *timeline, unsigned cpu, uint64_t index,
                               struct item_span *span);

/* After the finish: the gap that no item follows, if any, and the time of the CPU's last drain. */
struct stretch_start timeline_end(const struct timeline *timeline, unsigned cpu);

/* Places where items had times that cannot be. */
uint64_t timeline_contradiction_count(const struct timeline *timeline);

bool timeline_has_uptime(const struct timeline *timeline);

/* A number that differs from one run of a target to the next. */
uint64_t timeline_fingerprint(const struct timeline *timeline);

#endif
