/* Written directly: a tree of json-c objects for thousands of threads outweighs the analysis. */
#include "analysis/figures_json.h"

#include "base/json_writer.h"

static const char *const cause_keys[] = {
    [CAUSE_RUNNING] = "running", [CAUSE_INTERRUPT] = "interrupt", [CAUSE_PREEMPTED] = "preempted",
    [CAUSE_OFF_CPU] = "off_cpu", [CAUSE_BLOCKED] = "blocked",     [CAUSE_UNKNOWN] = "unknown",
};

static inline void add_number(struct text_buffer *json, const char *key, int64_t number)
{
    if (number == NO_VALUE)
        json_add_word(json, key, "null");
    else
        json_add_signed(json, key, number);
}

static void add_percent(struct text_buffer *json, const char *key, int64_t share)
{
    add_number(json, key, share / (WHOLE_SHARE / 100));
    *json->at++ = '.';
    json->at = put_padded(json->at, (uint64_t)share % (WHOLE_SHARE / 100), 10, 4);
}

static void add_thread(struct text_buffer *json, const char *key, const struct thread *thread)
{
    if (!thread)
        return;
    json_add_word(json, key, "{");
    add_number(json, "id", thread->id);
    json_add_text(json, "name", thread->name);
    add_number(json, "index", thread->index);
    text_buffer_add(json, "}");
}

static void add_object(struct text_buffer *json, const struct object *object)
{
    if (!object)
        return;
    json_add_word(json, "object", "{");
    json_add_unsigned(json, "id", object->id);
    json_add_text(json, "name", object->name);
    json_add_text(json, "kind", object->kind);
    text_buffer_add(json, "}");
}

static void add_causes(struct text_buffer *json, const char *key, const GArray *causes)
{
    if (!causes)
        return;
    json_add_word(json, key, "[");
    for (unsigned i = 0; i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        json_add_word(json, NULL, "{");
        json_add_text(json, "cause", cause_keys[cause->kind]);
        add_number(json, "duration_ns", cause->ns);
        add_thread(json, "thread", cause->thread);
        if (cause->interrupt) {
            add_number(json, cause->interrupt->is_soft ? "softirq" : "irq",
                       cause->interrupt->number);
            json_add_text(json, "name", cause->interrupt->name);
        }
        if (cause->kind == CAUSE_BLOCKED)
            json_add_text(json, "reason", cause->wait.reason);
        add_object(json, cause->wait.object);
        add_thread(json, "owner", cause->wait.owner);
        add_causes(json, "meanwhile", cause->meanwhile);
        text_buffer_add(json, "}");
    }
    text_buffer_add(json, "]");
}

static void add_instance(const struct figures *figures, struct text_buffer *json, const char *key,
                         const struct instance *instance, int64_t ns, bool is_brief)
{
    json_add_word(json, key, "{");
    add_number(json, "duration_ns", ns);
    add_number(json, "begin_ns",
               figures_shown_time_ns(figures, instance->recording, instance->begin_ns));
    add_number(json, "end_ns",
               figures_shown_time_ns(figures, instance->recording, instance->end_ns));
    if (figures->recordings->len > 1)
        add_number(json, "recording", instance->recording);
    if (instance->thread)
        add_number(json, "thread_index", instance->thread->index);
    if (instance->cpu)
        add_number(json, "cpu", instance->cpu->id);
    if (!is_brief)
        add_causes(json, "causes", history_causes(figures->history, instance));
    text_buffer_add(json, "}");
}

static void add_histogram(struct text_buffer *json, const struct distribution *distribution)
{
    struct histogram histogram = distribution_histogram(distribution);
    json_add_word(json, "histogram", "[");
    for (unsigned bin = 0; bin < HISTOGRAM_BINS; bin++) {
        if (histogram.counts[bin] == 0)
            continue;
        json_add_word(json, NULL, "[");
        add_number(json, NULL, histogram.edges_ns[bin]);
        add_number(json, NULL, histogram.edges_ns[bin + 1]);
        json_add_unsigned(json, NULL, histogram.counts[bin]);
        text_buffer_add(json, "]");
    }
    text_buffer_add(json, "]");
}

static void add_distribution(const struct figures *figures, struct text_buffer *json,
                             const struct row *row, struct gauge gauge, bool is_brief)
{
    const struct distribution *distribution = figures_distribution(figures, row, gauge.figure);
    json_add_word(json, gauge_figure(gauge)->key, distribution ? "{" : "null");
    if (!distribution)
        return;
    for (gauge.statistic = STATISTIC_COUNT; gauge.statistic < STATISTIC_END; gauge.statistic++)
        add_number(json, statistics[gauge.statistic].key, figures_read(figures, row, gauge));
    if (distribution->count > 0) {
        add_instance(figures, json, "worst", &distribution->worst, distribution->max_ns, is_brief);
        add_histogram(json, distribution);
    }
    if (distribution_has_unfinished(distribution))
        add_instance(figures, json, "unfinished", distribution->unfinished,
                     distribution->unfinished_ns, is_brief);
    text_buffer_add(json, "}");
}

static void add_waits(const struct figures *figures, struct text_buffer *json,
                      const struct row *row)
{
    if (figures_why_unknown(figures, SUBJECT_THREAD, THREAD_BLOCKED_TIME)) {
        json_add_word(json, "blocked", "null");
        return;
    }
    unsigned count;
    const struct blocked_time *waits = thread_row_waits(row, &count);
    json_add_word(json, "blocked", "[");
    for (unsigned i = 0; i < count; i++) {
        const struct blocked_time *wait = &waits[i];
        json_add_word(json, NULL, "{");
        json_add_text(json, "reason", wait->reason);
        add_object(json, wait->object);
        json_add_unsigned(json, "count", wait->count);
        add_number(json, "total_ns", wait->ns);
        text_buffer_add(json, "}");
    }
    text_buffer_add(json, "]");
}

static void add_identity(const struct figures *figures, struct text_buffer *json,
                         const struct row *row)
{
    if (row->has_id)
        json_add_unsigned(json, row->subject == SUBJECT_FUNCTION ? "address" : "id", row->id);
    json_add_text(json, "name", row->name);
    if (figures->recordings->len > 1 && row->recording > 0)
        add_number(json, "recording", row->recording);
    if (row->subject == SUBJECT_THREAD) {
        const struct thread *thread = row->thread;
        add_number(json, "index", thread->index);
        add_number(json, "life", thread->life);
        add_number(json, "priority",
                   thread->priority == PRIORITY_UNKNOWN ? NO_VALUE : thread->priority);
    } else if (row->subject == SUBJECT_INVERSION) {
        add_object(json, inversion_row_wait(row)->object);
        add_thread(json, "owner", inversion_row_wait(row)->owner);
    }
}

static void add_row(const struct figures *figures, struct text_buffer *json, const struct row *row,
                    bool is_brief)
{
    json_add_word(json, NULL, "\n{");
    add_identity(figures, json, row);
    if (is_brief)
        json_add_word(json, "is_brief", "true");
    struct gauge gauge = {.subject = row->subject};
    for (; gauge.figure < subjects[row->subject].figure_count; gauge.figure++) {
        const struct figure *figure = gauge_figure(gauge);
        if (figure->unit == UNIT_DISTRIBUTION) {
            add_distribution(figures, json, row, gauge, is_brief);
            continue;
        }
        int64_t value = figures_read(figures, row, gauge);
        if (value != NO_VALUE && figure->unit == UNIT_TIME)
            value = figures_shown_time_ns(figures, row->recording, value);
        if (value != NO_VALUE && figure->unit == UNIT_SHARE)
            add_percent(json, figure->key, value);
        else
            add_number(json, figure->key, value);
    }
    if (row->subject == SUBJECT_THREAD)
        add_waits(figures, json, row);
    if (row->subject == SUBJECT_CPU && cpu_row_peak(row))
        add_causes(json, "peak_causes", history_causes(figures->history, cpu_row_peak(row)));
    text_buffer_add(json, "}");
}

void figures_add_json_row(const struct figures *figures, const struct row *row,
                          struct text_buffer *json)
{
    add_row(figures, json, row, false);
}

static void add_unknowns(const struct figures *figures, struct text_buffer *json)
{
    json_add_word(json, "unknown", "[");
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        for (unsigned i = 0; i < subjects[subject].figure_count; i++) {
            const char *reason = figures_why_unknown(figures, subject, i);
            if (!reason)
                continue;
            json_add_word(json, NULL, "\n{");
            json_add_text(json, "subject", subjects[subject].key);
            json_add_text(json, "figure", subjects[subject].figures[i].key);
            json_add_text(json, "reason", reason);
            text_buffer_add(json, "}");
        }
    }
    text_buffer_add(json, "]");
}

void figures_write_brief_json(const struct figures *figures, unsigned explained_threads,
                              struct output *output)
{
    struct text_buffer *json = &output->text;
    text_buffer_add(json, "{");
    add_number(json, "duration_ns", figures->duration_ns);
    json_add_unsigned(json, "gaps", figures->gap_count);
    json_add_unsigned(json, "lost", figures->lost_events);
    add_number(json, "load_window_ns", figures->options.load_window_ns);
    json_add_word(json, "percentile_error_percent", G_STRINGIFY(PERCENTILE_ERROR_PERCENT));
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        json_add_word(json, subjects[subject].key, "[");
        for (unsigned i = 0; i < figures->rows[subject]->len; i++) {
            char last = *--json->at; /* Stays behind, for the next value to look at. */
            output_drain(output);
            text_buffer_append(json, &last, 1);
            add_row(figures, json, figures->rows[subject]->pdata[i],
                    subject == SUBJECT_THREAD && i >= explained_threads);
        }
        text_buffer_add(json, "]");
    }
    add_unknowns(figures, json);
    text_buffer_add(json, "}\n");
}

void figures_write_json(const struct figures *figures, struct output *output)
{
    figures_write_brief_json(figures, UINT_MAX, output);
}
