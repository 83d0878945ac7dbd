/* How many wraps of the counter each run may lack. */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_WRAP_BOUNDS_H
#define CONTRAIL_IMPORT_RTEMS_TIME_WRAP_BOUNDS_H

#include "import/rtems/time/runs.h"

/* Narrows each unplaced run to the wraps that anchors and the stream's order allow. */
void wrap_bounds_update(struct run_log *log);

/* The time that all items recorded after the drain of the runs before `number` lie past. */
double wrap_bounds_floor(const struct run_log *log, uint64_t number);

#endif
