/* Which references to a traced function are sent to its wrapper, and which calls stay unseen. */
#ifndef CONTRAIL_LINK_PLAN_ROUTES_H
#define CONTRAIL_LINK_PLAN_ROUTES_H

#include "link/plan/traced.h"

struct routing {
    const struct link_command *command;
    const struct linked *linked;
    const struct functions *functions;
};

/* Names the wrapper with a suffix that no other has, and edits the objects. It may refuse. */
void traced_route(struct traced *traced, const struct routing *routing, const char *suffix);

#endif
