/*
 * A target on the fake port that does what each line of its input says, and answers on standard
 * error. Its stream goes to standard output or, after `serve`, to whoever connects. The counter
 * runs at 1 MHz and moves on by one with each line. An argument is its initial maps.
 */
#define _GNU_SOURCE 1
#include <contrail/maps.h>
#include <contrail/scheduler.h>

#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_PACKET_SIZE 1024
#define MAX_PACKET_COUNT 256

enum mode {
    MODE_SAFE = -1,
    MODE_NOMINAL = 5
};

CONTRAIL_EVENT(number, "", CONTRAIL_U32(value));
CONTRAIL_EVENT(other, "", CONTRAIL_U32(value));
CONTRAIL_EVENT(mixed, "", CONTRAIL_U32(value), CONTRAIL_STRING(first), CONTRAIL_I8(small),
               CONTRAIL_BYTES(blob), CONTRAIL_ENUM(mode, MODE_SAFE, MODE_NOMINAL),
               CONTRAIL_STRING(second), CONTRAIL_U64(large), CONTRAIL_FLOAT(single),
               CONTRAIL_DOUBLE(real));
CONTRAIL_SPAN(job, "", CONTRAIL_U32(value));

/* As the trace linker declares a function. */
CONTRAIL_LOCAL_(entry, enter, "scale", CONTRAIL_KIND_FUNCTION_ENTRY, 0, "", CONTRAIL_POINTER(addr),
                CONTRAIL_I32(value));
CONTRAIL_LOCAL_(exit, leave, "scale", CONTRAIL_KIND_FUNCTION_EXIT, 0, "", CONTRAIL_POINTER(addr),
                CONTRAIL_I32(result));

static const char *initial_maps = "";
CONTRAIL_MAPS(initial_maps);

static struct contrail_stream stream;
static struct contrail_control control;
static int output = STDOUT_FILENO;
static int listener = -1;
static uint32_t running[CONTRAIL_RING_COUNT];

static size_t write_output(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    ssize_t count =
        listener < 0 ? write(output, bytes, size) : send(output, bytes, size, MSG_NOSIGNAL);
    return count > 0 ? (size_t)count : 0;
}

static void open_stream(enum contrail_link_kind kind)
{
    static struct contrail_sink sink = {write_output};
    contrail_stream_init(&stream,
                         &(struct contrail_stream_config){.sink = &sink, .is_reliable = true});
    contrail_control_init(&control, &stream, kind);
}

static void drain(void)
{
    contrail_stream_flush(&stream);
    contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
}

static void boot(enum contrail_mode mode, uint32_t packet_size, uint32_t packet_count)
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(MAX_PACKET_SIZE, MAX_PACKET_COUNT)];
    static struct contrail_name_slot names[8];
    if (!contrail_start(&(struct contrail_config){.memory = memory,
                                                  .packet_size = packet_size,
                                                  .packet_count = packet_count,
                                                  .frequency_hz = 1000000,
                                                  .mode = mode,
                                                  .names = names,
                                                  .name_count = sizeof names / sizeof *names}))
        abort();
    open_stream(CONTRAIL_LINK_SERIAL);
}

static void serve(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    listener = socket(AF_INET, SOCK_STREAM, 0);
    output = -1;
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 4) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        abort();
    fprintf(stderr, "%u\n", ntohs(address.sin_port));
}

/* Like an RTOS's server, it takes one connection at a time. */
static void serve_until_input(void)
{
    struct pollfd waiting[] = {{STDIN_FILENO, POLLIN, 0}, {-1, POLLIN, 0}};
    while (!waiting[0].revents) {
        waiting[1].fd = output < 0 ? listener : output;
        if (poll(waiting, 2, 5) == 0)
            fake_cycles += 5000;
        char bytes[100];
        if (waiting[1].revents && output < 0) {
            output = accept(listener, NULL, NULL);
            open_stream(CONTRAIL_LINK_CONNECTION);
        } else if (waiting[1].revents) {
            ssize_t size = read(output, bytes, sizeof bytes);
            if (size > 0)
                contrail_control_receive(&control, bytes, (size_t)size);
            else if (close(output) == 0)
                output = -1;
        }
        if (output >= 0)
            contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
    }
}

static void receive(const char *hex)
{
    for (; hex[0] && hex[1]; hex += 2) {
        char byte = (char)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
        contrail_control_receive(&control, &byte, 1);
    }
}

static void print_line(void *context, const char *line)
{
    fprintf(context, "%s\n", line);
}

static void record_mixed(char *text)
{
    uint32_t value = (uint32_t)strtoul(text, &text, 0);
    int8_t small = (int8_t)strtol(text, &text, 0);
    int32_t mode = (int32_t)strtol(text, &text, 0);
    uint64_t large = strtoull(text, &text, 0);
    float single = strtof(text, NULL);
    double real = strtod(text, &text);
    contrail_record_mixed(value, "first", small, "blob", 4, mode, text + (*text == ' '), large,
                          single, real);
}

static bool obey_scheduler(const char *verb, uint32_t number, char *rest)
{
    if (strcmp(verb, "cpu") == 0) {
        fake_cpu = number;
    } else if (strcmp(verb, "switch") == 0) {
        contrail_thread_switch(fake_thread, number, CONTRAIL_THREAD_READY, 0, 0);
        running[fake_cpu] = number;
    } else if (strcmp(verb, "create") == 0 || strcmp(verb, "rename") == 0) {
        int16_t priority = (int16_t)strtol(rest, &rest, 0);
        (*verb == 'c' ? contrail_thread_create : contrail_thread_name)(number, priority, rest + 1);
    } else if (strcmp(verb, "end") == 0) {
        contrail_thread_end(number);
    } else if (strcmp(verb, "wake") == 0) {
        contrail_thread_wake(number, 0, 0);
    } else if (strcmp(verb, "inherit") == 0) {
        contrail_thread_priority(fake_thread, (int16_t)number);
    } else if (strcmp(verb, "interrupt") == 0) {
        fake_is_in_interrupt = number;
    } else {
        return false;
    }
    return true;
}

static bool obey_recording(const char *verb, uint32_t number, char *text)
{
    if (strcmp(verb, "number") == 0)
        contrail_record_number(number);
    else if (strcmp(verb, "other") == 0)
        contrail_record_other(number);
    else if (strcmp(verb, "mixed") == 0)
        record_mixed(text);
    else if (strcmp(verb, "begin") == 0)
        contrail_begin_job(number);
    else if (strcmp(verb, "done") == 0)
        contrail_end_job();
    else if (strcmp(verb, "enter") == 0)
        enter(&stream, (int32_t)number);
    else if (strcmp(verb, "leave") == 0)
        leave(&stream, (int32_t)number);
    else if (strcmp(verb, "call") == 0)
        contrail_trigger(text);
    else
        return false;
    return true;
}

static void obey(const char *verb, char *text)
{
    char *rest;
    uint32_t number = (uint32_t)strtol(text, &rest, 0);
    if (strcmp(verb, "stream") == 0 || strcmp(verb, "flight") == 0)
        boot(*verb == 's' ? CONTRAIL_STREAM : CONTRAIL_FLIGHT_RECORDER, number,
             (uint32_t)strtoul(rest, NULL, 0));
    else if (strcmp(verb, "maps") == 0)
        contrail_maps_command(text, print_line, stderr);
    else if (strcmp(verb, "wait") == 0)
        fake_cycles += number;
    else if (strcmp(verb, "frequency") == 0)
        contrail_clock_set_frequency(number);
    else if (strcmp(verb, "switch-on") == 0)
        contrail_enable(text, true);
    else if (strcmp(verb, "gate") == 0)
        fprintf(stderr, "gate %s\n",
                !contrail_gate_number ? "shut"
                : contrail_event_get(&contrail_event_number) == CONTRAIL_ON &&
                        !contrail_rings[0].is_watched
                    ? "fast"
                    : "watched");
    else if (strcmp(verb, "drain") == 0)
        drain();
    else if (strcmp(verb, "finish") == 0)
        contrail_stream_finish(&stream);
    else if (strcmp(verb, "receive") == 0)
        receive(text);
    else if (strcmp(verb, "serve") == 0)
        serve();
    else if (strcmp(verb, "say") == 0)
        print_line(stderr, text);
    else if (!obey_scheduler(verb, number, rest) && !obey_recording(verb, number, text))
        abort();
}

int main(int argc, char **argv)
{
    if (argc > 1)
        initial_maps = argv[1];
    setvbuf(stdin, NULL, _IONBF, 0);
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        char *text = line + strcspn(line, " ");
        if (*text)
            *text++ = '\0';
        fake_cycles++;
        fake_thread = running[fake_cpu];
        obey(line, text);
        contrail_clock_poll();
        if (listener >= 0)
            serve_until_input();
    }
    return 0;
}
