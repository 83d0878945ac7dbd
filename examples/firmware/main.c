/*
 * A control loop, a logger that holds its mutex too long, and two threads that pass a ball between
 * CPUs. The trace shares the UART with the console. With FLIGHT_RECORDER it stays in memory, for a
 * debugger to fetch; with CRASH too, the firmware ends in a fault and dumps it. With CONTROL it
 * runs for ever, and `contrail control` can set its enables and triggers over the UART. With RTT
 * the trace and those requests go through a debug probe instead.
 */
#include "kernel.h"

#include <contrail/rtt.h>
#include <contrail/scheduler.h>
#include <contrail/transport.h>
#ifdef CONTROL
#include <contrail/maps.h>
#endif

#define PACKET_SIZE 1024
#ifdef FLIGHT_RECORDER
#define IS_STREAMING false
#define PACKET_COUNT 8
#else
#define IS_STREAMING true
#define PACKET_COUNT 64
#endif

#ifdef CONTROL
#define CONTROL_JOBS UINT32_MAX
#define LOGGER_ROUNDS UINT32_MAX
#else
#define CONTROL_JOBS 100
#define LOGGER_ROUNDS 15
#endif
#define CONTROL_PERIOD_TICKS 5
#define QUIET_TICKS 3
#define BALLS 400
#define WORKER_COUNT 4

CONTRAIL_EVENT(sample, "channel {channel} read {value:#x}", CONTRAIL_U32(channel),
               CONTRAIL_U32(value));
CONTRAIL_EVENT(ball, "", CONTRAIL_U32(number));
CONTRAIL_SPAN(filter, "", CONTRAIL_U32(job));
CONTRAIL_COUNTER(backlog);

static struct mutex bus;
static struct semaphore serve;
static struct semaphore answer;
static uint32_t samples;
static uint32_t backlog;
static uint32_t finished_workers;

static void put(char character)
{
    while (!board_try_put((uint8_t)character))
        continue;
}

static void print(const char *text)
{
    while (*text)
        put(*text++);
}

static void print_count(const char *name, uint32_t count)
{
    uint32_t unit = 1;
    while (count / unit >= 10)
        unit *= 10;
    print("count ");
    print(name);
    for (put(' '); unit > 0; unit /= 10)
        put((char)('0' + count / unit % 10));
    put('\n');
}

#ifdef RTT
static struct contrail_rtt rtt;

static struct contrail_sink *open_link(void)
{
    static uint8_t up[2048];
    static uint8_t down[CONTRAIL_RTT_DOWN_SIZE];
    static const struct contrail_rtt_config config = {
        .up = up, .up_size = sizeof up, .down = down, .down_size = sizeof down};
    if (!contrail_rtt_init(&rtt, &config))
        application_fail(0);
    return &rtt.sink;
}

#define try_get(byte) contrail_rtt_read(&rtt, byte, 1)
#else
static size_t write_uart(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    size_t taken = 0;
    while (taken < size && board_try_put(((const uint8_t *)bytes)[taken]))
        taken++;
    return taken;
}

static struct contrail_sink *open_link(void)
{
    static struct contrail_sink uart = {write_uart};
    return &uart;
}

#define try_get board_try_get
#endif

static void finish_work(void)
{
    __atomic_fetch_add(&finished_workers, 1, __ATOMIC_RELEASE);
}

static void control(void)
{
    for (uint32_t job = 0; job < CONTROL_JOBS; job++) {
        thread_wait_for_period(CONTROL_PERIOD_TICKS);
        contrail_begin_filter(job);
        mutex_lock(&bus);
        for (uint32_t channel = 0; channel < 3; channel++, samples++)
            contrail_record_sample(channel, samples);
        contrail_count_backlog(++backlog);
        mutex_unlock(&bus);
        contrail_end_filter();
    }
    finish_work();
}

static void logger(void)
{
    thread_rename("logger");
    for (uint32_t round = 0; round < LOGGER_ROUNDS; round++) {
        thread_sleep(23);
        mutex_lock(&bus);
        for (uint32_t start = kernel_now(); kernel_now() - start < CONTROL_PERIOD_TICKS + 1;)
            continue;
        contrail_count_backlog(backlog = 0);
        mutex_unlock(&bus);
    }
    finish_work();
}

static void ping(void)
{
    for (uint32_t number = 0; number < BALLS; number += 2) {
        contrail_record_ball(number);
        semaphore_give(&serve);
        semaphore_take(&answer);
        if (number % 4 == 0)
            thread_sleep(4);
    }
    finish_work();
}

static void pong(void)
{
    for (uint32_t number = 1; number < BALLS; number += 2) {
        semaphore_take(&serve);
        contrail_record_ball(number);
        semaphore_give(&answer);
    }
    finish_work();
}

static void print_counts(const struct kernel_counts *counts)
{
    print_count("switches", counts->switches);
    print_count("wakes", counts->wakes);
    print_count("ticks", counts->ticks);
    print_count("lock_waits", counts->lock_waits);
    print_count("priority_changes", counts->priority_changes);
    print_count("samples", samples);
    print_count("balls", BALLS);
}

void application_fail(uint32_t cause)
{
    contrail_fatal_error(cause, 0);
    contrail_dump(put);
    print("halted\n");
    for (;;)
        board_wait_for_interrupt();
}

#ifdef CONTROL
static struct contrail_control channel;

/* Polling will do, because QEMU's UART waits for us. A real one needs its interrupt and a queue. */
static void take_requests(void)
{
    uint32_t heard_at = kernel_now() - QUIET_TICKS;
    do {
        for (uint8_t byte; try_get(&byte); heard_at = kernel_now())
            contrail_control_receive(&channel, &byte, 1);
    } while (kernel_now() - heard_at < QUIET_TICKS);
}
#endif

/* The least urgent thread drains, so tracing takes only time that nothing else wants. */
static void tracer(void)
{
    static uint8_t buffer[PACKET_SIZE];
    static struct contrail_stream_config config = {
        .buffer = buffer, .buffer_size = sizeof buffer, .is_packed = true};
    static struct contrail_stream stream;
    const struct contrail_budget budget = {.bytes = 4096, .microseconds = 2000};
    config.sink = open_link();
    contrail_stream_init(&stream, &config);
#ifdef CONTROL
    contrail_control_init(&channel, &stream, CONTRAIL_LINK_SERIAL);
#endif

    for (uint32_t round = 0; __atomic_load_n(&finished_workers, __ATOMIC_ACQUIRE) < WORKER_COUNT;
         round++) {
#ifdef CONTROL
        take_requests();
#endif
        if (IS_STREAMING && contrail_stream_drain(&stream, budget))
            continue;
        if (round % 10 == 0 && contrail_stream_is_between_frames(&stream))
            print("all is well\n");
        thread_sleep(10);
    }
    const struct kernel_counts *counts = kernel_stop_counting();
    if (IS_STREAMING)
        for (contrail_stream_finish(&stream); contrail_stream_drain(&stream, budget);)
            continue;
    print_counts(counts);
#ifdef CRASH
    contrail_resume();
    __builtin_trap();
#else
    print("halted\n");
#endif
}

int main(void)
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(PACKET_SIZE, PACKET_COUNT)];
    static struct contrail_name_slot names[12];
    static struct contrail_config config = {
        .memory = memory,
        .packet_size = PACKET_SIZE,
        .packet_count = PACKET_COUNT,
        .mode = IS_STREAMING ? CONTRAIL_STREAM : CONTRAIL_FLIGHT_RECORDER,
        .names = names,
        .name_count = sizeof names / sizeof *names,
        .build_id = board_build_id,
        .build_id_size = sizeof board_build_id,
    };
    config.frequency_hz = board_counter_hz;
    print("booting\n");
    if (!contrail_start(&config))
        application_fail(0);

    contrail_interrupt_name(board_tick_interrupt, "tick");
    mutex_init(&bus, "bus");
    semaphore_init(&serve, "serve");
    semaphore_init(&answer, "answer");
    thread_create("control", 1, 0, control);
    thread_create("ping", 2, 1, ping);
    thread_create("pong", 3, 2, pong);
    thread_create("worker", 4, 0, logger);
    thread_create("tracer", 5, 3, tracer);
    board_start();
}
