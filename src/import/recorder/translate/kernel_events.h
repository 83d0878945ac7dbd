/* The events of contrail/kernel.h. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_KERNEL_EVENTS_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_KERNEL_EVENTS_H

#include "import/recorder/translate/system_record.h"

/* Up to one with no name. */
extern const struct system_translation kernel_translations[];

void kernel_write_stack_use(struct interpreter *interpreter, const struct system_event *event,
                            bool is_high_water);

#endif
