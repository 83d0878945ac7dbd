/* How the test applications get their traces out. */
#ifndef TRACING_H
#define TRACING_H

#include <stdint.h>

#ifndef DRAIN_TICKS
#define DRAIN_TICKS 5
#endif

void trace_start(void);

/* An event of two integers. */
void trace_output(uint32_t step, uint32_t duty);

/* Sends what is ready, as fast as the line allows. */
void trace_drain(void);

/* Ends the recording. The scheduler must be suspended. */
void trace_stop(void);

/* Sends the rest. */
void trace_finish(void);

#endif
