/* The recorder's event for a moment of a call: its description, and the steps that record it. */
#ifndef CONTRAIL_LINK_GENERATE_CALL_EVENT_H
#define CONTRAIL_LINK_GENERATE_CALL_EVENT_H

#include "link/plan/traced.h"

#include <contrail/wire.h>

/* Of a value, or of what a pointer points to, only so much is recorded. */
#define MAX_VALUE_BYTES 256

struct recipe {
    GArray *steps; /* struct contrail_step */
    size_t bytes;  /* Of the fields. */
    size_t field_count;
};

void recipe_init(struct recipe *recipe);
void recipe_deinit(struct recipe *recipe);

struct call_event {
    unsigned pointer_size;
    GString *description; /* C, to which this adds a variable called description_INDEX. */
    unsigned index;
    struct recipe *recipe;
    struct recipe *keep; /* What an exit needs to have put aside at the entry. */
};

static inline enum contrail_event_kind call_event_kind(enum contrail_call_moment moment)
{
    return moment == CONTRAIL_CALL_EXIT || moment == CONTRAIL_CALL_BARE_EXIT
               ? CONTRAIL_KIND_FUNCTION_EXIT
               : CONTRAIL_KIND_FUNCTION_ENTRY;
}

/* Returns the size of a record, without its strings and byte arrays. */
size_t call_event_write(const struct call_event *output, const struct traced *traced,
                        enum contrail_call_moment moment);

#endif
