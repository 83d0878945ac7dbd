/* What makes a stream describe itself: the identity, the journal, descriptions and names. */
#include "internal.h"

#define NOT_SCANNING UINT32_MAX

void contrail_announcer_init(struct contrail_announcer *announcer)
{
    announcer->told_changes = 0;
    contrail_announcer_restart(announcer);
}

void contrail_announcer_restart(struct contrail_announcer *announcer)
{
    announcer->next_state_id = 1;
    announcer->has_told_identity = false;
    announcer->told_events = CONTRAIL_DESCRIPTIONS_IN_ELF ? contrail_recorder.linked.count : 0;
    announcer->tells_all_names = true;
    announcer->next_name = 0;
}

/* Fails if the change is being written, or has been overwritten since it was counted. */
static bool load_change(uint32_t number, struct contrail_frame *frame)
{
    union contrail_change_words *slot = &contrail_recorder.changes[number % CONTRAIL_MAX_CHANGES];
    /* The loads pair with contrail_note_change(). The first is of the number. */
    for (size_t i = 0; i < sizeof slot->words / 4; i++)
        frame->head.words[i] = CONTRAIL_LOAD(slot->words[i], ACQUIRE);
    return frame->head.change.number == number &&
           CONTRAIL_LOAD(slot->change.number, RELAXED) == number;
}

static void load_state(struct contrail_state *state, uint32_t first_id)
{
    struct contrail_journal *journal = &contrail_recorder.journal;
    state->first_cycles = contrail_load_pair(&journal->first_cycles);
    state->last_cycles = contrail_load_pair(&journal->last_cycles);
    state->first_id = (uint16_t)first_id;
    state->is_last = !contrail_event_by_id(first_id + CONTRAIL_STATE_EVENTS);
    for (size_t kind = 0; kind < sizeof state->is_off; kind++)
        state->is_off[kind] = CONTRAIL_LOAD(journal->is_off[kind], RELAXED);
    for (uint32_t i = 0, bits = 0; i < CONTRAIL_STATE_EVENTS; i++) {
        const struct contrail_event *event = contrail_event_by_id(first_id + i);
        bits = bits >> 1 | (event && contrail_event_get(event) == CONTRAIL_OFF ? 0x80 : 0);
        state->events_off[i / 8] = (uint8_t)bits;
    }
}

static bool announce_state(struct contrail_announcer *announcer, struct contrail_frame *frame)
{
    struct contrail_state *state = &frame->head.state;
    /* The head has room for the clock until the state is loaded over it. */
    contrail_clock_get(&frame->head.packet.clock);
    state->unix_offset_ns = frame->head.packet.clock.unix_offset_ns;
    load_state(state, announcer->next_state_id);
    state->change_count = announcer->told_changes;
    if (state->change_count != CONTRAIL_LOAD(contrail_recorder.journal.count, SEQ_CST))
        return false;
    announcer->next_state_id =
        state->is_last ? 0 : announcer->next_state_id + CONTRAIL_STATE_EVENTS;
    contrail_frame_begin(frame, CONTRAIL_FRAME_STATE, sizeof *state);
    return true;
}

bool contrail_announce_change(struct contrail_announcer *announcer, struct contrail_frame *frame)
{
    uint32_t count = CONTRAIL_LOAD(contrail_recorder.journal.count, SEQ_CST);
    if (count == announcer->told_changes)
        return announcer->next_state_id > 0 && announce_state(announcer, frame);
    bool has_missed_some = count - announcer->told_changes > CONTRAIL_MAX_CHANGES;
    if (has_missed_some)
        announcer->told_changes = count - CONTRAIL_MAX_CHANGES;
    if (has_missed_some || announcer->next_state_id > 0)
        announcer->next_state_id = 1;
    if (!load_change(announcer->told_changes + 1, frame))
        return false;
    announcer->told_changes++;
    contrail_frame_begin(frame, CONTRAIL_FRAME_CHANGE, sizeof frame->head.change);
    return true;
}

/* Returns its revision, or 0 if it is changing, in which case has_new_names will bring us back. */
static uint32_t load_name(struct contrail_name_slot *slot, struct contrail_frame *frame)
{
    /* The loads pair with contrail_name_store(). */
    uint32_t revision = CONTRAIL_LOAD(slot->revision, SEQ_CST);
    for (size_t i = 0; i < sizeof slot->words / 4; i++)
        frame->head.words[i] = CONTRAIL_LOAD(slot->words[i], ACQUIRE);
    return revision % 2 == 0 && revision == CONTRAIL_LOAD(slot->revision, RELAXED) ? revision : 0;
}

static bool announce_name(struct contrail_announcer *announcer, struct contrail_frame *frame)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    for (;;) {
        while (announcer->next_name < recorder->anchor.name_count) {
            struct contrail_name_slot *slot = &recorder->names[announcer->next_name++];
            uint32_t revision = load_name(slot, frame);
            if (!revision || (revision == slot->announced_revision && !announcer->tells_all_names))
                continue;
            slot->announced_revision = revision;
            contrail_frame_begin(frame, CONTRAIL_FRAME_NAME, sizeof frame->head.name);
            return true;
        }
        /* One pass to a turn, so that names which never settle cannot keep the packets back. */
        bool has_just_scanned = announcer->next_name != NOT_SCANNING;
        announcer->next_name = NOT_SCANNING;
        if (announcer->tells_all_names) {
            announcer->tells_all_names = false;
            contrail_frame_begin(frame, CONTRAIL_FRAME_ANNOUNCED, 0);
            return true;
        }
        if (has_just_scanned || !CONTRAIL_LOAD(recorder->has_new_names, SEQ_CST))
            return false;
        CONTRAIL_STORE(recorder->has_new_names, 0, SEQ_CST);
        announcer->next_name = 0;
    }
}

/* A copy, because a port may learn more of its abilities while the frame is on its way. */
static void announce_identity(struct contrail_frame *frame)
{
    contrail_copy(&frame->head.target.identity, &contrail_recorder.anchor.identity,
                  sizeof(struct contrail_identity));
    contrail_copy(&frame->head.target.abilities, &contrail_recorder.journal.abilities,
                  sizeof(struct contrail_abilities));
    contrail_frame_begin(frame, CONTRAIL_FRAME_IDENTITY, sizeof frame->head.target);
}

bool contrail_announce(struct contrail_announcer *announcer, struct contrail_frame *frame)
{
    if (!announcer->has_told_identity) {
        announce_identity(frame);
        announcer->has_told_identity = true;
        return true;
    }
    if (contrail_announce_change(announcer, frame))
        return true;
    uint32_t id = announcer->told_events + 1;
    const struct contrail_event *event = contrail_event_by_id(id);
    if (!event)
        return announce_name(announcer, frame);
    announcer->told_events = frame->head.words[0] = id;
    contrail_frame_begin_with(frame, CONTRAIL_FRAME_DESCRIPTION, sizeof id, event->description,
                              contrail_description_size(event));
    return true;
}
