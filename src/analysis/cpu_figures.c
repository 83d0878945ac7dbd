/* The rows of CPUs, interrupts and functions. */
#include "analysis/load_meter.h"
#include "analysis/measuring.h"

#include <inttypes.h>

struct cpu_details {
    struct load_meter meter;
    struct instance peak;
    bool has_gap;
    bool has_instant_gap;
};

struct interrupt_details {
    GArray *last_entries; /* By the CPU's index. */
};

struct cpu_figures {
    struct observer observer;
    struct figures *figures;
    bool is_in_recording;
    GPtrArray *cpus; /* Rows, each by its index. */
    GPtrArray *interrupts;
    GPtrArray *functions;
};

static struct cpu_figures *self_of(struct observer *observer)
{
    return (struct cpu_figures *)observer;
}

static inline struct row *cpu_row(struct cpu_figures *self, const struct cpu *cpu)
{
    void **place = array_place(self->cpus, cpu->index);
    if (G_UNLIKELY(!*place)) {
        struct row *row = *place =
            row_create(self->figures, SUBJECT_CPU, sizeof(struct cpu_details));
        row->cpu = cpu;
        load_meter_init(&((struct cpu_details *)row->details)->meter,
                        self->figures->options.load_window_ns);
    }
    return *place;
}

static void on_recording_begun(struct observer *observer, const struct recording_span *span)
{
    g_array_append_val(self_of(observer)->figures->recordings, *span);
    self_of(observer)->is_in_recording = true;
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct cpu_figures *self = self_of(observer);
    latest_recording(self->figures)->end_ns = span->end_ns;
    self->is_in_recording = false;
    for (unsigned i = 0; i < self->cpus->len; i++) {
        const struct row *row = self->cpus->pdata[i];
        if (row)
            load_meter_break(&((struct cpu_details *)row->details)->meter);
    }
}

static void on_gap(struct observer *observer, const struct gap *gap)
{
    struct cpu_figures *self = self_of(observer);
    self->figures->gap_count += !gap->is_foreseen;
    self->figures->lost_events += gap->lost_events;
    const GPtrArray *cpus = tracker_cpus(self->figures->tracker);
    for (unsigned i = 0; i < cpus->len; i++) {
        if (gap->cpu && gap->cpu != cpus->pdata[i])
            continue;
        struct cpu_details *details = cpu_row(self, cpus->pdata[i])->details;
        details->has_gap = true;
        details->has_instant_gap |= gap->begin_ns == gap->end_ns;
    }
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
    struct cpu_figures *self = self_of(observer);
    struct row *row = cpu_row(self, slice->cpu);
    int64_t length_ns = slice->end_ns - slice->begin_ns;
    row->cells[CPU_IN_INTERRUPTS].number += slice->interrupt ? length_ns : 0;
    if (!slice->thread)
        return;
    bool is_busy = slice->interrupt || slice->thread->id != 0;
    row->cells[CPU_MEASURED].number += length_ns;
    row->cells[CPU_BUSY].number += is_busy ? length_ns : 0;
    struct cpu_details *details = row->details;
    struct load_meter *meter = &details->meter;
    if (G_LIKELY(!load_meter_add(meter, slice->begin_ns, slice->end_ns, is_busy)))
        return;
    struct sample peak = {.begin_ns = meter->peak_at_ns,
                          .end_ns = meter->peak_at_ns + meter->window_ns,
                          .cpu = slice->cpu};
    instance_set(self->figures, row, CPU_PEAK_LOAD, &details->peak, &peak);
    row->recording = details->peak.recording;
}

static void on_switch(struct observer *observer, const struct thread_switch *change)
{
    cpu_row(self_of(observer), change->cpu)->cells[CPU_SWITCHES].number++;
}

static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    struct figures *figures = self_of(observer)->figures;
    void **place = array_place(self_of(observer)->interrupts, run->interrupt->index);
    if (G_UNLIKELY(!*place)) {
        struct row *row = *place =
            row_create(figures, SUBJECT_INTERRUPT, sizeof(struct interrupt_details));
        row->interrupt = run->interrupt;
        ((struct interrupt_details *)row->details)->last_entries =
            g_array_new(false, true, sizeof(struct last_time));
    }
    struct row *row = *place;
    row->cells[INTERRUPT_COUNT].number++;
    row->cells[INTERRUPT_NESTED].number += run->depth > 1;
    row->cells[INTERRUPT_DEPTH].number = MAX(row->cells[INTERRUPT_DEPTH].number, run->depth);
    struct sample sample = sample_between(run->extent, run->begin_ns, run->end_ns, NULL);
    sample.cpu = run->cpu;
    measure(figures, row, INTERRUPT_DURATION, sample);
    measure(figures, row, INTERRUPT_EXECUTION, sample_with(sample, run->execution_ns));

    GArray *entries = ((struct interrupt_details *)row->details)->last_entries;
    if (G_UNLIKELY(run->cpu->index >= entries->len))
        g_array_set_size(entries, run->cpu->index + 1);
    struct last_time *last = &g_array_index(entries, struct last_time, run->cpu->index);
    measure_spacing(figures, row, INTERRUPT_SPACING, last, run->begin_ns, run->cpu->clear_ns, NULL);
    if (G_UNLIKELY(run->extent == UNMEASURED))
        *last = (struct last_time){0};
}

static void on_call(struct observer *observer, const struct call *call)
{
    struct figures *figures = self_of(observer)->figures;
    void **place = array_place(self_of(observer)->functions, call->function->index);
    if (G_UNLIKELY(!*place)) {
        *place = row_create(figures, SUBJECT_FUNCTION, 0);
        ((struct row *)*place)->function = call->function;
    }
    struct row *row = *place;
    row->cells[FUNCTION_CALLS].number++;
    struct sample sample = sample_between(call->extent, call->begin_ns, call->end_ns, call->thread);
    measure(figures, row, FUNCTION_ELAPSED, sample);
    measure(figures, row, FUNCTION_SELF, sample_with(sample, call->self_ns));
    if (call->execution_ns != UNKNOWN_NS)
        measure(figures, row, FUNCTION_EXECUTION, sample_with(sample, call->execution_ns));
    else if (call->extent != UNMEASURED)
        row->unfollowed_ns = MAX(row->unfollowed_ns, sample.ns);
    if (G_UNLIKELY(call->lacks_return))
        row->untimed_ns = MAX(row->untimed_ns, sample.ns);
}

static void settle_cpu(struct row *row)
{
    const struct load_meter *meter = &((struct cpu_details *)row->details)->meter;
    int64_t id = MAX(row->cpu->id, 0);
    if (row->cpu->is_shown)
        row_identify(row, (uint64_t)id, g_strdup_printf("%" PRId64, id));
    row->cells[CPU_LOAD].number =
        share_of(row->cells[CPU_BUSY].number, row->cells[CPU_MEASURED].number);
    bool has_peak = meter->peak_ns >= 0;
    row->cells[CPU_PEAK_LOAD].number =
        has_peak ? share_of(meter->peak_ns, meter->window_ns) : NO_VALUE;
    row->cells[CPU_PEAK_AT].number = has_peak ? meter->peak_at_ns : NO_VALUE;
}

void cpu_figures_settle(struct cpu_figures *self)
{
    struct figures *figures = self->figures;
    if (self->is_in_recording)
        latest_recording(figures)->end_ns = tracker_now_ns(figures->tracker);
    figures->duration_ns = 0;
    for (unsigned i = 0; i < figures->recordings->len; i++) {
        const struct recording_span *span =
            &g_array_index(figures->recordings, struct recording_span, i);
        figures->duration_ns += span->end_ns - span->begin_ns;
    }
    const GPtrArray *cpus = tracker_cpus(figures->tracker);
    for (unsigned i = 0; i < cpus->len; i++)
        settle_cpu(cpu_row(self, cpus->pdata[i]));

    for (unsigned i = 0; i < figures->all_rows->len; i++) {
        struct row *row = figures->all_rows->pdata[i];
        if (row->subject == SUBJECT_INTERRUPT)
            row_identify(row, (uint64_t)row->interrupt->number,
                         g_strdup(row->interrupt->is_soft ? "softirq" : row->interrupt->name));
        else if (row->subject == SUBJECT_FUNCTION)
            row_identify(row, row->function->address, g_strdup(row->function->name));
    }
}

bool cpu_row_has_gap(const struct row *row)
{
    return ((const struct cpu_details *)row->details)->has_gap;
}

bool cpu_row_has_instant_gap(const struct row *row)
{
    return ((const struct cpu_details *)row->details)->has_instant_gap;
}

const struct instance *cpu_row_peak(const struct row *row)
{
    const struct cpu_details *details = row->details;
    return details->meter.peak_ns >= 0 ? &details->peak : NULL;
}

struct cpu_figures *cpu_figures_create(struct figures *figures, struct tracker *tracker)
{
    struct cpu_figures *self = g_new(struct cpu_figures, 1);
    *self = (struct cpu_figures){
        .observer = {.recording_begun = on_recording_begun,
                     .recording_ended = on_recording_ended,
                     .slice = on_slice,
                     .thread_switch = on_switch,
                     .handler_run = on_handler_run,
                     .call = on_call,
                     .gap = on_gap},
        .figures = figures,
        .cpus = g_ptr_array_new(),
        .interrupts = g_ptr_array_new(),
        .functions = g_ptr_array_new(),
    };
    tracker_add_observer(tracker, &self->observer);
    return self;
}

void cpu_figures_destroy(struct cpu_figures *self)
{
    const GPtrArray *rows = self->figures->all_rows;
    for (unsigned i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        if (row->subject == SUBJECT_CPU) {
            struct cpu_details *details = row->details;
            load_meter_deinit(&details->meter);
            g_clear_pointer(&details->peak.causes, g_array_unref);
        } else if (row->subject == SUBJECT_INTERRUPT) {
            g_array_unref(((struct interrupt_details *)row->details)->last_entries);
        }
    }
    g_ptr_array_unref(self->cpus);
    g_ptr_array_unref(self->interrupts);
    g_ptr_array_unref(self->functions);
    g_free(self);
}
