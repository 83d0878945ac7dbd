#include "analysis/modules/intervals/crossings.h"

#include "base/clock.h"

#define MAX_CROSSINGS (1 << 22)

struct crossing {
    int64_t time_ns;
    uint64_t key;
    const struct recording_span *span;
    uint32_t hops;
};

struct crossings {
    GArray *list;
    struct chain_coverage coverage; /* Of all the machines that have a hop. */
    const char *obstacle;           /* Why they cannot be followed, or NULL. */
};

struct crossings *crossings_create(void)
{
    struct crossings *crossings = g_new(struct crossings, 1);
    *crossings =
        (struct crossings){g_array_new(false, false, sizeof(struct crossing)),
                           {NO_TIME, UNBOUNDED, NO_TIME, UNBOUNDED, NO_TIME, NO_TIME, false},
                           NULL};
    return crossings;
}

void crossings_destroy(struct crossings *crossings)
{
    g_array_unref(crossings->list);
    g_free(crossings);
}

/* No calendar begins within a year of a clock's zero, as an uptime that poses as a date does. */
static bool tells_date(const struct event *event)
{
    return event->plan->stream->class->clock->starts_at_unix_epoch &&
           event->time_ns > INT64_C(365) * 24 * 3600 * NS_PER_S;
}

void crossings_add(struct crossings *crossings, const struct passage *passage,
                   const struct event *event)
{
    if (!tells_date(event))
        crossings->obstacle = "its hops lie on machines whose clocks do not all tell the date";
    else if (crossings->list->len == MAX_CROSSINGS)
        crossings->obstacle = "its hops on different machines have more than 4194304 events";
    else
        g_array_append_val(crossings->list, ((struct crossing){passage->time_ns, passage->key,
                                                               passage->span, passage->hops}));
}

void crossings_end_recording(struct crossings *crossings, const struct recording_span *span,
                             const struct chain_coverage *own)
{
    const GArray *list = crossings->list;
    struct chain_coverage *all = &crossings->coverage;
    bool has_hops =
        list->len > 0 && g_array_index(list, struct crossing, list->len - 1).span == span;
    if (has_hops) {
        all->begin_ns = MAX(all->begin_ns, own->begin_ns);
        all->end_ns = MIN(all->end_ns, own->end_ns);
        all->chosen_begin_ns = MAX(all->chosen_begin_ns, own->chosen_begin_ns);
    }
    /* A gap may hide all of a machine's hops. */
    all->first_gap_ns = MIN(all->first_gap_ns, own->first_gap_ns);
    all->goes_on |= own->goes_on;
    all->clear_ns = MAX(all->clear_ns, own->clear_ns);
    all->unknown_length_until_ns = MAX(all->unknown_length_until_ns, own->unknown_length_until_ns);
}

static int compare_crossings(const void *left_crossing, const void *right_crossing)
{
    const struct crossing *left = left_crossing;
    const struct crossing *right = right_crossing;
    if (left->time_ns != right->time_ns)
        return left->time_ns < right->time_ns ? -1 : 1;
    return left->span == right->span ? 0 : (int)left->hops - (int)right->hops;
}

static const char *follow_items(struct crossings *crossings, struct items *items)
{
    if (crossings->obstacle)
        return crossings->obstacle;
    if (crossings->coverage.begin_ns > crossings->coverage.end_ns)
        return "its hops lie in recordings that have no time in common";
    g_array_sort(crossings->list, compare_crossings);
    for (unsigned i = 0; i < crossings->list->len; i++) {
        const struct crossing *each = &g_array_index(crossings->list, struct crossing, i);
        items_pass(items,
                   &(struct passage){each->time_ns, each->key, each->hops, .span = each->span},
                   each->time_ns > crossings->coverage.first_gap_ns ? crossings->coverage.clear_ns
                                                                    : NO_TIME);
    }
    items_end(items, &crossings->coverage);
    return items_have_run_backwards(items)
               ? "an item reached a hop before it began, so the machines' clocks disagree"
               : NULL;
}

const char *crossings_follow(struct crossings *crossings, struct analysis *analysis,
                             const struct interval *interval)
{
    struct items *items = items_create(analysis, interval);
    const char *obstacle = follow_items(crossings, items);
    items_destroy(items);
    return obstacle;
}
