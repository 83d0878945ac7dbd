/* Widening the counter to 64 bits, with no lock and no read-modify-write. */
#include "core.h"

#if CONTRAIL_COUNTER_BITS < 32
uint32_t contrail_recent_cycles;
#endif

#ifdef CONTRAIL_PORT_COUNTER_HAS_STOPPED
CONTRAIL_LOCAL_(counter_stopped, record_counter_stopped, "counter_stopped", CONTRAIL_KIND_SYSTEM, 0,
                "");
#endif

uint64_t contrail_clock_cycles(void)
{
    if (contrail_has_recovered())
        return contrail_recorder.end_cycles;
#if CONTRAIL_COUNTER_BITS == 64
    return contrail_port_counter();
#else
    /* Pairs with contrail_clock_poll(): the counter must be read after this. */
    uint64_t recent = (uint64_t)CONTRAIL_LOAD(contrail_recorder.half_wraps, ACQUIRE) << 31;
    return contrail_record_cycles(recent, contrail_low_cycles());
#endif
}

void contrail_clock_poll(void)
{
#if CONTRAIL_COUNTER_BITS < 64
    /* Masked, so that no old reading is stored after a long preemption. */
    contrail_port_key key;
    contrail_port_enter(&key);
    uint64_t cycles = contrail_clock_cycles();
#if CONTRAIL_COUNTER_BITS < 32
    CONTRAIL_STORE(contrail_recent_cycles, (uint32_t)cycles, RELEASE);
#endif
    if (CONTRAIL_ERA(cycles) != CONTRAIL_LOAD(contrail_recorder.half_wraps, RELAXED)) {
        CONTRAIL_STORE(contrail_recorder.half_wraps, CONTRAIL_ERA(cycles), RELEASE);
        contrail_retire_packets();
    }
    contrail_port_leave(key);
#endif
#ifdef CONTRAIL_PORT_COUNTER_HAS_STOPPED
    contrail_port_key check_key = contrail_mask();
    if (CONTRAIL_PORT_COUNTER_HAS_STOPPED((uint32_t)contrail_port_counter()))
        record_counter_stopped();
    contrail_unmask(check_key);
#endif
}

void contrail_clock_get(struct contrail_clock *clock)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    uint32_t revision;
    /* The loads pair with publish() in clock_change.c. */
    do {
        revision = CONTRAIL_LOAD(recorder->clock_revision, SEQ_CST);
        union contrail_clock_words *source = &recorder->clocks[revision % 2];
        clock->frequency_hz = contrail_load_pair(&source->words[0]);
        clock->offset_ns = (int64_t)contrail_load_pair(&source->words[2]);
        clock->unix_offset_ns = (int64_t)contrail_load_pair(&source->words[4]);
    } while (revision != CONTRAIL_LOAD(recorder->clock_revision, RELAXED));
}
