#include "import/recorder/translate/abilities.h"

#include "base/clock.h"
#include "ctf/schema/schema.h"

/* A finer resolution is no part of any bound. */
#define FINE_RESOLUTION_NS 1000

static const struct {
    enum contrail_ability flag;
    struct env_entry entry;
} entries[] = {
    {CONTRAIL_ALL_INTERRUPTS, {.name = "interrupts", .text = "all"}},
    {CONTRAIL_NO_TICK_INTERRUPT, {.name = "interrupts", .text = "no tick"}},
    {CONTRAIL_SOME_INTERRUPTS, {.name = "interrupts", .text = "some"}},
    {CONTRAIL_NO_INTERRUPTS, {.name = "interrupts", .text = "none"}},
    {CONTRAIL_ALL_LOCK_WAITS, {.name = "lock_waits", .text = "all"}},
    {CONTRAIL_ALL_PERIODS, {.name = "periods", .text = "all"}},
    {CONTRAIL_ALL_PERIOD_WAITS, {.name = "period_waits", .text = "all"}},
    {CONTRAIL_STACK_MARKS, {.name = "stack_marks", .text = "high-water"}},
    {CONTRAIL_ALL_LOCK_HOLDS, {.name = "lock_holds", .text = "all"}},
    {CONTRAIL_ALL_QUEUES, {.name = "queues", .text = "all"}},
    {CONTRAIL_ALL_HEAP, {.name = "heap", .text = "all"}},
    {CONTRAIL_ALL_LATE_TICKS, {.name = "ticks", .text = "all"}},
    {CONTRAIL_ALL_PREEMPTION, {.name = "preemption", .text = "all"}},
};

static void add_number(GArray *env, const char *name, uint64_t number)
{
    struct env_entry entry = {.name = name, .number = (int64_t)number};
    g_array_append_val(env, entry);
}

void abilities_add_to_env(const struct contrail_abilities *abilities, uint64_t frequency_hz,
                          GArray *env)
{
    /* If a target claims several things of its interrupts, the least holds. */
    uint32_t flags = abilities->flags;
    if (flags & CONTRAIL_NO_INTERRUPTS)
        flags &= ~(uint32_t)CONTRAIL_SOME_INTERRUPTS;
    if (flags & (CONTRAIL_NO_INTERRUPTS | CONTRAIL_SOME_INTERRUPTS))
        flags &= ~(uint32_t)CONTRAIL_NO_TICK_INTERRUPT;
    if (flags & (CONTRAIL_NO_INTERRUPTS | CONTRAIL_SOME_INTERRUPTS | CONTRAIL_NO_TICK_INTERRUPT))
        flags &= ~(uint32_t)CONTRAIL_ALL_INTERRUPTS;
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        if (flags & entries[i].flag)
            g_array_append_val(env, entries[i].entry);

    uint64_t resolution_ns =
        MAX((NS_PER_S + frequency_hz - 1) / frequency_hz, abilities->resolution_ns);
    if (resolution_ns > FINE_RESOLUTION_NS)
        add_number(env, "time_resolution_ns", resolution_ns);
    uint64_t all_ns = cycles_to_ns(abilities->cost_cycles, frequency_hz);
    if (all_ns > 0)
        add_number(env, "event_cost_ns",
                   (all_ns + CONTRAIL_COST_SAMPLES - 1) / CONTRAIL_COST_SAMPLES);
}
