/* The items that concern threads, which come here in the order of time across all CPUs. */
#include "import/rtems/translate/lanes.h"

enum {
    /* How far to look for a terminating thread's return, in time and in items. */
    RETURN_NS = 100 * 1000 * 1000,
    RETURN_ITEM_LIMIT = 16 * 1024,
    SEARCH_STEP_ITEMS = 64,
    /* What the other CPUs log when one shuts the system down. It is not the cause. */
    FATAL_SOURCE_SMP = 10,
    SMP_SHUTDOWN_RESPONSE = 5,
};

enum fate {
    FATE_OPEN,
    FATE_RUNS_AGAIN,
    FATE_ENDS
};

struct fate_search {
    uint32_t id;
    int64_t until_ns;
    int64_t items_left;
    enum fate fate;
};

/* Returns the first item about the thread that tells its fate, or `end`. */
static const struct rtems_item *find_sign(const struct translator *translator,
                                          const struct rtems_item *item,
                                          const struct rtems_item *end, uint64_t id)
{
    for (; item < end; item++) {
        while (end - item > 4 && item[0].data != id && item[1].data != id && item[2].data != id &&
               item[3].data != id)
            item += 4;
        enum rtems_meaning meaning = lane_meaning(translator, item);
        if (item->data == id && (meaning == RTEMS_SWITCH_IN || meaning == RTEMS_THREAD_DELETE ||
                                 meaning == RTEMS_THREAD_CREATE))
            break;
    }
    return item;
}

static void search_lane(struct translator *translator, const struct rtems_lane *lane,
                        struct fate_search *search)
{
    struct item_span span = lane->span;
    for (size_t skipped = 0; search->items_left > 0;) {
        const struct item_span *next =
            span.at < span.end ? &span : feed_peek(translator->feed, lane->cpu, skipped++);
        if (!next || time_map_apply(&next->map, item_ticks(next->at)) > search->until_ns)
            return;
        span = *next;
        const struct rtems_item *end = span.at + MIN(span.end - span.at, SEARCH_STEP_ITEMS);
        search->items_left -= end - span.at;
        span.at = find_sign(translator, span.at, end, search->id);
        int64_t time_ns =
            span.at < end ? time_map_apply(&span.map, item_ticks(span.at)) : TIMELINE_END;
        if (time_ns <= search->until_ns) {
            bool returns = lane_meaning(translator, span.at) == RTEMS_SWITCH_IN;
            search->fate = returns ? FATE_RUNS_AGAIN : FATE_ENDS;
            search->until_ns = time_ns;
            return;
        }
    }
}

/* THREAD_TERMINATE comes while the thread still has work to do, in which it can be preempted. */
static enum fate find_fate(struct translator *translator, const struct rtems_thread *thread,
                           int64_t time_ns)
{
    if (time_ns + RETURN_NS >= translator->complete_ns && !feed_is_crowded(translator->feed))
        return FATE_OPEN;
    struct fate_search search = {.id = thread->id, .items_left = RETURN_ITEM_LIMIT};
    /* A near look first, so that busy CPUs cannot use up the items before a quiet one's turn. */
    for (int64_t window_ns = RETURN_NS / 128; window_ns <= RETURN_NS; window_ns *= 128) {
        search.until_ns = time_ns + window_ns;
        for (unsigned cpu = 0; cpu < translator->cpu_count; cpu++)
            search_lane(translator, &translator->lanes[cpu], &search);
        if (search.fate != FATE_OPEN)
            return search.fate;
    }
    return FATE_ENDS;
}

static void take_switch(struct translator *translator, struct rtems_lane *lane, int64_t time_ns);

/*
 * The hook that records a switch runs after it, so a migrating thread can be seen on its new CPU
 * first. It had left the old one by then, so that switch moves up. Returns when this one may be.
 */
static int64_t wait_for_other_cpu(struct translator *translator, struct rtems_lane *lane,
                                  const struct rtems_thread *thread, int64_t time_ns)
{
    struct rtems_lane *other = thread->running_on;
    if (other->is_switching) { /* CPUs swap threads. Only at one time is none of them on two. */
        lane->is_swapping = true;
        return MAX(time_ns, other->time_ns);
    }
    if (other->stop_ns - time_ns >= MIGRATION_NS ||
        !lane_is_at(translator, other, RTEMS_SWITCH_OUT) || other->span.at->data != thread->id)
        return time_ns;
    lane->is_switching = true;
    take_switch(translator, other, MAX(time_ns - 1, lane->time_ns));
    lane->is_switching = false;
    lane->is_swapping = other->is_swapping;
    lane_advance(translator, other);
    return lane->is_swapping ? thread->seen_ns : MAX(time_ns, thread->seen_ns + 1);
}

static int64_t time_of_arrival(struct translator *translator, struct rtems_lane *lane,
                               const struct rtems_thread *thread, int64_t time_ns)
{
    lane->is_swapping = false;
    if (!thread || thread->is_idle)
        return time_ns;
    if (thread->running_on && thread->running_on != lane)
        return wait_for_other_cpu(translator, lane, thread, time_ns);
    return thread->last_on && thread->last_on != lane ? MAX(time_ns, thread->seen_ns + 1) : time_ns;
}

static void write_switch(struct translator *translator, struct rtems_lane *lane,
                         struct rtems_thread *previous, struct rtems_thread *next)
{
    struct threads *threads = translator->threads;
    if (previous && previous != lane->running && threads_may_have_missed(threads, previous))
        threads_doubt_name(threads, previous, lane->time_ns, false);
    if (threads_may_have_missed(threads, next))
        threads_doubt_name(threads, next, lane->time_ns,
                           lane_is_at(translator, lane, RTEMS_THREAD_BEGIN));

    enum prev_state state = THREAD_WAITING_UNKNOWN;
    if (previous) {
        state = previous->is_dead ? THREAD_DEAD : state_of_living(previous, next);
        lane_note_leaving(lane, previous, lane->time_ns);
    }
    VOCAB_WRITE(BARE_SWITCH, lane_moment(translator, lane),
                .prev_thread = previous ? lane_label(lane, previous) : &translator->unknown,
                .prev_state = state, .next_thread = lane_label(lane, next));
    lane_set_running(lane, next);
}

/* A loss can take the first items of a switch, and a cut the last. */
static void take_switch(struct translator *translator, struct rtems_lane *lane, int64_t time_ns)
{
    struct item_span *span = &lane->span;
    struct rtems_thread *previous = lane->running;
    struct rtems_item out = {0};
    struct rtems_item stack = {0};
    if (lane_meaning(translator, span->at) == RTEMS_SWITCH_OUT) {
        out = *span->at++;
        previous = threads_find(translator->threads, (uint32_t)out.data);
        if (lane_is_at(translator, lane, RTEMS_STACK_CURRENT))
            stack = *span->at++;
    }
    struct rtems_thread *next = NULL;
    if (lane_is_at(translator, lane, RTEMS_SWITCH_IN))
        next = threads_find(translator->threads, (uint32_t)span->at++->data);

    time_ns = time_of_arrival(translator, lane, next, time_ns);
    lane->time_ns = MAX(time_ns, lane->time_ns);
    if (!next)
        lane_write_plain(translator, lane, &out);
    if (stack.word != 0)
        lane_write_plain(translator, lane, &stack);
    if (next)
        write_switch(translator, lane, previous, next);
    if (out.word != 0 && stack.word != 0 && translator->plans[translator->stack_event].shortcut)
        translator->plans[rtems_event_number(out.word)].shortcut = SHORTCUT_SWITCH;
    translator->merged_count += next && out.word != 0;
}

static void take_name(struct translator *translator, struct rtems_lane *lane,
                      char name[THREAD_NAME_SIZE])
{
    for (name[0] = '\0'; lane_is_at(translator, lane, RTEMS_THREAD_NAME);
         translator->merged_count++)
        rtems_append_text(name, THREAD_NAME_SIZE, lane->span.at++->data);
}

static void take_fatal_error(struct translator *translator, struct rtems_lane *lane,
                             const struct rtems_item *source)
{
    struct translation_summary *summary = &translator->summary;
    lane_write_plain(translator, lane, source);
    if (!lane_is_at(translator, lane, RTEMS_FATAL_CODE))
        return;
    uint64_t code = lane->span.at->data;
    if ((source->data == FATAL_SOURCE_SMP && code == SMP_SHUTDOWN_RESPONSE) ||
        summary->fatal_count == FATAL_ERROR_LIMIT)
        return;
    struct fatal_error *fatal = &summary->fatal_errors[summary->fatal_count++];
    *fatal = (struct fatal_error){.time_ns = lane->time_ns,
                                  .source = source->data,
                                  .code = code,
                                  .cpu = lane->cpu,
                                  .thread_id = lane->running ? lane->running->id : 0};
    g_strlcpy(fatal->thread_name, lane->label->name, sizeof fatal->thread_name);
}

/* Idle threads are all tid 0 to a viewer, so their creation and deletion stay plain events. */
static void take_life_event(struct translator *translator, struct rtems_lane *lane,
                            const struct rtems_item *item)
{
    struct rtems_thread *thread = threads_find(translator->threads, (uint32_t)item->data);
    enum rtems_meaning meaning = lane_meaning(translator, item);
    char name[THREAD_NAME_SIZE];
    take_name(translator, lane, name);
    if (meaning != RTEMS_THREAD_CREATE && thread != lane->running &&
        threads_may_have_missed(translator->threads, thread) && meaning != RTEMS_THREAD_DELETE)
        threads_doubt_name(translator->threads, thread, lane->time_ns,
                           meaning == RTEMS_THREAD_BEGIN);

    if (meaning == RTEMS_THREAD_BEGIN || meaning == RTEMS_THREAD_TERMINATE) {
        lane_write_plain(translator, lane, item);
        lane_set_running(lane, thread); /* Both are recorded by the thread itself. */
        thread->has_begun = true;
        thread->is_terminating = meaning == RTEMS_THREAD_TERMINATE;
    } else if (thread->is_idle) {
        lane_write_plain(translator, lane, item);
    } else if (meaning == RTEMS_THREAD_CREATE) {
        threads_note_creation(translator->threads, thread, name, lane->time_ns);
        vocabulary_write_fork(lane_moment(translator, lane), &thread->label);
    } else if (meaning == RTEMS_THREAD_DELETE) {
        thread->is_dead = true;
        /* Its last switch may be yet to be seen. */
        if (thread->running_on && thread->running_on != lane)
            lane->time_ns = time_of_arrival(translator, lane, thread, lane->time_ns);
        thread->is_dead = false;
        if (threads_may_have_missed(translator->threads, thread))
            threads_doubt_name(translator->threads, thread, lane->time_ns, false);
        VOCAB_WRITE(FREE, lane_moment(translator, lane), .thread = &thread->label);
        threads_note_deletion(thread);
    } else { /* An application can announce a name with THREAD_ID. */
        thread_label_set(&thread->label, thread->label.tid, name);
        vocabulary_write_state_dump(lane_moment(translator, lane), &thread->label);
    }
}

bool scheduling_take_stop(struct translator *translator, struct rtems_lane *lane)
{
    enum rtems_meaning meaning = lane_meaning(translator, lane->span.at);
    if (G_LIKELY(meaning == RTEMS_SWITCH_OUT || meaning == RTEMS_SWITCH_IN)) {
        /* Only a crowded feed is run to its very end, where a switch may be incomplete. */
        if (lane->stop_ns >= translator->complete_ns && lane->span.end - lane->span.at < 3 &&
            !feed_peek(translator->feed, lane->cpu, 0))
            return false;
        struct rtems_thread *previous = lane->running;
        if (previous && G_UNLIKELY(previous->is_terminating)) {
            enum fate fate = find_fate(translator, previous, lane->stop_ns);
            if (fate == FATE_OPEN)
                return false;
            previous->is_dead = fate == FATE_ENDS;
        }
        take_switch(translator, lane, lane->stop_ns);
        return true;
    }
    const struct rtems_item item = *lane->span.at++;
    lane->time_ns = lane->stop_ns;
    if (meaning == RTEMS_FATAL_SOURCE)
        take_fatal_error(translator, lane, &item);
    else
        take_life_event(translator, lane, &item);
    return true;
}
