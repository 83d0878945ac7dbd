/* Follows wake-ups from thread to thread, to say in whose hands an item was between two hops. */
#ifndef CONTRAIL_ANALYSIS_MODULES_INTERVALS_LEGS_H
#define CONTRAIL_ANALYSIS_MODULES_INTERVALS_LEGS_H

#include "analysis/explain/history.h"

/* A stretch of an item's time, which one thread or one CPU explains. */
struct leg {
    unsigned hop; /* That it leads to. */
    struct instance instance;
};

struct wakings *wakings_create(void);
void wakings_destroy(struct wakings *wakings);

void wakings_add(struct wakings *wakings, const struct wakeup *wakeup);

/*
 * Adds the parts of a leg that ends now, in their order. `first` had the item when it began, or is
 * NULL for a handler. Without `wakings`, the leg stays whole.
 */
void wakings_split(const struct wakings *wakings, struct leg whole, const struct thread *first,
                   GArray *legs);

#endif
