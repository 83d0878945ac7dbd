/*
 * The one state machine over the scheduling vocabulary. It reads events and tells its observers of
 * finished intervals, so that figures, timelines and exporters need track nothing themselves.
 *
 *     AUTO(tracker) tracker = tracker_create(filter, load_map);
 *     tracker_add_observer(tracker, &mine.observer);
 *     tracker_run(tracker, reader, &error);
 *
 * No interval spans a gap. What is open on its CPU, or could have run there, is cut short and stays
 * unknown until an event says more. Observers then hear how long an unseen instance can have been.
 */
#ifndef CONTRAIL_ANALYSIS_TRACKER_TRACKER_H
#define CONTRAIL_ANALYSIS_TRACKER_TRACKER_H

#include "analysis/tracker/observer.h"
#include "read/filter.h"
#include "symbols/load_map.h"

/*
 * The filter's times narrow all that observers hear of, and its names and conditions the events.
 * Its CPUs narrow switches, interrupts and events: for the rest, see `is_shown` and the extents.
 * The load map names functions and may be NULL. Both are borrowed.
 */
struct tracker *tracker_create(struct filter *filter, struct load_map *load_map);
void tracker_destroy(struct tracker *tracker);
DEFINE_AUTO(tracker)

/* Sets what the tracker needs of its reader. */
void tracker_prepare_reader(struct reader_options *options);

/* For the reader's options, if neither the filter nor an observer reads fields. */
bool tracker_needs_values(void *context, const struct event_plan *plan);

/* Whether events of the class are routine, and so never reach notable_event(). */
bool tracker_finds_routine(const struct event_plan *plan);

bool tracker_finds_counter(const struct event_plan *plan);

void tracker_add_observer(struct tracker *tracker, struct observer *observer);

/* Call it when an observer has changed its functions. So it pays for a topic only once it must. */
void tracker_list_listeners(struct tracker *tracker);

/* One observer may join, as the last, only when the trace first shows a wait for a lock. */
void tracker_add_observer_of_locks(struct tracker *tracker, struct observer *observer);

/* Reads to the end of the input. */
bool tracker_run(struct tracker *tracker, struct reader *reader, GError **error);

/* As tracker_run(), but returns READ_IDLE before it would wait for live input. */
enum read_status tracker_advance(struct tracker *tracker, struct reader *reader, GError **error);

/* By index. They grow as the trace is read. */
const GPtrArray *tracker_threads(const struct tracker *tracker);
const GPtrArray *tracker_cpus(const struct tracker *tracker);
const GPtrArray *tracker_interrupts(const struct tracker *tracker);

/* The current recording, or the last. NULL before the first. */
const struct recording_span *tracker_span(const struct tracker *tracker);
int64_t tracker_now_ns(const struct tracker *tracker);

/* An instance that belongs to no CPU, placed against the chosen times. */
struct duration tracker_duration(const struct tracker *tracker, enum extent extent,
                                 int64_t begin_ns, int64_t end_ns);

/* How long the thread's own code has run, up to now. */
int64_t tracker_clock_ns(const struct tracker *tracker, const struct thread *thread);

/* While observers hear of a function's entry as an event. */
const struct function *tracker_called_function(struct tracker *tracker);

/* The thread's unfinished state, up to now. */
struct state tracker_current_state(const struct tracker *tracker, const struct thread *thread);

/* Adds the span's gaps of these aspects to the summary. With a name, those of that name too. */
void span_summarise_gaps(const struct recording_span *span, int64_t end_ns, unsigned aspects,
                         const char *name, struct gap_summary *summary);

/* The aspect that a gap in the class's events belongs to. */
enum aspect aspect_of_event(enum vocab_event event);

#endif
