#include "target.h"

#include <contrail/maps.h>
#include <contrail/scheduler.h>

#include <stdlib.h>

enum {
    PACKET_SIZE = 256,
    PACKET_COUNT = 4,
};

enum mode {
    MODE_SAFE = -1,
    MODE_NOMINAL = 5
};

CONTRAIL_EVENT(number, "", CONTRAIL_U32(value));
CONTRAIL_EVENT(mixed, "", CONTRAIL_STRING(first), CONTRAIL_I8(small), CONTRAIL_BYTES(blob),
               CONTRAIL_ENUM(mode, MODE_SAFE, MODE_NOMINAL), CONTRAIL_STRING(second),
               CONTRAIL_U64(large), CONTRAIL_FLOAT(single), CONTRAIL_DOUBLE(real));
CONTRAIL_SPAN(job, "", CONTRAIL_U32(value));
CONTRAIL_LOCAL_(entry, enter, "scale", CONTRAIL_KIND_FUNCTION_ENTRY, 0, "", CONTRAIL_POINTER(addr),
                CONTRAIL_I32(value));
CONTRAIL_LOCAL_(exit, leave, "scale", CONTRAIL_KIND_FUNCTION_EXIT, 0, "", CONTRAIL_POINTER(addr),
                CONTRAIL_I32(result));

/* Only the trace linker's code has structs and arrays. */
#define NESTED_STRINGS                                                                             \
    "nested\0\0{point\0hx\0"                                                                       \
    "2By\0}\0"
static CONTRAIL_DESCRIPTION_QUALIFIER struct {
    uint32_t words[2];
    char strings[sizeof NESTED_STRINGS];
} nested_description = {{sizeof nested_description + 2 * 65536, 0}, NESTED_STRINGS};
static uint32_t nested_gate;
static CONTRAIL_DESCRIPTION_QUALIFIER struct contrail_event nested = {
    &nested_gate, &nested_description, sizeof(struct contrail_record) + 4, CONTRAIL_KIND_PLAIN};

static struct contrail_stream stream;
static struct contrail_control control;
static void (*send_bytes)(const void *bytes, size_t size);
static uint32_t round_number;

/* The sections have the sanitizer's red zones in them. */
__attribute__((no_sanitize("address"), no_sanitize("coverage"))) static void restore_state(void)
{
    extern volatile char __start_target_bss[], __stop_target_bss[];
    extern volatile char __start_target_data[], __stop_target_data[];
    static __thread char *first_data;
    size_t size = (size_t)(__stop_target_data - __start_target_data);
    bool is_first = !first_data;
    if (is_first)
        first_data = malloc(size);
    for (size_t i = 0; i < size; i++) {
        if (is_first)
            first_data[i] = __start_target_data[i];
        __start_target_data[i] = first_data[i];
    }
    for (volatile char *at = __start_target_bss; at < __stop_target_bss; at++)
        *at = 0;
}

static size_t write_bytes(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    send_bytes(bytes, size);
    return size;
}

void target_boot(bool is_flight_recorder, void (*send)(const void *bytes, size_t size))
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(PACKET_SIZE, PACKET_COUNT)];
    static struct contrail_name_slot names[4];
    static struct contrail_table table;
    static struct contrail_sink sink = {write_bytes};
    restore_state();
    send_bytes = send;
    fake_cpu = 0;
    fake_thread = 1;
    if (!contrail_start(&(struct contrail_config){
            .memory = memory,
            .packet_size = PACKET_SIZE,
            .packet_count = PACKET_COUNT,
            .frequency_hz = 1000000,
            .mode = is_flight_recorder ? CONTRAIL_FLIGHT_RECORDER : CONTRAIL_STREAM,
            .names = names,
            .name_count = sizeof names / sizeof *names}))
        abort();
    contrail_register(&table, &nested, 1);
    contrail_thread_create(1, 10, "CTRL");
    contrail_thread_create(2, 20, "net rx");
    contrail_stream_init(&stream,
                         &(struct contrail_stream_config){.sink = &sink, .is_reliable = true});
    contrail_control_init(&control, &stream, CONTRAIL_LINK_SERIAL);
}

static void drain(void)
{
    contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
}

void target_receive(const void *bytes, size_t size)
{
    contrail_control_receive(&control, bytes, size);
    drain();
}

static void work_on(unsigned cpu, uint32_t n)
{
    fake_cpu = cpu;
    fake_thread = CONTRAIL_IDLE_THREAD;
    contrail_thread_wake(1 + cpu, 10, (uint16_t)cpu);
    contrail_thread_switch(fake_thread, 1 + cpu, CONTRAIL_THREAD_READY, 255, 10);
    fake_thread = 1 + cpu;
    contrail_begin_job(n);
    enter(NULL, -(int32_t)n);
    fake_cycles += 1000 * (uint64_t)n;
    fake_is_in_interrupt = true;
    contrail_record_number(n);
    fake_is_in_interrupt = false;
    contrail_record_mixed("first", -3, "blob", 4, MODE_SAFE, "second", UINT64_MAX, 0.5F, -1e300);
    contrail_emit(&nested, &(struct contrail_piece){"\1\2\3\4", 4, CONTRAIL_PIECE_VALUE}, 1);
    contrail_trigger("reason");
    leave(NULL, -1);
    if (n % 3 != 0)
        contrail_end_job();
    contrail_thread_switch(fake_thread, CONTRAIL_IDLE_THREAD, CONTRAIL_THREAD_WAITING, 10, 255);
    fake_cycles++;
}

void target_work(void)
{
    round_number++;
    work_on(0, round_number);
    work_on(1, round_number);
    contrail_clock_poll();
    drain();
}

void target_finish(void)
{
    contrail_stream_finish(&stream);
    drain();
}
