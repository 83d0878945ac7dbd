#include "analysis/tracker/coverage.h"

void gap_set_init(struct gap_set *set)
{
    *set = (struct gap_set){.clear_ns = NO_TIME,
                            .unknown_length_until_ns = NO_TIME,
                            .run_begin_ns = NO_TIME,
                            .run_end_ns = NO_TIME};
}

static void add_run(const struct gap_set *set, int64_t from_ns, int64_t end_ns, int64_t *total_ns,
                    int64_t *longest_ns)
{
    if (set->clear_ns <= from_ns)
        return;
    *total_ns = add_or_unbounded(*total_ns, MAX(end_ns - MAX(set->run_begin_ns, from_ns), 0));
    *longest_ns = MAX(*longest_ns, end_ns - set->run_begin_ns);
}

static void extend_run(struct gap_set *set, const struct gap *gap)
{
    set->run_end_ns = MAX(set->run_end_ns, gap->end_ns);
    set->clear_ns = set->open_count > 0 ? UNBOUNDED : set->run_end_ns;
    if (gap->has_unknown_length)
        set->unknown_length_until_ns = MAX(set->unknown_length_until_ns, gap->end_ns);
}

void gap_set_add(struct gap_set *set, const struct gap *gap, int64_t from_ns)
{
    set->latest_begin_ns = gap->begin_ns;
    if (set->clear_ns <= from_ns)
        set->first = *gap;
    if (gap->begin_ns > set->clear_ns) {
        add_run(set, from_ns, set->run_end_ns, &set->earlier_total_ns, &set->earlier_longest_ns);
        set->run_begin_ns = gap->begin_ns;
    }
    set->run_begin_ns = MIN(set->run_begin_ns, gap->begin_ns);
    if (gap->end_ns != UNBOUNDED) {
        extend_run(set, gap);
        return;
    }
    set->open_count++;
    set->clear_ns = UNBOUNDED;
}

void gap_set_close(struct gap_set *set, const struct gap *gap)
{
    set->open_count--;
    extend_run(set, gap);
    if (set->first.end_ns == UNBOUNDED && set->first.begin_ns == gap->begin_ns)
        set->first = *gap;
}

void gap_set_summarise(const struct gap_set *set, int64_t from_ns, int64_t until_ns,
                       struct gap_summary *summary)
{
    if (set->clear_ns <= from_ns)
        return;
    bool is_endless = set->unknown_length_until_ns > from_ns;
    int64_t total_ns = is_endless ? UNBOUNDED : set->earlier_total_ns;
    int64_t longest_ns = is_endless ? UNBOUNDED : set->earlier_longest_ns;
    int64_t end_ns = MIN(set->clear_ns, until_ns);
    add_run(set, from_ns, end_ns, &total_ns, &longest_ns);
    summary->total_ns = add_or_unbounded(summary->total_ns, total_ns);
    summary->longest_ns = MAX(summary->longest_ns, longest_ns);
    summary->last_end_ns = summary->has_any ? MAX(summary->last_end_ns, end_ns) : end_ns;
    if (!summary->has_any)
        summary->first = set->first;
    summary->has_any = true;
}
