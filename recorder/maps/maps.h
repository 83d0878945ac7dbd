/*
 * What the parts of the maps share. The watcher runs on any CPU and never waits. Commands run in
 * one thread at a time: to reuse something, they unpublish it and then wait for the watchers.
 */
#ifndef CONTRAIL_MAPS_INTERNAL_H
#define CONTRAIL_MAPS_INTERNAL_H

#include <contrail/maps.h>

#include "../transports/internal.h"
#include "syntax/syntax.h"

static inline bool contrail_knows_threads(void)
{
    return !__builtin_constant_p(CONTRAIL_CURRENT_THREAD()) ||
           CONTRAIL_CURRENT_THREAD() != CONTRAIL_NO_THREAD;
}

/* An event on its way through the watcher. */
struct contrail_sighting {
    struct contrail_ring *ring;
    const struct contrail_event *event;
    const struct contrail_piece *pieces;
    uint64_t cycles;
    bool is_in_interrupt;
};

/* ---- threads.c: which threads' events are recorded ---- */

struct contrail_thread_rule {
    struct contrail_thread_pattern pattern;
    uint32_t rank; /* Twice its place among the rules, plus one if it enables. The last wins. */
    char name[CONTRAIL_NAME_SIZE];
};

struct contrail_threads {
    uint32_t is_filtering;
    uint32_t revision;
    uint32_t are_others_off;
    uint32_t priorities_below; /* How many of the 65536 are left out at each end. */
    uint32_t priorities_above;
    uint32_t rule_count;
    struct contrail_thread_rule rules[CONTRAIL_MAX_THREAD_RULES];
};

extern struct contrail_threads contrail_threads;

bool contrail_thread_matches(const struct contrail_thread_pattern *pattern, uint32_t thread);
/* Whether the watcher must see this event even while a thread that is on runs. */
bool contrail_threads_need(const struct contrail_event *event);
/* Also says whether the ring's other events are on, up to the next that is needed. */
bool contrail_threads_admit(const struct contrail_sighting *sighting, bool *admits_next);

/* Returns NULL if there is no rule with just this pattern. */
struct contrail_thread_rule *contrail_threads_find(const struct contrail_thread_pattern *pattern);
/* There must be room for it. */
void contrail_threads_set(const struct contrail_thread_pattern *pattern, bool is_on);
void contrail_threads_set_others(bool is_on);
void contrail_threads_clear(void);
void contrail_threads_set_window(int32_t lowest, int32_t highest);

/*
 * These tell the journal, before a statement that may leave more threads out, and after any.
 * The first returns what the second takes: the time since which chosen threads have been whole,
 * or UINT64_MAX for the present.
 */
uint64_t contrail_threads_note_narrowing(enum contrail_change_kind kind);
void contrail_threads_note_choice(uint64_t since_cycles);
void contrail_threads_note_thread(uint32_t thread);

/* ---- triggers.c: the watcher ---- */

enum contrail_trigger_state {
    CONTRAIL_TRIGGER_UNUSED,
    CONTRAIL_TRIGGER_ARMED,
    CONTRAIL_TRIGGER_FIRING, /* A watcher has claimed it. */
    CONTRAIL_TRIGGER_DUE,    /* For recording.c to act on. */
    CONTRAIL_TRIGGER_SPENT,
};

struct contrail_trigger {
    uint32_t state;
    uint32_t hits;
    uint32_t firings;
    uint32_t forgotten_calls;
    uint32_t clock_revision; /* That the limit is for. */
    uint64_t limit_cycles;
    uint64_t fired_cycles;
    struct contrail_statement statement;
    char text[CONTRAIL_MAX_TRIGGER_TEXT + 1];
};

extern struct contrail_trigger contrail_triggers[CONTRAIL_MAX_TRIGGERS];

void contrail_triggers_install(void);
void contrail_wait_for_watchers(void);

/* Sends every ring's next event to the watcher, which lets go of those that it does not need. */
void contrail_watch_rings(void);

/* Brings every gate up to date with the triggers and the thread rules. */
void contrail_refresh_gates(void);

/* The trigger must be unused, and there must be room. */
void contrail_trigger_bind(struct contrail_trigger *trigger, const struct contrail_match *match);
uint32_t contrail_trigger_count_bindings(const struct contrail_trigger *trigger);
/* Once it is unused and no watcher sees it. */
void contrail_trigger_unbind(struct contrail_trigger *trigger);

void contrail_maps_reset_after_fork(void);

/* ---- compare.c ---- */

bool contrail_tests_pass(const struct contrail_test *tests,
                         const struct contrail_statement *statement,
                         const struct contrail_piece *pieces);

/* ---- calls.c: timing calls ---- */

void contrail_call_enter(struct contrail_trigger *trigger, const struct contrail_sighting *sighting,
                         bool is_eligible);
/* Returns whether the thread's innermost call was eligible, and over the limit. */
bool contrail_call_leave(struct contrail_trigger *trigger,
                         const struct contrail_sighting *sighting);
void contrail_calls_forget(const struct contrail_trigger *trigger);

/* ---- filter.c: keeping only calls to a depth, or over a duration ---- */

/* 0 is no limit. */
extern struct contrail_filter {
    uint32_t depth;
    uint32_t revision;
    uint32_t has_duration;
    uint64_t duration_cycles;
    uint64_t duration_ns;
} contrail_filter;

void contrail_filter_set(uint32_t depth, uint64_t duration_ns);

/* Sees every event while it must. */
bool contrail_filter_is_watching(const struct contrail_ring *ring);
bool contrail_filter_is_within_depth(const struct contrail_sighting *sighting);
/* For an event that would be recorded. Returns whether it is to be recorded now. */
bool contrail_filter_passes(const struct contrail_sighting *sighting);

/* Records the entries that are held back. It comes before any other write to the ring. */
void contrail_filter_flush(struct contrail_ring *ring);
uint64_t contrail_filter_held_after(void);
void contrail_filter_reset_after_fork(void);

/* ---- recording.c: starting, stopping and freezing ---- */

enum contrail_phase {
    CONTRAIL_PHASE_RECORDING,
    CONTRAIL_PHASE_STOPPED,
    CONTRAIL_PHASE_FROZEN,
};

enum contrail_phase contrail_recording_phase(void);
bool contrail_recording_is_ending(void);
uint64_t contrail_ns_to_cycles(uint64_t ns);

/* For watchers: whether a trigger of this kind would do anything now. */
bool contrail_recording_heeds(enum contrail_verb verb);
/* Acts on what is due, or leaves that to whoever is at it. Interrupts must be masked. */
void contrail_recording_settle(void);
/* Ends the amount after a trigger, if it has run out by this time. */
void contrail_recording_expire(uint64_t cycles);
/* Counts an event against that amount, and returns whether it is within it. */
bool contrail_recording_count(uint64_t cycles);

/* For commands. They set triggers' states between the first two. */
contrail_port_key contrail_recording_lock(void);
void contrail_recording_unlock(contrail_port_key key);
void contrail_recording_enter(enum contrail_phase phase);

void contrail_recording_finish(void);
void contrail_recording_reset_after_fork(void);

/* ---- history.c: holding records back until a trigger says how many to keep ---- */

/* With the lock of recording.c. Opening fails if too many histories wait for the drainer. */
bool contrail_history_open(uint64_t after_cycles, const struct contrail_amount *keep,
                           bool overwrites_at_once);
/* Does nothing if none is open. With no amount, it keeps what it was opened for. */
void contrail_history_close(uint64_t cycles, const struct contrail_amount *keep);
bool contrail_history_may_overwrite(void);

bool contrail_history_is_open(void);
bool contrail_history_take(struct contrail_chunk *chunk, uint64_t flush_cycles);
uint64_t contrail_history_held_after(void);

/* ---- commands.c ---- */

/* Says whether contrail_maps_apply() would succeed. */
bool contrail_maps_check(const char *text, struct contrail_maps_error *error);

/* One thread at a time may change or describe the maps. Taking fails if it is another's turn. */
bool contrail_maps_take_turn(struct contrail_maps_error *error);
void contrail_maps_end_turn(void);

extern const struct contrail_catalogue contrail_catalogue;

/* ---- describe.c ---- */

#define CONTRAIL_LINE_SIZE 256

/* Writes the first line at or after a position. Returns the next, or 0 if there was no line. */
uint32_t contrail_describe(uint32_t position, bool lists_all, char text[CONTRAIL_LINE_SIZE]);
void contrail_describe_error(const struct contrail_maps_error *error,
                             char text[CONTRAIL_LINE_SIZE]);

#endif
