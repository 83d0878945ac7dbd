/* Gives each run one number of wraps. */
#ifndef CONTRAIL_IMPORT_RTEMS_TIME_PLACEMENT_H
#define CONTRAIL_IMPORT_RTEMS_TIME_PLACEMENT_H

#include "import/rtems/time/runs.h"

/* Turns the runs that are ready into stretches. Returns the time before which none is left. */
double placement_place_ready_runs(struct run_log *log);

#endif
