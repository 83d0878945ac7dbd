/* The recorder's system events, which the host knows by their names and type codes. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_SYSTEM_EVENTS_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_SYSTEM_EVENTS_H

#include "import/recorder/translate/system_record.h"

/* Returns NULL for an event that is not one of them as we know them. */
const struct system_translation *system_find_translation(const struct description *description);

/* A name from the target's table, whose time has come. */
void system_apply_name(struct interpreter *interpreter, const struct contrail_name *name,
                       unsigned cpu, uint64_t time);

#endif
