#include "import/rtems/time/busy_steps.h"

enum {
    /* So many items of each CPU show how long its threads usually go without one. */
    SAMPLE_ITEMS = 2048,
    FEWEST_STEPS = 8,
    SHORTEST_ODD_TICKS = RTEMS_WRAP_TICKS / 128,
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

void busy_steps_learn(struct run_log *log, const struct item_run *run)
{
    if (log->tracks[run->cpu].busy_steps.item_count < SAMPLE_ITEMS)
        measure_busy_steps(log, run);
}

void busy_steps_judge_ends(struct run_log *log)
{
    for (size_t i = 0; i < log->runs->len; i++) {
        const struct item_run *run = run_log_at(log, i);
        struct busy_steps *steps = &log->tracks[run->cpu].busy_steps;
        if (run->is_placed || (run->next_anchored && steps->item_count >= SAMPLE_ITEMS))
            continue;
        measure_busy_steps(log, run);
        if (!run->next_anchored && steps->longest_index >= run->begin_index)
            steps->odd_index = steps->longest_index;
    }
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++) {
        struct busy_steps *steps = &log->tracks[cpu].busy_steps;
        if (!run_log_has_tick(log, cpu) || steps->step_count < FEWEST_STEPS ||
            steps->longest_ticks < SHORTEST_ODD_TICKS ||
            steps->longest_ticks < ODD_RATIO * steps->second_ticks)
            steps->odd_index = 0;
    }
}
