/* The thread states of RTEMS 6 and 7, as the RTEMS port reports them. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_RTEMS_STATES_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_RTEMS_STATES_H

#include "vocab/writer.h"

enum {
    RTEMS_ZOMBIE_REASON = 1
};

extern const struct wait_reason rtems_wait_reasons[];

/* A thread can be in several states at once. The one that says most about its wait is chosen. */
unsigned rtems_find_wait_reason(uint32_t states);

bool rtems_counts_as_idle(uint32_t thread);

#endif
