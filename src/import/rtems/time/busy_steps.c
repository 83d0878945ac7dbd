#include "import/rtems/time/busy_steps.h"

enum {
    /* So many items of each CPU show how long its threads usually go without one. */
    SAMPLE_ITEMS = 2048,
    FEWEST_STEPS = 8,
    /* At the end nothing else can tell. Beside a loss, the later drains often do. */
    SHORTEST_ODD_TICKS_AT_END = RTEMS_WRAP_TICKS / 128,
    SHORTEST_ODD_TICKS = RTEMS_WRAP_TICKS / 6,
    ODD_RATIO = 4,
};

static void measure_busy_steps(struct run_log *log, const struct item_run *run)
{
    struct busy_steps *steps = &log->tracks[run->cpu].busy_steps;
    if (run->is_after_gap || run->begin_index != steps->end_index || run->begin_index == 0) {
        steps->ticks = run->first_ticks;
        steps->is_busy = false;
    }
    steps->item_count += run->end_index - run->begin_index;
    steps->end_index = run->end_index;
    for (uint64_t index = run->begin_index; index < run->end_index;) {
        size_t count;
        const struct rtems_item *item =
            item_queue_peek(&log->tracks[run->cpu].items, index, &count);
        for (; count > 0 && index < run->end_index; count--, index++, item++) {
            int64_t step = steps->is_busy ? item_ticks(item) - steps->ticks : 0;
            steps->step_count += step > 0;
            steps->second_ticks = CLAMP(step, steps->second_ticks, steps->longest_ticks);
            if (step > steps->longest_ticks) {
                steps->longest_ticks = step;
                steps->longest_index = index;
            }
            if (rtems_meaning(log->format->events, item->word) == RTEMS_SWITCH_IN)
                steps->is_busy = !rtems_is_idle_thread(item->data);
            steps->ticks = MAX(steps->ticks, item_ticks(item));
        }
    }
}

/* Looks at the CPU's runs from this one to the next anchor or gap. */
static void judge(struct run_log *log, const struct item_run *first)
{
    struct busy_steps *steps = &log->tracks[first->cpu].busy_steps;
    bool has_gap = false;
    for (const struct item_run *run = first; run <= run_log_at(log, log->runs->len - 1); run++) {
        if (run->cpu != first->cpu)
            continue;
        has_gap = run != first && run->is_after_gap;
        if (has_gap)
            break;
        measure_busy_steps(log, run);
        if (run == first->next_anchored)
            break;
    }
    int64_t shortest =
        log->is_finished && !first->next_anchored && first->has_anchor_before && !has_gap
            ? SHORTEST_ODD_TICKS_AT_END
            : SHORTEST_ODD_TICKS;
    bool is_odd = steps->longest_index >= first->begin_index && steps->step_count >= FEWEST_STEPS &&
                  steps->longest_ticks >= MAX(shortest, ODD_RATIO * steps->second_ticks);
    steps->odd_index = is_odd ? steps->longest_index : 0;
    if (is_odd)
        steps->longest_ticks = steps->second_ticks;
}

bool busy_steps_doubt(struct run_log *log, const struct item_run *run)
{
    struct busy_steps *steps = &log->tracks[run->cpu].busy_steps;
    bool is_from_boot = run->begin_index == 0 && !run->is_after_gap;
    if (run->end_index > steps->end_index) {
        steps->odd_index = 0;
        if (!run_log_has_tick(log, run->cpu))
            return false;
        if (!run->has_anchor_after ||
            !(run->has_anchor_before || is_from_boot || steps->is_from_boot))
            judge(log, run);
        else if (steps->item_count < SAMPLE_ITEMS && run->fewest_wraps == run->most_wraps)
            measure_busy_steps(log, run);
    }
    steps->is_from_boot =
        (steps->is_from_boot || is_from_boot) && run->has_anchor_after && run != run->next_anchored;
    if (steps->odd_index == 0)
        return false;
    return run->has_anchor_after ? run->begin_index < steps->odd_index
                                 : !run->has_anchor_before || run->end_index >= steps->odd_index;
}
