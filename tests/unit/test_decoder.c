/* The packet decoder alone: a schema and bytes in, events out. */
#include "ctf/decode/decoder.h"
#include "ctf/metadata.h"
#include "ctf/packet_sink.h"
#include "output/print/print_plan.h"

#include <glib/gstdio.h>
#include <setjmp.h>
#include <unistd.h>

#include <cmocka.h>

static const char metadata[] =
    "/* CTF 1.8 */ typealias integer { size = 8; align = 8; } := u8;"
    "trace { major = 1; minor = 8; byte_order = le; };"
    "clock { name = c; freq = 1000; };"
    "stream { event.header := struct {"
    "    u8 id; integer { size = 8; align = 8; map = clock.c.value; } timestamp; u8 count; }; };"
    "event { name = plain; id = 0; fields := struct { u8 n; string text; }; };"
    "event { name = counted; id = 1; fields := struct { u8 bytes[stream.event.header.count]; }; };"
    "event { name = nested; id = 2; fields := struct {"
    "    enum : u8 { a = 0 ... 1, b = 2 ... 255 } tag;"
    "    struct { u8 n; variant <tag> { string a; integer { size = 3; } b[n]; } v; } list[2];"
    "    integer { size = 64; align = 1; signed = true; } last; }; };";

struct fixture {
    struct schema *schema;
    struct planner *planner;
    struct trace_plan *trace;
    struct decoder *decoder;
    struct value_pool pool;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new0(struct fixture, 1);
    fixture->schema = metadata_parse("test", (const uint8_t *)metadata, strlen(metadata), NULL);
    fixture->planner = planner_create(NULL, NULL);
    fixture->trace = planner_add(fixture->planner, fixture->schema, NULL);
    fixture->decoder = decoder_create();
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    decoder_destroy(fixture->decoder);
    planner_destroy(fixture->planner);
    schema_destroy(fixture->schema);
    value_pool_deinit(&fixture->pool);
    g_free(fixture);
    return 0;
}

static void begin_data(struct fixture *fixture, struct stream_data *data)
{
    assert_true(decoder_begin_packet(fixture->decoder, fixture->trace, data, 0, NULL));
    stream_data_release(data);
}

/* From a block of exactly the promised size, so that the sanitizer sees any read past it. */
static void begin(struct fixture *fixture, const void *bytes, size_t size)
{
    void *block = memcpy(g_malloc0(size + PACKET_BLOCK_SLACK), bytes, size);
    begin_data(fixture, stream_data_from_block(g_bytes_new_take(block, size)));
}

/* Returns false at the end of the packet, and on damage. */
static bool decode(struct fixture *fixture, struct event *event, GError **error)
{
    struct decoder *decoder = fixture->decoder;
    struct placed_event placed = {.event.packet = decoder->packet};
    value_pool_clear(&fixture->pool);
    bool is_read =
        decoder_expects_events(decoder) &&
        (decoder_read_ordinary(decoder, &fixture->pool, (struct range){0, UINT64_MAX}, &placed,
                               1) ||
         (decoder_read_header(decoder) && decoder_read_fields(decoder, &fixture->pool, &placed)));
    if (decoder->machine.error)
        g_propagate_error(error, decoder_take_error(decoder));
    *event = placed.event;
    return is_read;
}

static struct event next(struct fixture *fixture)
{
    struct event event;
    assert_true(decode(fixture, &event, NULL));
    return event;
}

static const struct value *get(struct event event, const char *name)
{
    return event_value(&event, event_plan_find(event.plan, name));
}

static void narrow_time_stamps_wrap_across_packets(void **state)
{
    begin(*state, "\0\xfa\0\x07hi", 7);
    struct event event = next(*state);
    assert_int_equal(get(event, "n")->u, 7);
    assert_int_equal(get(event, "text")->length, 2);
    assert_int_equal(event.time_ns, 250000000);
    begin(*state, "\0\x02\0\x08", 5);
    assert_int_equal(next(*state).cycles, 258);
    assert_false(decoder_expects_events(((struct fixture *)*state)->decoder));
}

static void a_length_may_lie_in_the_event_header(void **state)
{
    begin(*state, "\1\0\1x\1\0\3xyz", 10);
    assert_int_equal(get(next(*state), "bytes")->length, 1);
    assert_int_equal(get(next(*state), "bytes")->length, 3);
}

static void the_schema_may_grow(void **state)
{
    struct fixture *fixture = *state;
    struct event event;
    begin(fixture, "\xc8\0\0\x2a", 4);
    assert_false(decode(fixture, &event, NULL));

    struct schema *schema = fixture->schema;
    struct member member = {.name = "answer", .type = schema_new_integer(schema, 8, false)};
    schema_add_event_class(schema, schema->stream_classes->pdata[0], 200, "late")->payload =
        schema_new_struct(schema, &member, 1);
    begin(fixture, "\xc8\0\0\x2a", 4);
    assert_int_equal(get(next(fixture), "answer")->u, 42);
}

static void print_payload(const struct event *event, enum print_format format, GString *all)
{
    struct print_style style = {.format = format};
    struct print_plan *plan = print_plan_create(&style, event->plan);
    print_plan_add_field(plan, event->plan->scopes[SCOPE_PAYLOAD]);
    print_plan_finish(plan);
    struct text_buffer text = {0};
    print_plan_run(plan, event, event->values, &text);
    assert_int_equal(text.at[-1], '}');
    assert_true(format == FORMAT_TEXT ||
                g_utf8_validate_len(text.start, text_buffer_size(&text), NULL));
    g_string_append_len(all, text.start, (gssize)text_buffer_size(&text));
    g_free(text.start);
    print_plan_destroy(plan);
}

static void fill_randomly(GRand *random, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)g_rand_int_range(random, 0, g_rand_boolean(random) ? 3 : 256);
}

/* The events of the packet that has begun, and what ends it. */
static char *describe_packet(struct fixture *fixture, size_t size, enum print_format format,
                             unsigned *counts)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    fixture->decoder->machine.cycles = 1;
    for (struct event event; decode(fixture, &event, &error);) {
        assert_true(fixture->decoder->machine.position <= 8 * size);
        g_string_append_printf(text, "%u ", (unsigned)event.cycles);
        print_payload(&event, format, text);
        counts[event.plan->class->id]++;
    }
    return g_string_free(g_string_append(text, error ? error->message : ""), false);
}

static void random_bytes_stay_in_bounds(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned counts[3] = {0};
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[80];
        size_t size = 1 + round % sizeof bytes;
        fill_randomly(random, bytes, size);
        begin(*state, bytes, size);
        g_free(describe_packet(*state, size, round % 3, counts));
    }
    assert_true(counts[0] > 100 && counts[1] > 100 && counts[2] > 100);
}

static void a_file_reads_like_a_block_wherever_windows_end(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);
    unsigned counts[3] = {0};
    for (int round = 0; round < 4000; round++) {
        uint8_t bytes[120] = {0}; /* Some end in zeros. */
        fill_randomly(random, bytes, round % 4 ? sizeof bytes : 5);
        begin(*state, bytes, sizeof bytes);
        g_autofree char *expected = describe_packet(*state, sizeof bytes, FORMAT_TEXT, counts);
        assert_int_equal(pwrite(fd, bytes, sizeof bytes, 0), sizeof bytes);
        begin_data(*state, stream_data_open(path, 1 + round % 23, NULL));
        g_autofree char *found = describe_packet(*state, sizeof bytes, FORMAT_TEXT, counts);
        assert_string_equal(found, expected);
    }
    close(fd);
    g_unlink(path);
    assert_true(counts[0] > 100 && counts[1] > 100 && counts[2] > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(narrow_time_stamps_wrap_across_packets, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_length_may_lie_in_the_event_header, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_file_reads_like_a_block_wherever_windows_end, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_schema_may_grow, set_up, tear_down),
        cmocka_unit_test_setup_teardown(random_bytes_stay_in_bounds, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
