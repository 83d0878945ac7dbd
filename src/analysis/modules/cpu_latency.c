/* What kept a CPU from responding: masked interrupts, as the clock tick shows them, and disabled
 * preemption. */
#include "analysis/modules/subjects.h"

/* A tick that is less late than this need have no event. */
#define LEAST_REPORTED_NS 1000

struct cpu_latency {
    struct distribution *tick, *preemption_off;
    int64_t last_interrupt_ns;
    int64_t longest_quiet_ns; /* Between two interrupts. */
    bool has_interrupts;

    /* The stretch in hand in which a thread has, or may have, preemption off. */
    const struct thread *thread; /* Or NULL. */
    int64_t begin_ns;
    int64_t end_ns;
    bool is_certain;
};

#define TIMES (IS_DISTRIBUTION | COUNTS_UNFINISHED | IS_EXPLAINED | IS_PROMINENT)

static const struct column columns[] = {
    {"tick_latency", "tick_latency", CELL(cpu_latency, tick), UNIT_NS, TIMES, "CPU latency",
     .title = "Clock tick latency", .needs = HAS_TICKS, .aspects = OF_ASPECT(OBJECTS)},
    {"preemption_off", "preemption_off", CELL(cpu_latency, preemption_off), UNIT_NS, TIMES,
     "CPU latency", .title = "Time with preemption off", .needs = HAS_PREEMPTION | HAS_SWITCHES},
    {0},
};

static void end_stretch(struct analysis *analysis, struct cpu_latency *part, const struct cpu *cpu,
                        enum extent extent)
{
    struct duration stretch =
        tracker_duration(analysis->figures->tracker, extent, part->begin_ns, part->end_ns);
    const struct thread *thread = g_steal_pointer(&part->thread);
    if (stretch.end_ns <= cpu->span->chosen_begin_ns || !cpu->span->is_chosen)
        return;
    if (part->is_certain)
        measure(analysis, part, &part->preemption_off, sample_of(&stretch, thread, cpu));
    else
        allow_unseen(&part->preemption_off, duration_ns(&stretch), false,
                     "a gap may hide that a thread turned preemption off");
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
    struct analysis *analysis = analysis_of(observer);
    struct cpu_latency *part = cpu_part(analysis, slice->cpu);
    const struct thread *thread = slice->thread;
    bool is_certain = thread && thread_mode_is_known(thread);
    if (!thread || thread->id == 0 || (is_certain && !thread->has_preemption_off))
        thread = NULL;
    if (part->thread && (part->thread != thread || part->is_certain != is_certain ||
                         part->end_ns != slice->begin_ns))
        end_stretch(analysis, part, slice->cpu,
                    part->end_ns == slice->begin_ns && slice->thread ? EXTENT_WHOLE : EXTENT_CUT);
    if (!part->thread)
        part->begin_ns = slice->begin_ns;
    part->thread = thread;
    part->is_certain = is_certain;
    part->end_ns = slice->end_ns;
}

static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    struct cpu_latency *part = cpu_part(analysis_of(observer), run->cpu);
    if (part->has_interrupts)
        part->longest_quiet_ns =
            MAX(part->longest_quiet_ns, run->duration.begin_ns - part->last_interrupt_ns);
    part->has_interrupts = true;
    part->last_interrupt_ns = run->duration.end_ns;
}

/* Slices and interrupts are many, so only a trace that has these figures pays for them. */
static void listen_as_needed(struct analysis *analysis, unsigned evidence)
{
    struct observer *observer = &analysis->observer;
    if ((!observer->slice && evidence & HAS_PREEMPTION) ||
        (!observer->handler_run && evidence & HAS_TICKS)) {
        observer->slice = evidence & HAS_PREEMPTION ? on_slice : observer->slice;
        observer->handler_run = evidence & HAS_TICKS ? on_handler_run : observer->handler_run;
        tracker_list_listeners(analysis->figures->tracker);
    }
}

static void on_recording_found(struct observer *observer, const struct recording_span *span)
{
    listen_as_needed(analysis_of(observer), span->evidence);
}

static void on_kernel_event(struct observer *observer, const struct kernel_event *event)
{
    struct analysis *analysis = analysis_of(observer);
    const struct cpu *cpu = event->cpu;
    listen_as_needed(analysis, cpu->span->evidence);
    if (event->kind != VOCAB_CLOCK_TICK || !cpu->span->is_chosen)
        return;
    struct duration late = tick_latency_of(event);
    late = tracker_duration(analysis->figures->tracker, EXTENT_WHOLE, late.begin_ns, late.end_ns);
    struct cpu_latency *part = cpu_part(analysis, cpu);
    measure(analysis, part, &part->tick, sample_of(&late, NULL, cpu));
}

/* A tick that never came has no event, but then no other interrupt comes either. */
static void close_ticks(struct cpu_latency *part, const struct recording_span *span)
{
    int64_t quiet_ns =
        span->end_ns - (part->has_interrupts ? part->last_interrupt_ns : span->start_ns);
    if (span->capabilities->interrupts < INTERRUPTS_NO_TICK &&
        quiet_ns / 2 > part->longest_quiet_ns)
        allow_unseen(&part->tick, quiet_ns, true,
                     "interrupts stop before the end, so they may be masked");
    else if (!has_instances(part->tick))
        allow_unseen(&part->tick, LEAST_REPORTED_NS - 1, true,
                     "a tick that is less than 1 us late has no event");
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct analysis *analysis = analysis_of(observer);
    const GPtrArray *cpus = tracker_cpus(analysis->figures->tracker);
    for (unsigned i = 0; i < cpus->len; i++) {
        const struct cpu *cpu = cpus->pdata[i];
        if (cpu->span != span)
            continue;
        struct cpu_latency *part = cpu_part(analysis, cpu);
        if (part->thread)
            end_stretch(analysis, part, cpu,
                        part->end_ns == span->end_ns ? EXTENT_OPEN : EXTENT_CUT);
        if (span->evidence & HAS_TICKS)
            close_ticks(part, span);
    }
}

const struct module cpu_latency_module = {
    .columns = columns,
    .part_size = sizeof(struct cpu_latency),
    .observer = {.recording_found = on_recording_found,
                 .recording_ended = on_recording_ended,
                 .kernel_event = on_kernel_event,
                 .early_topics = TOPIC_BIT(recording_found) | TOPIC_BIT(kernel_event) |
                                 TOPIC_BIT(slice) | TOPIC_BIT(handler_run)},
};
