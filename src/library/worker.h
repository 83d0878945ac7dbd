/* Does a call's work on a thread of its own, so that the caller can hear of it and cancel it. */
#ifndef CONTRAIL_LIBRARY_WORKER_H
#define CONTRAIL_LIBRARY_WORKER_H

#include "setup/reading.h"

#include <contrail/tables.h>

struct worker;

/* These three are for the work. */
struct report *worker_report(struct worker *worker);
/* Adds the options with the returned front end, and then calls worker_parse(). */
const struct front_end *worker_front_end(struct worker *worker);
bool worker_parse(struct worker *worker, GOptionGroup *group, struct reading *reading,
                  GError **error);
/* Waits while the caller is far behind. Takes the result over. */
void worker_deliver(struct worker *worker, void *result);

struct work {
    bool (*run)(struct worker *worker, GError **error);
    GDestroyNotify destroy_result;
    bool ends_at_cancel; /* It then gives what it has, as a live input does at Ctrl-C. */
};

struct worker *worker_create(const struct work *work, const char *const *arguments,
                             const struct contrail_listener *listener);
void worker_destroy(struct worker *worker);
DEFINE_AUTO(worker)

/* Waits for the next result. NULL at the end, or on failure. */
void *worker_next(struct worker *worker, struct contrail_error **error);

#endif
