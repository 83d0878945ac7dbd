#include "analysis/modules/intervals/interval.h"

#include "analysis/tables/measuring.h"

const struct gap_set *interval_gaps(const struct interval *interval,
                                    const struct recording_span *span)
{
    const struct gap_set *latest = NULL;
    for (unsigned i = 0; i < interval->hops->len; i++) {
        const struct gap_set *own = selector_gaps(interval_hop(interval, i)->selector);
        latest = !latest || own->clear_ns > latest->clear_ns ? own : latest;
    }
    return latest_gaps(latest, span);
}

void interval_add_legs(GArray *legs, unsigned hop, const struct passage *from,
                       const struct passage *to)
{
    struct leg whole = {
        hop,
        {from->time_ns, to->time_ns, to->thread, to->thread ? NULL : to->cpu, .span = from->span}};
    wakings_split(to->wakings, whole, from->thread, legs);
}

static void forget_legs(struct analysis *analysis, GArray **legs)
{
    for (unsigned i = 0; *legs && i < (*legs)->len; i++)
        history_forget(analysis->figures->history, &g_array_index(*legs, struct leg, i).instance);
    g_clear_pointer(legs, g_array_unref);
}

void interval_forget_legs(struct analysis *analysis, struct interval_times *part)
{
    forget_legs(analysis, &part->worst_legs);
    forget_legs(analysis, &part->unfinished_legs);
}

static void keep_legs(struct analysis *analysis, GArray **kept, GArray *legs)
{
    forget_legs(analysis, kept);
    *kept = legs ? g_array_ref(legs) : NULL;
    for (unsigned i = 0; legs && i < legs->len; i++) {
        struct instance *instance = &g_array_index(legs, struct leg, i).instance;
        const struct recording_span *span = instance->span;
        keep_instance(analysis, analysis->module->columns, instance, instance);
        instance->span = span;
    }
}

void interval_measure(struct analysis *analysis, const struct interval *interval,
                      struct sample sample, const struct recording_span *span, GArray *legs)
{
    struct interval_times *part = row_part(analysis, interval->row);
    if (!span->is_chosen || sample.instance.end_ns < span->begin_ns)
        return;
    if (sample.instance.begin_ns < span->begin_ns ||
        (span->chosen_begin_ns != NO_TIME &&
         sample.above > sample.instance.begin_ns - span->begin_ns)) {
        sample.extent = EXTENT_MARGINAL;
        if (sample.instance.begin_ns + sample.below >= span->begin_ns) { /* Or it began inside. */
            allow_unseen(&part->duration, add_or_unbounded(sample.value, sample.above), false,
                         "its first event may have come before the chosen times");
            part->count.above = UNBOUNDED;
        }
    }
    part->count.value += sample.extent == EXTENT_WHOLE;
    const struct distribution *before = part->duration;
    int64_t max = before ? before->whole.max : NO_VALUE;
    int64_t longest = before && before->incomplete ? before->incomplete->longest : NO_VALUE;
    measure(analysis, part, &part->duration, sample);
    struct distribution *after = part->duration;
    if (!after)
        return;
    if (after->whole.max > max) {
        after->worst.span = span;
        keep_legs(analysis, &part->worst_legs, legs);
    } else if (after->incomplete && after->incomplete->longest > longest) {
        after->incomplete->instance.span = span;
        keep_legs(analysis, &part->unfinished_legs, legs);
    }
}
