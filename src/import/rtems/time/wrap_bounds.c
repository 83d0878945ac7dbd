/*
 * Three things bound a run's wraps. Anchors of its own CPU fix them. Time never goes back on a CPU.
 * And an item was recorded after the drain before its chunk and before the drain of its chunk,
 * whose times the other chunks bound in turn.
 */
#include "import/rtems/time/wrap_bounds.h"

#include <math.h>

#define BOOT_UPTIME_NS 1e9

/* What one pass over the runs carries from each to the next of the same CPU. */
struct carry {
    const struct item_run *anchored;
    bool is_joined; /* No gap lies between. */
    bool is_closed;
    bool is_rigid;
    double false_wraps;
    double fewest_wraps;
    double most_wraps;
};

static bool is_anchored(const struct item_run *run)
{
    return run->anchor.state == ANCHOR_GOOD;
}

static double fewest_at_last(const struct item_run *run)
{
    return is_anchored(run) ? (double)run->anchor.wraps : run->fewest_wraps;
}

static void look_ahead_for_anchors(struct run_log *log, struct carry *carries)
{
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++)
        carries[cpu] = (struct carry){.is_closed = log->is_finished};
    for (size_t i = log->runs->len; i-- > 0;) {
        struct item_run *run = run_log_at(log, i);
        struct carry *carry = &carries[run->cpu];
        if (is_anchored(run))
            *carry = (struct carry){.anchored = run, .is_joined = true, .is_closed = true};
        else if (run->anchor.state == ANCHOR_SUSPECT)
            carry->is_closed = false;
        /* With a tick, a whole wrap never passes without an anchor. */
        if (run->unanchored_ticks > RTEMS_WRAP_TICKS + RTEMS_WRAP_TICKS / 64)
            carry->false_wraps =
                MAX(carry->false_wraps, (double)(run->unanchored_ticks >> RTEMS_TIME_BITS));
        run->false_wraps = carry->false_wraps;
        run->next_anchored = carry->anchored;
        run->has_anchor_after = carry->is_joined;
        run->is_closed = carry->is_closed;
        if (run->is_after_gap)
            *carry = (struct carry){.anchored = carry->anchored, .is_closed = true};
    }
}

/* A fatal error makes an anchor on a CPU without a tick too. What leads up to it tells them apart.
 */
static void judge_first_anchor(struct run_log *log, const struct item_run *start)
{
    const struct item_run *anchored = start->next_anchored;
    double start_ns =
        run_log_time(log, start->cpu, start->first_ticks, (double)anchored->anchor.wraps);
    bool is_whole_story = start->is_after_gap || start_ns < BOOT_UPTIME_NS + run_log_wrap_ns(log);
    if (!is_whole_story || anchored->last_ticks - start->first_ticks > 2 * RTEMS_WRAP_TICKS)
        log->tracks[start->cpu].hides_wraps = true;
}

static void bound_by_own_anchors(struct run_log *log, struct item_run *run, struct carry *carry)
{
    carry->is_joined &= !run->is_after_gap;
    run->has_anchor_before = carry->is_joined;
    if (run->has_anchor_after && !run->has_anchor_before &&
        (run->is_after_gap || run->begin_index == 0))
        judge_first_anchor(log, run);

    bool ticks = run_log_has_tick(log, run->cpu);
    double before = run->has_anchor_before ? carry->fewest_wraps : -INFINITY;
    double after = run->has_anchor_after ? (double)run->next_anchored->anchor.wraps : INFINITY;
    run->fewest_wraps = MIN(before, after);
    run->most_wraps = MAX(before, after);
    if (ticks && run->has_anchor_after && !run->has_anchor_before)
        run->fewest_wraps = after;
    if (ticks && run->has_anchor_before && !run->has_anchor_after && run->is_closed)
        run->most_wraps = before;
    run->is_rigid =
        ticks && !run->is_after_gap && !run->has_anchor_before && !run->has_anchor_after;
    if (!ticks || (run->has_anchor_before && run->has_anchor_after))
        run->false_wraps = 0;
    run->is_contradicted = before > after || run->false_wraps > 0;
    if (is_anchored(run))
        *carry = (struct carry){.is_joined = true, .fewest_wraps = after};
}

static void contradict(struct run_log *log, struct item_run *run, bool was_fixed)
{
    if (was_fixed && run->has_anchor_before && run->has_anchor_after)
        log->order_is_wrong = true;
    else
        run->is_contradicted = true;
}

/* Returns false if that contradicts what is known already. */
static bool keep_after(const struct run_log *log, struct item_run *run, double time_ns)
{
    time_ns -= run_log_slack_ns(log);
    double visible_ns = run_log_time(log, run->cpu, run->first_ticks, 0);
    if (visible_ns + run->fewest_wraps * run_log_wrap_ns(log) >= time_ns)
        return true;
    double wraps = ceil((time_ns - visible_ns) / run_log_wrap_ns(log));
    run->fewest_wraps = MIN(wraps, run->most_wraps);
    return wraps <= run->most_wraps;
}

static void keep_before(const struct run_log *log, struct item_run *run, double time_ns)
{
    time_ns += run_log_slack_ns(log);
    double visible_ns = run_log_time(log, run->cpu, run->last_ticks, 0);
    if (visible_ns + run->most_wraps * run_log_wrap_ns(log) > time_ns && !is_anchored(run))
        run->most_wraps =
            MAX(floor((time_ns - visible_ns) / run_log_wrap_ns(log)), run->fewest_wraps);
}

double wrap_bounds_floor(const struct run_log *log, uint64_t number)
{
    if (log->order_is_wrong || number <= log->first_run)
        return -INFINITY;
    return run_log_at(log, number - 1 - log->first_run)->reach_ns;
}

static void narrow(struct item_run *run, double fewest_wraps, double most_wraps)
{
    run->fewest_wraps = CLAMP(fewest_wraps, run->fewest_wraps, run->most_wraps);
    if (!is_anchored(run))
        run->most_wraps = CLAMP(most_wraps, run->fewest_wraps, run->most_wraps);
}

static void pass_forward(struct run_log *log, struct carry *carries)
{
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++) {
        const struct placed_end *placed = &log->tracks[cpu].placed;
        carries[cpu] =
            (struct carry){.fewest_wraps = placed->exists ? placed->fewest_wraps : -INFINITY,
                           .false_wraps = placed->false_wraps,
                           .most_wraps = INFINITY};
    }
    double boot_ns =
        log->reference && log->first_anchor.time_ns < BOOT_UPTIME_NS ? 0 : BOOT_UPTIME_NS;
    double reach_ns = -INFINITY;
    for (size_t i = 0; i < log->runs->len; i++) {
        struct item_run *run = run_log_at(log, i);
        struct carry *carry = &carries[run->cpu];
        if (!run->is_placed) {
            bool was_fixed = run->fewest_wraps == run->most_wraps;
            narrow(run, carry->fewest_wraps - (run->is_after_gap ? carry->false_wraps : 0),
                   run->is_rigid ? carry->most_wraps : INFINITY);
            keep_after(log, run, boot_ns);
            if (!keep_after(log, run, wrap_bounds_floor(log, run->drained_before)))
                contradict(log, run, was_fixed);
            carry->fewest_wraps = fewest_at_last(run);
            carry->false_wraps = is_anchored(run) ? 0 : run->false_wraps;
            carry->most_wraps = run->most_wraps;
        }
        if (!run->is_contradicted)
            reach_ns =
                MAX(reach_ns, run_log_time(log, run->cpu, run->last_ticks, fewest_at_last(run)));
        run->reach_ns = reach_ns;
        run->ceiling_ns = INFINITY;
    }
}

static void pass_backward(struct run_log *log, struct carry *carries)
{
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++)
        carries[cpu] = (struct carry){.most_wraps = INFINITY};
    double ceiling_ns = INFINITY;
    double earliest_ns = INFINITY;
    double next_round_ns = INFINITY;
    for (size_t i = log->runs->len; i-- > 0;) {
        struct item_run *run = run_log_at(log, i);
        if (i + 1 < log->runs->len && run[1].round != run->round)
            next_round_ns = earliest_ns;
        struct carry *carry = &carries[run->cpu];
        ceiling_ns = MIN(ceiling_ns, run->ceiling_ns);
        if (!run->is_placed) {
            /* One wrong time can have raised the lower bounds of all the runs after it. */
            double last_ns = run_log_time(log, run->cpu, run->last_ticks, run->fewest_wraps);
            if (!run->has_anchor_after &&
                (run->fewest_wraps > carry->most_wraps + carry->false_wraps ||
                 last_ns > ceiling_ns + run_log_slack_ns(log)))
                run->is_contradicted = true;
            narrow(run, carry->is_rigid ? carry->fewest_wraps : -INFINITY,
                   carry->most_wraps + carry->false_wraps);
            keep_before(log, run, ceiling_ns);
            /* With no anchors of its own, a CPU has to be taken as drained along with the rest. */
            if (!run_log_has_tick(log, run->cpu) && !run->is_after_gap)
                keep_before(log, run, next_round_ns);
            *carry = (struct carry){
                .is_rigid = run->is_rigid,
                .false_wraps = run->is_after_gap ? run->false_wraps : 0,
                .fewest_wraps = run->fewest_wraps,
                .most_wraps = run->has_anchor_after
                                  ? run->most_wraps
                                  : MIN(run->most_wraps, carry->most_wraps + carry->false_wraps)};
        }
        if (log->order_is_wrong || run->is_contradicted)
            continue;
        double first_ns = run_log_time(log, run->cpu, run->first_ticks, run->most_wraps);
        earliest_ns = MIN(earliest_ns, first_ns);
        if (run->drained_before > log->first_run) {
            struct item_run *earlier = run_log_at(log, run->drained_before - 1 - log->first_run);
            earlier->ceiling_ns = MIN(earlier->ceiling_ns, first_ns);
        }
    }
}

/* The drain keeps a pace far quicker than the counter's wrap, and too little was lost for a stall.
 */
static bool is_after_short_gap(const struct run_log *log, const struct item_run *run)
{
    double period_ns = run_log_drain_period_ns(log);
    double ticks_per_item =
        (double)(run->last_ticks - run->first_ticks) / (double)(run->end_index - run->begin_index);
    return period_ns > 0 && period_ns < run_log_wrap_ns(log) / 8 &&
           (double)run->lost * ticks_per_item < (double)RTEMS_WRAP_TICKS / 8;
}

/* Nothing comes after the last drain. But past a loss, even that drain's time may be open. */
static void close_at_end(struct run_log *log, struct carry *carries)
{
    double end_ns = wrap_bounds_floor(log, log->first_run + log->runs->len);
    /* A CPU without a tick may have the last word, until the next drain or anchor was due. */
    double due_ns = MIN(end_ns + run_log_drain_period_ns(log),
                        log->latest_anchor.time_ns + run_log_wrap_ns(log));
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++)
        carries[cpu].is_joined = !log->tracks[cpu].placed.is_doubtful;
    for (size_t i = 0; i < log->runs->len && isfinite(end_ns); i++) {
        struct item_run *run = run_log_at(log, i);
        if (run->is_placed)
            continue;
        bool *is_joined = &carries[run->cpu].is_joined;
        *is_joined = (*is_joined && (!run->is_after_gap || is_after_short_gap(log, run))) ||
                     run->fewest_wraps == run->most_wraps;
        if (*is_joined)
            keep_before(log, run, run_log_has_tick(log, run->cpu) ? end_ns : MAX(end_ns, due_ns));
    }
}

static bool is_anything_open(const struct run_log *log)
{
    for (size_t i = 0; i < log->runs->len; i++) {
        const struct item_run *run = run_log_at(log, i);
        bool just_lacks_anchor = run_log_has_tick(log, run->cpu) && run->has_anchor_before &&
                                 !run->is_closed && run->round + 2 > log->latest_anchor.round;
        if (!run->is_placed && run->fewest_wraps < run->most_wraps && !just_lacks_anchor)
            return true;
    }
    return false;
}

static void bound_all(struct run_log *log, struct carry *carries)
{
    look_ahead_for_anchors(log, carries);
    for (unsigned cpu = 0; cpu < log->format->cpu_count; cpu++) {
        const struct placed_end *placed = &log->tracks[cpu].placed;
        carries[cpu] =
            (struct carry){.is_joined = placed->is_certain, .fewest_wraps = (double)placed->wraps};
    }
    for (size_t i = 0; i < log->runs->len; i++) {
        struct item_run *run = run_log_at(log, i);
        if (!run->is_placed)
            bound_by_own_anchors(log, run, &carries[run->cpu]);
    }

    pass_forward(log, carries);
    /* Rigid runs carry bounds against the direction of a pass, so it takes a second of each. */
    for (int pass = 0; pass < 2 && is_anything_open(log); pass++) {
        pass_backward(log, carries);
        pass_forward(log, carries);
    }
    if (log->is_finished)
        close_at_end(log, carries);
}

void wrap_bounds_update(struct run_log *log)
{
    g_autofree struct carry *carries = g_new(struct carry, log->format->cpu_count);
    bool order_was_wrong = log->order_is_wrong;
    bound_all(log, carries);
    if (log->order_is_wrong && !order_was_wrong)
        bound_all(log, carries);
}
