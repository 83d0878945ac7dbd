/* An observer that notes the first fatal error of each recording, and the calls that led to it. */
#ifndef CONTRAIL_OUTPUT_VIEW_CRASHES_H
#define CONTRAIL_OUTPUT_VIEW_CRASHES_H

#include "output/view/event_log.h"

struct last_call {
    const struct function *function;
    struct instance instance;
    bool has_returned;
};

struct crash {
    char *cause;
    struct instance moment;            /* Its thread is NULL if it is not known. */
    const struct interrupt *interrupt; /* Whose handler ran, or NULL. */
    uint64_t event_number;
    GArray *last_calls; /* The thread's, in the order in which they began. */
};

struct crashes *crashes_create(struct tracker *tracker, const struct event_log *log);
void crashes_destroy(struct crashes *crashes);

/* Of struct crash. */
const GArray *crashes_list(const struct crashes *crashes);

#endif
