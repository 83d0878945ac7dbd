/* CPUs and their interrupts. */
#include "analysis/tracking.h"

struct cpu *cpu_create(struct tracker *tracker, int64_t id)
{
    struct cpu *cpu = g_new(struct cpu, 1);
    *cpu = (struct cpu){
        .index = tracker->cpus->len,
        .id = id,
        .is_shown = filter_accepts_loss(tracker->filter, &(struct loss){.cpu = id}),
        .since_ns = tracker->now_ns,
        .clear_ns = tracker->all_clear_ns,
        .stack_room = -1,
        .levels[0] = {.begin_ns = INT64_MIN, .end_ns = INT64_MAX},
    };
    g_ptr_array_add(tracker->cpus, cpu);
    id_map_set(&tracker->cpus_by_id, (uint64_t)id, cpu);
    return cpu;
}

void cpu_end_slice(struct tracker *tracker, struct cpu *cpu)
{
    struct level *level = &cpu->levels[cpu->depth];
    struct slice slice = {cpu, cpu->thread, level->interrupt, cpu->since_ns, tracker->now_ns};
    int64_t length_ns = slice.end_ns - slice.begin_ns;
    cpu->since_ns = tracker->now_ns;
    level->clock_ns += length_ns;
    if (cpu->thread && cpu->depth == 0)
        cpu->thread->clock_ns += length_ns;
    if (length_ns > 0 && (slice.thread || slice.interrupt))
        NOTIFY(tracker, slice, &slice);
}

/* The CPU's slice and its thread's running end at a time that has passed. */
void cpu_end_earlier(struct tracker *tracker, struct cpu *cpu, int64_t time_ns)
{
    int64_t now_ns = tracker->now_ns;
    tracker->now_ns = MAX(time_ns, cpu->since_ns);
    cpu_end_slice(tracker, cpu);
    if (cpu->thread) {
        thread_end_state(tracker, cpu->thread);
        cpu->thread->activity = ACTIVITY_UNKNOWN;
    }
    tracker->now_ns = cpu->since_ns = now_ns;
}

static inline void leave_level(struct tracker *tracker, struct cpu *cpu, enum extent extent)
{
    struct level *level = &cpu->levels[cpu->depth];
    level->end_ns = tracker->now_ns;
    struct handler_run run = {
        .interrupt = level->interrupt,
        .cpu = cpu,
        .depth = cpu->depth--,
        .extent = extent_from(tracker, level->begin_ns, extent),
        .begin_ns = level->begin_ns,
        .end_ns = level->end_ns,
        .execution_ns = level->clock_ns - level->begin_clock_ns,
    };
    if (cpu->is_shown)
        NOTIFY(tracker, handler_run, &run);
}

void cpu_forget(struct tracker *tracker, struct cpu *cpu)
{
    cpu_end_slice(tracker, cpu);
    if (cpu->stranger)
        calls_abandon(tracker, cpu->stranger);
    while (cpu->depth > 0)
        leave_level(tracker, cpu, UNFINISHED);
    cpu->thread = NULL;
    cpu->stack_room = -1;
}

/* For want of a name, the recorder's importer gives the number in hexadecimal. */
static inline bool is_name(const struct value *name)
{
    return name->length > 0 &&
           !(name->length == sizeof "0x12345678" - 1 && memcmp(name->text, "0x", 2) == 0);
}

static inline struct interrupt *find_interrupt(struct tracker *tracker)
{
    int64_t number = part_value(tracker, PART_NUMBER)->i;
    uint64_t id = (uint64_t)number << 1 | tracker->meaning->is_soft;
    struct interrupt *interrupt = id_map_find(&tracker->interrupts_by_id, id);
    if (G_UNLIKELY(!interrupt)) {
        interrupt = g_new(struct interrupt, 1);
        *interrupt = (struct interrupt){tracker->interrupts->len, number, tracker->meaning->is_soft,
                                        g_strdup("")};
        g_ptr_array_add(tracker->interrupts, interrupt);
        id_map_set(&tracker->interrupts_by_id, id, interrupt);
    }
    if (!*interrupt->name && has_part(tracker, PART_NAME) &&
        G_UNLIKELY(is_name(part_value(tracker, PART_NAME)))) {
        g_free(interrupt->name);
        interrupt->name = part_copy_text(tracker, PART_NAME);
    }
    return interrupt;
}

void track_interrupt_entry(struct tracker *tracker)
{
    struct cpu *cpu = tracker->cpu;
    tracker->evidence |= HAS_INTERRUPTS;
    cpu_end_slice(tracker, cpu);
    if (G_UNLIKELY(cpu->depth == MAX_INTERRUPT_DEPTH)) { /* The exits are not being recorded. */
        while (cpu->depth > 0)
            leave_level(tracker, cpu, UNMEASURED);
    }
    struct level *level = &cpu->levels[++cpu->depth];
    level->interrupt = find_interrupt(tracker);
    level->begin_ns = tracker->now_ns;
    level->end_ns = INT64_MAX;
    level->begin_clock_ns = level->clock_ns;
    if (G_UNLIKELY(cpu_is_in_gap(tracker, cpu)))
        leave_level(tracker, cpu, UNMEASURED);
}

void track_interrupt_exit(struct tracker *tracker)
{
    struct cpu *cpu = tracker->cpu;
    int64_t number = part_value(tracker, PART_NUMBER)->i;
    unsigned depth = cpu->depth;
    while (depth > 0 && (cpu->levels[depth].interrupt->number != number ||
                         cpu->levels[depth].interrupt->is_soft != tracker->meaning->is_soft))
        depth--;
    if (depth == 0)
        return;
    cpu_end_slice(tracker, cpu);
    while (cpu->depth > depth)
        leave_level(tracker, cpu, UNMEASURED);
    leave_level(tracker, cpu, MEASURED);
}
