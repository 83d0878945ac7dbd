/*
 * The one state machine over the scheduling vocabulary. It reads events and tells its observers of
 * finished intervals, so that figures, timelines and exporters need track nothing themselves.
 *
 *     AUTO(tracker) tracker = tracker_create(filter, load_map);
 *     tracker_add_observer(tracker, &mine.observer);
 *     tracker_run(tracker, reader, &error);
 *
 * A gap is a loss, damage or doubtful time. No interval spans one: what is open on its CPU, or
 * could have run there, is cut short, and stays unknown until an event says more.
 */
#ifndef CONTRAIL_ANALYSIS_TRACKER_H
#define CONTRAIL_ANALYSIS_TRACKER_H

#include "analysis/model.h"
#include "read/filter.h"
#include "symbols/load_map.h"

/*
 * The filter's times narrow all that observers hear of, and its names and conditions the events.
 * Its CPUs narrow all but states, slices, wake-ups and gaps: for those, look at `cpu->is_shown`.
 * The load map names functions and may be NULL. Both are borrowed.
 */
struct tracker *tracker_create(struct filter *filter, struct load_map *load_map);
void tracker_destroy(struct tracker *tracker);
DEFINE_AUTO(tracker)

/* For the reader's options, if neither the filter nor an observer reads fields. */
bool tracker_needs_values(void *context, const struct event_plan *plan);

/* Whether events of the class are routine, and so never reach notable_event(). */
bool tracker_finds_routine(const struct event_plan *plan);

/* Whether the class is of the vocabulary, so that observers hear of it in other ways too. */
bool tracker_retells(const struct event_plan *plan);

bool tracker_finds_counter(const struct event_plan *plan);

void tracker_add_observer(struct tracker *tracker, struct observer *observer);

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

/* The bits of enum evidence so far. */
unsigned tracker_evidence(const struct tracker *tracker);

/* Whether the trace comes from stock RTEMS recording, which says less than it could. */
bool tracker_is_stock_rtems(const struct tracker *tracker);

int64_t tracker_now_ns(const struct tracker *tracker);

/* The end of the latest gap on any CPU. It may lie ahead. */
int64_t tracker_clear_ns(const struct tracker *tracker);

/* The thread's unfinished state, up to now. */
struct state tracker_current_state(const struct tracker *tracker, const struct thread *thread);

#endif
