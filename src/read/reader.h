/*
 * The events of any input, in time order: CTF directories, recordings and live sources.
 *
 *     AUTO(reader) reader = reader_create(inputs, &options, &report, &error);
 *     while ((status = reader_next(reader, &event, &error)) < READ_END)
 *         if (status == READ_EVENT)
 *             ...
 *
 * Look fields up with event_plan_find() once for each `event.plan->index`, and read them with
 * event_value(). Plans, schemas and origins last as long as the reader.
 */
#ifndef CONTRAIL_READ_READER_H
#define CONTRAIL_READ_READER_H

#include "read/burst.h"
#include "read/loss.h"
#include "read/reader_options.h"

enum read_status {
    READ_EVENT,
    READ_LOSS,      /* See reader_loss(). It comes after the stream's last event before the gap. */
    READ_RECORDING, /* A new time line begins, such as a boot. One comes before the first event. */
    READ_IDLE,      /* The next call waits for live input, so this is the time to flush. */
    READ_END,
    READ_FAILED,
};

/* `inputs` ends with NULL. Several must all be directories. Damage goes to the report. */
struct reader *reader_create(const char *const *inputs, const struct reader_options *options,
                             struct report *report, GError **error);
void reader_destroy(struct reader *reader);
DEFINE_AUTO(reader)

/* The event is borrowed until the next call, unless a batch holds it. */
enum read_status reader_next(struct reader *reader, struct event *event, GError **error);

/* After READ_IDLE, does the waiting, so that the next call does not. */
bool reader_wait(struct reader *reader, GError **error);

const struct loss *reader_loss(const struct reader *reader);
bool reader_is_live(const struct reader *reader);

/* Of live input: at least so many records have come, and wait for the target to send more. */
uint64_t reader_held_records(const struct reader *reader);

/* The `struct stream_origin` of each stream so far, by its index. */
const GPtrArray *reader_origins(const struct reader *reader);

/* Each `struct boot` so far, by its index. */
const GPtrArray *reader_boots(const struct reader *reader);

/* Each `struct trace_directory` that was found. Empty for other input. */
const GPtrArray *reader_directories(const struct reader *reader);

/*
 * After a recording's first event: the losses that other streams begin with, still to come. For an
 * imported stream that has had no packet yet, the edge's `end_ns` is INT64_MAX.
 */
GArray *reader_list_first_losses(const struct reader *reader);

/* In this recording, steps over packets that end before the time. Earlier events may still come. */
void reader_seek(struct reader *reader, int64_t time_ns);

/* Leaves the rest of this recording unread. A link to a target, which never ends, ends there. */
void reader_end_recording(struct reader *reader);

/* Drops what the batch held. It will hold the events that are read until the next call. */
void reader_begin_batch(struct reader *reader, struct event_batch *batch);
/*
 * As reader_next(), until it gives no event or the batch has `*count` more or `max_bits` in all.
 * Sets `*count` to the number read. `places`, unless NULL, gets where each lies in its packet.
 */
enum read_status reader_fill_batch(struct reader *reader, struct event *events,
                                   const uint8_t **places, size_t *count, uint64_t max_bits,
                                   GError **error);

/* For a caller that needs no order. Before any reading, the feed of directories, or else NULL. */
const struct feed *reader_directory_feed(const struct reader *reader);
/* After READ_EVENT, takes more of one packet's events, if any are at hand. */
const struct placed_event *reader_take_burst(struct reader *reader, size_t *count);

#endif
