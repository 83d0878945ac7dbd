/*
 * Plays a simulated history through the recorder, and sends what that records to standard output.
 * A line of standard input is: CYCLES CPU THREAD IS_IN_INTERRUPT VERB NUMBER... [:TEXT]
 */
#include <contrail/files.h>
#include <contrail/kernel.h>
#include <contrail/maps.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if CONTRAIL_COUNTER_BITS < 32
#define POLL_CYCLES ((uint64_t)1 << (CONTRAIL_COUNTER_BITS - 2))
#else
#define POLL_CYCLES ((uint64_t)1 << 30)
#endif

CONTRAIL_DEFINE(period_due);
CONTRAIL_DEFINE(period_wait);
CONTRAIL_DEFINE(period_cancel);
CONTRAIL_DEFINE(thread_suspend);
CONTRAIL_DEFINE(stack_mark);

CONTRAIL_EVENT(sample, "");
CONTRAIL_EVENT(request, "");
CONTRAIL_EVENT(reply, "");
CONTRAIL_SPAN(outer, "");
CONTRAIL_SPAN(inner, "");
CONTRAIL_SPAN(handle, "");

static uint64_t memory[CONTRAIL_MEMORY_WORDS(1024, 512)];
static struct contrail_name_slot names[64];
static struct contrail_stream stream;
static struct contrail_file_directory files;

static uint64_t number[6];
static const char *text;

static void advance_to(uint64_t cycles)
{
    for (uint64_t poll; (poll = (fake_cycles / POLL_CYCLES + 1) * POLL_CYCLES) <= cycles;) {
        fake_cycles = poll;
        contrail_clock_poll();
    }
    fake_cycles = cycles;
}

static void require(bool is_true, const char *what)
{
    if (!is_true) {
        fprintf(stderr, "%s was refused\n", what);
        exit(EXIT_FAILURE);
    }
}

static void start(void)
{
    const struct contrail_config config = {
        .memory = memory,
        .packet_size = (uint32_t)number[0],
        .packet_count = (uint32_t)number[1],
        .mode = number[2] ? CONTRAIL_FLIGHT_RECORDER : CONTRAIL_STREAM,
        .frequency_hz = number[3],
        .boot_id = (uint32_t)number[4],
        .names = names,
        .name_count = sizeof names / sizeof *names,
        .system = strcmp(text, "rtems") == 0 ? "rtems" : NULL,
        .abilities = CONTRAIL_ALL_INTERRUPTS | CONTRAIL_ALL_LOCK_WAITS |
                     (number[5] ? CONTRAIL_ALL_PERIODS | CONTRAIL_ALL_PERIOD_WAITS : 0),
    };
    require(contrail_start(&config), "the configuration");
}

static size_t send(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    return fwrite(bytes, 1, size, stdout);
}

static void put(char character)
{
    putchar(character);
}

static void open_stream(void)
{
    static uint8_t buffer[1024];
    static struct contrail_sink sink = {send};
    contrail_stream_init(&stream, &(struct contrail_stream_config){
                                      .sink = &sink,
                                      .buffer = buffer,
                                      .buffer_size = sizeof buffer,
                                      .is_packed = strcmp(text, "packed") == 0,
                                      .is_text = strcmp(text, "text") == 0,
                                  });
}

static void drain(void)
{
    if (files.path)
        contrail_directory_drain(&files.directory, (struct contrail_budget){0, 0});
    else if (stream.config.sink)
        contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
}

static void finish(void)
{
    if (files.path) {
        require(contrail_directory_finish(&files.directory), "a write");
    } else if (stream.config.sink) {
        contrail_stream_finish(&stream);
        drain();
    } else {
        contrail_dump(put);
    }
}

#define VERB(name, action)                                                                         \
    if (strcmp(verb, name) == 0) {                                                                 \
        action;                                                                                    \
        return true;                                                                               \
    }
#define U32(index) ((uint32_t)number[index])
#define I16(index) ((int16_t)number[index])

static bool play_scheduler(const char *verb)
{
    VERB("switch", contrail_thread_switch(U32(0), U32(1), U32(2), I16(3), I16(4)))
    VERB("wake", contrail_thread_wake(U32(0), I16(1), (uint16_t)fake_cpu))
    VERB("stack", contrail_thread_stack(U32(0), U32(1), U32(2)))
    VERB("stack_mark", contrail_stack_mark(U32(0), U32(1), U32(2)))
    VERB("suspend", contrail_thread_suspend(U32(0)))
    VERB("interrupt_entry", contrail_interrupt_entry(U32(0)))
    VERB("interrupt_exit", contrail_interrupt_exit(U32(0)))
    VERB("priority", contrail_thread_priority(U32(0), I16(1)))
    VERB("create", contrail_thread_create(U32(0), I16(1), text))
    VERB("name", contrail_thread_name(U32(0), I16(1), text))
    VERB("end", contrail_thread_end(U32(0)))
    VERB("lock_name", contrail_lock_name(U32(0), text))
    VERB("lock_wait", contrail_lock_wait(U32(0), U32(1), U32(2), U32(3)))
    return false;
}

static bool play_periods(const char *verb)
{
    VERB("release", contrail_period_release(number[1], U32(0)))
    VERB("due", contrail_period_due(number[1], U32(0), U32(2)))
    VERB("period_wait", contrail_period_wait(U32(0)))
    VERB("period_cancel", contrail_period_cancel(U32(0)))
    VERB("miss", contrail_period_miss(U32(0)))
    return false;
}

static bool play_application(const char *verb)
{
    VERB("event_sample", contrail_record_sample())
    VERB("event_request", contrail_record_request())
    VERB("event_reply", contrail_record_reply())
    VERB("call_outer", contrail_begin_outer())
    VERB("call_inner", contrail_begin_inner())
    VERB("call_handle", contrail_begin_handle())
    VERB("return_outer", contrail_end_outer())
    VERB("return_inner", contrail_end_inner())
    VERB("return_handle", contrail_end_handle())
    return false;
}

static bool play_recorder(const char *verb)
{
    VERB("start", start())
    VERB("stream", open_stream())
    VERB("directory", require(contrail_file_directory_init(&files, strdup(text)), text))
    VERB("drain", drain())
    VERB("flush", contrail_stream_flush(&stream))
    VERB("finish", finish())
    VERB("pause", contrail_pause())
    VERB("resume", contrail_resume())
    VERB("enable", require(contrail_enable(text, number[0]), text))
    VERB("map", require(contrail_maps_apply(text, &(struct contrail_maps_error){0}), text))
    return false;
}

/* Returns the verb. */
static const char *enter_line(char *line)
{
    line[strcspn(line, "\n")] = '\0';
    text = strchr(line, ':') ? strchr(line, ':') + 1 : "";
    uint64_t cycles = strtoull(line, &line, 10);
    fake_cpu = (unsigned)strtoul(line, &line, 10);
    fake_thread = (uint32_t)strtoul(line, &line, 10);
    fake_is_in_interrupt = strtoul(line, &line, 10);
    const char *verb = ++line;
    line += strcspn(line, " ");
    *line++ = '\0';
    for (size_t i = 0; i < sizeof number / sizeof *number; i++)
        number[i] = strtoull(line, &line, 10);
    if (strcmp(verb, "start") == 0)
        fake_cycles = cycles;
    advance_to(cycles);
    return verb;
}

int main(void)
{
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        const char *verb = enter_line(line);
        require(play_scheduler(verb) || play_periods(verb) || play_application(verb) ||
                    play_recorder(verb),
                verb);
    }
    return EXIT_SUCCESS;
}
