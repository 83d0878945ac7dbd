#include "analysis/modules/intervals/hop_text.h"

#include "analysis/modules/intervals/interval.h"
#include "analysis/tables/json.h"
#include "analysis/tables/wording.h"

static const struct leg *leg_at(const GArray *legs, unsigned at)
{
    return &g_array_index(legs, struct leg, at);
}

static int64_t length_of(const struct leg *first, const struct leg *last)
{
    return last->instance.end_ns - first->instance.begin_ns;
}

/* The index after the last leg of the hop whose first this is. */
static unsigned find_hop_end(const GArray *legs, unsigned first)
{
    unsigned end = first;
    while (end < legs->len && leg_at(legs, end)->hop == leg_at(legs, first)->hop)
        end++;
    return end;
}

static const char *name_hop_end(const struct row *row, const GArray *legs, unsigned end)
{
    return interval_hop(row->entity, end > 0 ? leg_at(legs, end - 1)->hop : 0)->text;
}

/* NULL if nobody is known to have had the item. */
static char *describe_holder(const struct leg *leg)
{
    const struct instance *instance = &leg->instance;
    g_autofree char *name = instance->thread ? describe_thread(instance->thread) : NULL;
    return name            ? g_strconcat("with ", name, NULL)
           : instance->cpu ? g_strdup("with a handler")
                           : NULL;
}

static void clear_portion(struct portion *portion)
{
    g_free(portion->label);
}

static GArray *outline_legs(const struct row *row, const GArray *legs)
{
    GArray *outline = g_array_new(false, false, sizeof(struct portion));
    g_array_set_clear_func(outline, (GDestroyNotify)clear_portion);
    for (unsigned first = 0, end; first < legs->len; first = end) {
        end = find_hop_end(legs, first);
        struct portion hop = {g_strdup_printf("from %s to %s", name_hop_end(row, legs, first),
                                              name_hop_end(row, legs, end)),
                              length_of(leg_at(legs, first), leg_at(legs, end - 1)), NULL};
        g_array_append_val(outline, hop);
        for (const struct leg *leg = leg_at(legs, first); leg <= leg_at(legs, end - 1); leg++) {
            struct portion step = {describe_holder(leg), length_of(leg, leg), &leg->instance};
            if (step.label)
                g_array_append_val(outline, step);
        }
    }
    return outline;
}

/* One thread's causes say all that there is to say of one leg. */
static void outline_instance(struct figures *figures, const struct row *row,
                             const struct instance *instance, const GArray *legs)
{
    if (legs && legs->len > 1)
        g_hash_table_insert(figures->outlines, (void *)instance, outline_legs(row, legs));
    else
        g_hash_table_remove(figures->outlines, instance);
}

void hops_settle(struct analysis *analysis, struct row *row)
{
    const struct interval_times *part = row_part(analysis, row);
    if (!part->duration || !figures_explain(analysis->figures, analysis->module->columns))
        return;
    outline_instance(analysis->figures, row, &part->duration->worst, part->worst_legs);
    if (part->duration->incomplete)
        outline_instance(analysis->figures, row, &part->duration->incomplete->instance,
                         part->unfinished_legs);
}

static void add_times(const struct figures *figures, const struct leg *first,
                      const struct leg *last, struct text_buffer *json)
{
    const struct recording_span *span = first->instance.span;
    json_add_signed(json, "duration_ns", length_of(first, last));
    json_add_signed(json, "begin_ns",
                    figures_shown_time_ns(figures, span, first->instance.begin_ns));
    json_add_signed(json, "end_ns", figures_shown_time_ns(figures, span, last->instance.end_ns));
}

static void add_legs(const struct figures *figures, const struct leg *first, const struct leg *last,
                     struct text_buffer *json)
{
    json_begin_array(json, "legs");
    for (const struct leg *leg = first; leg <= last; leg++) {
        json_begin_object(json, NULL);
        add_times(figures, leg, leg, json);
        json_add_thread(json, "thread", leg->instance.thread);
        json_add_causes(json, "causes", history_causes(figures->history, &leg->instance));
        json_end_object(json);
    }
    json_end_array(json);
}

void hops_add_json(const struct analysis *analysis, const struct row *row, struct text_buffer *json)
{
    const struct figures *figures = analysis->figures;
    const GArray *legs = ((const struct interval_times *)row_part(analysis, row))->worst_legs;
    if (!legs)
        return;
    json_begin_array(json, "worst_hops");
    for (unsigned first = 0, end; first < legs->len; first = end) {
        end = find_hop_end(legs, first);
        json_begin_object(json, NULL);
        json_add_text(json, "from", name_hop_end(row, legs, first));
        json_add_text(json, "to", name_hop_end(row, legs, end));
        add_times(figures, leg_at(legs, first), leg_at(legs, end - 1), json);
        if (figures_explain(figures, analysis->module->columns))
            add_legs(figures, leg_at(legs, first), leg_at(legs, end - 1), json);
        json_end_object(json);
    }
    json_end_array(json);
}

void hops_list_portions(const struct analysis *analysis, const struct row *row,
                        const struct column *column, GArray *portions)
{
    const struct interval_times *part = row_part(analysis, row);
    if (!(column->flags & IS_DISTRIBUTION) || !part->duration)
        return;
    const GArray *legs =
        distribution_unfinished(part->duration) ? part->unfinished_legs : part->worst_legs;
    for (unsigned i = 0; legs && legs->len > 1 && i < legs->len; i++) {
        const struct leg *leg = leg_at(legs, i);
        g_autofree char *holder = describe_holder(leg);
        g_autofree char *hop = g_strconcat("to ", name_hop_end(row, legs, i + 1), NULL);
        struct portion portion = {g_strjoin(", ", hop, holder, NULL), length_of(leg, leg),
                                  &leg->instance};
        g_array_append_val(portions, portion);
    }
}
