/* What an event class means to the tracker, and where its fields lie. Private to analysis/. */
#ifndef CONTRAIL_ANALYSIS_MEANING_H
#define CONTRAIL_ANALYSIS_MEANING_H

#include "analysis/model.h"

enum verb {
    VERB_SWITCH,
    VERB_WAKE,
    VERB_INTERRUPT_ENTRY,
    VERB_INTERRUPT_EXIT,
    VERB_CALL,
    VERB_RETURN,
    VERB_STACK_ROOM,
    VERB_SYSTEM_CALL,
    VERB_SYSTEM_RETURN,
    VERB_NONE, /* From here on they are not routine. */
    VERB_FORK,
    VERB_FREE,
    VERB_NAME,
    VERB_PRIORITY,
    VERB_LOCK_WAIT,
    VERB_RELEASE,
    VERB_MISS,
    VERB_STACK_USE,
    VERB_COUNTER,
    VERB_DOUBT,
    VERB_LOAD,
};

enum part {
    PART_TID, /* Whom the event is about, or who takes over the CPU. */
    PART_COMM,
    PART_PRIORITY,
    PART_OTHER_TID, /* Who leaves the CPU, or owns the lock. */
    PART_OTHER_COMM,
    PART_OTHER_PRIORITY,
    PART_NUMBER,
    PART_NAME,
    PART_DETAIL,
    PART_VTID, /* These are contexts, which any event may have. */
    PART_VPID,
    PART_PROCNAME,
    PART_COUNT,
};

struct meaning {
    enum verb verb;
    bool has_time;
    bool is_soft;
    bool is_converted; /* Contrail's importers wrote it, so Linux's conventions do not hold. */
    bool infers_states;
    const struct field *parts[PART_COUNT]; /* Each may be NULL unless the verb needs it. */
    uint32_t slots[PART_COUNT];            /* Of those fields, to save a load at each use. */
    struct object system_call;
};

/* A class with a known name but without the fields for it means nothing. */
void meaning_init(struct meaning *meaning, const struct event_plan *plan);

bool schema_is_converted(const struct schema *schema);

/* The label of an enumeration's value, or NULL. */
const char *field_label(const struct field *field, uint64_t value);

#endif
