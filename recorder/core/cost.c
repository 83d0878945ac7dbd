/* What an event costs on this target, so that the host can say how much of a figure is tracing. */
#include "core.h"

#define SAMPLE_SIZE (sizeof(struct contrail_record) + 2 * sizeof(uint32_t))

CONTRAIL_APART_ void record_sample(uint32_t gate, uint32_t value)
{
    struct contrail_writer writer;
    if (!contrail_writer_begin(&writer, gate))
        return;
    CONTRAIL_PUT(&writer, uint32_t, value);
    CONTRAIL_PUT(&writer, uint32_t, value);
    contrail_writer_end(&writer, SAMPLE_SIZE);
}

/* The samples go to the stack, and the ring is put back as it was. */
void contrail_measure_cost(struct contrail_ring *ring)
{
    uint64_t scratch[SAMPLE_SIZE / 8];
    uintptr_t cursor = ring->cursor;
    uint32_t events = ring->counts.events;
    uint32_t era = ring->era;
    ring->era = CONTRAIL_ERA(contrail_clock_cycles());
    ring->limit = (uintptr_t)scratch + sizeof scratch;

    uint32_t begin_cycles = contrail_low_cycles();
    for (uint32_t i = 0; i < CONTRAIL_COST_SAMPLES; i++) {
        ring->cursor = (uintptr_t)scratch;
        record_sample(CONTRAIL_GATE(1, SAMPLE_SIZE), i);
    }
    contrail_recorder.journal.abilities.cost_cycles = contrail_low_cycles() - begin_cycles;

    ring->cursor = cursor;
    ring->counts.events = events;
    ring->era = era;
    ring->limit = 0;
}
