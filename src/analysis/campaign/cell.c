#include "analysis/campaign/cell.h"

#include "analysis/tables/estimates.h"
#include "analysis/tables/saved_samples.h"

#include <json.h>

const enum pooling statistic_poolings[STATISTIC_END] = {
    [STATISTIC_COUNT] = POOL_SUM,
    [STATISTIC_MIN] = POOL_MIN,
    [STATISTIC_MAX] = POOL_MAX,
    [STATISTIC_TOTAL] = POOL_SUM,
};

void pooled_cell_init(struct pooled_cell *cell, const struct column *column)
{
    *cell = (struct pooled_cell){column, NO_NUMBER, .time_ns = NO_VALUE};
}

void pooled_cell_deinit(struct pooled_cell *cell)
{
    struct pooled_distribution *pooled = cell->distribution;
    if (!pooled)
        return;
    distribution_destroy(pooled->instances, NULL);
    json_object_put(pooled->worst.details);
    json_object_put(pooled->unfinished.details);
    g_array_unref(pooled->growth);
    g_free(pooled);
}

struct pooled_distribution *pooled_cell_use_distribution(struct pooled_cell *cell)
{
    if (cell->distribution)
        return cell->distribution;
    struct pooled_distribution *pooled = cell->distribution = g_new(struct pooled_distribution, 1);
    *pooled = (struct pooled_distribution){
        .instances = distribution_create(),
        .worst.value = NO_VALUE,
        .unfinished.value = NO_VALUE,
        .growth = g_array_new(false, false, sizeof(struct rise)),
    };
    distribution_blur(pooled->instances, 0);
    pooled->instances->floor = column_floor(cell->column, STATISTIC_MIN);
    for (enum statistic each = 0; each < STATISTIC_END; each++)
        pooled->ranges[each] = NO_NUMBER;
    pooled->ranges[STATISTIC_COUNT] = (struct bounded){0, 0, 0};
    return pooled;
}

/* An end that has no limit keeps none. */
static int64_t combine(int64_t left, int64_t right, enum pooling pooling)
{
    if (pooling != POOL_SUM)
        return pooling == POOL_MIN ? MIN(left, right) : MAX(left, right);
    if (MAX(left, right) == UNBOUNDED || MIN(left, right) == -UNBOUNDED)
        return MAX(left, right) == UNBOUNDED ? UNBOUNDED : -UNBOUNDED;
    return (int64_t)CLAMP((__int128)left + right, -UNBOUNDED, UNBOUNDED);
}

void bounded_merge(struct bounded *range, struct bounded other, enum pooling pooling)
{
    if (other.low > other.high)
        return;
    if (range->low > range->high) {
        *range = other;
        return;
    }
    range->value = range->value == NO_VALUE || other.value == NO_VALUE
                       ? MAX(range->value, other.value)
                       : combine(range->value, other.value, pooling);
    range->low = combine(range->low, other.low, pooling);
    range->high = combine(range->high, other.high, pooling);
}

static void merge_number(struct pooled_cell *cell, const struct pooled_cell *other,
                         unsigned earlier_runs)
{
    enum pooling pooling = column_pooling(cell->column);
    int64_t before = cell->number.value;
    bounded_merge(&cell->number, other->number, pooling);
    if (pooling == POOL_SUM ? cell->time_ns != NO_VALUE || other->time_ns == NO_VALUE
                            : cell->number.value == before)
        return;
    cell->run = earlier_runs + other->run;
    cell->time_ns = other->time_ns;
}

static void merge_worst(struct worst_case *worst, const struct worst_case *other,
                        unsigned earlier_runs)
{
    if (other->value <= worst->value)
        return;
    json_object_put(worst->details);
    *worst = (struct worst_case){earlier_runs + other->run, other->value,
                                 json_object_get(other->details)};
}

static void merge_growth(GArray *growth, const GArray *other, unsigned earlier_runs)
{
    for (unsigned i = 0; i < other->len; i++) {
        struct rise rise = g_array_index(other, struct rise, i);
        rise.run += earlier_runs;
        struct rise *last =
            growth->len > 0 ? &g_array_index(growth, struct rise, growth->len - 1) : NULL;
        if (last && last->run == rise.run)
            last->max = MAX(last->max, rise.max);
        else if (!last || rise.max > last->max)
            g_array_append_val(growth, rise);
    }
}

void pooled_cell_merge(struct pooled_cell *cell, const struct pooled_cell *other,
                       unsigned earlier_runs)
{
    const struct pooled_distribution *more = other->distribution;
    if (!more) {
        merge_number(cell, other, earlier_runs);
        return;
    }
    struct pooled_distribution *pooled = pooled_cell_use_distribution(cell);
    distribution_add_instances(pooled->instances, more->instances);
    for (enum statistic each = 0; each < STATISTIC_END; each++)
        bounded_merge(&pooled->ranges[each], more->ranges[each], statistic_poolings[each]);
    merge_worst(&pooled->worst, &more->worst, earlier_runs);
    merge_worst(&pooled->unfinished, &more->unfinished, earlier_runs);
    merge_growth(pooled->growth, more->growth, earlier_runs);
}

void pooled_cell_allow_unseen(struct pooled_cell *cell, int64_t longest_ns)
{
    const struct column *column = cell->column;
    if (!(column->flags & IS_DISTRIBUTION)) {
        enum pooling pooling = column_pooling(column);
        bounded_merge(&cell->number,
                      (struct bounded){NO_VALUE,
                                       pooling == POOL_MAX ? -UNBOUNDED
                                                           : column_floor(column, STATISTIC_NONE),
                                       column_ceiling(column)},
                      pooling);
        return;
    }
    struct bounded *ranges = pooled_cell_use_distribution(cell)->ranges;
    for (enum statistic each = 0; each < STATISTIC_END; each++) {
        bool is_limited =
            each == STATISTIC_MAX && column->unit == UNIT_NS && !(column->flags & IS_SIGNED);
        if (statistic_poolings[each])
            bounded_merge(&ranges[each],
                          (struct bounded){NO_VALUE, column_floor(column, each),
                                           is_limited ? longest_ns : UNBOUNDED},
                          statistic_poolings[each]);
    }
}

/* The instances give the mean and the percentiles, once they know of those that went unseen. */
static struct estimate estimate_from_instances(const struct pooled_cell *cell,
                                               enum statistic statistic)
{
    const struct pooled_distribution *pooled = cell->distribution;
    bool is_negated = cell->column->flags & IS_NEGATED;
    struct distribution distribution = *pooled->instances;
    struct incomplete incomplete = *distribution.incomplete;
    struct bounded worst = pooled->ranges[column_worst_statistic(cell->column)];
    distribution.incomplete = &incomplete;
    incomplete.has_unseen = pooled->ranges[STATISTIC_COUNT].high == UNBOUNDED;
    incomplete.max_low = incomplete.open.max;
    incomplete.max_high = is_negated ? -worst.low : worst.high;
    struct estimate estimate = distribution_estimate(&distribution, statistic, false);
    if (worst.low <= worst.high)
        estimate.high = MIN(estimate.high, incomplete.max_high);
    if (!is_negated)
        return estimate;
    /* A run knows a tighter floor than its column does, such as the deadline for a slack. */
    struct bounded best = pooled->ranges[STATISTIC_MAX];
    if (best.low <= best.high && estimate.low <= estimate.high)
        estimate.low = CLAMP(-best.high, estimate.low, estimate.high);
    return estimate_negate(estimate);
}

struct estimate pooled_cell_estimate(const struct pooled_cell *cell, enum statistic statistic)
{
    const struct pooled_distribution *pooled = cell->distribution;
    if (pooled && !statistic_poolings[statistic])
        return estimate_from_instances(cell, statistic);
    struct bounded range = pooled ? pooled->ranges[statistic] : cell->number;
    return (struct estimate){range.value, range.low, range.high, NULL,
                             pooled && (statistic != STATISTIC_MAX || pooled_unfinished(pooled)) &&
                                 range.low > MAX(range.value, 0)};
}
