/* Changes of frequency, sleep and the wall clock. Apart, because they need 64-bit division. */
#include "core.h"

static int64_t asleep_since_ns;

int64_t contrail_clock_ns(const struct contrail_clock *clock, uint64_t cycles)
{
    uint64_t hz = clock->frequency_hz;
    return clock->offset_ns + (int64_t)(cycles / hz * 1000000000 + cycles % hz * 1000000000 / hz);
}

static void publish(const union contrail_clock_words *next)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    uint32_t revision = recorder->clock_revision + 1;
    /* The stores pair with contrail_clock_get(). */
    for (size_t i = 0; i < sizeof next->words / 4; i++)
        CONTRAIL_STORE(recorder->clocks[revision % 2].words[i], next->words[i], RELEASE);
    CONTRAIL_STORE(recorder->clock_revision, revision, SEQ_CST);
    contrail_retire_packets();
}

void contrail_clock_set_frequency(uint64_t frequency_hz)
{
    union contrail_clock_words next;
    contrail_clock_get(&next.clock);
    if (!frequency_hz || !next.clock.frequency_hz)
        return;
    uint64_t cycles = contrail_clock_cycles();
    int64_t now_ns = contrail_clock_ns(&next.clock, cycles);
    next.clock.frequency_hz = frequency_hz;
    next.clock.offset_ns += now_ns - contrail_clock_ns(&next.clock, cycles);
    publish(&next);
}

/* Returns false before the recorder has started. */
static bool read_clock(struct contrail_clock *clock, int64_t *now_ns)
{
    contrail_clock_poll();
    contrail_clock_get(clock);
    if (clock->frequency_hz)
        *now_ns = contrail_clock_ns(clock, contrail_clock_cycles());
    return clock->frequency_hz;
}

void contrail_clock_set_time(int64_t now_ns)
{
    union contrail_clock_words next;
    int64_t apparent_ns;
    if (!read_clock(&next.clock, &apparent_ns))
        return;
    next.clock.offset_ns += now_ns - apparent_ns;
    publish(&next);
}

void contrail_clock_set_unix_time(int64_t now_ns)
{
    union contrail_clock_words next;
    int64_t uptime_ns;
    if (!read_clock(&next.clock, &uptime_ns))
        return;
    next.clock.unix_offset_ns = now_ns - uptime_ns;
    publish(&next);
}

void contrail_clock_sleep(void)
{
    struct contrail_clock clock;
    read_clock(&clock, &asleep_since_ns);
}

void contrail_clock_wake(uint64_t slept_ns)
{
    contrail_clock_set_time(asleep_since_ns + (int64_t)slept_ns);
}
