#include "analysis/tables/distribution.h"

const struct statistic_kind statistics[STATISTIC_END] = {
    [STATISTIC_COUNT] = {"count", MAY_GROW, 0}, [STATISTIC_MIN] = {"min", MAY_SHRINK, 0},
    [STATISTIC_MEAN] = {"mean", MAY_MOVE, 0},   [STATISTIC_MAX] = {"max", MAY_GROW, 0},
    [STATISTIC_TOTAL] = {"total", MAY_GROW, 0}, [STATISTIC_P50] = {"p50", MAY_MOVE, 500},
    [STATISTIC_P90] = {"p90", MAY_MOVE, 900},   [STATISTIC_P99] = {"p99", MAY_MOVE, 990},
    [STATISTIC_P999] = {"p999", MAY_MOVE, 999},
};

const char percentile_error[] = "the limit lies within the percentile's error";

struct distribution *distribution_create(void)
{
    struct distribution *distribution = g_new0(struct distribution, 1);
    samples_init(&distribution->whole);
    return distribution;
}

void distribution_destroy(struct distribution *distribution, struct history *history)
{
    struct incomplete *incomplete = distribution->incomplete;
    if (incomplete) {
        history_forget(history, &incomplete->instance);
        samples_deinit(&incomplete->open);
        samples_deinit(&incomplete->lows);
        samples_deinit(&incomplete->highs);
        g_free(incomplete);
    }
    history_forget(history, &distribution->worst);
    samples_deinit(&distribution->whole);
    g_clear_pointer(&distribution->series, series_destroy);
    g_free(distribution);
}

static struct incomplete *find_incomplete(struct distribution *distribution)
{
    if (!distribution->incomplete) {
        struct incomplete *incomplete = distribution->incomplete = g_new(struct incomplete, 1);
        *incomplete = (struct incomplete){.longest = NO_VALUE,
                                          .max_low = NO_VALUE,
                                          .max_high = NO_VALUE,
                                          .counted_max = NO_VALUE,
                                          .borderline_low = UNBOUNDED,
                                          .borderline_high = NO_VALUE};
        samples_init(&incomplete->open);
        samples_init(&incomplete->lows);
        samples_init(&incomplete->highs);
    }
    return distribution->incomplete;
}

static void raise_max(struct incomplete *incomplete, int64_t high, const char *cause)
{
    if (high > incomplete->max_high) {
        incomplete->max_high = high;
        incomplete->cause = cause;
    }
}

void distribution_allow(struct distribution *distribution, int64_t longest, bool is_marginal,
                        const char *cause)
{
    struct incomplete *incomplete = find_incomplete(distribution);
    incomplete->has_unseen |= !is_marginal;
    raise_max(incomplete, longest, cause);
}

void distribution_confine(struct distribution *distribution, int64_t low, int64_t high,
                          const char *cause)
{
    struct incomplete *incomplete = find_incomplete(distribution);
    incomplete->counted_max = low;
    if (high < incomplete->max_high) {
        incomplete->max_high = high;
        incomplete->cause = cause;
    }
}

void distribution_doubt_whole(struct distribution *distribution, const char *cause)
{
    struct incomplete *incomplete = find_incomplete(distribution);
    const struct samples *whole = &distribution->whole;
    incomplete->max_low =
        MAX(incomplete->max_low, (distribution->has_bounds ? &incomplete->lows : whole)->max);
    distribution_allow(distribution, whole->max, false, cause);
    samples_deinit(&incomplete->lows);
    samples_deinit(&incomplete->highs);
    samples_init(&incomplete->lows);
    samples_init(&incomplete->highs);
    incomplete->borderline_count = 0;
    distribution->has_bounds = true;
}

void distribution_blur(struct distribution *distribution, int64_t error)
{
    struct incomplete *incomplete = find_incomplete(distribution);
    incomplete->blur = MAX(incomplete->blur, error);
}

static void add_bounds(struct distribution *distribution, const struct sample *sample)
{
    struct incomplete *incomplete = find_incomplete(distribution);
    int64_t low = MAX(subtract_or_unbounded(sample->value, sample->below), distribution->floor);
    int64_t high = add_or_unbounded(sample->value, sample->above);
    if (!distribution->has_bounds) {
        distribution->has_bounds = true;
        samples_init_copy(&incomplete->lows, &distribution->whole);
        samples_init_copy(&incomplete->highs, &distribution->whole);
    }
    if (sample->is_borderline) {
        incomplete->borderline_count++;
        incomplete->borderline_low = MIN(incomplete->borderline_low, low);
        incomplete->borderline_high = MAX(incomplete->borderline_high, high);
        incomplete->max_low = MAX(incomplete->max_low, low);
    } else {
        samples_add(&incomplete->lows, low);
        samples_add(&incomplete->highs, high);
    }
    if (sample->below > 0 || sample->above > 0)
        raise_max(incomplete, high, sample->cause);
}

static struct instance *add_whole(struct distribution *distribution, const struct sample *sample)
{
    if (sample->below > 0 || sample->above > 0 || distribution->has_bounds)
        add_bounds(distribution, sample);
    bool is_worst = sample->value > distribution->whole.max;
    if (sample->value < distribution->whole.min)
        distribution->least = sample->instance;
    samples_add(&distribution->whole, sample->value);
    return is_worst ? &distribution->worst : NULL;
}

struct instance *distribution_add(struct distribution *distribution, const struct sample *sample)
{
    if (sample->extent == EXTENT_WHOLE)
        return add_whole(distribution, sample);
    struct incomplete *incomplete = find_incomplete(distribution);
    int64_t low = MAX(subtract_or_unbounded(sample->value, sample->below), distribution->floor);
    int64_t high = add_or_unbounded(sample->value, sample->above);
    if (sample->extent == EXTENT_CUT) {
        incomplete->cut_count++;
        incomplete->has_unseen = true;
    } else if (sample->extent == EXTENT_OPEN) {
        samples_add(&incomplete->open, low);
        incomplete->open_slack = MAX(incomplete->open_slack, add_or_unbounded(high, -low));
    }
    incomplete->max_low = MAX(incomplete->max_low, low);
    if (high > low)
        raise_max(incomplete, high, sample->cause);
    if (low <= MAX(distribution->whole.max, incomplete->longest))
        return NULL;
    incomplete->longest = low;
    incomplete->is_marginal = sample->extent == EXTENT_MARGINAL;
    return &incomplete->instance;
}

static int64_t saturate(__int128 value)
{
    return (int64_t)CLAMP(value, -UNBOUNDED, UNBOUNDED);
}

static int64_t mean_of(__int128 total, uint64_t count)
{
    return saturate((total < 0 ? total - count / 2 : total + count / 2) / count);
}

/* Of values that are exact. The count must be above 0. */
static struct percentile read_samples(const struct samples *samples, enum statistic statistic)
{
    if (statistics[statistic].per_mille)
        return samples_percentile(samples, statistics[statistic].per_mille);
    int64_t value = statistic == STATISTIC_MIN    ? samples->min
                    : statistic == STATISTIC_MAX  ? samples->max
                    : statistic == STATISTIC_MEAN ? mean_of(samples->total, samples->count)
                                                  : saturate(samples->total);
    return (struct percentile){value, value, value};
}

/* The statistic with the open instances, if they raise it. */
static struct percentile read_with_open(const struct samples *whole, const struct samples *open,
                                        enum statistic statistic, int64_t floor)
{
    struct percentile alone =
        whole->count ? read_samples(whole, statistic) : (struct percentile){floor, floor, floor};
    if (open->count == 0 || statistic == STATISTIC_MIN)
        return alone;
    struct percentile joint;
    if (statistics[statistic].per_mille || statistic == STATISTIC_MAX)
        joint = samples_joint_percentile(whole, open, statistics[statistic].per_mille ?: 1000);
    else
        joint.low = joint.high =
            mean_of(whole->total + open->total,
                    statistic == STATISTIC_MEAN ? whole->count + open->count : 1);
    return (struct percentile){alone.value, MAX(alone.low, joint.low), MAX(alone.high, joint.high)};
}

static struct estimate estimate_count(const struct distribution *distribution,
                                      bool counts_unfinished)
{
    const struct incomplete *incomplete = distribution->incomplete;
    int64_t count = (int64_t)distribution->whole.count;
    if (!incomplete)
        return (struct estimate){count, count, count, NULL, false};
    int64_t sure = distribution->has_bounds ? (int64_t)incomplete->lows.count : count;
    int64_t begun =
        counts_unfinished ? (int64_t)(incomplete->open.count + incomplete->cut_count) : 0;
    return (struct estimate){count, sure + begun,
                             incomplete->has_unseen ? UNBOUNDED : count + begun, incomplete->cause,
                             begun > 0};
}

/* A borderline instance may count or not, so each bound allows for it at its own extreme. */
static void allow_for_borderline(struct estimate *estimate, const struct incomplete *incomplete,
                                 enum statistic statistic, int64_t floor)
{
    struct samples lows, highs;
    samples_init_copy(&lows, &incomplete->lows);
    samples_init_copy(&highs, &incomplete->highs);
    bool is_total = statistic == STATISTIC_TOTAL;
    for (uint64_t i = 0; i < incomplete->borderline_count; i++) {
        samples_add(&lows, MIN(incomplete->borderline_low, is_total ? 0 : lows.min));
        samples_add(&highs, MAX(incomplete->borderline_high, is_total ? 0 : highs.max));
    }
    estimate->low =
        MIN(estimate->low, read_with_open(&lows, &incomplete->open, statistic, floor).low);
    estimate->high =
        MAX(estimate->high, read_with_open(&highs, &incomplete->open, statistic, floor).high);
    samples_deinit(&lows);
    samples_deinit(&highs);
}

static void widen(struct estimate *estimate, const struct distribution *distribution,
                  enum statistic statistic)
{
    const struct incomplete *incomplete = distribution->incomplete;
    const struct samples *whole = &distribution->whole;
    const struct samples *lows = distribution->has_bounds ? &incomplete->lows : whole;
    const struct samples *highs = distribution->has_bounds ? &incomplete->highs : whole;
    int64_t floor =
        statistic == STATISTIC_TOTAL && distribution->floor < 0 ? -UNBOUNDED : distribution->floor;
    int64_t max_high = MAX(MAX(highs->max, incomplete->max_low), incomplete->max_high);
    estimate->low = read_with_open(lows, &incomplete->open, statistic, floor).low;
    estimate->high = read_with_open(highs, &incomplete->open, statistic, floor).high;
    if (incomplete->borderline_count > 0)
        allow_for_borderline(estimate, incomplete, statistic, floor);
    estimate->cause = incomplete->cause ?: estimate->cause;
    if (statistic == STATISTIC_MAX) {
        estimate->low = MAX(estimate->low, incomplete->max_low);
        estimate->high = max_high;
    } else if (statistic == STATISTIC_TOTAL) {
        /* Pieces that gaps cut off may not all be of instances, so they are not added up. */
        estimate->low = floor < 0 ? (incomplete->has_unseen ? floor : estimate->low)
                                  : MAX(estimate->low, incomplete->max_low);
        estimate->high = incomplete->has_unseen
                             ? UNBOUNDED
                             : saturate(estimate->high +
                                        (__int128)incomplete->open_slack * incomplete->open.count);
    } else if (statistic == STATISTIC_MIN) {
        estimate->low = incomplete->has_unseen ? floor : estimate->low;
        estimate->high =
            highs->count + incomplete->borderline_count > 0 ? estimate->high : UNBOUNDED;
    } else if (incomplete->has_unseen) {
        estimate->low = floor;
        estimate->high = max_high;
    } else if (add_or_unbounded(incomplete->open.max, incomplete->open_slack) > estimate->high) {
        estimate->high = MIN(add_or_unbounded(estimate->high, incomplete->open_slack), max_high);
    }
    estimate->low = MAX(subtract_or_unbounded(estimate->low, incomplete->blur), floor);
    estimate->high = add_or_unbounded(estimate->high, incomplete->blur);
    if (incomplete->has_unseen || incomplete->blur > 0)
        estimate->cause = incomplete->cause;
}

struct estimate distribution_estimate(const struct distribution *distribution,
                                      enum statistic statistic, bool counts_unfinished)
{
    if (statistic == STATISTIC_COUNT)
        return estimate_count(distribution, counts_unfinished);
    const struct incomplete *incomplete = distribution->incomplete;
    struct estimate estimate = {NO_VALUE, 1, 0, NULL, false};
    if (distribution->whole.count > 0) {
        struct percentile seen = read_samples(&distribution->whole, statistic);
        estimate = (struct estimate){seen.value, seen.low, seen.high, NULL, false};
        if (seen.low < seen.high)
            estimate.cause = percentile_error;
    }
    if (!incomplete || (distribution->whole.count + incomplete->open.count == 0 &&
                        !incomplete->has_unseen && statistic != STATISTIC_MAX))
        return estimate;
    int64_t seen_high = estimate.value == NO_VALUE ? NO_VALUE : estimate.high;
    widen(&estimate, distribution, statistic);
    estimate.is_unfinished = estimate.low > seen_high && incomplete->max_low != NO_VALUE &&
                             (estimate.low > distribution->floor || statistic == STATISTIC_MAX);
    if (statistic == STATISTIC_MAX && incomplete->counted_max > estimate.low) {
        estimate.low = MIN(incomplete->counted_max, estimate.high);
        estimate.is_unfinished = false;
    }
    return estimate;
}
