/* The recorder's event for a function's entry or exit: its description, and the C that records it.
 */
#ifndef CONTRAIL_LINK_CALL_EVENT_H
#define CONTRAIL_LINK_CALL_EVENT_H

#include "link/tracing.h"

/* Of a value, or of what a pointer points to, only so much is recorded. */
#define MAX_VALUE_BYTES 256

/* Each text is C, to which this adds. */
struct call_event_texts {
    GString *descriptions;
    GString *table; /* Initialisers of struct contrail_event. */
    GString *body;  /* Statements, among which parameters are a0, a1... and the result is r. */
};

/* Each has a gate, in this order. */
enum call_moment {
    MOMENT_ENTRY,
    MOMENT_EXIT,
    MOMENT_UNWINDING,
};

/* `index` is the event's place in the table. */
void call_event_write(const struct traced *traced, enum call_moment moment, unsigned index,
                      const struct call_event_texts *texts);

#endif
