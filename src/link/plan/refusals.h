/* The functions that cannot be traced at all. */
#ifndef CONTRAIL_LINK_PLAN_REFUSALS_H
#define CONTRAIL_LINK_PLAN_REFUSALS_H

#include "link/plan/functions.h"

struct refusals *refusals_create(const struct functions *functions, const struct linked *linked,
                                 const char *console_function);
void refusals_destroy(struct refusals *refusals);
DEFINE_AUTO(refusals)

/* Returns why it cannot be traced, or NULL. */
const char *refusals_find(struct refusals *refusals, const struct link_function *function);

#endif
