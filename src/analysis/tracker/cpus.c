/* CPUs and their interrupts. All of it depends on one CPU's events alone. */
#include "analysis/tracker/tracking.h"

/* A kernel may switch once inside a handler. After the second switch, no handler is running. */
#define SWITCHES_OUTSIDE_HANDLERS 2

G_STATIC_ASSERT((int)IRQ_ENTRY_IRQ == SOFTIRQ_ENTRY_VEC && (int)IRQ_EXIT_IRQ == SOFTIRQ_EXIT_VEC);

struct cpu *cpu_create(struct tracker *tracker, int64_t id)
{
    struct recording_span *span = tracker->span;
    const struct cpu *earlier = id_map_find(&span->machine->cpus, (uint64_t)id);
    struct cpu *cpu = keep(tracker, g_new(struct cpu, 1));
    *cpu = (struct cpu){
        .index = earlier ? earlier->index : tracker->cpus->len,
        .id = id,
        .span = span,
        .is_shown = filter_accepts_loss(tracker->filter, &(struct loss){.cpu = id}),
        .since_ns = span->is_chosen ? span->begin_ns : span->start_ns,
        .data_end_ns = NO_TIME,
        .stack_room = -1,
        .nesting_doubt.since_ns = span->start_ns,
        .levels[0] = {.begin_ns = INT64_MIN, .end_ns = INT64_MAX},
    };
    memcpy(cpu->gaps, tracker->everywhere, sizeof cpu->gaps);
    *array_place(tracker->cpus, cpu->index) = cpu;
    tracker->hides_cpus |= !cpu->is_shown;
    g_ptr_array_add(tracker->present_cpus, cpu);
    id_map_set(&span->machine->cpus, (uint64_t)id, cpu);
    id_map_set(&tracker->cpus_by_id, (uint64_t)id, cpu);
    return cpu;
}

struct cpu_survey cpus_survey(const struct tracker *tracker)
{
    struct cpu_survey survey = {.vacant_ns = tracker->span->vacant_ns, .have_all_idled = true};
    for (unsigned i = 0; i < tracker->present_cpus->len; i++) {
        const struct cpu *cpu = tracker->present_cpus->pdata[i];
        bool has_gap = cpu->gaps[ASPECT_SWITCHES].clear_ns != NO_TIME;
        survey.have_all_idled &= cpu->has_idled || !cpu->expected;
        survey.has_vacancy |= !cpu->thread && (cpu->is_in_use || has_gap);
        if (!cpu->thread && cpu->is_shown && tracker->is_in_window)
            survey.vacant_ns =
                add_or_unbounded(survey.vacant_ns, MAX(tracker->now_ns - cpu->since_ns, 0));
    }
    return survey;
}

static inline void leave_level(struct tracker *tracker, struct cpu *cpu, enum extent extent,
                               int64_t end_ns)
{
    struct level *level = &cpu->levels[cpu->depth];
    level->end_ns = tracker->now_ns;
    struct handler_run run = {
        .interrupt = level->interrupt,
        .cpu = cpu,
        .depth = cpu->depth--,
        .duration = duration_between(tracker, extent, level->begin_ns, end_ns),
        .execution_ns = MAX(level->clock_ns - level->begin_clock_ns - (level->end_ns - end_ns), 0),
    };
    if (cpu->is_shown)
        NOTIFY(tracker, handler_run, &run);
}

/* The time since the start or the last gap has been put down to something else. */
static void revoke_unseen_handler(struct tracker *tracker, struct cpu *cpu)
{
    int64_t since_ns = MAX(cpu->gaps[ASPECT_INTERRUPTS].clear_ns, tracker->span->begin_ns);
    if (tracker->is_in_window && since_ns < tracker->now_ns)
        cpu->revoked_ns = add_or_unbounded(cpu->revoked_ns, tracker->now_ns - since_ns);
}

void cpu_forget_handlers(struct tracker *tracker, struct cpu *cpu, int64_t since_ns)
{
    if (cpu_may_be_in_unseen_handler(cpu))
        revoke_unseen_handler(tracker, cpu);
    int64_t doubt_ns = cpu->depth > 0 ? MIN(cpu->levels[1].begin_ns, since_ns) : since_ns;
    if (cpu->nesting_doubt.since_ns == NO_TIME || !cpu->nesting_doubt.follows_gap)
        cpu->nesting_doubt.since_ns = doubt_ns;
    cpu->nesting_doubt.since_ns = MIN(cpu->nesting_doubt.since_ns, doubt_ns);
    cpu->nesting_doubt.follows_gap = true;
    cpu->nesting_doubt.switches = 0;
    cpu_end_slice(tracker, cpu);
    while (cpu->depth > 0)
        leave_level(tracker, cpu, EXTENT_CUT, MAX(since_ns, cpu->levels[cpu->depth].begin_ns));
}

static void tell_unseen_handlers(struct tracker *tracker, const struct cpu *cpu,
                                 const struct interrupt *interrupt, int64_t end_ns)
{
    const struct gap_set *gaps = &cpu->gaps[ASPECT_INTERRUPTS];
    bool follows_gap = gaps->clear_ns >= cpu->nesting_doubt.since_ns;
    if (!cpu->is_shown || end_ns <= tracker->span->chosen_begin_ns || (!follows_gap && !interrupt))
        return;
    tell_unseen(
        tracker,
        (struct unseen){
            UNSEEN_HANDLER_RUNS, .interrupt = interrupt, .is_marginal = !follows_gap,
            .longest_ns = gap_set_longest_between(gaps, cpu->nesting_doubt.since_ns, end_ns),
            .cause = follows_gap ? NULL : "a handler was entered before the trace began"});
}

/* The handler ended at some time since its entry, and the thread's own code ran on. */
static void lose_exit(struct tracker *tracker, struct cpu *cpu, unsigned depth)
{
    gap_contradiction(tracker, cpu, OF_ASPECT(INTERRUPTS), cpu->levels[depth].begin_ns,
                      "an interrupt has no exit");
}

void cpu_check_nesting(struct tracker *tracker, struct cpu *cpu)
{
    if (cpu->depth > 0 && ++cpu->levels[cpu->depth].thread_events >= SWITCHES_OUTSIDE_HANDLERS)
        lose_exit(tracker, cpu, cpu->depth);
    const struct gap_set *gaps = &cpu->gaps[ASPECT_INTERRUPTS];
    if (cpu->nesting_doubt.since_ns == NO_TIME || gap_set_covers(gaps, tracker->now_ns) ||
        ++cpu->nesting_doubt.switches < SWITCHES_OUTSIDE_HANDLERS)
        return;
    tell_unseen_handlers(tracker, cpu, NULL, gaps->clear_ns);
    cpu->nesting_doubt.since_ns = NO_TIME;
}

void cpu_close_handlers(struct tracker *tracker, struct cpu *cpu)
{
    for (unsigned depth = 1; depth <= cpu->depth; depth++) {
        if (cpu->levels[depth].thread_events > 0 && cpu->since_ns < tracker->now_ns)
            lose_exit(tracker, cpu, depth);
    }
    cpu_end_slice(tracker, cpu);
    while (cpu->depth > 0)
        leave_level(tracker, cpu, EXTENT_OPEN, tracker->now_ns);
}

void cpu_resolve_doubt(struct tracker *tracker, struct cpu *cpu)
{
    if (cpu->nesting_doubt.since_ns == NO_TIME)
        return;
    if (cpu_may_be_in_unseen_handler(cpu))
        revoke_unseen_handler(tracker, cpu);
    tell_unseen_handlers(tracker, cpu, NULL, tracker->now_ns);
}

/* For want of a name, the recorder's importer gives the number in hexadecimal. */
static inline bool is_name(const struct value *name)
{
    return name->length > 0 &&
           !(name->length == sizeof "0x12345678" - 1 && memcmp(name->text, "0x", 2) == 0);
}

static inline struct interrupt *find_interrupt(struct tracker *tracker, bool is_soft)
{
    struct id_map *interrupts = &tracker->span->machine->interrupts;
    int64_t number = value_of(tracker, IRQ_ENTRY_IRQ)->i;
    uint64_t id = (uint64_t)number << 1 | is_soft;
    struct interrupt *interrupt = id_map_find(interrupts, id);
    if (G_UNLIKELY(!interrupt)) {
        interrupt = g_new(struct interrupt, 1);
        *interrupt = (struct interrupt){tracker->interrupts->len, number, is_soft, g_strdup("")};
        g_ptr_array_add(tracker->interrupts, interrupt);
        id_map_set(interrupts, id, interrupt);
    }
    return interrupt;
}

void track_interrupt_entry(struct tracker *tracker)
{
    struct cpu *cpu = tracker->cpu;
    struct interrupt *interrupt =
        find_interrupt(tracker, tracker->class->binding.event == VOCAB_SOFTIRQ_ENTRY);
    if (!*interrupt->name && has_field(tracker, IRQ_ENTRY_NAME) &&
        G_UNLIKELY(is_name(value_of(tracker, IRQ_ENTRY_NAME)))) {
        g_free(interrupt->name);
        interrupt->name = copy_text(tracker, IRQ_ENTRY_NAME);
    }
    const struct name_part *kind = &tracker->class->binding.variable_name;
    if (G_UNLIKELY(kind->text && !*interrupt->name)) {
        g_free(interrupt->name);
        interrupt->name = g_utf8_make_valid(kind->text, (gssize)kind->length);
    }
    tracker->span->evidence |= HAS_INTERRUPTS;
    tracker->span->edge_count += 2;
    for (unsigned depth = 1; depth <= cpu->depth; depth++) {
        if (cpu->levels[depth].interrupt == interrupt || cpu->depth == MAX_INTERRUPT_DEPTH)
            lose_exit(tracker, cpu, depth);
    }
    cpu_end_slice(tracker, cpu);
    struct level *level = &cpu->levels[++cpu->depth];
    level->interrupt = interrupt;
    level->begin_ns = tracker->now_ns;
    level->end_ns = INT64_MAX;
    level->begin_clock_ns = level->clock_ns;
    level->thread_events = 0;
    if (G_UNLIKELY(gap_set_covers(&cpu->gaps[ASPECT_INTERRUPTS], tracker->now_ns)))
        leave_level(tracker, cpu, EXTENT_UNTIMED, tracker->now_ns);
}

static void take_exit_with_no_entry(struct tracker *tracker, struct cpu *cpu, bool is_soft)
{
    const struct interrupt *interrupt = find_interrupt(tracker, is_soft);
    if (cpu->nesting_doubt.since_ns == NO_TIME)
        gap_contradiction(tracker, cpu, OF_ASPECT(INTERRUPTS), cpu->switched_ns,
                          "an interrupt has no entry");
    else
        revoke_unseen_handler(tracker, cpu);
    tell_unseen_handlers(tracker, cpu, interrupt, tracker->now_ns);
}

void track_interrupt_exit(struct tracker *tracker)
{
    struct cpu *cpu = tracker->cpu;
    int64_t number = value_of(tracker, IRQ_EXIT_IRQ)->i;
    bool is_soft = tracker->class->binding.event == VOCAB_SOFTIRQ_EXIT;
    const struct interrupt *innermost = cpu->levels[cpu->depth].interrupt;
    if (G_LIKELY(innermost && innermost->number == number && innermost->is_soft == is_soft)) {
        cpu_end_slice(tracker, cpu);
        leave_level(tracker, cpu, EXTENT_WHOLE, tracker->now_ns);
        return;
    }
    if (innermost)
        lose_exit(tracker, cpu, cpu->depth);
    take_exit_with_no_entry(tracker, cpu, is_soft);
}
