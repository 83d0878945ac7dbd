/* The reader behind the packet sink, driven by an importer that this file stands in for. */
#include "base/bytes.h"
#include "ctf/metadata.h"
#include "read/reader.h"

#include <setjmp.h>

#include <cmocka.h>

enum {
    BLOCK_EVENTS = 16 * 1024,
    BLOCK_COUNT = 160, /* For each of two streams: more than the reader keeps in memory. */
};

static const char metadata[] =
    "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };"
    "clock { name = c; freq = 1000000000; offset_s = 5; };"
    "stream { event.header := struct { integer { size = 64; map = clock.c.value; } timestamp; }; };"
    "event { name = e; };";

struct import {
    struct packet_sink *sink;
    struct schema *schema;
    void *trace;
};

static _Atomic unsigned step_count;

char *import_find_in_directory(G_GNUC_UNUSED const char *path)
{
    return NULL;
}

struct source *import_fetch_memory(G_GNUC_UNUSED const char *url,
                                   G_GNUC_UNUSED const struct source_options *source_options,
                                   G_GNUC_UNUSED const struct import_options *options,
                                   G_GNUC_UNUSED struct report *report,
                                   G_GNUC_UNUSED GError **error)
{
    return NULL;
}

struct import *import_create(G_GNUC_UNUSED struct source *source,
                             G_GNUC_UNUSED const struct import_options *options,
                             struct packet_sink *sink, G_GNUC_UNUSED struct report *report)
{
    struct import *import = g_new(struct import, 1);
    import->sink = sink;
    import->schema = metadata_parse("test", (const uint8_t *)metadata, strlen(metadata), NULL);
    import->trace = sink->begin_trace(
        sink, &(struct trace_description){
                  .recording = 1, .name = "test", .schema = import->schema, .stream_count = 2});
    return import;
}

void import_destroy(struct import *import)
{
    g_free(import);
}

/* All of stream 0, with the even times, comes before any of stream 1, with the odd ones. */
enum import_status import_step(struct import *import, G_GNUC_UNUSED GError **error)
{
    struct packet_sink *sink = import->sink;
    unsigned stream = step_count / BLOCK_COUNT;
    uint64_t time = (uint64_t)(step_count % BLOCK_COUNT) * 2 * BLOCK_EVENTS + stream;
    struct packet_block *block = sink->take_block(sink, BLOCK_EVENTS * sizeof time);
    for (; block->size < BLOCK_EVENTS * sizeof time; block->size += sizeof time, time += 2)
        store_le64(block->data + block->size, time);
    sink->push_block(sink, import->trace, stream, block);
    sink->mark(sink, stream == 0 ? 0 : time);
    if (++step_count < 2 * BLOCK_COUNT)
        return IMPORT_MORE;
    sink->end_trace(sink, import->trace);
    schema_destroy(import->schema);
    return IMPORT_DONE;
}

static void read_all(const char *input, unsigned most_steps_ahead)
{
    step_count = 0;
    struct report report = {0};
    AUTO(reader)
    reader =
        reader_create((const char *[]){input, NULL}, &(struct reader_options){0}, &report, NULL);
    struct event event;
    int64_t count = 0;
    for (enum read_status status; (status = reader_next(reader, &event, NULL)) < READ_END;) {
        if (status != READ_EVENT)
            continue;
        assert_int_equal(event.time_ns, INT64_C(5) * NS_PER_S + count);
        assert_in_range(step_count - BLOCK_COUNT - count / 2 / BLOCK_EVENTS, 0, most_steps_ahead);
        count++;
    }
    assert_int_equal(count, 2 * BLOCK_COUNT * BLOCK_EVENTS);
    assert_int_equal(report.damage_count, 0);
}

static void live_events_wait_for_the_mark_and_no_longer(G_GNUC_UNUSED void **state)
{
    read_all("/dev/null", 1);
}

static void a_file_is_imported_only_a_little_ahead(G_GNUC_UNUSED void **state)
{
    read_all("LICENSE", 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_events_wait_for_the_mark_and_no_longer),
        cmocka_unit_test(a_file_is_imported_only_a_little_ahead)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
