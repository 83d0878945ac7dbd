/* Which event of the vocabulary a class of any tracer is, and where its fields lie. */
#ifndef CONTRAIL_VOCAB_BINDING_H
#define CONTRAIL_VOCAB_BINDING_H

#include "ctf/decode/plan.h"
#include "vocab/capabilities.h"

/* Contexts, which any event may have. They are numbered after a row's fields. */
enum {
    CONTEXT_VTID = VOCAB_FIELD_LIMIT,
    CONTEXT_VPID,
    CONTEXT_PROCNAME,
    CONTEXT_PID_NS,
    BINDING_FIELD_COUNT,
};

struct name_part {
    const char *text;
    size_t length;
};

struct binding {
    enum vocab_event event;
    /* By the ids of the row's fields, such as SWITCH_NEXT_TID, and of contexts. NULL if absent. */
    const struct field *fields[BINDING_FIELD_COUNT];
    uint32_t slots[BINDING_FIELD_COUNT]; /* Of those fields, to save a load at each use. */
    struct name_part variable_name;      /* "read" of syscall_entry_read. Empty for most events. */
    bool is_of_process;                  /* It comes from a wrapper round a library's calls. */
    bool never_waits;                    /* A take that had no request before it. */
};

/*
 * A class with a known name but without the fields for it is VOCAB_OTHER. A field whose values the
 * source does not vouch for is absent.
 */
void binding_init(struct binding *binding, const struct event_plan *plan,
                  const struct capabilities *capabilities);

/* The row that a class of this name is, if it has the fields. */
enum vocab_event binding_event_named(const char *name);

static inline bool binding_has(const struct binding *binding, unsigned field)
{
    return binding->fields[field] != NULL;
}

/* `frame` has the values of an event of the class. The field must be there. */
static inline const struct value *binding_value(const struct binding *binding, unsigned field,
                                                const struct value *frame)
{
    return &frame[binding->slots[field]];
}

/* The label of an enumeration's value. NULL if it has none, or if the field is absent. */
const char *binding_label(const struct binding *binding, unsigned field, const struct value *frame);

#endif
