/*
 * Runs a simulated scheduler under the real recorder, on the tests' port, and writes its stream or
 * its memory. The build gives CONTRAIL_RING_COUNT and MEMORY_BYTES.
 *
 * Usage: make_capture stream|image EVENTS THREADS TEXT_BYTES DRAIN_EVENTS CALL_DEPTH BOOT > FILE
 */
#include <contrail/scheduler.h>
#include <contrail/transport.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CPU_COUNT = CONTRAIL_RING_COUNT,
    FREQUENCY_HZ = 100000000,
    MEAN_STEP_TICKS = 2500, /* On each CPU. */
    PACKET_COUNT = 32,
    THREAD_LIMIT = 16384,
    TEXT_LIMIT = 4096,
    INTERRUPT_COUNT = 8,
    LOCK_COUNT = 6,
};

CONTRAIL_EVENT(sample, "channel {channel} read {value:#x}", CONTRAIL_U32(channel),
               CONTRAIL_U32(value));
CONTRAIL_EVENT(message, "", CONTRAIL_STRING(text));
CONTRAIL_COUNTER(queue_depth);
CONTRAIL_SPAN(filter, "", CONTRAIL_U32(taps));

struct thread {
    enum contrail_thread_state state;
    bool is_running;
    unsigned call_depth;
};

struct simulation {
    uint64_t random;
    long event_count;
    unsigned thread_count;
    unsigned text_bytes;
    unsigned call_depth;
    uint32_t running[CPU_COUNT];
    struct thread threads[THREAD_LIMIT + 1]; /* By id. The first stands for the idle threads. */
    char text[TEXT_LIMIT + 1];
};

extern const char __executable_start[], _end[]; /* NOLINT(bugprone-reserved-identifier) */

static uint32_t pick(struct simulation *simulation, uint32_t count)
{
    simulation->random = simulation->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((simulation->random >> 32) * count >> 32);
}

/* Before each event. */
static void step(struct simulation *simulation)
{
    fake_cycles += 1 + pick(simulation, 2 * MEAN_STEP_TICKS / CPU_COUNT + 1);
    simulation->event_count++;
}

static int16_t priority_of(uint32_t thread)
{
    return (int16_t)(thread == CONTRAIL_IDLE_THREAD ? 255 : thread % 200);
}

static void switch_threads(struct simulation *simulation)
{
    uint32_t from = fake_thread;
    uint32_t to = 1 + pick(simulation, simulation->thread_count);
    if (simulation->threads[to].is_running) {
        to = CONTRAIL_IDLE_THREAD;
    } else if (simulation->threads[to].state != CONTRAIL_THREAD_READY) {
        contrail_thread_wake(to, priority_of(to), (uint16_t)fake_cpu);
        step(simulation);
    }
    enum contrail_thread_state state = pick(simulation, CONTRAIL_THREAD_LOCKED_OUT + 1);
    if (from == CONTRAIL_IDLE_THREAD) {
        state = CONTRAIL_THREAD_READY;
    } else if (state == CONTRAIL_THREAD_LOCKED_OUT) {
        uint32_t lock = 1 + pick(simulation, LOCK_COUNT);
        contrail_lock_wait(from, lock, lock, CONTRAIL_LOCK_MUTEX);
        step(simulation);
    }
    contrail_thread_switch(from, to, state, priority_of(from), priority_of(to));
    simulation->threads[from].state = state;
    simulation->threads[from].is_running = false;
    simulation->threads[to].is_running = true;
    simulation->running[fake_cpu] = to;
}

static void call_or_return(struct simulation *simulation)
{
    unsigned *depth = &simulation->threads[fake_thread].call_depth;
    if (*depth == 0 || (*depth < simulation->call_depth && pick(simulation, 3) > 0)) {
        contrail_begin_filter(++*depth);
    } else {
        contrail_end_filter();
        --*depth;
    }
}

static void act(struct simulation *simulation)
{
    fake_cpu = pick(simulation, CPU_COUNT);
    fake_thread = simulation->running[fake_cpu];
    step(simulation);
    uint32_t choice = pick(simulation, 100);
    if (choice < 20) {
        switch_threads(simulation);
    } else if (choice < 35) {
        contrail_interrupt_entry(choice % INTERRUPT_COUNT);
        step(simulation);
        contrail_interrupt_exit(choice % INTERRUPT_COUNT);
    } else if (choice < 60 && fake_thread != CONTRAIL_IDLE_THREAD) {
        call_or_return(simulation);
    } else if (choice < 85) {
        contrail_record_sample(choice % 4, pick(simulation, 1 << 16));
    } else if (choice < 90) {
        contrail_count_queue_depth(pick(simulation, 64));
    } else {
        contrail_record_message(simulation->text + pick(simulation, simulation->text_bytes / 2));
    }
}

static void name_all(struct simulation *simulation, struct contrail_stream *stream)
{
    for (uint32_t id = 1; id <= simulation->thread_count; id++) {
        char name[16];
        snprintf(name, sizeof name, "task%u", id);
        step(simulation);
        contrail_thread_name(id, priority_of(id), name);
        if (stream)
            contrail_stream_drain(stream, (struct contrail_budget){0});
    }
    for (unsigned i = 0; i < simulation->text_bytes; i++)
        simulation->text[i] = (char)(i % 7 == 6 ? ' ' : 'a' + pick(simulation, 26));
}

static size_t write_out(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    return fwrite(bytes, 1, size, stdout);
}

static unsigned number(const char *text)
{
    return (unsigned)strtoul(text, NULL, 10);
}

static bool start(uint32_t boot)
{
    static uint64_t memory[MEMORY_BYTES / 8];
    struct contrail_config config = {.memory = memory,
                                     .packet_size = MEMORY_BYTES / CPU_COUNT / PACKET_COUNT,
                                     .packet_count = PACKET_COUNT,
                                     .frequency_hz = FREQUENCY_HZ,
                                     .boot_id = boot};
    for (; config.packet_size > UINT16_MAX; config.packet_size /= 2)
        config.packet_count *= 2;
    config.packet_size &= ~7U;
    return contrail_start(&config);
}

int main(int argc, char **argv)
{
    if (argc != 8 || number(argv[3]) > THREAD_LIMIT || number(argv[4]) > TEXT_LIMIT ||
        !start(number(argv[7]))) {
        fputs("Usage: make_capture stream|image EVENTS THREADS TEXT_BYTES DRAIN_EVENTS CALL_DEPTH "
              "BOOT\n",
              stderr);
        return 2;
    }
    struct simulation simulation = {.random = number(argv[7]),
                                    .thread_count = number(argv[3]),
                                    .text_bytes = number(argv[4]),
                                    .call_depth = number(argv[6])};
    bool is_stream = strcmp(argv[1], "stream") == 0;
    struct contrail_sink sink = {write_out};
    struct contrail_stream stream;
    contrail_stream_init(&stream,
                         &(struct contrail_stream_config){.sink = &sink, .is_reliable = true});
    name_all(&simulation, is_stream ? &stream : NULL);
    for (long count = number(argv[2]); simulation.event_count < count;) {
        long drain_at = simulation.event_count + number(argv[5]);
        while (simulation.event_count < drain_at && simulation.event_count < count)
            act(&simulation);
        contrail_clock_poll();
        if (is_stream)
            contrail_stream_drain(&stream, (struct contrail_budget){0});
    }
    if (is_stream) {
        contrail_stream_finish(&stream);
        contrail_stream_drain(&stream, (struct contrail_budget){0});
    } else {
        fwrite(__executable_start, 1, (size_t)(_end - __executable_start), stdout);
    }
    return fflush(stdout) != 0;
}
