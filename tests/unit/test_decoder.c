/* The packet decoder alone: a schema and bytes in, events out. */
#include "ctf/decoder.h"
#include "ctf/packet_sink.h"
#include "print/print_plan.h"
#include "schema/metadata.h"

#include <setjmp.h>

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
    uint8_t *bytes;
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
    g_free(fixture->bytes);
    g_free(fixture);
    return 0;
}

/* From a block of exactly the promised size, so that the sanitizer sees any read past it. */
static void begin(struct fixture *fixture, const void *bytes, size_t size)
{
    g_free(fixture->bytes);
    fixture->bytes = memcpy(g_malloc0(size + PACKET_BLOCK_SLACK), bytes, size);
    assert_true(decoder_begin_packet(fixture->decoder, fixture->trace, fixture->bytes, size, NULL));
}

static struct event next(struct fixture *fixture)
{
    struct event event;
    assert_int_equal(decoder_next(fixture->decoder, &event, NULL), DECODE_EVENT);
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
    assert_int_equal(decoder_next(((struct fixture *)*state)->decoder, &event, NULL), DECODE_END);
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
    assert_int_equal(decoder_next(fixture->decoder, &event, NULL), DECODE_DAMAGED);

    struct schema *schema = fixture->schema;
    struct member member = {.name = "answer", .type = schema_new_integer(schema, 8, false)};
    schema_add_event_class(schema, schema->stream_classes->pdata[0], 200, "late")->payload =
        schema_new_struct(schema, &member, 1);
    begin(fixture, "\xc8\0\0\x2a", 4);
    assert_int_equal(get(next(fixture), "answer")->u, 42);
}

static void print_payload(const struct event *event, enum print_format format)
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
    g_free(text.start);
    print_plan_destroy(plan);
}

static void random_bytes_stay_in_bounds(void **state)
{
    struct fixture *fixture = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned counts[3] = {0};
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[80];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)g_rand_int_range(random, 0, g_rand_boolean(random) ? 3 : 256);
        begin(fixture, bytes, 1 + round % sizeof bytes);
        struct event event;
        while (decoder_next(fixture->decoder, &event, NULL) == DECODE_EVENT) {
            assert_true(fixture->decoder->machine.position <= 8 * (1 + round % sizeof bytes));
            print_payload(&event, round % 3);
            counts[event.plan->class->id]++;
        }
    }
    assert_true(counts[0] > 100 && counts[1] > 100 && counts[2] > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(narrow_time_stamps_wrap_across_packets, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_length_may_lie_in_the_event_header, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_schema_may_grow, set_up, tear_down),
        cmocka_unit_test_setup_teardown(random_bytes_stay_in_bounds, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
