/* Only anchors on both sides show whether masked interrupts hid wraps. Otherwise the only sign is
 * the rest of such a step, which is far longer than the CPU's threads usually go without an item.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_BUSY_STEPS_H
#define CONTRAIL_IMPORT_RTEMS_TIME_BUSY_STEPS_H

#include "import/rtems/time/runs.h"

/* For each run as it is placed. Returns whether such a step lies between it and its anchor. */
bool busy_steps_doubt(struct run_log *log, const struct item_run *run);

#endif
