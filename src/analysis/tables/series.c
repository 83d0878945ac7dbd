#include "analysis/tables/series.h"

#include "analysis/tracker/tracker.h"

#define MAX_RUNS 128

struct series *series_create(const struct tracker *tracker)
{
    struct series *series = g_new(struct series, 1);
    *series = (struct series){.run_length = 1, .tracker = tracker};
    return series;
}

void series_destroy(struct series *series)
{
    g_free(series->runs);
    g_free(series);
}

static void join_pairs(struct series *series)
{
    for (size_t i = 0; i < MAX_RUNS / 2; i++) {
        const struct series_run *pair = &series->runs[2 * i];
        series->runs[i] = (struct series_run){pair[pair[1].least.value < pair[0].least.value].least,
                                              pair[pair[1].most.value > pair[0].most.value].most};
    }
    series->run_count /= 2;
    series->run_length *= 2;
}

static void begin_run(struct series *series)
{
    if (series->run_count == MAX_RUNS)
        join_pairs(series);
    else if (series->run_length == 1 && (series->run_count & (series->run_count - 1)) == 0)
        series->runs = g_renew(struct series_run, series->runs, MAX(2 * series->run_count, 1));
    series->runs[series->run_count++] =
        (struct series_run){.least.value = INT64_MAX, .most.value = INT64_MIN};
    series->room = series->run_length;
}

void series_add(struct series *series, int64_t value, int64_t begin_ns, int64_t end_ns,
                const struct thread *thread)
{
    if (G_UNLIKELY(series->room == 0))
        begin_run(series);
    series->room--;
    struct series_run *run = &series->runs[series->run_count - 1];
    if (G_LIKELY(value >= run->least.value && value <= run->most.value))
        return;
    struct series_point point = {value, begin_ns, end_ns, thread, tracker_span(series->tracker)};
    if (value <= run->least.value)
        run->least = point;
    if (value > run->most.value)
        run->most = point;
}
