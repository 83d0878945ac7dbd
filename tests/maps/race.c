/*
 * Three CPUs record, a fourth drains to standard output, and a fifth keeps changing the maps. For
 * ThreadSanitizer.
 */
#include <contrail/maps.h>
#include <contrail/scheduler.h>

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRITER_COUNT 3
#define PACKET_SIZE 1024
#define PACKET_COUNT 16
#define ROUNDS 300

CONTRAIL_EVENT(number, "", CONTRAIL_U32(value), CONTRAIL_U32(check));
CONTRAIL_SPAN(job, "");

static bool is_over;

static void tick(void)
{
    __atomic_fetch_add(&fake_cycles, 1, __ATOMIC_RELAXED);
}

static void *write_events(void *cpu)
{
    fake_cpu = (unsigned)(uintptr_t)cpu;
    fake_thread = fake_cpu + 1;
    for (uint32_t value = 0; !__atomic_load_n(&is_over, __ATOMIC_RELAXED); value++) {
        tick();
        contrail_begin_job();
        tick();
        contrail_record_number(value, ~value);
        tick();
        contrail_end_job();
        if (value % 16 == 0)
            sched_yield();
    }
    return NULL;
}

static size_t write_output(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    return fwrite(bytes, 1, size, stdout);
}

static void *drain(void *stream)
{
    fake_cpu = WRITER_COUNT;
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
        if (!contrail_stream_drain(stream, (struct contrail_budget){4096, 0}))
            sched_yield();
    return NULL;
}

static void apply(const char *text)
{
    struct contrail_maps_error error;
    if (!contrail_maps_apply(text, &error)) {
        fprintf(stderr, "%s: %s\n", text, error.reason);
        exit(1);
    }
}

static void note_freeze(void *is_frozen, const char *line)
{
    *(bool *)is_frozen |= strstr(line, "# frozen") != NULL;
}

static void change_maps(void)
{
    static const char *const changes[] = {
        "remove all; start on number if value & 4 nth 3 before 5 after 7 repeat",
        "only thread first, 2; priority 0..2",
        "remove all; stop on job over 2us in sec* before 40us after 3 repeat; start on job repeat",
        "disable thread first; disable job",
        "rearm",
        "remove all; freeze on exit job nth 9 after 30us",
        "reset",
    };
    for (unsigned round = 0; round < ROUNDS; round++) {
        bool unused = false;
        apply(changes[round % (sizeof changes / sizeof *changes)]);
        contrail_maps_command("", note_freeze, &unused);
        sched_yield();
    }
    apply("reset; freeze on number if value & 64 nth 50 before 100 after 100");
    for (bool is_frozen = false; !is_frozen; sched_yield())
        contrail_maps_command("", note_freeze, &is_frozen);
}

int main(void)
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(PACKET_SIZE, PACKET_COUNT)];
    static struct contrail_name_slot names[WRITER_COUNT];
    static struct contrail_sink sink = {write_output};
    static struct contrail_stream stream;
    contrail_start(&(struct contrail_config){.memory = memory,
                                             .packet_size = PACKET_SIZE,
                                             .packet_count = PACKET_COUNT,
                                             .frequency_hz = 1000000,
                                             .names = names,
                                             .name_count = WRITER_COUNT});
    contrail_stream_init(&stream,
                         &(struct contrail_stream_config){.sink = &sink, .is_reliable = true});
    contrail_thread_create(1, 1, "first");
    contrail_thread_create(2, 2, "second");
    contrail_thread_create(3, 3, "third");

    pthread_t threads[WRITER_COUNT + 1];
    for (uintptr_t i = 0; i < WRITER_COUNT; i++)
        pthread_create(&threads[i], NULL, write_events, (void *)i);
    pthread_create(&threads[WRITER_COUNT], NULL, drain, &stream);
    fake_cpu = WRITER_COUNT + 1;
    change_maps();
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i <= WRITER_COUNT; i++)
        pthread_join(threads[i], NULL);
    contrail_stream_finish(&stream);
    contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
    return 0;
}
