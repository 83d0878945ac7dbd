/* Finding the places that refer to each function, by their relocations and in the code itself. */
#ifndef CONTRAIL_LINK_PLAN_REFERENCES_H
#define CONTRAIL_LINK_PLAN_REFERENCES_H

#include "link/plan/functions.h"

void references_find(struct functions *functions, const struct inputs *inputs,
                     const struct link_command *command, const struct linked *linked);

#endif
