/* The recorder's own share of each CPU and of each traced function, from what it says an event
 * costs. */
#include "analysis/modules/subjects.h"
#include "analysis/tables/estimates.h"

#define EVENTS_PER_CALL 2

struct overhead {
    struct number share;
};

static const struct column cpu_columns[] = {
    {"tracing", "tracing_percent", CELL(overhead, share), UNIT_SHARE, STARTS_UNKNOWN, "CPUs",
     .title = "Cost of tracing", .needs = HAS_EVENT_COST, .drift = MAY_MOVE},
    {0},
};

static const struct column function_columns[] = {
    {"tracing", "tracing_percent", CELL(overhead, share), UNIT_SHARE, STARTS_UNKNOWN,
     "Functions and spans", .title = "Cost of tracing", .needs = HAS_EVENT_COST,
     .aspects = OF_ASPECT(CALLS), .drift = MAY_MOVE},
    {0},
};

static void set_share(struct overhead *part, const struct recording_span *span,
                      uint64_t event_count, __int128 whole_ns)
{
    __int128 cost_ns = (__int128)event_count * span->capabilities->event_cost_ns;
    whole_ns = MIN(whole_ns, INT64_MAX);
    part->share.value = share_of((int64_t)MIN(cost_ns, whole_ns), (int64_t)whole_ns);
}

static void settle_cpu(struct analysis *analysis, struct row *row)
{
    set_share(row_part(analysis, row), row->span, ((const struct cpu *)row->entity)->event_count,
              figures_span_length_ns(analysis->figures, row->span));
}

static void settle_function(struct analysis *analysis, struct row *row)
{
    const struct distribution *times =
        row_distribution(row, subject_find_column(&function_subject, "execution"))
            ?: row_distribution(row, subject_find_column(&function_subject, "elapsed"));
    if (times && row->machine->spans->len > 0)
        set_share(row_part(analysis, row), row->machine->spans->pdata[0],
                  EVENTS_PER_CALL * times->whole.count, times->whole.total);
}

const struct module cpu_overhead_module = {
    .columns = cpu_columns,
    .part_size = sizeof(struct overhead),
    .settle = settle_cpu,
};

const struct module function_overhead_module = {
    .columns = function_columns,
    .part_size = sizeof(struct overhead),
    .settle = settle_function,
};
