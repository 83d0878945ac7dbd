/* A test of an event's fields, such as `next_tid == 7 && irq > 3`. See docs/print.md. */
#ifndef CONTRAIL_READ_CONDITION_H
#define CONTRAIL_READ_CONDITION_H

#include "base/report.h"
#include "ctf/decode/event.h"

struct condition *condition_create(const char *text, GError **error);
void condition_destroy(struct condition *condition);
DEFINE_AUTO(condition)

/* All events must come from one planner. */
bool condition_holds(struct condition *condition, const struct event *event);

/* Warns of the fields that no event had. */
void condition_conclude(const struct condition *condition, struct report *report);

#endif
