/* The merge, the id map, the pipeline and the JSON writer, which every layer stands on. */
#include "base/id_map.h"
#include "base/json_writer.h"
#include "base/merge.h"
#include "base/pipeline.h"

#include <setjmp.h>

#include <cmocka.h>
#include <math.h>

/* Ties, times before the base, and times too far from it to fit a key. */
static int64_t pick_time(GRand *random)
{
    static const int64_t bases[] = {0, 1000, -1000, INT64_MIN, INT64_MAX - 4, INT64_MAX / 2};
    return bases[g_rand_int_range(random, 0, G_N_ELEMENTS(bases))] + g_rand_int_range(random, 0, 5);
}

static size_t find_earliest(const int64_t *times, size_t count, size_t left_out)
{
    size_t earliest = left_out == 0;
    for (size_t i = 0; i < count; i++) {
        if (i != left_out && times[i] < times[earliest])
            earliest = i;
    }
    return earliest;
}

static void a_merge_agrees_with_a_search(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct merge merge = {0};
    int64_t times[40];
    for (size_t count = 1; count <= G_N_ELEMENTS(times); count++) {
        times[count - 1] = MERGE_NEVER;
        merge_resize(&merge, count);
        for (int round = 0; round < 500; round++) {
            size_t source = g_rand_int(random) % count;
            merge_set(&merge, source, times[source] = pick_time(random));
            size_t first = find_earliest(times, count, SIZE_MAX);
            assert_int_equal(merge_first(&merge), first);
            assert_int_equal(merge_second_time(&merge),
                             count > 1 ? times[find_earliest(times, count, first)] : MERGE_NEVER);
        }
    }
    merge_deinit(&merge);
}

static void an_id_map_keeps_all_as_it_grows(G_GNUC_UNUSED void **state)
{
    struct id_map map = {0};
    static char values[5000];
    assert_null(id_map_find(&map, 0));
    for (uint64_t i = 0; i < sizeof values; i++)
        id_map_set(&map, i << 40, &values[i]);
    for (uint64_t i = 0; i < sizeof values; i++) {
        assert_ptr_equal(id_map_find(&map, i << 40), &values[i]);
        assert_null(id_map_find(&map, (i << 40) + 1));
    }
    id_map_clear(&map);
}

static void number_job(void *job, void *count)
{
    *(int *)job = ++*(int *)count;
}

static void a_pipeline_keeps_order_however_few_jobs_wait(G_GNUC_UNUSED void **state)
{
    int count = 0;
    int jobs[8];
    int expected = 0;
    struct pipeline *pipeline = pipeline_create(number_job, &count, 4);
    for (size_t round = 0; round < 200; round++) {
        for (size_t i = 0; i <= round % G_N_ELEMENTS(jobs); i++)
            pipeline_give(pipeline, &jobs[i]);
        for (int *job; (job = pipeline_take_back(pipeline, 0));)
            assert_int_equal(*job, ++expected);
    }
    assert_int_equal(expected, 25 * 36);
    pipeline_destroy(pipeline);
}

static void take_every_job(void *job, void *pipeline)
{
    for (int count = 1; job; job = pipeline_next_job(*(struct pipeline **)pipeline))
        *(int *)job = count++;
}

static void work_that_overflows_stops_with_the_pipeline(G_GNUC_UNUSED void **state)
{
    struct pipeline *pipeline = pipeline_create(take_every_job, &pipeline, 1);
    for (int expected = 1, job; expected < 100; expected++) {
        pipeline_give(pipeline, &job);
        assert_int_equal(*(int *)pipeline_take_back(pipeline, 0), expected);
    }
    pipeline_destroy(pipeline);
}

static void json_keeps_punctuation_in_strings_as_text(G_GNUC_UNUSED void **state)
{
    struct text_buffer json = {0};
    json_begin_object(&json, NULL);
    json_add_key(&json, "a \"key\": {,}\\");
    json_begin_array(&json, NULL);
    json_add_fixed(&json, NULL, -5, 2);
    json_add_real(&json, NULL, NAN);
    json_add_string(&json, NULL, "[");
    json_begin_object(&json, NULL);
    json_end_object(&json);
    json_end_array(&json);
    json_add_bool(&json, "b", true);
    json_end_object(&json);

    struct text_buffer indented = {0};
    json_indent(&json, &indented);
    *json.at = indented.at[-1] = '\0';
    assert_string_equal(json.start,
                        "{\"a \\\"key\\\": {,}\\\\\":[-0.05,null,\"[\",{}],\"b\":true}");
    assert_string_equal(indented.start,
                        "{\n  \"a \\\"key\\\": {,}\\\\\": [\n    -0.05,\n    null,\n"
                        "    \"[\",\n    {\n    }\n  ],\n  \"b\": true\n}");
    g_free(json.start);
    g_free(indented.start);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_merge_agrees_with_a_search),
        cmocka_unit_test(an_id_map_keeps_all_as_it_grows),
        cmocka_unit_test(a_pipeline_keeps_order_however_few_jobs_wait),
        cmocka_unit_test(work_that_overflows_stops_with_the_pipeline),
        cmocka_unit_test(json_keeps_punctuation_in_strings_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
