/*
 * Whether events are being recorded. Changes are made under a lock that watchers only ever try:
 * they leave a note of what is due, and whoever holds the lock acts on it before letting go for
 * good.
 */
#include "maps.h"

#define FINISH_PATIENCE 10000000

enum countdown {
    COUNTDOWN_NONE,
    COUNTDOWN_RUNNING,
    COUNTDOWN_ENDING, /* A watcher has claimed its end. */
    COUNTDOWN_DUE,
};

static struct {
    uint32_t is_locked;
    uint32_t is_work_due;
    uint32_t is_finish_due;
    uint32_t phase;
    bool has_paused;

    /* The amount after a trigger. */
    uint32_t countdown;
    uint32_t next_phase;
    uint32_t counts_events;
    uint32_t events_left;
    uint32_t deadline_high;
    uint32_t deadline_low;
    uint64_t end_cycles;
} recording;

uint64_t contrail_ns_to_cycles(uint64_t ns)
{
    struct contrail_clock clock;
    contrail_clock_get(&clock);
    uint64_t hz = clock.frequency_hz;
    return ns / 1000000000 * hz + ns % 1000000000 * hz / 1000000000;
}

enum contrail_phase contrail_recording_phase(void)
{
    return CONTRAIL_LOAD(recording.phase, RELAXED);
}

bool contrail_recording_is_ending(void)
{
    return CONTRAIL_LOAD(recording.countdown, RELAXED) != COUNTDOWN_NONE;
}

bool contrail_recording_heeds(enum contrail_verb verb)
{
    enum contrail_phase phase = contrail_recording_phase();
    if (verb == CONTRAIL_VERB_START)
        return phase == CONTRAIL_PHASE_STOPPED;
    if (verb == CONTRAIL_VERB_STOP)
        return phase == CONTRAIL_PHASE_RECORDING && !contrail_recording_is_ending();
    return phase != CONTRAIL_PHASE_FROZEN &&
           !(contrail_recording_is_ending() &&
             CONTRAIL_LOAD(recording.next_phase, RELAXED) == CONTRAIL_PHASE_FROZEN);
}

static void set_phase(enum contrail_phase phase)
{
    CONTRAIL_STORE(recording.phase, phase, RELAXED);
    CONTRAIL_STORE(recording.countdown, COUNTDOWN_NONE, RELEASE);
}

static void start_countdown(const struct contrail_amount *after, uint64_t cycles,
                            enum contrail_phase next_phase)
{
    bool counts_events = after->unit == CONTRAIL_UNIT_EVENTS;
    uint64_t deadline = counts_events ? UINT64_MAX : cycles + contrail_ns_to_cycles(after->value);
    CONTRAIL_STORE(recording.next_phase, next_phase, RELAXED);
    CONTRAIL_STORE(recording.counts_events, counts_events, RELAXED);
    CONTRAIL_STORE(recording.events_left, counts_events ? (uint32_t)after->value : 1, RELAXED);
    CONTRAIL_STORE(recording.deadline_high, (uint32_t)(deadline >> 32), RELAXED);
    CONTRAIL_STORE(recording.deadline_low, (uint32_t)deadline, RELAXED);
    /* Pairs with the loads in contrail_recording_expire() and contrail_recording_count(). */
    CONTRAIL_STORE(recording.countdown, COUNTDOWN_RUNNING, RELEASE);
    contrail_watch_rings();
}

static void act_on(const struct contrail_trigger *trigger)
{
    static const struct contrail_amount nothing = {0, CONTRAIL_UNIT_EVENTS};
    const struct contrail_statement *statement = &trigger->statement;
    bool is_start = statement->verb == CONTRAIL_VERB_START;
    const struct contrail_amount *before = &statement->before;
    contrail_history_close(trigger->fired_cycles, is_start && !before->unit ? &nothing : before);

    enum contrail_phase last_phase =
        statement->verb == CONTRAIL_VERB_FREEZE ? CONTRAIL_PHASE_FROZEN : CONTRAIL_PHASE_STOPPED;
    /* A start with nothing after it still has its own event to record. */
    bool counts_down = is_start ? statement->after.unit : statement->after.value > 0;
    set_phase(is_start || counts_down ? CONTRAIL_PHASE_RECORDING : last_phase);
    if (counts_down)
        start_countdown(&statement->after, trigger->fired_cycles, last_phase);
}

/* The history that an armed trigger would keep, if it fired now. */
static const struct contrail_amount *wanted_history(void)
{
    for (size_t i = 0; i < CONTRAIL_MAX_TRIGGERS && !contrail_recording_is_ending(); i++) {
        struct contrail_trigger *trigger = &contrail_triggers[i];
        uint32_t state = CONTRAIL_LOAD(trigger->state, ACQUIRE);
        if (state != CONTRAIL_TRIGGER_UNUSED && state != CONTRAIL_TRIGGER_SPENT &&
            trigger->statement.before.unit && contrail_recording_heeds(trigger->statement.verb) &&
            (trigger->statement.verb == CONTRAIL_VERB_START ||
             recording.phase == CONTRAIL_PHASE_RECORDING))
            return &trigger->statement.before;
    }
    return NULL;
}

/*
 * Unlike contrail_pause(), this leaves the packets open until the resume. The last event would
 * otherwise start a new one, and cost a full ring its oldest.
 */
static void set_paused(bool is_paused, uint64_t cycles)
{
    if (!is_paused)
        contrail_retire_packets();
    contrail_set_pause(!is_paused                                 ? CONTRAIL_CHANGE_NONE
                       : recording.phase == CONTRAIL_PHASE_FROZEN ? CONTRAIL_CHANGE_FROZEN
                                                                  : CONTRAIL_CHANGE_STOPPED,
                       cycles);
    contrail_watch_rings(); /* To close their fast paths. */
}

/* Makes the recorder follow the phase. `cycles` is the time of the last event before the change. */
static void follow(uint64_t cycles, bool is_by_command)
{
    const struct contrail_amount *history = wanted_history();
    if (!history)
        contrail_history_close(cycles + 1, NULL);
    bool holds = history && (contrail_history_is_open() ||
                             contrail_history_open(cycles, history, is_by_command));
    CONTRAIL_STORE(contrail_recorder.overwrites,
                   (contrail_recorder.overwrites & CONTRAIL_OVERWRITES_ALWAYS) |
                       (contrail_history_may_overwrite() ? CONTRAIL_OVERWRITES_HISTORY : 0),
                   RELAXED);

    bool must_pause = recording.phase != CONTRAIL_PHASE_RECORDING && !holds;
    if (must_pause != recording.has_paused)
        set_paused(must_pause, cycles);
    recording.has_paused = must_pause;
}

static void do_what_is_due(void)
{
    uint64_t cycles = contrail_clock_cycles();
    /* The loads pair with end_countdown() and with fires() in triggers.c. */
    if (CONTRAIL_LOAD(recording.countdown, ACQUIRE) == COUNTDOWN_DUE) {
        cycles = recording.end_cycles;
        set_phase(recording.next_phase);
    }
    for (size_t i = 0; i < CONTRAIL_MAX_TRIGGERS; i++) {
        struct contrail_trigger *trigger = &contrail_triggers[i];
        if (CONTRAIL_LOAD(trigger->state, ACQUIRE) != CONTRAIL_TRIGGER_DUE)
            continue;
        cycles = trigger->fired_cycles;
        if (contrail_recording_heeds(trigger->statement.verb))
            act_on(trigger);
        CONTRAIL_STORE(trigger->firings, trigger->firings + 1, RELAXED);
        CONTRAIL_STORE(trigger->state,
                       trigger->statement.repeats ? CONTRAIL_TRIGGER_ARMED : CONTRAIL_TRIGGER_SPENT,
                       RELEASE);
    }
    bool finishes = CONTRAIL_LOAD(recording.is_finish_due, ACQUIRE);
    if (finishes)
        set_phase(CONTRAIL_PHASE_FROZEN);
    follow(cycles, false);
    if (finishes)
        CONTRAIL_STORE(recording.is_finish_due, 0, RELEASE);
}

static void unlock(void)
{
    CONTRAIL_STORE(recording.is_locked, 0, SEQ_CST);
}

static void work_if_due(void)
{
    while (CONTRAIL_LOAD(recording.is_work_due, SEQ_CST) &&
           contrail_swap(&recording.is_locked, 0, 1)) {
        contrail_swap(&recording.is_work_due, 1, 0);
        do_what_is_due();
        unlock();
    }
}

void contrail_recording_settle(void)
{
    CONTRAIL_STORE(recording.is_work_due, 1, SEQ_CST);
    work_if_due();
}

static void end_countdown(uint64_t cycles)
{
    if (!contrail_swap(&recording.countdown, COUNTDOWN_RUNNING, COUNTDOWN_ENDING))
        return;
    recording.end_cycles = cycles;
    contrail_swap(&recording.countdown, COUNTDOWN_ENDING, COUNTDOWN_DUE);
    contrail_recording_settle();
}

void contrail_recording_expire(uint64_t cycles)
{
    if (CONTRAIL_LOAD(recording.countdown, ACQUIRE) != COUNTDOWN_RUNNING)
        return;
    uint64_t deadline = (uint64_t)CONTRAIL_LOAD(recording.deadline_high, RELAXED) << 32 |
                        CONTRAIL_LOAD(recording.deadline_low, RELAXED);
    if (cycles > deadline || (int32_t)CONTRAIL_LOAD(recording.events_left, RELAXED) <= 0)
        end_countdown(cycles - 1);
}

bool contrail_recording_count(uint64_t cycles)
{
    uint32_t countdown = CONTRAIL_LOAD(recording.countdown, ACQUIRE);
    /* Another CPU may have ended the recording, and not yet paused it. */
    if (countdown == COUNTDOWN_NONE)
        return contrail_recording_phase() == CONTRAIL_PHASE_RECORDING || contrail_history_is_open();
    if (countdown != COUNTDOWN_RUNNING || !CONTRAIL_LOAD(recording.counts_events, RELAXED))
        return countdown == COUNTDOWN_RUNNING;
    int32_t left = (int32_t)contrail_add(&recording.events_left, UINT32_MAX);
    if (left == 0)
        end_countdown(cycles);
    return left >= 0;
}

contrail_port_key contrail_recording_lock(void)
{
    contrail_port_key key = contrail_mask();
    while (!contrail_swap(&recording.is_locked, 0, 1))
        continue;
    return key;
}

void contrail_recording_unlock(contrail_port_key key)
{
    follow(contrail_clock_cycles(), true);
    unlock();
    work_if_due();
    contrail_unmask(key);
}

void contrail_recording_enter(enum contrail_phase phase)
{
    if (phase != recording.phase)
        contrail_history_close(contrail_clock_cycles() + 1, NULL);
    set_phase(phase);
    /* The application may have paused or resumed the recorder itself. */
    recording.has_paused = contrail_is_paused();
}

/* It cannot wait for ever, because a fatal handler may have cut into the holder of the lock. */
void contrail_recording_finish(void)
{
    contrail_port_key key = contrail_mask();
    CONTRAIL_STORE(recording.is_finish_due, 1, RELEASE);
    contrail_recording_settle();
    contrail_unmask(key);
    for (uint32_t i = 0; i < FINISH_PATIENCE && CONTRAIL_LOAD(recording.is_finish_due, ACQUIRE);)
        i++;
}

void contrail_recording_reset_after_fork(void)
{
    recording.is_locked = 0;
    contrail_recording_settle();
}
