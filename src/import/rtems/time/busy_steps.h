/* No anchor will show whether masked interrupts hid wraps in a CPU's last items. Their only sign is
 * the rest of such a step, which is far longer than the CPU's threads otherwise go without an item.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_BUSY_STEPS_H
#define CONTRAIL_IMPORT_RTEMS_TIME_BUSY_STEPS_H

#include "import/rtems/time/runs.h"

/* From a run whose times are certain. */
void busy_steps_learn(struct run_log *log, const struct item_run *run);

/* Once the log is finished, before its last runs are placed. */
void busy_steps_judge_ends(struct run_log *log);

/* Whether the run has, or follows, such a step. */
static inline bool busy_steps_doubt(const struct run_log *log, const struct item_run *run)
{
    uint64_t odd_index = log->tracks[run->cpu].busy_steps.odd_index;
    return odd_index > 0 && odd_index <= run->end_index;
}

#endif
