/* Events, or calls of functions, that the user names: "GLOB", or "GLOB[TEST]". */
#ifndef CONTRAIL_ANALYSIS_MODULES_SELECTORS_H
#define CONTRAIL_ANALYSIS_MODULES_SELECTORS_H

#include "analysis/tables/figures.h"
#include "read/condition.h"

struct selector {
    void *owner;
    unsigned order;
    bool has_matched;
    struct gap_set gaps; /* In this recording, those that hide it and not all events. */
    bool has_named_class;
    bool has_named_function;
    struct gap_set gaps_with_calls; /* With those that hide the calls of such functions. */
    char *text;
    char *glob;
    struct condition *condition; /* Or NULL. */
};

struct selectors *selectors_create(struct figures *figures);
void selectors_destroy(struct selectors *selectors);

/* The selector lasts as long as the set. NULL if the text is wrong. */
struct selector *selectors_add(struct selectors *selectors, const char *text, size_t length,
                               void *owner, GError **error);

/* Those that name the event's class, in the order in which they were added, up to a NULL. */
struct selector *const *selectors_of_class(struct selectors *selectors,
                                           const struct event_plan *plan);

/* The same, and for a function's entry also those that name the function. */
struct selector *const *selectors_of_occurrence(struct selectors *selectors,
                                                const struct occurrence *occurrence);

/* A name that has turned out to be an event's is taken to be no function's, until it is seen to. */
static inline const struct gap_set *selector_gaps(const struct selector *selector)
{
    return selector->has_named_class && !selector->has_named_function ? &selector->gaps
                                                                      : &selector->gaps_with_calls;
}

static inline bool selector_accepts(struct selector *selector, const struct event *event)
{
    if (selector->condition && !condition_holds(selector->condition, event))
        return false;
    return selector->has_matched = true;
}

/* Give these an observer's calls, also those before --begin. */
void selectors_begin_recording(struct selectors *selectors);
void selectors_begin_gap(struct selectors *selectors, const struct gap *gap);
void selectors_close_gap(struct selectors *selectors, const struct gap *gap);

#define SELECTOR_TOPICS                                                                            \
    (TOPIC_BIT(recording_found) | TOPIC_BIT(gap_begun) | TOPIC_BIT(gap_closed) |                   \
     TOPIC_BIT(any_event))

/* Of its own gaps and those of all events, the set that was last in the way. */
static inline const struct gap_set *latest_gaps(const struct gap_set *own,
                                                const struct recording_span *span)
{
    const struct gap_set *common = &span->gaps[ASPECT_EVENTS];
    return own && own->clear_ns > common->clear_ns ? own : common;
}

/* Warns of those that matched nothing. */
void selectors_conclude(const struct selectors *selectors, struct report *report);

#endif
