/*
 * race stream|flight PACKING COUNT: a writer on each CPU races the drainer over a tiny ring, while
 * another thread moves the clock, renames a thread and watches rings. The stream goes to standard
 * output.
 */
#include <contrail/files.h>
#include <contrail/scheduler.h>
#include <contrail/watch.h>

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define PACKET_SIZE 256
#define PACKET_COUNT 4
#define WRITER_COUNT (CONTRAIL_RING_COUNT - 1)

CONTRAIL_EVENT(number, "", CONTRAIL_U32(value), CONTRAIL_U32(check));
CONTRAIL_EVENT(odd, "", CONTRAIL_U32(value), CONTRAIL_STRING(check));

static uint32_t count;
static unsigned finished_writers;

static bool is_over(void)
{
    return __atomic_load_n(&finished_writers, __ATOMIC_ACQUIRE) == WRITER_COUNT;
}

static void *write_numbers(void *cpu)
{
    fake_cpu = (unsigned)(uintptr_t)cpu;
    for (uint32_t value = 0; value < count; value++) {
        if (value % 5 == 0)
            contrail_record_odd(value, &"abcdefghij"[value % 11]);
        else
            contrail_record_number(value, ~value);
        if (value % 61 == 0)
            sched_yield();
    }
    __atomic_fetch_add(&finished_writers, 1, __ATOMIC_RELEASE);
    return NULL;
}

static void *meddle(void *unused)
{
    fake_cpu = WRITER_COUNT;
    contrail_enable("thread_name", false);
    for (uint32_t round = 0; !is_over(); round++) {
        __atomic_fetch_add(&fake_cycles, 1000, __ATOMIC_RELAXED);
        contrail_clock_poll();
        contrail_watch_ring(&contrail_rings[0], round % 3 == 0);
        if (round % 16 == 0) {
            contrail_clock_set_unix_time(1000000000 + round);
            contrail_thread_name(1, 0, round % 32 ? "one name" : "another");
        }
        sched_yield();
    }
    return unused;
}

int main(int argc, char **argv)
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(PACKET_SIZE, PACKET_COUNT)];
    static struct contrail_name_slot names[1];
    static uint8_t buffer[PACKET_SIZE];
    if (argc != 4)
        return EXIT_FAILURE;
    bool is_packed = strcmp(argv[2], "packed") == 0;
    count = (uint32_t)strtoul(argv[3], NULL, 10);
    fake_cycles = 0x7ffe0000; /* An era ends soon. */
    contrail_start(&(struct contrail_config){
        .memory = memory,
        .packet_size = PACKET_SIZE,
        .packet_count = PACKET_COUNT,
        .frequency_hz = 100000,
        .mode = strcmp(argv[1], "flight") == 0 ? CONTRAIL_FLIGHT_RECORDER : CONTRAIL_STREAM,
        .names = names,
        .name_count = 1,
    });

    struct contrail_file_sink output;
    struct contrail_stream stream;
    contrail_file_sink_init(&output, 1);
    contrail_stream_init(&stream, &(struct contrail_stream_config){
                                      .sink = &output.sink,
                                      .buffer = is_packed ? buffer : NULL,
                                      .buffer_size = is_packed ? sizeof buffer : 0,
                                      .is_packed = is_packed,
                                  });
    fake_cpu = WRITER_COUNT;
    pthread_t threads[WRITER_COUNT + 1];
    for (uintptr_t i = 0; i <= WRITER_COUNT; i++)
        pthread_create(&threads[i], NULL, i < WRITER_COUNT ? write_numbers : meddle, (void *)i);
    for (uint32_t round = 0; !is_over(); round++) {
        if (round % 2)
            contrail_stream_flush(&stream);
        if (!contrail_stream_drain(&stream, (struct contrail_budget){.bytes = 700}))
            sched_yield();
    }
    for (size_t i = 0; i <= WRITER_COUNT; i++)
        pthread_join(threads[i], NULL);
    contrail_stream_finish(&stream);
    return contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
}
