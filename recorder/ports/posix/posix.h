/* What the files of the POSIX port share. */
#ifndef CONTRAIL_POSIX_H
#define CONTRAIL_POSIX_H

#include "../../core/core.h"

/* ---- threads.c ---- */

void contrail_posix_threads_init(void);
void contrail_posix_threads_reset_after_fork(void);

/* ---- output.c ---- */

/* Opens the output and starts the thread that drains into it. */
void contrail_posix_output_init(const char *path);
void contrail_posix_output_reset_after_fork(void);

/* Writes out everything and stops recording. Signal handlers may call it. */
void contrail_posix_finish(void);

/* Prints "contrail: WHAT: REASON" on standard error. Signal handlers may call it. */
void contrail_posix_complain(const char *what, const char *reason);

/* ---- objects.c ---- */

void contrail_posix_find_build_id(struct contrail_config *config);

/* If any event is of a function, records where the program and its libraries are loaded. */
void contrail_posix_record_objects(void);

#endif
