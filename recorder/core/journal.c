/* The journal of changes to what is recorded. It lies outside the rings, so no loss touches it. */
#include "core.h"

_Static_assert(offsetof(struct contrail_recorder, journal) == sizeof(struct contrail_anchor) &&
                   offsetof(struct contrail_recorder, changes) ==
                       sizeof(struct contrail_anchor) + sizeof(struct contrail_journal),
               "the host finds the journal and its changes after the anchor");

#if !CONTRAIL_SMP || __GCC_ATOMIC_INT_LOCK_FREE == 2

static uint32_t take_number(void)
{
    return contrail_add(&contrail_recorder.journal.count, 1);
}

#else

/* CPUs that can only load and store take turns by Lamport's one-bit algorithm. */
static uint32_t take_number(void)
{
    static uint32_t is_wanting[CONTRAIL_RING_COUNT];
    contrail_port_key key;
    uint32_t self = (uint32_t)contrail_port_enter(&key);
    for (uint32_t other = 0; other < CONTRAIL_RING_COUNT;) {
        CONTRAIL_STORE(is_wanting[self], 1, SEQ_CST);
        bool yields = other < self && CONTRAIL_LOAD(is_wanting[other], SEQ_CST);
        if (yields)
            CONTRAIL_STORE(is_wanting[self], 0, SEQ_CST);
        while ((yields || other > self) && CONTRAIL_LOAD(is_wanting[other], SEQ_CST))
            continue;
        other = yields ? 0 : other + 1;
    }
    uint32_t number = CONTRAIL_LOAD(contrail_recorder.journal.count, RELAXED) + 1;
    CONTRAIL_STORE(contrail_recorder.journal.count, number, SEQ_CST);
    CONTRAIL_STORE(is_wanting[self], 0, SEQ_CST);
    contrail_port_leave(key);
    return number;
}

#endif

void contrail_note_change(enum contrail_change_kind kind, uint32_t id, bool is_off, uint64_t cycles)
{
    struct contrail_journal *journal = &contrail_recorder.journal;
    contrail_port_key key = contrail_mask();
    uint32_t number = take_number();
    union contrail_change_words next;
    next.change.cycles = cycles;
    next.change.id = id;
    next.change.kind = (uint16_t)kind;
    next.change.is_off = is_off;
    next.change.was_off = !is_off;
    next.change.unused = next.change.number = 0;
    if (kind < CONTRAIL_CHANGE_EVENT) {
        next.change.was_off = CONTRAIL_LOAD(journal->is_off[kind], RELAXED);
        CONTRAIL_STORE(journal->is_off[kind], is_off, RELAXED);
    }
    if (number == 1)
        contrail_store_pair(&journal->first_cycles, cycles);
    if (cycles > contrail_load_pair(&journal->last_cycles))
        contrail_store_pair(&journal->last_cycles, cycles);

    /* The stores pair with load_change() in announce.c. The first clears the number. */
    union contrail_change_words *slot = &contrail_recorder.changes[number % CONTRAIL_MAX_CHANGES];
    for (size_t i = 0; i < sizeof slot->words / 4; i++)
        CONTRAIL_STORE(slot->words[i], next.words[i], RELEASE);
    CONTRAIL_STORE(slot->change.number, number, RELEASE);
    contrail_unmask(key);
}

/* A gap is noted before it takes effect, and its end afterwards, so that it never looks short. */
void contrail_set_pause(enum contrail_change_kind cause, uint64_t cycles)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    enum contrail_change_kind last = CONTRAIL_LOAD(recorder->pause_cause, RELAXED);
    if ((cause == CONTRAIL_CHANGE_NONE) == (last == CONTRAIL_CHANGE_NONE))
        return;
    if (cause != CONTRAIL_CHANGE_NONE)
        contrail_note_change(cause, 0, true, cycles);
    else
        CONTRAIL_STORE(recorder->has_ended, 0, RELAXED);
    /* Pairs with needs_slow_path() in ring.c. */
    CONTRAIL_STORE(recorder->pause_cause, cause, SEQ_CST);
    if (last != CONTRAIL_CHANGE_NONE)
        contrail_note_change(last, 0, false, CONTRAIL_SMP ? contrail_clock_cycles() : cycles);
}

void contrail_pause(void)
{
    contrail_port_key key = contrail_mask();
    contrail_set_pause(CONTRAIL_CHANGE_PAUSED,
                       contrail_recorder.anchor.version ? contrail_clock_cycles() : 0);
    contrail_unmask(key);
    contrail_retire_packets();
}

void contrail_resume(void)
{
    contrail_port_key key = contrail_mask();
    contrail_set_pause(CONTRAIL_CHANGE_NONE,
                       contrail_recorder.anchor.version ? contrail_clock_cycles() : 0);
    contrail_unmask(key);
}

bool contrail_is_paused(void)
{
    return CONTRAIL_LOAD(contrail_recorder.pause_cause, RELAXED) != CONTRAIL_CHANGE_NONE;
}

void contrail_end_recording(void)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    if (!CONTRAIL_LOAD(recorder->has_ended, RELAXED)) {
        contrail_port_key key = contrail_mask();
        recorder->end_cycles = contrail_clock_cycles();
        contrail_set_pause(CONTRAIL_CHANGE_PAUSED, recorder->end_cycles);
        contrail_unmask(key);
    }
    if (contrail_hooks())
        contrail_hooks()->finish();
    contrail_pause();
    CONTRAIL_STORE(recorder->has_ended, 1, RELAXED);
}
