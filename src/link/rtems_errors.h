/* Names for the error numbers that RTEMS's POSIX functions return. */
#ifndef CONTRAIL_LINK_RTEMS_ERRORS_H
#define CONTRAIL_LINK_RTEMS_ERRORS_H

#include "link/plan/tracing.h"

/* An int whose labels are the error numbers of RTEMS's C library. */
struct ctype *rtems_error_type_create(void);
void rtems_error_type_destroy(struct ctype *type);

/* Gives that type to the results of the POSIX functions that return an error number. */
void rtems_name_errors(struct tracing *tracing, const struct ctype *error_type);

#endif
