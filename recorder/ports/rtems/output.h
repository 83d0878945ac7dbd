/* What an output gives to the task that drains into it. */
#ifndef CONTRAIL_RTEMS_OUTPUT_H
#define CONTRAIL_RTEMS_OUTPUT_H

#include "port.h"

#include <contrail/files.h>

#include <rtems/termiostypes.h>

/* So that the control channel and callers of flush get their turn under any load. */
#define OUTPUT_TURN ((struct contrail_budget){.bytes = 4 * CONTRAIL_RTEMS_PACKET_SIZE})

/* No two of these run at once. `open` sets errno if it fails. */
struct output {
    const char *name;
    bool (*open)(const void *settings);
    bool (*take_turn)(void); /* Returns whether there is more to send right away. */
    bool (*flush)(bool is_last);
    void (*close)(void);
    bool is_slow; /* Too slow to carry the trace of its own work. */
};

rtems_status_code contrail_rtems_start_output(const struct output *chosen, const void *settings,
                                              rtems_task_priority priority);

/* NULL if there is none. */
const char *contrail_rtems_output_name(void);

/* Returns whether all that had been recorded has left. */
bool contrail_rtems_drain_all(struct contrail_stream *stream, bool is_last);

/* ---- output_stream.c: frames one way, the control channel the other ---- */

enum stream_kind {
    STREAM_CONSOLE,
    STREAM_SERIAL,
    STREAM_CONNECTION,
};

void contrail_rtems_stream_begin(struct contrail_sink *sink, enum stream_kind kind);
void contrail_rtems_stream_refuse_control(const char *reason);
void contrail_rtems_stream_receive(const void *bytes, size_t size);
bool contrail_rtems_stream_take_turn(void);
bool contrail_rtems_stream_flush(bool is_last);

/* ---- console.c ---- */

/* A sink for lines of text, which go between the application's. The terminal may be NULL. */
struct contrail_sink *contrail_rtems_share_console(struct contrail_file_sink *console,
                                                   rtems_termios_tty *its_terminal);

#endif
