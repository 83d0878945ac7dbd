/* How busy each CPU was. */
#include "analysis/modules/load_meter.h"
#include "analysis/modules/subjects.h"
#include "analysis/tables/json.h"

struct cpu_load {
    struct number switches, load, peak_load, peak_at, in_interrupts, measured, busy;
    struct load_meter meter;
    struct instance peak;
    bool ends_busy;
};

#define UNKNOWN_THREAD                                                                             \
    "what the CPU ran before its first switch is unknown; --begin can leave that out"
#define NO_SWITCH "no switch says which thread this CPU runs"

static const struct column columns[] = {
    {"switches", "switches", CELL(cpu_load, switches), UNIT_COUNT, IS_BOUNDED, "CPUs",
     .title = "Switches", .needs = HAS_SWITCHES, .aspects = OF_ASPECT(SWITCHES)},
    {"load", "load_percent", CELL(cpu_load, load), UNIT_SHARE, IS_BOUNDED, "CPUs", .title = "Load",
     .needs = HAS_SWITCHES, .drift = MAY_MOVE, .cause = UNKNOWN_THREAD, .absence = NO_SWITCH,
     .witness = "peak_load", .ratio_of = "busy_time", .ratio_to = "measured_time"},
    {"peak_load", "peak_load_percent", CELL(cpu_load, peak_load), UNIT_SHARE,
     IS_BOUNDED | IS_OF_WINDOW | IS_PROMINENT, "CPUs", "peak in", "Peak load", HAS_SWITCHES,
     .cause = UNKNOWN_THREAD, .time = "peak_load_at",
     .absence = "no stretch with a known thread is as long as the window; see --window"},
    {"peak_load_at", "peak_load_at_ns", CELL(cpu_load, peak_at), UNIT_TIME, 0, "CPUs", "peak at",
     "Peak load at", .needs = HAS_SWITCHES},
    {"interrupt_time", "interrupt_ns", CELL(cpu_load, in_interrupts), UNIT_NS, IS_BOUNDED, "CPUs",
     "in interrupts", "In interrupts", HAS_INTERRUPTS, .aspects = OF_ASPECT(INTERRUPTS)},
    {"measured_time", "measured_ns", CELL(cpu_load, measured), UNIT_NS, IS_BOUNDED, "CPUs",
     "measured for", .title = "Measured"},
    {"busy_time", "busy_ns", CELL(cpu_load, busy), UNIT_NS, IS_BOUNDED, .title = "Busy",
     .needs = HAS_SWITCHES, .cause = UNKNOWN_THREAD},
    {0},
};

static const struct column *const peak_column = &columns[2];

static inline struct load_meter *meter_of(const struct analysis *analysis, struct cpu_load *part,
                                          const struct cpu *cpu)
{
    if (G_UNLIKELY(part->meter.window_ns == 0))
        load_meter_init(&part->meter, analysis->figures->options.load_window_ns,
                        cpu->span->begin_ns);
    return &part->meter;
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
    struct analysis *analysis = analysis_of(observer);
    struct cpu_load *part = cpu_part(analysis, slice->cpu);
    int64_t length_ns = slice->end_ns - slice->begin_ns;
    part->in_interrupts.value += slice->interrupt ? length_ns : 0;
    if (!slice->thread)
        return;
    bool is_busy = slice->interrupt || slice->thread->id != 0;
    part->ends_busy = is_busy;
    part->measured.value += length_ns;
    part->busy.value += is_busy ? length_ns : 0;
    struct load_meter *meter = meter_of(analysis, part, slice->cpu);
    if (G_UNLIKELY(load_meter_add(meter, slice->begin_ns, slice->end_ns, is_busy)))
        keep_instance(analysis, peak_column, &part->peak,
                      &(struct instance){meter->peak_at_ns, meter->peak_at_ns + meter->window_ns,
                                         .cpu = slice->cpu});
}

static void on_switch(struct observer *observer, const struct thread_switch *change)
{
    struct cpu_load *part = cpu_part(analysis_of(observer), change->cpu);
    part->switches.value++;
    part->ends_busy = !change->next || change->next->id != 0;
}

/* One that the very last event entered has no slice. */
static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    if (G_UNLIKELY(run->duration.extent == EXTENT_OPEN))
        ((struct cpu_load *)cpu_part(analysis_of(observer), run->cpu))->ends_busy = true;
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct analysis *analysis = analysis_of(observer);
    const GPtrArray *cpus = tracker_cpus(analysis->figures->tracker);
    for (unsigned i = 0; i < cpus->len; i++) {
        const struct cpu *cpu = cpus->pdata[i];
        if (cpu->span == span)
            load_meter_add_unknown(meter_of(analysis, cpu_part(analysis, cpu), cpu), span->end_ns);
    }
}

static struct gap_summary gaps_of(const struct cpu *cpu, enum aspect aspect, int64_t end_ns)
{
    struct gap_summary gaps = {0};
    gap_set_summarise(&cpu->gaps[aspect], cpu->span->chosen_begin_ns, end_ns, &gaps);
    return gaps;
}

static void settle_peak(struct cpu_load *part, int64_t below_ns, int64_t above_ns)
{
    const struct load_meter *meter = &part->meter;
    bool has_peak = meter->window_ns > 0 && meter->peak_ns >= 0;
    part->peak_load.value = NO_VALUE;
    part->peak_at.value = has_peak ? meter->peak_at_ns : NO_VALUE;
    struct number busiest = {
        meter->peak_ns, below_ns,
        MIN(add_or_unbounded(meter->most_ns - meter->peak_ns, above_ns), meter->window_ns)};
    if (has_peak)
        number_set_share(&part->peak_load, &busiest, meter->window_ns, 0);
}

/* The CPU may have been busy for all of the time that was not measured, or for none. */
static void settle(struct analysis *analysis, struct row *row)
{
    struct cpu_load *part = row_part(analysis, row);
    const struct cpu *cpu = row->entity;
    const struct recording_span *span = cpu->span;
    int64_t end_ns = figures_span_end_ns(analysis->figures, span);
    int64_t length_ns = end_ns - span->begin_ns;
    struct gap_summary gaps = gaps_of(cpu, ASPECT_SWITCHES, end_ns);
    int64_t above_ns =
        add_or_unbounded(unseen_interrupt_ns(analysis->figures, span), cpu->revoked_ns);
    if (part->ends_busy)
        above_ns = add_or_unbounded(above_ns, span->silence_ns);
    if (gaps.total_ns == UNBOUNDED)
        above_ns = UNBOUNDED;
    part->switches.above = gaps.has_any || span->has_thread_rules ? UNBOUNDED : 0;
    part->in_interrupts.below = part->busy.below = cpu->revoked_ns;
    part->in_interrupts.above =
        add_or_unbounded(gaps_of(cpu, ASPECT_INTERRUPTS, end_ns).total_ns, above_ns);
    part->busy.above = add_or_unbounded(length_ns - part->measured.value, above_ns);
    settle_peak(part, cpu->revoked_ns, above_ns);

    struct number of_span;
    number_set_share(&of_span, &part->busy, length_ns, span->silence_ns);
    part->load.value = share_of(part->busy.value, part->measured.value);
    if (part->load.value != NO_VALUE)
        number_set_range(&part->load, of_span.value - of_span.below, of_span.value + of_span.above);
}

static const struct instance *find_instance(const struct analysis *analysis, const struct row *row,
                                            const struct column *column)
{
    const struct cpu_load *part = row_part(analysis, row);
    return column == peak_column && part->peak.span ? &part->peak : NULL;
}

static void add_json(const struct analysis *analysis, const struct row *row,
                     struct text_buffer *json)
{
    const struct instance *peak = find_instance(analysis, row, peak_column);
    if (peak)
        json_add_causes(json, "peak_causes", history_causes(analysis->figures->history, peak));
}

static void deinit_part(struct analysis *analysis, void *memory)
{
    struct cpu_load *part = memory;
    load_meter_deinit(&part->meter);
    history_forget(analysis->figures->history, &part->peak);
}

const struct module cpu_load_module = {
    .columns = columns,
    .part_size = sizeof(struct cpu_load),
    .observer = {.slice = on_slice,
                 .thread_switch = on_switch,
                 .handler_run = on_handler_run,
                 .recording_ended = on_recording_ended},
    .deinit_part = deinit_part,
    .settle = settle,
    .add_json = add_json,
    .find_instance = find_instance,
};
