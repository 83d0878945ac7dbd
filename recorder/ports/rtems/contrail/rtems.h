/*
 * Getting the trace off an RTEMS target. The recorder starts by itself, before the first task, and
 * with none of these calls it prints its last events on the console when the system ends.
 * Only tasks may call these. See docs/rtems-port.md.
 */
#ifndef CONTRAIL_RTEMS_H
#define CONTRAIL_RTEMS_H

#include <contrail/recorder.h>

#include <rtems.h>

/* As a priority: just above the idle threads. */
#define CONTRAIL_RTEMS_LOWEST_PRIORITY 0

/*
 * Each of these starts the one output, in a task named CTRL that counts towards
 * CONFIGURE_MAXIMUM_TASKS. They return RTEMS_RESOURCE_IN_USE if there is an output already,
 * RTEMS_IO_ERROR with errno set if it cannot be opened, or what creating the task returned.
 */

/* Serves one host at a time. Anyone who can reach the IPv4 address can read the trace. */
CONTRAIL_EXTERN rtems_status_code contrail_rtems_serve_tcp(const char *address, uint16_t port,
                                                           rtems_task_priority priority);

/* Lets hosts that connect from now on set the maps too, and so stop the trace. */
CONTRAIL_EXTERN void contrail_rtems_allow_tcp_control(void);

/*
 * "/dev/console" is shared with the application, as lines of text: printk() in a preemptible task
 * then waits for the line that is being sent. Any other device is taken.
 */
CONTRAIL_EXTERN rtems_status_code contrail_rtems_stream_serial(const char *device,
                                                               rtems_task_priority priority);

/* Borrows the path, which must not hold a trace already. */
CONTRAIL_EXTERN rtems_status_code contrail_rtems_write_directory(const char *path,
                                                                 rtems_task_priority priority);

/*
 * Sends all that has been recorded, to the console if no output has been started. Returns false
 * if a write failed or no host is connected.
 */
CONTRAIL_EXTERN bool contrail_rtems_flush(void);

/* The same, but it ends the trace and closes the output. exit() calls it. */
CONTRAIL_EXTERN bool contrail_rtems_finish(void);

/*
 * Moves the capture engine's records to the output. The engine must be open and disabled.
 * RTEMS_IO_ERROR means that a flush failed: the records that were not sent are still there.
 */
CONTRAIL_EXTERN rtems_status_code contrail_rtems_export_capture(void);

#endif
