/* What RTEMS's own tracers recorded, which the RTEMS port passes on as events. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_RTEMS_ITEMS_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_RTEMS_ITEMS_H

#include "import/recorder/translate/state.h"

/* ---- rtems_items.c: rtems_record_produce() gives the same events as in RTEMS's own stream ---- */

void rtems_on_item(struct interpreter *interpreter, const struct system_event *event);
void rtems_items_destroy(struct rtems_items *items);

/* ---- rtems_capture.c: the capture engine's records, which have their own times ---- */

void rtems_on_capture_record(struct interpreter *interpreter, const struct system_event *event);

/* Writes them as the next recording, so the interpreter's own must have ended. */
void rtems_capture_write(struct interpreter *interpreter);

#endif
