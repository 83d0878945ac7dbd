/*
 * What a target's journal says that it left out, and when. Changes that did not reach us are made
 * up for by the next state, and the time in between is unknown.
 */
#ifndef CONTRAIL_IMPORT_RECORDER_WIRE_JOURNAL_H
#define CONTRAIL_IMPORT_RECORDER_WIRE_JOURNAL_H

#include <contrail/wire.h>

#include <glib.h>
#include <stdbool.h>

/* Kinds of change beside the target's. */
enum {
    CHANGE_UNKNOWN = CONTRAIL_CHANGE_NONE, /* While it is off, so may anything be. */
    CHANGE_RESET = UINT16_MAX,             /* No event is off, and no thread is chosen. */
};

struct journal {
    bool exists; /* An older recorder has none. */
    struct contrail_abilities abilities;
    bool is_in_doubt;    /* Changes may be missing, and the target has yet to say. */
    uint64_t due_cycles; /* A record that is later than this comes after the next change. */

    /* Private. */
    GSequence *coming;
    uint32_t known_count; /* Of changes, with none missing. */
    uint64_t sure_cycles; /* None that is missing came before this. */
    bool is_unknown;
    GArray *run;        /* Consecutive changes that came after missing ones. */
    GArray *events_off; /* Ids, from the state's frames so far. */
    uint32_t state_count;
    uint32_t next_state_id;
};

void journal_init(struct journal *journal);
void journal_deinit(struct journal *journal);

void journal_begin(struct journal *journal, const struct contrail_abilities *abilities);
void journal_add_change(struct journal *journal, const struct contrail_change *change);
void journal_add_state(struct journal *journal, const struct contrail_state *state);

/* The target had sent so many changes by this time. */
void journal_add_mark(struct journal *journal, uint64_t cycles, uint32_t change_count);

/* Frames are missing. */
void journal_doubt(struct journal *journal);

/* Stops waiting for the target to settle a doubt. */
void journal_give_up(struct journal *journal);

/* Takes the next change that comes before a record of this time. */
bool journal_take(struct journal *journal, uint64_t cycles, struct contrail_change *change);

#endif
