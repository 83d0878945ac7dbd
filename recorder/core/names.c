/* Names, kept outside the rings so that they survive overwriting and reach a late host. */
#include "core.h"

void contrail_name_init(struct contrail_name *name, enum contrail_name_kind kind, uint32_t id,
                        const char *text)
{
    name->since_cycles = contrail_clock_cycles();
    name->id = id;
    name->kind = (uint16_t)kind;
    name->priority = 0;
    if (!text)
        text = "";
    for (size_t i = 0; i < CONTRAIL_NAME_SIZE; i++) {
        name->text[i] = *text;
        text += *text != 0;
    }
}

void contrail_name_store(struct contrail_name_slot *slot, const struct contrail_name *name)
{
    uint32_t words[sizeof slot->words / 4];
    contrail_copy(words, name, sizeof words);
    /* The stores pair with load_name() in announce.c. */
    CONTRAIL_STORE(slot->revision, slot->revision + 1, RELAXED);
    for (size_t i = 0; i < sizeof words / 4; i++)
        CONTRAIL_STORE(slot->words[i], words[i], RELEASE);
    CONTRAIL_STORE(slot->revision, slot->revision + 1, SEQ_CST);
    CONTRAIL_STORE(contrail_recorder.has_new_names, 1, SEQ_CST);
}
