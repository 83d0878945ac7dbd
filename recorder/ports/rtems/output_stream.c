/* What the serial and TCP outputs share: packed frames one way, the control channel the other. */
#include "output.h"

#include <contrail/maps.h>

static struct contrail_stream stream;
static struct contrail_control control;

void contrail_rtems_stream_begin(struct contrail_sink *sink, enum stream_kind kind)
{
    static uint8_t buffer[CONTRAIL_RTEMS_PACKET_SIZE];
    contrail_stream_init(&stream, &(struct contrail_stream_config){
                                      .sink = sink,
                                      .buffer = buffer,
                                      .buffer_size = sizeof buffer,
                                      .is_packed = true,
                                      .is_text = kind == STREAM_CONSOLE,
                                      .is_reliable = kind == STREAM_CONNECTION,
                                  });
    if (kind != STREAM_CONSOLE)
        contrail_control_init(&control, &stream,
                              kind == STREAM_SERIAL ? CONTRAIL_LINK_SERIAL
                                                    : CONTRAIL_LINK_CONNECTION);
}

void contrail_rtems_stream_refuse_control(const char *reason)
{
    contrail_control_refuse(&control, reason);
}

void contrail_rtems_stream_receive(const void *bytes, size_t size)
{
    contrail_control_receive(&control, bytes, size);
}

bool contrail_rtems_stream_take_turn(void)
{
    return contrail_stream_drain(&stream, OUTPUT_TURN);
}

bool contrail_rtems_stream_flush(bool is_last)
{
    return contrail_rtems_drain_all(&stream, is_last);
}
