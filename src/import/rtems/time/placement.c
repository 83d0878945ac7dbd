/* Decides when a run has waited long enough, and makes the best guess where doubt remains. */
#include "import/rtems/time/placement.h"

#include "import/rtems/time/busy_steps.h"
#include "import/rtems/time/wrap_bounds.h"

#include <math.h>

enum {
    /* Once anchors are this far past a run, waiting on tells no more about it. */
    STALE_WRAPS = 2,
    /* The longest that a run waits while loss takes every anchor. */
    OVERDUE_WRAPS = 64,
    WAITING_RUN_LIMIT = 64 * 1024,
};

/* Where to put the wraps that hide between two anchors. */
struct hiding_place {
    const struct item_run *run;
    uint64_t index; /* Of the first item after them. */
    int64_t ticks_before;
    int64_t ticks_after;
    int64_t score;
};

struct cpu_state {
    bool is_waiting;
    double waiting_from_ns;
    const struct item_run *searched_until;
    struct hiding_place hiding_place;
};

/* Part of a run with one number of wraps. */
struct run_piece {
    uint64_t begin_index;
    uint64_t end_index;
    int64_t first_ticks;
    int64_t last_ticks;
    int64_t wraps;
};

static bool is_fixed(const struct run_log *log, const struct item_run *run)
{
    return run->fewest_wraps == run->most_wraps && log->reference;
}

static bool is_overdue(const struct run_log *log, const struct item_run *run)
{
    const struct item_run *latest = run_log_at(log, log->runs->len - 1);
    double waited_ns = latest->reach_ns - run->reach_ns;
    return latest - run > WAITING_RUN_LIMIT ||
           (run->round + 2 <= log->round && waited_ns > OVERDUE_WRAPS * run_log_wrap_ns(log));
}

static bool is_ready(const struct run_log *log, const struct item_run *run)
{
    const struct cpu_timeline *track = &log->tracks[run->cpu];
    /* A CPU gets the time of a few anchors to show whether it has any, and whose counter it reads.
     */
    bool has_no_more_to_say = track->clock.anchor_count > 0 ? run->is_closed : track->placed.exists;
    if (!track->placed.exists && log->reference && log->reference->has_suspect)
        has_no_more_to_say = false;
    if (log->is_finished || (is_fixed(log, run) && has_no_more_to_say))
        return true;
    const struct item_run *last = run->has_anchor_after ? run->next_anchored : run;
    double stale_ns = run_log_time(log, run->cpu, last->last_ticks, last->most_wraps + STALE_WRAPS);
    bool is_stale = log->reference && stale_ns < log->latest_anchor.time_ns &&
                    (is_fixed(log, run) || last->round < log->round || log->format->cpu_count == 1);
    return is_stale || is_overdue(log, run);
}

/* Interrupts were masked there, which no idle thread does, and a long gap is the likeliest. */
static void search_run(struct run_log *log, const struct item_run *run, bool wraps_are_added,
                       struct hiding_place *best, int64_t *ticks, bool *is_idle)
{
    for (uint64_t index = run->begin_index; index < run->end_index;) {
        size_t count;
        const struct rtems_item *item =
            item_queue_peek(&log->tracks[run->cpu].items, index, &count);
        for (; count > 0 && index < run->end_index; count--, index++, item++) {
            int64_t score = item_ticks(item) - *ticks;
            if (wraps_are_added && !*is_idle && score > 0)
                score += RTEMS_WRAP_TICKS;
            if (wraps_are_added && run->fewest_wraps == run->most_wraps && index > run->begin_index)
                score = 0;
            if (score > best->score)
                *best = (struct hiding_place){run, index, *ticks, item_ticks(item), score};
            if (rtems_meaning(log->format->events, item->word) == RTEMS_SWITCH_IN)
                *is_idle = rtems_is_idle_thread(item->data);
            else if (rtems_meaning(log->format->events, item->word) == RTEMS_SWITCH_OUT)
                *is_idle = false;
            *ticks = item_ticks(item);
        }
    }
}

static struct hiding_place find_hiding_place(struct run_log *log, const struct item_run *first)
{
    const struct placed_end *placed = &log->tracks[first->cpu].placed;
    bool wraps_are_added = first->next_anchored->anchor.wraps > placed->wraps;
    struct hiding_place best = {.score = -1};
    int64_t ticks = placed->point.ticks - placed->wraps * RTEMS_WRAP_TICKS;
    bool is_idle = true; /* Until a switch says otherwise. */
    for (const struct item_run *run = first; run <= first->next_anchored; run++) {
        if (run->cpu != first->cpu)
            continue;
        if (!wraps_are_added || run->most_wraps > (double)placed->wraps)
            search_run(log, run, wraps_are_added, &best, &ticks, &is_idle);
        ticks = run->last_ticks;
        if (wraps_are_added && run->fewest_wraps == (double)first->next_anchored->anchor.wraps)
            break;
    }
    return best;
}

/* A ring that overflows keeps the items from just before the drain, and drains are periodic. */
static double guess_after_gap(const struct run_log *log, const struct item_run *run)
{
    const struct item_run *last = run;
    while (last < run_log_at(log, log->runs->len - 1) && last[1].round == run->round)
        last++;
    double drain_ns = last->reach_ns;
    double period_ns = run_log_drain_period_ns(log);
    if (period_ns > 0) {
        double rounds = (double)run->round - (double)log->placed_anchor.round;
        drain_ns = MAX(drain_ns, log->placed_anchor.time_ns + rounds * period_ns);
    }
    double visible_ns = run_log_time(log, run->cpu, run->last_ticks, 0);
    return isfinite(drain_ns) ? floor((drain_ns - visible_ns) / run_log_wrap_ns(log) + 0.375) : 0;
}

static int64_t guess_wraps(const struct run_log *log, const struct item_run *run)
{
    const struct placed_end *placed = &log->tracks[run->cpu].placed;
    double wraps = (double)placed->wraps;
    if (run->fewest_wraps == run->most_wraps || run->has_anchor_after)
        wraps = run->most_wraps;
    else if (!placed->exists)
        wraps = guess_after_gap(log, run);
    else if (run->is_after_gap)
        wraps = MAX(wraps - placed->false_wraps, guess_after_gap(log, run));
    return (int64_t)CLAMP(wraps, run->fewest_wraps, run->most_wraps);
}

/* Whether a CPU's first anchor is off the origin only by the drift that the reference has too. */
static bool drifts_from_origin(const struct run_log *log, const struct anchor *anchor)
{
    int64_t drift_ns = log->reference->map.offset_ns - log->origin.offset_ns;
    int64_t change_ns = anchor->offset_ns - log->origin.offset_ns;
    return (drift_ns > 0) == (change_ns > 0) &&
           ABS(change_ns) <= ABS(drift_ns) + log->reference->jitter_ns;
}

/* Drift is spread evenly from the last placed item to the next anchor. */
static int64_t offset_at(const struct run_log *log, const struct item_run *run, int64_t ticks)
{
    const struct placed_end *placed = &log->tracks[run->cpu].placed;
    const struct item_run *anchored = run->next_anchored;
    if (!anchored)
        return counter_clock_offset_at(run_log_clock(log, run->cpu), ticks);
    const struct anchor *anchor = &anchored->anchor;
    const struct clock_point *from = placed->exists ? &placed->point : &log->origin;
    int64_t anchor_ticks = anchored->last_ticks + anchor->wraps * RTEMS_WRAP_TICKS;
    if (anchor->offset_ns == from->offset_ns || ticks >= anchor_ticks ||
        anchor_ticks <= from->ticks || !(placed->exists || drifts_from_origin(log, anchor)))
        return anchor->offset_ns;
    double share = (double)MAX(ticks - from->ticks, 0) / (double)(anchor_ticks - from->ticks);
    return from->offset_ns + (int64_t)((double)(anchor->offset_ns - from->offset_ns) * share);
}

static struct time_map make_map(const struct run_log *log, const struct item_run *run,
                                const struct run_piece *piece, int64_t *last_offset_ns)
{
    int64_t hidden_ticks = piece->wraps * RTEMS_WRAP_TICKS;
    struct time_map map = run_log_clock(log, run->cpu)->map;
    map.offset_ns = offset_at(log, run, piece->first_ticks + hidden_ticks);
    *last_offset_ns = offset_at(log, run, piece->last_ticks + hidden_ticks);
    int64_t first_ns = time_map_apply(&map, piece->first_ticks + hidden_ticks);
    if (*last_offset_ns != map.offset_ns) {
        double slope = (double)(*last_offset_ns - map.offset_ns) /
                       (double)(piece->last_ticks - piece->first_ticks);
        map.scale = (int64_t)CLAMP((double)map.scale + ldexp(slope, 32), 0, 0x1p62);
    }
    map.offset_ns = 0;
    map.offset_ns =
        (int64_t)((uint64_t)first_ns - (uint64_t)time_map_apply(&map, piece->first_ticks));
    return map;
}

/* One mark serves for all the doubtful stretches in a row that are placed together. */
static void mark_doubt(struct cpu_timeline *track, struct item_stretch *stretch, bool is_doubtful,
                       int64_t last_ns)
{
    if (is_doubtful && !track->has_open_doubt) {
        stretch->start.is_doubtful = true;
        track->doubt_stretch = track->stretches->len - 1;
    }
    track->has_open_doubt = is_doubtful;
    if (is_doubtful) {
        struct stretch_start *start =
            &g_array_index(track->stretches, struct item_stretch, track->doubt_stretch).start;
        start->doubt_ns = last_ns - start->time_ns;
    }
}

static void place_piece(struct run_log *log, const struct item_run *run, struct run_piece piece,
                        bool is_doubtful)
{
    struct cpu_timeline *track = &log->tracks[run->cpu];
    int64_t offset_ns;
    struct time_map map = make_map(log, run, &piece, &offset_ns);
    int64_t first_ns = time_map_apply(&map, piece.first_ticks);
    int64_t last_ns = MAX(time_map_apply(&map, piece.last_ticks), track->placed.time_ns);
    /* Time must not go back, so such items wait at the last time until it catches up. */
    is_doubtful |= (double)(track->placed.time_ns - first_ns) > run_log_slack_ns(log);

    bool is_first = piece.begin_index == run->begin_index;
    struct item_stretch stretch = {
        .begin_index = piece.begin_index,
        .end_index = piece.end_index,
        .map = map,
        .start = {.is_after_gap = is_first && run->is_after_gap,
                  .is_after_damage = is_first && run->is_after_damage,
                  .lost = is_first ? run->lost : 0,
                  .time_ns = MAX(first_ns, track->placed.time_ns)},
    };
    g_array_append_val(track->stretches, stretch);
    mark_doubt(track,
               &g_array_index(track->stretches, struct item_stretch, track->stretches->len - 1),
               is_doubtful, last_ns);

    bool is_anchored = run->anchor.state == ANCHOR_GOOD;
    track->placed = (struct placed_end){
        .exists = true,
        .end_index = piece.end_index,
        .is_certain =
            is_anchored || is_fixed(log, run) || (run->has_anchor_before && run->has_anchor_after),
        .is_doubtful = is_doubtful && !is_anchored,
        .fewest_wraps = is_anchored ? (double)piece.wraps : run->fewest_wraps,
        .false_wraps = is_anchored ? 0 : run->false_wraps,
        .wraps = piece.wraps,
        .point = {piece.last_ticks + piece.wraps * RTEMS_WRAP_TICKS, offset_ns},
        .time_ns = last_ns,
    };
}

static void place_run(struct run_log *log, const struct item_run *run, struct cpu_state *state)
{
    struct run_piece piece = {run->begin_index, run->end_index, run->first_ticks, run->last_ticks,
                              guess_wraps(log, run)};
    bool is_doubtful = !is_fixed(log, run) || run->is_contradicted ||
                       (run->next_anchored && run->next_anchored->anchor.is_leap);
    is_doubtful |= busy_steps_doubt(log, run);
    if (run->next_anchored && run->has_anchor_before && run->has_anchor_after &&
        !is_fixed(log, run)) {
        if (state->searched_until != run->next_anchored) {
            state->hiding_place = find_hiding_place(log, run);
            state->searched_until = run->next_anchored;
            log->contradiction_count +=
                run->next_anchored->anchor.wraps < log->tracks[run->cpu].placed.wraps &&
                !run->next_anchored->anchor.is_leap;
        }
        const struct hiding_place *place = &state->hiding_place;
        double before = (double)log->tracks[run->cpu].placed.wraps;
        struct run_piece early = piece;
        early.wraps = (int64_t)CLAMP(before, run->fewest_wraps, run->most_wraps);
        if (run->is_contradicted)
            piece.wraps = run->next_anchored->anchor.wraps;
        if (run < place->run) {
            piece = early;
        } else if (run == place->run && place->index > run->begin_index) {
            early.end_index = piece.begin_index = place->index;
            early.last_ticks = MAX(place->ticks_before, early.first_ticks);
            piece.first_ticks = place->ticks_after;
            place_piece(log, run, early, true);
        }
    }
    place_piece(log, run, piece, is_doubtful);
}

double placement_place_ready_runs(struct run_log *log)
{
    unsigned cpu_count = log->format->cpu_count;
    g_autofree struct cpu_state *states = g_new0(struct cpu_state, cpu_count);
    for (size_t i = 0; i < log->runs->len; i++) {
        struct item_run *run = run_log_at(log, i);
        struct cpu_state *state = &states[run->cpu];
        if (run->is_placed || state->is_waiting)
            continue;
        if (is_ready(log, run)) {
            place_run(log, run, state);
            run->is_placed = true;
            if (run->anchor.state == ANCHOR_GOOD)
                log->placed_anchor =
                    (struct anchor_round){run->round, (double)log->tracks[run->cpu].placed.time_ns};
        } else {
            state->is_waiting = true;
            if (log->reference)
                state->waiting_from_ns =
                    run_log_time(log, run->cpu, run->first_ticks, run->fewest_wraps);
        }
    }

    double complete_ns = INFINITY;
    for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
        struct cpu_timeline *track = &log->tracks[cpu];
        double next_ns = states[cpu].is_waiting ? states[cpu].waiting_from_ns
                                                : wrap_bounds_floor(log, track->drained_before);
        complete_ns =
            MIN(complete_ns, MAX(next_ns - run_log_slack_ns(log), (double)track->placed.time_ns));
        track->has_open_doubt = false;
    }
    return complete_ns;
}
