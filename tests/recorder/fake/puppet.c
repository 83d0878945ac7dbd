/*
 * A target that does what standard input says, a command to a line, and sends to standard output.
 * It answers questions on standard error.
 */
#include <contrail/files.h>
#include <contrail/scheduler.h>
#include <contrail/watch.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if CONTRAIL_COUNTER_BITS < 32
#define WRAP_BITS CONTRAIL_COUNTER_BITS
#else
#define WRAP_BITS 32
#endif
#define ARGUMENT_LIMIT 5

enum colour {
    RED = -1,
    GREEN,
    BLUE = 70000
};

CONTRAIL_EVENT(number, "number {value}", CONTRAIL_U32(value), CONTRAIL_U32(check));
CONTRAIL_EVENT(odd, "", CONTRAIL_U32(value), CONTRAIL_U8(check));
CONTRAIL_EVENT(bare, "");
CONTRAIL_EVENT(in_sink, "", CONTRAIL_U8(context));
CONTRAIL_VERSIONED_EVENT(scalars, 2, "", CONTRAIL_U8(a), CONTRAIL_I16(b), CONTRAIL_U64(c),
                         CONTRAIL_I8(d), CONTRAIL_DOUBLE(e), CONTRAIL_U16(f), CONTRAIL_I32(g),
                         CONTRAIL_FLOAT(h), CONTRAIL_I64(event), CONTRAIL_POINTER(stream),
                         CONTRAIL_ENUM(colour, RED, GREEN, BLUE));
CONTRAIL_EVENT(varying, "", CONTRAIL_STRING(text), CONTRAIL_BYTES(data), CONTRAIL_U16(after));
CONTRAIL_SPAN(work, "", CONTRAIL_U8(item));
CONTRAIL_COUNTER(level);

/* As generated code would declare a function with a struct and an array among its arguments. */
#define LATE_STRINGS                                                                               \
    "scale\0scale(x = {point.x})\0Paddr\0{point\0hx\0"                                             \
    "2By\0}\0"
static CONTRAIL_DESCRIPTION_QUALIFIER struct {
    uint32_t words[2];
    char strings[sizeof LATE_STRINGS];
} late_description = {{sizeof late_description + 2 * 65536, CONTRAIL_KIND_FUNCTION_ENTRY * 65536},
                      LATE_STRINGS};
static uint32_t late_gate;
static CONTRAIL_DESCRIPTION_QUALIFIER struct contrail_event late_event = {
    &late_gate, &late_description, 8 + sizeof(void *) + 4, CONTRAIL_KIND_FUNCTION_ENTRY};

extern char __data_start[], _end[];

static uint64_t memory[CONTRAIL_MEMORY_WORDS(1024, 64)];
static struct contrail_name_slot names[4];
static struct contrail_stream stream;
static struct contrail_file_directory files;
static uint32_t next_number;
static uint32_t trigger_number;

static struct {
    struct contrail_sink sink;
    uint64_t room; /* Bytes that it takes before it is busy. */
    uint64_t cycles_per_write;
    uint64_t written;
    bool is_deaf;
    bool records;
} line = {.room = UINT64_MAX};

static uint64_t argument[ARGUMENT_LIMIT];
static char word[256];

static void advance_by(uint64_t cycles)
{
    for (uint64_t step; cycles > 0; cycles -= step) {
        /* The tick comes at each quarter of the counter's range. */
        uint64_t quarter = (uint64_t)1 << (WRAP_BITS - 2);
        step = quarter - fake_cycles % quarter;
        step = step < cycles ? step : cycles;
        fake_cycles += step;
        if (fake_cycles % quarter == 0)
            contrail_clock_poll();
    }
}

/* The sink's own event, an interrupt's, and that of a thread which preempts it. */
static void record_in_sink(void)
{
    contrail_record_in_sink(0);
    fake_is_in_interrupt = true;
    contrail_record_in_sink(1);
    fake_is_in_interrupt = false;
    fake_thread++;
    contrail_record_in_sink(2);
    fake_thread--;
    line.records = false;
}

static size_t write_line(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    if (line.records)
        record_in_sink();
    advance_by(line.cycles_per_write);
    size = size < line.room ? size : line.room;
    line.room -= size;
    line.written += size;
    return line.is_deaf ? size : fwrite(bytes, 1, size, stdout);
}

static void put(char character)
{
    putchar(character);
}

static void start(void)
{
    const struct contrail_config config = {
        .memory = memory,
        .packet_size = (uint32_t)argument[0],
        .packet_count = (uint32_t)argument[1],
        .mode = argument[2] ? CONTRAIL_FLIGHT_RECORDER : CONTRAIL_STREAM,
        .frequency_hz = argument[3],
        .boot_id = (uint32_t)argument[4],
        .names = names,
        .name_count = sizeof names / sizeof *names,
    };
    if (!contrail_start(&config))
        fprintf(stderr, "refused\n");
}

static void open_stream(void)
{
    static uint8_t buffer[4096];
    bool has_buffer = strstr(word, "packed") || strstr(word, "copied");
    size_t buffer_size = argument[0] ? argument[0] : strstr(word, "tight") ? 140 : 1024;
    line.sink.write = write_line;
    contrail_stream_init(&stream, &(struct contrail_stream_config){
                                      .sink = &line.sink,
                                      .buffer = has_buffer ? buffer : NULL,
                                      .buffer_size = has_buffer ? buffer_size : 0,
                                      .is_packed = strstr(word, "packed"),
                                      .is_text = strstr(word, "text"),
                                      .is_reliable = strstr(word, "reliable"),
                                  });
}

/* So many numbered events, each so many cycles after the last. Every third needs padding. */
static void numbers(void)
{
    for (uint64_t i = 0; i < argument[0]; i++, next_number++) {
        advance_by(argument[1]);
        if (next_number % 3 == 2)
            contrail_record_odd(next_number, (uint8_t)~next_number);
        else
            contrail_record_number(next_number, ~next_number);
    }
}

static void every_kind(void)
{
    contrail_record_scalars(200, -300, UINT64_MAX, -128, -2.5, 65535, INT32_MIN, 0.25F, INT64_MIN,
                            (void *)0x1234, BLUE);
    contrail_record_varying("gr\xc3\xbc\xc3\x9f \"dich\"", "\x00\xff\x10", 3, 7);
    contrail_record_varying(NULL, NULL, 9, 8);
    contrail_begin_work(4);
    contrail_count_level(-5);
    contrail_end_work();
    contrail_record_bare();
}

static void long_fields(void)
{
    static char text[100000];
    memset(text, 'x', sizeof text - 1);
    contrail_record_varying(text, text, argument[0], 1);
}

static void register_late(void)
{
    static struct contrail_table table;
    const void *address = (void *)0x4000;
    const struct {
        int16_t x;
        uint8_t y[2];
    } point = {-2, {3, 4}};
    const struct contrail_piece pieces[] = {{&address, sizeof address, CONTRAIL_PIECE_VALUE},
                                            {&point, sizeof point, CONTRAIL_PIECE_VALUE}};
    contrail_register(&table, &late_event, 1);
    contrail_emit(&late_event, pieces, 2);
}

static bool freeze_at_number(struct contrail_ring *ring, const struct contrail_event *event,
                             const struct contrail_piece *pieces, uint64_t cycles,
                             bool is_in_interrupt)
{
    (void)ring;
    (void)cycles;
    (void)is_in_interrupt;
    if (event == &contrail_event_number && *(const uint32_t *)pieces[0].data == trigger_number)
        contrail_pause();
    return true;
}

static void set_trigger(void)
{
    trigger_number = (uint32_t)argument[0];
    contrail_set_watcher(freeze_at_number);
    contrail_event_set(&contrail_event_number, CONTRAIL_WATCHED);
}

static void drain(void)
{
    uint64_t before = line.written;
    struct contrail_budget budget = {(size_t)argument[0], (uint32_t)argument[1]};
    bool has_more = contrail_stream_drain(&stream, budget);
    fprintf(stderr, "drained %" PRIu64 " %d\n", line.written - before, has_more);
}

static void finish(void)
{
    line.room = UINT64_MAX;
    contrail_stream_finish(&stream);
    contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
}

/* The counter goes on by so many cycles unseen, while so many nanoseconds pass. */
static void sleep_deeply(void)
{
    contrail_clock_sleep();
    fake_cycles += argument[0];
    contrail_clock_wake(argument[1]);
}

static void switch_threads(void)
{
    contrail_thread_switch(fake_thread, (uint32_t)argument[0], (uint32_t)argument[1],
                           (int16_t)argument[2], (int16_t)argument[3]);
    fake_thread = (uint32_t)argument[0];
}

/* Not by fwrite(), whose checks under AddressSanitizer would object to the gaps between variables.
 */
__attribute__((no_sanitize_address)) static void write_image(void)
{
    for (const volatile char *byte = __data_start; byte != _end; byte++)
        putchar(*byte);
}

static void keep_history(void)
{
    static uint8_t history[16384];
    /* Off by one, as an array of bytes may be. */
    if (!contrail_keep_history(history + 1, argument[0]))
        fprintf(stderr, "refused\n");
}

static void open_directory(void)
{
    static char path[sizeof word];
    if (!contrail_file_directory_init(&files, memcpy(path, word, sizeof word)))
        fprintf(stderr, "refused\n");
}

#define COMMAND(name, action)                                                                      \
    if (strcmp(command, name) == 0) {                                                              \
        action;                                                                                    \
        return true;                                                                               \
    }

static bool obey_recording(const char *command)
{
    COMMAND("start", start())
    COMMAND("cpu", fake_cpu = (unsigned)argument[0])
    COMMAND("thread", fake_thread = (uint32_t)argument[0])
    COMMAND("advance", advance_by(argument[0]))
    COMMAND("sleep", sleep_deeply())
    COMMAND("frequency", contrail_clock_set_frequency(argument[0]))
    COMMAND("date", contrail_clock_set_unix_time((int64_t)argument[0]))
    COMMAND("numbers", numbers())
    COMMAND("kinds", every_kind())
    COMMAND("long", long_fields())
    COMMAND("register", register_late())
    COMMAND("trigger", set_trigger())
    COMMAND("enable", fprintf(stderr, "matched %u\n", contrail_enable(word, argument[0])))
    COMMAND("pause", contrail_pause())
    COMMAND("resume", contrail_resume())
    COMMAND("create", contrail_thread_create((uint32_t)argument[0], 1, word))
    COMMAND("name", contrail_thread_name((uint32_t)argument[0], 1, word))
    COMMAND("end", contrail_thread_end((uint32_t)argument[0]))
    COMMAND("switch", switch_threads())
    COMMAND("migrate", contrail_thread_migrate((uint32_t)argument[0], (uint16_t)argument[1]))
    COMMAND("stack", contrail_thread_stack((uint32_t)argument[0], 100, 4096))
    COMMAND("miss", contrail_period_miss((uint32_t)argument[0]))
    COMMAND("load", contrail_object_load(argument[0], argument[1], word))
    COMMAND("unload", contrail_object_unload(argument[0]))
    return false;
}

static bool obey_transport(const char *command)
{
    COMMAND("stream", open_stream())
    COMMAND("drain", drain())
    COMMAND("finish", finish())
    COMMAND("room", line.room = argument[0])
    COMMAND("slow", line.cycles_per_write = argument[0])
    COMMAND("deaf", line.is_deaf = argument[0])
    COMMAND("noisy", line.records = true)
    COMMAND("say", puts(word))
    COMMAND("history", keep_history())
    COMMAND("pack", contrail_pack_history())
    COMMAND("dump", contrail_dump(put))
    COMMAND("image", write_image())
    COMMAND("directory", open_directory())
    COMMAND("write", contrail_directory_drain(&files.directory, (struct contrail_budget){0, 0}))
    COMMAND("close", contrail_directory_finish(&files.directory))
    return false;
}

int main(void)
{
    for (char text[512]; fgets(text, sizeof text, stdin); fflush(stdout)) {
        const char *command = strtok(text, " \n");
        memset(argument, 0, sizeof argument);
        size_t count = 0;
        word[0] = '\0';
        for (const char *token; (token = strtok(NULL, " \n")) && count < ARGUMENT_LIMIT;) {
            if (*token >= '0' && *token <= '9')
                argument[count++] = strtoull(token, NULL, 0);
            else
                snprintf(word, sizeof word, "%s", token);
        }
        if (!command || (!obey_recording(command) && !obey_transport(command)))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
