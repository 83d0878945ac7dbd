/* Many runs, read side by side. The results are as if they had been read one after another. */
#ifndef CONTRAIL_SETUP_CAMPAIGNING_H
#define CONTRAIL_SETUP_CAMPAIGNING_H

#include "analysis/campaign/campaign_verdict.h"
#include "analysis/campaign/pool.h"
#include "setup/analysing.h"

/* Set what is wanted, and zero the rest. Deinit it before the analysing. */
struct campaigning {
    gboolean is_asked_for; /* By --pool: even one input is a campaign, and each host is a run. */
    bool pools;
    bool leaves_rules;  /* They only give deadlines and intervals. */
    bool names_briefly; /* A run's name has no more directories than tell it from the others. */

    /* Gets each run's figures in turn. May be NULL. */
    void (*show)(void *context, const char *input, const struct figures *figures);
    void *context;

    /* After campaigning_find_runs(). */
    GPtrArray *runs; /* The inputs of each, as a GStrv. */

    /* After campaigning_run(). */
    struct pool *pool;                /* If it pools. */
    struct campaign_verdict *verdict; /* If it judges, and there are rules. */
    GArray *sources; /* For each run of the pool, its index in `runs`. Saved JSON may hold many. */
};

bool campaigning_find_runs(struct campaigning *campaigning, const struct analysing *analysing,
                           GError **error);

/* If not, the inputs are one run of a trace. */
bool campaigning_is_needed(const struct campaigning *campaigning);

/* A run that cannot be read is damage. It fails only if none can, or the options are wrong. */
bool campaigning_run(struct campaigning *campaigning, struct analysing *analysing,
                     struct report *report, GError **error);

void campaigning_deinit(struct campaigning *campaigning);

#define AUTO_CAMPAIGNING __attribute__((cleanup(campaigning_deinit))) struct campaigning

#endif
