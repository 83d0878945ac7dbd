#include "tracing.h"

#include "board.h"

#include <contrail/scheduler.h>
#include <contrail/transport.h>

#ifndef PACKET_SIZE
#define PACKET_SIZE 1024
#endif
#ifndef PACKET_COUNT
#define PACKET_COUNT 4
#endif

#ifdef HISTORY_SIZE
#define MODE CONTRAIL_FLIGHT_RECORDER
#else
#define MODE CONTRAIL_STREAM
#endif

CONTRAIL_EVENT(output, "", CONTRAIL_U32(step), CONTRAIL_U32(duty));

static uint64_t memory[CONTRAIL_MEMORY_WORDS(PACKET_SIZE, PACKET_COUNT)];
#ifdef HISTORY_SIZE
static uint8_t history[HISTORY_SIZE];
#endif
static uint64_t buffer[4096 / 8];
static struct contrail_name_slot names[24];
static struct contrail_stream stream;

static size_t write_uart(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    size = room_on_line(size);
    for (size_t i = 0; i < size; i++)
        board_send(((const uint8_t *)bytes)[i]);
    return size;
}

void trace_start(void)
{
    static struct contrail_sink uart = {write_uart};
    static const struct contrail_stream_config stream_config = {
        .sink = &uart, .buffer = buffer, .buffer_size = sizeof buffer, .is_packed = true};
    struct contrail_config config = {.memory = memory,
                                     .packet_size = PACKET_SIZE,
                                     .packet_count = PACKET_COUNT,
                                     .frequency_hz = configCPU_CLOCK_HZ,
                                     .mode = MODE,
                                     .names = names,
                                     .name_count = sizeof names / sizeof *names};
    if (!contrail_freertos_start(&config))
        board_fail("start", 0);
#ifdef HISTORY_SIZE
    contrail_keep_history(history, sizeof history);
#endif
    contrail_stream_init(&stream, &stream_config);
}

void trace_output(uint32_t step, uint32_t duty)
{
    contrail_record_output(step, duty);
}

void trace_drain(void)
{
#ifdef HISTORY_SIZE
    contrail_pack_history();
#else
    contrail_stream_drain(&stream, (struct contrail_budget){.bytes = 4096});
#endif
}

void trace_stop(void)
{
    contrail_freertos_finish_from_fault();
}

void trace_finish(void)
{
    contrail_stream_finish(&stream);
    while (contrail_stream_drain(&stream, (struct contrail_budget){0}))
        continue;
}
