/* What makes a stream describe itself: the identity, the descriptions and the names. */
#include "internal.h"

#define NOT_SCANNING UINT32_MAX

void contrail_announcer_restart(struct contrail_announcer *announcer)
{
    announcer->has_told_identity = false;
    announcer->told_events = CONTRAIL_DESCRIPTIONS_IN_ELF ? contrail_recorder.linked.count : 0;
    announcer->tells_all_names = true;
    announcer->next_name = 0;
}

/* Fails if the name is changing, in which case has_new_names will bring us back. */
static bool load_name(struct contrail_name_slot *slot, struct contrail_name_slot *copy)
{
    /* The loads pair with contrail_name_store(). */
    copy->revision = CONTRAIL_LOAD(slot->revision, SEQ_CST);
    for (size_t i = 0; i < sizeof slot->words / 4; i++)
        copy->words[i] = CONTRAIL_LOAD(slot->words[i], ACQUIRE);
    return copy->revision != 0 && copy->revision % 2 == 0 &&
           copy->revision == CONTRAIL_LOAD(slot->revision, RELAXED);
}

static bool announce_name(struct contrail_announcer *announcer, struct contrail_frame *frame)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    for (;;) {
        while (announcer->next_name < recorder->anchor.name_count) {
            struct contrail_name_slot *slot = &recorder->names[announcer->next_name++];
            struct contrail_name_slot copy;
            if (!load_name(slot, &copy) ||
                (copy.revision == slot->announced_revision && !announcer->tells_all_names))
                continue;
            slot->announced_revision = copy.revision;
            contrail_frame_begin(frame, CONTRAIL_FRAME_NAME, &copy.name, sizeof copy.name, NULL, 0);
            return true;
        }
        /* One pass to a turn, so that names which never settle cannot keep the packets back. */
        bool has_just_scanned = announcer->next_name != NOT_SCANNING;
        announcer->next_name = NOT_SCANNING;
        if (announcer->tells_all_names) {
            announcer->tells_all_names = false;
            contrail_frame_begin(frame, CONTRAIL_FRAME_ANNOUNCED, NULL, 0, NULL, 0);
            return true;
        }
        if (has_just_scanned || !CONTRAIL_LOAD(recorder->has_new_names, SEQ_CST))
            return false;
        CONTRAIL_STORE(recorder->has_new_names, 0, SEQ_CST);
        announcer->next_name = 0;
    }
}

bool contrail_announce(struct contrail_announcer *announcer, struct contrail_frame *frame)
{
    if (!announcer->has_told_identity) {
        const struct contrail_identity *identity = &contrail_recorder.anchor.identity;
        contrail_frame_begin(frame, CONTRAIL_FRAME_IDENTITY, NULL, 0, identity, sizeof *identity);
        announcer->has_told_identity = true;
        return true;
    }
    uint32_t id = announcer->told_events + 1;
    const struct contrail_event *event = contrail_event_by_id(id);
    if (!event)
        return announce_name(announcer, frame);
    contrail_frame_begin(frame, CONTRAIL_FRAME_DESCRIPTION, &id, sizeof id, event->description,
                         contrail_description_size(event));
    announcer->told_events = id;
    return true;
}
