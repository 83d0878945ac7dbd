#include "import/rtems/time/counter_clock.h"

#include "base/clock.h"
#include "import/rtems/frame/format.h"

#include <math.h>
#include <stdlib.h>

enum {
    JITTER_NS = 16000,
    /* No two crystals differ by a part in a hundred. */
    LEAP_RATIO = 100,
    LEAP_MARGIN_NS = 1000000,
};

void counter_clock_init(struct counter_clock *clock, uint64_t frequency_hz)
{
    int64_t scale = (int64_t)((((uint64_t)NS_PER_S << 32) + frequency_hz / 2) / frequency_hz);
    *clock = (struct counter_clock){
        .map = {.offset_ns = NS_PER_S, .scale = scale},
        .wrap_ns = time_map_apply(&(struct time_map){.scale = scale}, RTEMS_WRAP_TICKS),
        .jitter_ns = JITTER_NS + 2 * (scale >> 32),
    };
}

/* Returns the anchor's error, once as many wraps are taken out of it as can be. */
static int64_t measure(const struct counter_clock *clock, int64_t ticks, int64_t uptime_ns,
                       int64_t *wraps)
{
    double wrap_ns = ldexp((double)clock->map.scale, RTEMS_TIME_BITS - 32);
    *wraps = llround((double)(uptime_ns - time_map_apply(&clock->map, ticks)) / wrap_ns);
    return uptime_ns - time_map_apply(&clock->map, ticks + *wraps * RTEMS_WRAP_TICKS);
}

/* An anchor is never late. Once we know that the uptime runs ahead, each late one is news. */
static bool is_jitter(const struct counter_clock *clock, int64_t error_ns)
{
    int64_t late_ns = clock->jitter_ns - (clock->last_move_ns > 0 ? JITTER_NS : 0);
    return error_ns >= -clock->jitter_ns && error_ns <= late_ns;
}

static bool is_leap(const struct counter_clock *clock, int64_t error_ns, int64_t uptime_ns)
{
    int64_t elapsed_ns = CLAMP(uptime_ns - clock->last_uptime_ns, 0, 16 * clock->wrap_ns);
    return llabs(error_ns) > LEAP_MARGIN_NS + elapsed_ns / LEAP_RATIO;
}

static struct anchor accept(struct counter_clock *clock, int64_t wraps, int64_t uptime_ns)
{
    clock->last_uptime_ns = uptime_ns;
    return (struct anchor){.state = ANCHOR_GOOD, .wraps = wraps, .offset_ns = clock->map.offset_ns};
}

static struct anchor follow(struct counter_clock *clock, int64_t wraps, int64_t error_ns,
                            int64_t uptime_ns)
{
    bool leaps = is_leap(clock, error_ns, uptime_ns);
    int64_t move_ns = error_ns > 0 ? error_ns : error_ns + clock->jitter_ns / 2;
    clock->map.offset_ns += move_ns;
    clock->last_move_ns = leaps ? 0 : move_ns;
    clock->drifted_ns += clock->last_move_ns;
    struct anchor anchor = accept(clock, wraps, uptime_ns);
    anchor.is_leap = leaps;
    return anchor;
}

static struct anchor decide(struct counter_clock *clock, bool is_confirmed)
{
    int64_t error_ns = clock->suspect_error_ns;
    int64_t uptime_ns = clock->suspect_uptime_ns;
    clock->has_suspect = false;
    if (is_confirmed)
        return follow(clock, clock->suspect.wraps, error_ns, uptime_ns);
    if (is_leap(clock, error_ns, uptime_ns))
        return (struct anchor){.state = ANCHOR_NONE};
    return accept(clock, clock->suspect.wraps, uptime_ns); /* Early, but it still counts wraps. */
}

static bool confirms_suspect(const struct counter_clock *clock, int64_t error_ns, int64_t uptime_ns)
{
    int64_t suspect_ns = clock->suspect_error_ns;
    if (is_jitter(clock, error_ns) || uptime_ns < clock->suspect_uptime_ns)
        return false;
    bool goes_further = (error_ns > 0) == (suspect_ns > 0) &&
                        llabs(error_ns) + clock->jitter_ns >= llabs(suspect_ns);
    /* A counter that stops in sleep is off by anything, again and again. */
    return goes_further || is_leap(clock, error_ns, uptime_ns);
}

struct anchor counter_clock_take(struct counter_clock *clock, int64_t ticks, int64_t uptime_ns,
                                 bool is_shared, struct anchor *earlier)
{
    int64_t wraps;
    int64_t error_ns = measure(clock, ticks, uptime_ns, &wraps);
    if (clock->anchor_count++ == 0) {
        clock->first_uptime_ns = uptime_ns;
        if (!is_shared || !is_jitter(clock, error_ns))
            clock->map.offset_ns += error_ns;
        return accept(clock, wraps, uptime_ns);
    }
    if (clock->has_suspect) {
        *earlier = decide(clock, confirms_suspect(clock, error_ns, uptime_ns));
        error_ns = measure(clock, ticks, uptime_ns, &wraps);
    }
    if (is_jitter(clock, error_ns))
        return accept(clock, wraps, uptime_ns);

    int64_t drift_ns = clock->last_move_ns;
    if (drift_ns != 0 && (error_ns > 0) == (drift_ns > 0) &&
        llabs(error_ns) <= 2 * llabs(drift_ns) + clock->jitter_ns)
        return follow(clock, wraps, error_ns, uptime_ns);

    clock->has_suspect = true;
    clock->suspect = (struct anchor){.state = ANCHOR_SUSPECT, .wraps = wraps};
    clock->suspect_error_ns = error_ns;
    clock->suspect_uptime_ns = uptime_ns;
    return clock->suspect;
}

int64_t counter_clock_offset_at(const struct counter_clock *clock, int64_t ticks)
{
    int64_t observed_ns = clock->last_uptime_ns - clock->first_uptime_ns;
    if (clock->drifted_ns == 0 || observed_ns <= 0)
        return clock->map.offset_ns;
    double since_ns = (double)time_map_apply(&clock->map, ticks) - (double)clock->last_uptime_ns;
    return clock->map.offset_ns +
           (int64_t)(since_ns * (double)clock->drifted_ns / (double)observed_ns);
}

struct anchor counter_clock_conclude(struct counter_clock *clock)
{
    int64_t error_ns = clock->suspect_error_ns;
    return decide(clock, error_ns > 0 && !is_leap(clock, error_ns, clock->suspect_uptime_ns));
}
