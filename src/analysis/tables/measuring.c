#include "analysis/tables/measuring.h"

void number_set_share(struct number *share, const struct number *part, int64_t whole,
                      int64_t whole_above)
{
    share->value = share_of(part->value, whole);
    if (share->value == NO_VALUE)
        return;
    bool is_endless = part->above == UNBOUNDED; /* Then so is the whole. */
    int64_t low = is_endless ? 0
                             : share_of(MAX(part->value - part->below, 0),
                                        add_or_unbounded(whole, whole_above));
    int64_t high = share_of(MIN(add_or_unbounded(part->value, part->above), whole), whole);
    number_set_range(share, low, high);
}

void keep_instance(struct analysis *analysis, const struct column *column, struct instance *kept,
                   const struct instance *instance)
{
    struct figures *figures = analysis->figures;
    kept->begin_ns = instance->begin_ns;
    kept->end_ns = instance->end_ns;
    kept->thread = instance->thread;
    kept->cpu = instance->cpu;
    kept->span = current_span(analysis);
    if (figures_explain(figures, column))
        history_explain_later(figures->history, kept);
}

static void add_to_series(const struct figures *figures, struct distribution *distribution,
                          const struct sample *sample)
{
    if (!distribution->series)
        distribution->series = series_create(figures->tracker);
    series_add(distribution->series, sample->value, sample->instance.begin_ns,
               sample->instance.end_ns, sample->instance.thread);
}

void measure_slowly(struct analysis *analysis, void *part, struct distribution **cell,
                    struct sample sample)
{
    const struct column *column = analysis->module->columns;
    while ((char *)part + column->offset != (char *)cell)
        column++;
    if (!*cell)
        *cell = distribution_create();
    sample.instance.span = current_span(analysis);
    if (!sample.cause)
        sample.cause = column->cause;
    if (analysis->figures->options.keeps_series && sample.extent == EXTENT_WHOLE)
        add_to_series(analysis->figures, *cell, &sample);
    struct instance *kept = distribution_add(*cell, &sample);
    if (kept)
        keep_instance(analysis, column, kept, &sample.instance);
}

void allow_unseen(struct distribution **cell, int64_t longest, bool is_marginal, const char *cause)
{
    if (!*cell)
        *cell = distribution_create();
    distribution_allow(*cell, longest, is_marginal, cause);
}

void measure_afresh(struct analysis *analysis, struct distribution **cell)
{
    if (*cell)
        distribution_destroy(g_steal_pointer(cell), analysis->figures->history);
}

/* From the last time, or else from the start if a gap may hide one. */
static void allow_unseen_spacing(struct distribution **cell, const struct recording_span *span,
                                 const struct last_time *last, int64_t time_ns,
                                 const struct gap_set *gaps)
{
    int64_t since_ns = last->span == span ? last->time_ns : span->start_ns;
    if (gaps->clear_ns >= since_ns)
        allow_unseen(cell, gap_set_longest_between(gaps, since_ns, time_ns),
                     gaps->clear_ns <= span->chosen_begin_ns, NULL);
}

/* The silence before the first is a spacing if one came before the recording. */
static void allow_for_late_first(struct distribution **cell, const struct recording_span *span,
                                 int64_t time_ns, const struct thread *thread)
{
    if (!(thread ? thread->is_seen_from_creation : span_starts_at_boot(span)))
        allow_unseen(cell, time_ns - span->begin_ns, true,
                     "it first came long after the start; --begin can leave that silence out");
}

void measure_spacing_slowly(struct analysis *analysis, void *part, struct distribution **cell,
                            const struct last_time *last, int64_t time_ns,
                            const struct gap_set *gaps, const struct thread *thread)
{
    const struct recording_span *span = current_span(analysis);
    struct duration spacing = {EXTENT_MARGINAL, last->time_ns, time_ns, 0, 0};
    if (!span->is_chosen || time_ns < span->begin_ns)
        return;
    if (last->span != span && gaps->clear_ns < span->start_ns)
        allow_for_late_first(cell, span, time_ns, thread);
    else if (last->span != span || last->time_ns < gaps->clear_ns ||
             last->time_ns <= gaps->unknown_length_until_ns)
        allow_unseen_spacing(cell, span, last, time_ns, gaps);
    else if (last->time_ns <= time_ns)
        measure(analysis, part, cell, sample_of(&spacing, thread, NULL));
}

void close_spacing(struct analysis *analysis, void *part, struct distribution **cell,
                   const struct last_time *last, int64_t end_ns, const struct gap_set *gaps,
                   bool is_expected)
{
    const struct recording_span *span = current_span(analysis);
    struct duration spacing = {
        last->time_ns < span->chosen_begin_ns ? EXTENT_MARGINAL : EXTENT_OPEN, last->time_ns,
        MAX(end_ns, last->time_ns), span->tail_ns, span->silence_ns};
    if (last->span != span || last->time_ns < gaps->clear_ns ||
        last->time_ns <= gaps->unknown_length_until_ns)
        allow_unseen_spacing(cell, span, last, end_ns, gaps);
    else if (is_expected)
        measure(analysis, part, cell, sample_of(&spacing, NULL, NULL));
    else if (!last->is_repeat && (gaps->clear_ns != NO_TIME || span->gap_count > 0))
        allow_unseen(cell, duration_ns(&spacing), false,
                     NULL); /* A gap may hide that it repeats. */
}

void highlight(const struct analysis *analysis, struct highlight found)
{
    const struct figures *figures = analysis->figures;
    if (figures->highlight)
        figures->highlight(figures->highlight_context, &found);
}
