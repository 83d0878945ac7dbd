/* The [EventNames] file of rtems-record-lttng: lines of NUMBER = NAME. */
#ifndef CONTRAIL_IMPORT_RTEMS_FRAME_EVENT_NAMES_H
#define CONTRAIL_IMPORT_RTEMS_FRAME_EVENT_NAMES_H

#include "base/auto.h"
#include "import/rtems/frame/events.h"

struct event_names {
    char *names[RTEMS_EVENT_COUNT]; /* NULL where the event keeps its own. */
};

struct event_names *event_names_create(const char *path, GError **error);
void event_names_destroy(struct event_names *names);
DEFINE_AUTO(event_names)

/* The text of a file that changes nothing. */
char *event_names_format_defaults(void);

#endif
