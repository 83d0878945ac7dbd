/*
 * What the parts of the translator share. A lane is one CPU's way through its items. Most items
 * concern no other CPU, so a lane runs ahead through those. It stops at each that concerns a
 * thread, and these are taken in the order of time.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_LANES_H
#define CONTRAIL_IMPORT_RTEMS_LANES_H

#include "import/code_cache.h"
#include "import/rtems/threads.h"
#include "import/rtems/translator.h"

enum action {
    ACTION_UNDECIDED,
    ACTION_WORD,
    ACTION_CODE,
    ACTION_FUNCTION,
    ACTION_STOP,
};

struct event_plan {
    struct word_class class; /* Its size is 0 until the class is declared. */
    enum action action;
    enum rtems_meaning meaning;
};

struct lane {
    struct span span;
    int64_t time_ns; /* Of its last event. */
    int64_t stop_ns; /* Of the item that it has stopped at. TIMELINE_END if it has run out. */
    unsigned cpu;
    bool is_switching;
    struct packet_stream *stream;
    struct thread *running;           /* NULL if that is not known. */
    const struct thread_label *label; /* Of that. */
    struct thread_label idle;
};

struct translator {
    struct event_plan plans[RTEMS_EVENT_COUNT];
    struct lane *lanes;
    unsigned cpu_count;
    struct timeline *timeline;
    struct vocabulary *vocabulary;
    struct threads *threads;
    struct code_cache *codes;
    const struct rtems_head *head;
    const struct event_names *event_names;
    struct thread_label unknown;

    /* A tournament of the lanes: the time since `base_ns` above the CPU, the winner at [1]. */
    uint64_t *tree;
    int64_t base_ns;

    int64_t complete_ns;
    int64_t written_ns;
    uint64_t marked_count;
    uint64_t merged_count; /* Items that did not become events of their own. */
    struct translation_summary summary;
};

/* Writes the lane's events up to its next stop, and enters that in the tournament. */
void lane_advance(struct translator *translator, struct lane *lane);

void lane_declare_plain(struct translator *translator, unsigned number);

/* Writes an item as an event with `data`, at the lane's time. */
static inline void lane_write_plain(struct translator *translator, struct lane *lane,
                                    const struct item *item)
{
    const struct word_class *class = &translator->plans[rtems_event_number(item->word)].class;
    if (G_UNLIKELY(class->size == 0))
        lane_declare_plain(translator, rtems_event_number(item->word));
    uint8_t *at = packet_stream_begin_event(lane->stream, class->id, (uint64_t)lane->time_ns,
                                            sizeof item->data);
    packet_stream_end_event(lane->stream, word_class_store(class, at, item->data));
}

static inline enum rtems_meaning lane_meaning(const struct translator *translator,
                                              const struct item *item)
{
    return translator->plans[rtems_event_number(item->word)].meaning;
}

/* Whether the lane's next item means this, with no gap before it. */
static inline bool lane_is_at(struct translator *translator, struct lane *lane,
                              enum rtems_meaning meaning)
{
    struct span *span = &lane->span;
    if (G_UNLIKELY(span->at == span->end) &&
        (!timeline_take(translator->timeline, lane->cpu, span->end_index, span) ||
         (span->starts_stretch && span->start.is_after_gap)))
        return false;
    return !(span->starts_stretch && span->start.is_after_gap) &&
           lane_meaning(translator, span->at) == meaning;
}

/* Takes the item that the lane has stopped at. False if that must wait for later items. */
bool scheduling_take_stop(struct translator *translator, struct lane *lane);

#endif
