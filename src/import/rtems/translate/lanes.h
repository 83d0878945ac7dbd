/*
 * What the parts of the translator share. A lane is one CPU's way through its items. Most items
 * concern no other CPU, so a lane runs ahead through those. It stops at each that concerns a
 * thread, and at each gap, and these are taken in the order of time.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TRANSLATE_LANES_H
#define CONTRAIL_IMPORT_RTEMS_TRANSLATE_LANES_H

#include "base/merge.h"
#include "import/code_cache.h"
#include "import/rtems/translate/feed.h"
#include "import/rtems/translate/summary.h"
#include "import/rtems/translate/threads.h"
#include "vocab/own_events.h"

/* A migrating thread can start on its new CPU this long before it is seen to leave the old. */
enum {
    MIGRATION_NS = 10 * 1000 * 1000
};

/* How the quick loop can write an event. */
enum shortcut {
    SHORTCUT_NONE,
    SHORTCUT_WORD,
    SHORTCUT_SWITCH,
    SHORTCUT_FUNCTION,
    SHORTCUT_CODE,
};

struct item_plan {
    struct word_class class; /* Its size is 0 until the class is declared. */
    enum shortcut shortcut;
    enum rtems_meaning meaning;
};

struct rtems_lane {
    struct item_span span;
    int64_t time_ns; /* Of its last event. */
    int64_t stop_ns; /* Of the item that it has stopped at. TIMELINE_END if it has run out. */
    uint64_t damage_count;
    unsigned cpu;
    bool is_switching; /* It waits for another lane to give up a thread. */
    bool is_swapping;  /* And that lane waits for this one. */
    struct packet_stream *stream;
    struct packet_stream *call_stream; /* In ust/, from its first function call on. */
    struct rtems_thread *running;      /* NULL if that is not known. */
    const struct thread_label *label;  /* Of that. */
    struct thread_label idle;
};

struct translator {
    struct item_plan plans[RTEMS_EVENT_COUNT];
    struct rtems_lane *lanes;
    unsigned cpu_count;
    struct span_feed *feed;
    struct vocabulary *vocabulary;
    struct threads *threads;
    struct code_cache *codes;
    const struct rtems_head *head;
    const struct event_names *event_names;
    struct thread_label unknown;

    struct merge merge; /* Of the lanes, by their stops. */
    int64_t complete_ns;
    int64_t written_ns;
    bool is_distrusted;
    unsigned stack_event; /* The numbers of the items that follow THREAD_SWITCH_OUT. */
    unsigned switch_in_event;
    uint64_t merged_count; /* Items that did not become events of their own. */
    struct translation_summary summary;
};

/* Takes the stops of all lanes in the order of time. Returns how far it got. */
int64_t lanes_run_until(struct translator *translator, int64_t limit_ns);

/* Writes the lane's events up to its next stop, and enters that in the merge. */
void lane_advance(struct translator *translator, struct rtems_lane *lane);

/* Writes an item as an event with `data`, at the lane's time. */
void lane_write_plain(struct translator *translator, struct rtems_lane *lane,
                      const struct rtems_item *item);

/* After the lane's last event, for the gap that ends at `end`. */
void lane_begin_gap(struct translator *translator, struct rtems_lane *lane,
                    const struct stretch_start *end);

static inline struct moment lane_moment(const struct translator *translator,
                                        const struct rtems_lane *lane)
{
    return (struct moment){translator->vocabulary, lane->cpu, (uint64_t)lane->time_ns, lane->label};
}

static inline const struct thread_label *lane_label(const struct rtems_lane *lane,
                                                    const struct rtems_thread *thread)
{
    return thread->is_idle ? &lane->idle : &thread->label;
}

static inline void lane_set_running(struct rtems_lane *lane, struct rtems_thread *thread)
{
    lane->running = thread;
    lane->label = lane_label(lane, thread);
    thread->running_on = lane;
}

static inline void lane_note_leaving(const struct rtems_lane *lane, struct rtems_thread *thread,
                                     int64_t time_ns)
{
    thread->running_on = thread->running_on == lane ? NULL : thread->running_on;
    thread->last_on = lane;
    thread->seen_ns = time_ns;
}

/* Stock RTEMS does not say why a thread stopped, but a ready one never gives way to idle. */
static inline enum prev_state state_of_living(const struct rtems_thread *previous,
                                              const struct rtems_thread *next)
{
    return next->is_idle > previous->is_idle ? THREAD_BLOCKED : THREAD_WAITING_UNKNOWN;
}

static inline enum rtems_meaning lane_meaning(const struct translator *translator,
                                              const struct rtems_item *item)
{
    return translator->plans[rtems_event_number(item->word)].meaning;
}

static inline bool lane_is_at_gap(const struct rtems_lane *lane)
{
    return lane->span.starts_stretch && lane->span.start.is_after_gap;
}

/* Whether the lane's next item means this, with no gap before it. */
static inline bool lane_is_at(struct translator *translator, struct rtems_lane *lane,
                              enum rtems_meaning meaning)
{
    struct item_span *span = &lane->span;
    if (span->at == span->end && !feed_take(translator->feed, lane->cpu, span))
        return false;
    return !lane_is_at_gap(lane) && lane_meaning(translator, span->at) == meaning;
}

/* Takes the item that the lane has stopped at. False if that must wait for later items. */
bool scheduling_take_stop(struct translator *translator, struct rtems_lane *lane);

#endif
