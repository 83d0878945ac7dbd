/* RTEMS's fatal errors, as rtems/score/interr.h numbers them. */
#ifndef CONTRAIL_IMPORT_RTEMS_FATAL_H
#define CONTRAIL_IMPORT_RTEMS_FATAL_H

#include <stdbool.h>
#include <stdint.h>

const char *rtems_fatal_source_name(uint64_t source);

/* RTEMS also ends in this way after exit(0), and on each CPU that another one stops. */
bool rtems_fatal_is_crash(uint64_t source, uint64_t code);

#endif
