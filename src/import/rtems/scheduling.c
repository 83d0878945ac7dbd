/* The items that concern threads, which come here in the order of time across all CPUs. */
#include "import/rtems/lanes.h"

enum {
    /* How far to look for a terminating thread's return, in time and in items. */
    RETURN_NS = 100 * 1000 * 1000,
    RETURN_ITEM_LIMIT = 16 * 1024,
    FIRST_WINDOW_NS = RETURN_NS / 512,
    /* What the other CPUs log when one shuts the system down. It is not the cause. */
    FATAL_SOURCE_SMP = 10,
    SMP_SHUTDOWN_RESPONSE = 5,
};

enum fate {
    FATE_OPEN,
    FATE_RUNS_AGAIN,
    FATE_ENDS
};

struct search {
    uint32_t id;
    int64_t until_ns;
    int64_t items_left;
    enum fate fate;
};

static inline const struct thread_label *label_on(const struct lane *lane,
                                                  const struct thread *thread)
{
    return thread->is_idle ? &lane->idle : &thread->label;
}

static inline void set_running(struct lane *lane, struct thread *thread)
{
    lane->running = thread;
    lane->label = label_on(lane, thread);
    thread->running_on = (int16_t)lane->cpu;
}

static void search_lane(struct translator *translator, const struct lane *lane,
                        struct search *search)
{
    struct span span = lane->span;
    do {
        if (span.at == span.end)
            continue;
        if (time_map_apply(&span.map, item_ticks(span.at)) > search->until_ns)
            return;
        const struct item *end = MIN(span.end, span.at + 256);
        search->items_left -= end - span.at;
        for (const struct item *item = span.at; item < end; item++) {
            if (G_LIKELY(item->data != search->id))
                continue;
            enum rtems_meaning meaning = lane_meaning(translator, item);
            int64_t time_ns = time_map_apply(&span.map, item_ticks(item));
            if (time_ns > search->until_ns)
                return;
            if (meaning == RTEMS_SWITCH_IN || meaning == RTEMS_THREAD_DELETE ||
                meaning == RTEMS_THREAD_CREATE) {
                search->fate = meaning == RTEMS_SWITCH_IN ? FATE_RUNS_AGAIN : FATE_ENDS;
                search->until_ns = time_ns;
                return;
            }
        }
        span.at = end;
    } while (search->items_left > 0 &&
             (span.at < span.end ||
              timeline_peek(translator->timeline, lane->cpu, span.end_index, &span)));
}

/* THREAD_TERMINATE comes while the thread still has work to do, in which it can be preempted. */
static enum fate find_fate(struct translator *translator, const struct thread *thread,
                           int64_t time_ns)
{
    struct search search = {.id = thread->id, .items_left = RETURN_ITEM_LIMIT};
    for (int64_t window_ns = FIRST_WINDOW_NS; window_ns <= RETURN_NS; window_ns *= 8) {
        search.until_ns = time_ns + window_ns;
        for (unsigned cpu = 0; cpu < translator->cpu_count && search.items_left > 0; cpu++)
            search_lane(translator, &translator->lanes[cpu], &search);
        if (search.until_ns > translator->complete_ns)
            return FATE_OPEN;
        if (search.fate != FATE_OPEN)
            return search.fate;
    }
    return FATE_ENDS;
}

static int64_t take_switch(struct translator *translator, struct lane *lane, int64_t time_ns);

/*
 * The hook that records a switch runs after it, so a migrating thread can be seen on its new CPU
 * first. It had left the old one by then, so that switch moves up. Returns when this one may be.
 */
static int64_t wait_for_other_cpu(struct translator *translator, struct lane *lane,
                                  struct thread *thread, int64_t time_ns)
{
    struct lane *other = &translator->lanes[thread->running_on];
    if (other->is_switching) /* Two CPUs swap threads. Only at one time is neither on both. */
        return -MAX(time_ns, other->time_ns);
    if (other->stop_ns == TIMELINE_END || other->stop_ns - time_ns > RETURN_NS ||
        !lane_is_at(translator, other, RTEMS_SWITCH_OUT) || other->span.at->data != thread->id)
        return time_ns;
    lane->is_switching = true;
    int64_t left_ns = take_switch(translator, other, MAX(time_ns - 1, lane->time_ns));
    lane->is_switching = false;
    lane_advance(translator, other);
    return left_ns < 0 ? left_ns : MAX(time_ns, left_ns + 1);
}

static void check_names(struct translator *translator, struct lane *lane, struct thread *previous,
                        struct thread *next, int64_t time_ns)
{
    struct threads *threads = translator->threads;
    if (previous && previous != lane->running && threads_may_have_missed(threads, previous))
        threads_doubt_name(threads, previous, time_ns, false);
    if (threads_may_have_missed(threads, next))
        threads_doubt_name(threads, next, time_ns,
                           lane_is_at(translator, lane, RTEMS_THREAD_BEGIN));
}

/* Stock RTEMS does not say why a thread stopped, and a ready one never gives way to idle. */
static inline enum thread_state infer_state(const struct thread *previous,
                                            const struct thread *next)
{
    if (!previous)
        return THREAD_WAITING_UNKNOWN;
    enum thread_state alive =
        next->is_idle && !previous->is_idle ? THREAD_BLOCKED : THREAD_WAITING_UNKNOWN;
    return previous->is_dead ? THREAD_DEAD : alive;
}

/* Returns the time that the switch got, negated if it is part of a swap. */
static inline int64_t take_switch(struct translator *translator, struct lane *lane, int64_t time_ns)
{
    struct span *span = &lane->span;
    struct thread *previous = lane->running;
    struct item out = {0};
    struct item stack = {0};
    if (G_LIKELY(lane_meaning(translator, span->at) == RTEMS_SWITCH_OUT)) {
        out = *span->at++;
        previous = threads_find(translator->threads, (uint32_t)out.data);
        if (G_LIKELY(lane_is_at(translator, lane, RTEMS_STACK_CURRENT)))
            stack = *span->at++;
    }
    struct thread *next = NULL;
    if (G_LIKELY(lane_is_at(translator, lane, RTEMS_SWITCH_IN)))
        next = threads_find(translator->threads, (uint32_t)span->at++->data);

    bool is_swap = false;
    if (next && G_UNLIKELY(next->running_on != THREAD_NOWHERE) && !next->is_idle &&
        next->running_on != (int)lane->cpu) {
        time_ns = wait_for_other_cpu(translator, lane, next, time_ns);
        is_swap = time_ns < 0;
        time_ns = ABS(time_ns);
    } else if (next && G_UNLIKELY(time_ns <= next->seen_ns) && next->last_cpu != (int)lane->cpu) {
        time_ns = next->seen_ns + !next->is_idle;
    }
    lane->time_ns = time_ns = MAX(time_ns, lane->time_ns);

    if (G_UNLIKELY(!next)) /* The input is cut here. */
        lane_write_plain(translator, lane, &out);
    if (G_LIKELY(stack.word != 0))
        lane_write_plain(translator, lane, &stack);
    if (G_UNLIKELY(!next))
        return time_ns;

    if (G_UNLIKELY(translator->threads->gap_end_ns > 0))
        check_names(translator, lane, previous, next, time_ns);
    vocabulary_write_switch(translator->vocabulary, lane->cpu, (uint64_t)time_ns,
                            previous ? label_on(lane, previous) : &translator->unknown,
                            infer_state(previous, next), label_on(lane, next));
    translator->merged_count += out.word != 0;
    if (previous) {
        if (previous->running_on == (int)lane->cpu)
            previous->running_on = THREAD_NOWHERE;
        previous->last_cpu = (int16_t)lane->cpu;
        previous->seen_ns = previous->is_idle ? 0 : time_ns;
    }
    set_running(lane, next);
    return is_swap ? -time_ns : time_ns;
}

static void take_name(struct translator *translator, struct lane *lane, char name[THREAD_NAME_SIZE])
{
    for (name[0] = '\0'; lane_is_at(translator, lane, RTEMS_THREAD_NAME);
         translator->merged_count++)
        rtems_append_text(name, THREAD_NAME_SIZE, lane->span.at++->data);
}

static void take_fatal_error(struct translator *translator, struct lane *lane,
                             const struct item *source)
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
static void take_life_event(struct translator *translator, struct lane *lane,
                            const struct item *item)
{
    struct vocabulary *vocabulary = translator->vocabulary;
    struct thread *thread = threads_find(translator->threads, (uint32_t)item->data);
    uint64_t time_ns = (uint64_t)lane->time_ns;
    enum rtems_meaning meaning = lane_meaning(translator, item);
    char name[THREAD_NAME_SIZE];
    take_name(translator, lane, name);
    if (meaning != RTEMS_THREAD_CREATE && thread != lane->running &&
        threads_may_have_missed(translator->threads, thread) && meaning != RTEMS_THREAD_DELETE)
        threads_doubt_name(translator->threads, thread, lane->time_ns,
                           meaning == RTEMS_THREAD_BEGIN);

    if (meaning == RTEMS_THREAD_BEGIN || meaning == RTEMS_THREAD_TERMINATE) {
        lane_write_plain(translator, lane, item);
        set_running(lane, thread); /* Both are recorded by the thread itself. */
        thread->has_begun = true;
        thread->is_terminating = meaning == RTEMS_THREAD_TERMINATE;
    } else if (thread->is_idle) {
        lane_write_plain(translator, lane, item);
    } else if (meaning == RTEMS_THREAD_CREATE) {
        threads_note_creation(translator->threads, thread, name, lane->time_ns);
        vocabulary_write_fork(vocabulary, lane->cpu, time_ns, lane->label, &thread->label);
    } else if (meaning == RTEMS_THREAD_DELETE) {
        thread->is_dead = false;
        if (threads_may_have_missed(translator->threads, thread))
            threads_doubt_name(translator->threads, thread, lane->time_ns, false);
        vocabulary_write_free(vocabulary, lane->cpu, time_ns, &thread->label);
        threads_note_deletion(thread);
    } else { /* An application can announce a name with THREAD_ID. */
        thread_label_set(&thread->label, thread->label.tid, name);
        vocabulary_write_state_dump(vocabulary, lane->cpu, time_ns, &thread->label);
    }
}

bool scheduling_take_stop(struct translator *translator, struct lane *lane)
{
    enum rtems_meaning meaning = lane_meaning(translator, lane->span.at);
    if (G_LIKELY(meaning == RTEMS_SWITCH_OUT || meaning == RTEMS_SWITCH_IN)) {
        struct thread *previous = lane->running;
        if (previous && G_UNLIKELY(previous->is_terminating)) {
            enum fate fate = find_fate(translator, previous, lane->stop_ns);
            if (fate == FATE_OPEN)
                return false;
            previous->is_dead = fate == FATE_ENDS;
        }
        take_switch(translator, lane, lane->stop_ns);
        return true;
    }
    const struct item item = *lane->span.at++;
    lane->time_ns = lane->stop_ns;
    if (meaning == RTEMS_FATAL_SOURCE)
        take_fatal_error(translator, lane, &item);
    else
        take_life_event(translator, lane, &item);
    return true;
}
