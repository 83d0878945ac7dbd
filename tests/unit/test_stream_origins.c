/* Which boot the reader gives each stream, and where it says that streams begin and end. */
#include "os/file.h"
#include "read/reader.h"

#include <setjmp.h>

#include <cmocka.h>
#include <inttypes.h>

#define KERNEL "domain = \"kernel\";"
#define USER "domain = \"ust\";"
#define HOST(name) "hostname = \"" name "\";"
#define CONVERTED "converter = \"contrail\";"

enum {
    WITH_CLOCK_UUID = 1,
    WITH_TRACE_UUID = 2, /* Always the same one, as rotated chunks have. */
};

static char *root;

static int make_root(G_GNUC_UNUSED void **state)
{
    root = g_dir_make_tmp("contrail-XXXXXX", NULL);
    return root ? 0 : -1;
}

static int remove_root(G_GNUC_UNUSED void **state)
{
    file_remove_tree(root);
    g_free(root);
    return 0;
}

static void append(const char *directory, const char *name, const void *bytes, size_t size)
{
    g_autofree char *parent = g_build_filename(root, directory, NULL);
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_mkdir_with_parents(parent, 0700);
    assert_true(file_append(path, bytes, size, NULL));
}

static void add_trace(const char *directory, const char *env, unsigned flags)
{
    g_autofree char *text = g_strdup_printf(
        "/* CTF 1.8 */ typealias integer { size = 64; } := u64;"
        "trace { major = 1; minor = 8; byte_order = %s; %s"
        "  packet.header := struct { u64 stream_instance_id; }; };"
        "env { %s }; clock { name = c; absolute = true; %s };"
        "typealias integer { size = 64; map = clock.c.value; } := time;"
        "stream { event.header := struct { time timestamp; };"
        "  packet.context := struct { time timestamp_begin; time timestamp_end; u64 packet_size;"
        "                             u64 events_discarded; u64 cpu_id; }; };"
        "event { name = e; };",
        G_BYTE_ORDER == G_BIG_ENDIAN ? "be" : "le",
        flags & WITH_TRACE_UUID ? "uuid = \"22222222-2222-2222-2222-222222222222\";" : "", env,
        flags & WITH_CLOCK_UUID ? "uuid = \"11111111-1111-1111-1111-111111111111\";" : "");
    append(directory, "metadata", text, strlen(text));
}

struct test_packet {
    uint64_t cpu, begin, end, discarded;
    uint64_t events[4]; /* Their times, up to the first 0. */
};

static void add_packet(const char *directory, struct test_packet packet)
{
    uint64_t words[10] = {packet.cpu, packet.begin, packet.end, 0, packet.discarded, packet.cpu};
    size_t count = 6;
    for (const uint64_t *time = packet.events; *time; time++)
        words[count++] = *time;
    words[3] = 64 * count;
    g_autofree char *name = g_strdup_printf("cpu%" PRIu64, packet.cpu);
    append(directory, name, words, count * sizeof *words);
}

static void add_simple_trace(const char *directory, const char *env, unsigned flags, uint64_t cpu)
{
    add_trace(directory, env, flags);
    add_packet(directory, (struct test_packet){cpu, 1, 2, 0, {1}});
}

static struct reader *open_root(bool wants_edges)
{
    static struct report report;
    struct reader *reader =
        reader_create((const char *[]){root, NULL},
                      &(struct reader_options){.wants_edges = wants_edges}, &report, NULL);
    assert_non_null(reader);
    return reader;
}

/* For each stream in the order of their paths, its machine and the number of its boot. */
static void assert_boots(const char *expected)
{
    AUTO(reader) reader = open_root(false);
    g_autoptr(GString) found = g_string_new(NULL);
    const GPtrArray *origins = reader_origins(reader);
    for (unsigned i = 0; i < origins->len; i++) {
        const struct boot *boot = ((struct stream_origin *)origins->pdata[i])->boot;
        assert_ptr_equal(boot, reader_boots(reader)->pdata[boot->index]);
        assert_string_equal(boot->input, root);
        g_string_append_printf(found, "%s%u ", boot->machine ? boot->machine : "", boot->number);
    }
    assert_string_equal(g_strchomp(found->str), expected);
}

static void user_space_shares_the_boot_of_its_kernel(G_GNUC_UNUSED void **state)
{
    add_simple_trace("a/kernel", KERNEL HOST("a"), WITH_CLOCK_UUID, 0);
    add_simple_trace("a/ust/pid/1", USER HOST("a"), WITH_CLOCK_UUID, 0);
    add_simple_trace("a/ust/pid/2", USER HOST("a"), WITH_CLOCK_UUID, 0);
    add_simple_trace("b/kernel", KERNEL HOST("b"), WITH_CLOCK_UUID, 1);
    add_simple_trace("c/ust", USER HOST("a"), 0, 0);
    assert_boots("a1 a1 a1 b1 a2");
}

static void a_second_kernel_trace_of_a_cpu_is_another_run(G_GNUC_UNUSED void **state)
{
    add_simple_trace("1/kernel", KERNEL, WITH_CLOCK_UUID, 0);
    add_simple_trace("1/more", KERNEL, WITH_CLOCK_UUID, 1);
    add_simple_trace("1/ust", USER, WITH_CLOCK_UUID, 0);
    add_simple_trace("2/kernel", KERNEL, WITH_CLOCK_UUID, 0);
    add_simple_trace("2/ust", USER, WITH_CLOCK_UUID, 0);
    add_simple_trace("3/ust", USER, WITH_CLOCK_UUID, 0); /* It could belong to either. */
    assert_boots("1 1 1 2 2 3");
}

static void a_built_in_boot_id_shows_nothing(G_GNUC_UNUSED void **state)
{
    add_simple_trace("1/kernel", KERNEL CONVERTED, WITH_CLOCK_UUID, 0);
    add_simple_trace("2/ust", USER CONVERTED, WITH_CLOCK_UUID, 0);
    add_simple_trace("3", HOST("x"), WITH_CLOCK_UUID, 0);
    add_simple_trace("4", HOST("x"), WITH_CLOCK_UUID, 0);
    assert_boots("1 2 x1 x2");
}

static void rotated_chunks_are_one_boot(G_GNUC_UNUSED void **state)
{
    add_simple_trace("1/kernel", KERNEL, WITH_TRACE_UUID, 0);
    add_simple_trace("2/kernel", KERNEL, WITH_TRACE_UUID, 0);
    add_packet("2/kernel", (struct test_packet){1, 5, 6, 0, {5}});
    assert_boots("1 1");
}

static void describe_loss(GString *text, const struct loss *loss)
{
    g_string_append_printf(text, "cpu%" PRId64 ":", loss->cpu);
    if (loss->kind == LOSS_BEFORE_STREAM)
        g_string_append_printf(text, "begin@%" PRId64 " ", loss->end_ns);
    else if (loss->kind == LOSS_AFTER_STREAM)
        g_string_append_printf(text, "end@%" PRId64 " ", loss->begin_ns);
    else if (loss->kind == LOSS_STEP_BACK)
        g_string_append_printf(text, "%" PRId64 ">%" PRId64 " ", loss->begin_ns, loss->end_ns);
    else
        g_string_append_printf(text, "lost%" PRIu64 " ", loss->events);
}

/* What is known to be coming stands in brackets, after the first event. */
static void assert_story(bool wants_edges, const char *expected)
{
    AUTO(reader) reader = open_root(wants_edges);
    g_autoptr(GString) story = g_string_new(NULL);
    g_autoptr(GArray) coming = NULL;
    struct event event;
    for (enum read_status status; (status = reader_next(reader, &event, NULL)) < READ_END;) {
        if (status == READ_LOSS)
            describe_loss(story, reader_loss(reader));
        if (status == READ_EVENT)
            g_string_append_printf(story, "%" PRId64 " ", event.time_ns);
        if (status != READ_EVENT || coming)
            continue;
        coming = reader_list_first_losses(reader);
        g_string_append(story, "[ ");
        for (unsigned i = 0; i < coming->len; i++)
            describe_loss(story, &g_array_index(coming, struct loss, i));
        g_string_append(story, "] ");
    }
    assert_string_equal(g_strchomp(story->str), expected);
}

static void edges_come_in_time_order(G_GNUC_UNUSED void **state)
{
    add_trace("t", KERNEL, 0);
    add_packet("t", (struct test_packet){0, 5, 40, 0, {10, 30}});
    add_packet("t", (struct test_packet){0, 40, 90, 0, {60}});
    add_packet("t", (struct test_packet){1, 20, 50, 3, {25}});
    add_packet("t", (struct test_packet){2, 70, 80, 0, {0}});
    assert_story(true, "cpu0:begin@5 10 [ cpu1:begin@20 cpu1:lost3 cpu2:begin@70 ] cpu1:begin@20 "
                       "cpu1:lost3 25 30 cpu1:end@50 60 cpu2:begin@70 cpu2:end@80 cpu0:end@90");
    assert_story(false, "10 [ cpu1:lost3 ] cpu1:lost3 25 30 60");
}

static void a_cut_stream_ends_at_its_last_event(G_GNUC_UNUSED void **state)
{
    add_trace("t", KERNEL, 0);
    add_packet("t", (struct test_packet){0, 5, 40, 0, {10}});
    append("t", "cpu0", "cut", 3);
    assert_story(true, "cpu0:begin@5 10 [ ] cpu0:lost0 cpu0:end@10");
}

static void each_step_back_is_told(G_GNUC_UNUSED void **state)
{
    add_trace("t", KERNEL, 0);
    add_packet("t", (struct test_packet){0, 5, 0, 0, {10, 20, 7}});
    add_packet("t", (struct test_packet){0, 1, 0, 0, {2, 3}});
    assert_story(true, "cpu0:begin@5 10 [ ] 20 cpu0:20>7 20 cpu0:20>15 20 21 cpu0:end@21");
}

static void a_count_that_dips_is_not_counted_twice(G_GNUC_UNUSED void **state)
{
    static const uint64_t counts[] = {0, 10, 0, 10, 0, 12, 0, 0, 5};
    add_trace("t", KERNEL, 0);
    for (uint64_t i = 0; i < G_N_ELEMENTS(counts); i++)
        add_packet("t", (struct test_packet){0, i + 1, i + 1, counts[i], {i + 1}});
    assert_story(false, "1 [ ] cpu0:lost10 2 3 4 5 cpu0:lost2 6 7 8 cpu0:lost5 9");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(user_space_shares_the_boot_of_its_kernel),
        TEST(a_second_kernel_trace_of_a_cpu_is_another_run),
        TEST(a_built_in_boot_id_shows_nothing),
        TEST(rotated_chunks_are_one_boot),
        TEST(edges_come_in_time_order),
        TEST(a_cut_stream_ends_at_its_last_event),
        TEST(each_step_back_is_told),
        TEST(a_count_that_dips_is_not_counted_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
