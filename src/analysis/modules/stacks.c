/* The deepest that each thread's stack, and each CPU's interrupt stack, has been. */
#include "analysis/modules/subjects.h"

struct stack_depth {
    struct number used, free, at;
    int64_t marked_ns; /* Of the latest high-water mark, if `has_mark`. */
    bool has_mark;
};

#define LEVEL (STARTS_UNKNOWN | IS_BOUNDED | IS_OF_EVERY_ROW)
#define MAY_BE_DEEPER .cause = "the stack may have gone deeper than at the times that were recorded"
#define UNSAMPLED .absence = "the trace has no use of this thread's stack"

static const struct column thread_columns[] = {
    {"stack_used", "stack_used_bytes", CELL(stack_depth, used), UNIT_BYTES, LEVEL, "Threads",
     "stack used", "Stack used", HAS_STACK_USE, MAY_BE_DEEPER, UNSAMPLED, .time = "stack_at"},
    {"stack_free", "stack_free_bytes", CELL(stack_depth, free), UNIT_BYTES, LEVEL, "Threads",
     "stack free", "Stack free", HAS_STACK_ROOM, .drift = MAY_SHRINK, MAY_BE_DEEPER, UNSAMPLED,
     .time = "stack_at"},
    {"stack_at", "stack_at_ns", CELL(stack_depth, at), UNIT_TIME, .title = "Stack deepest at",
     .needs = HAS_STACK_ROOM},
    {0},
};

static const struct column cpu_columns[] = {
    {"stack_used", "stack_used_bytes", CELL(stack_depth, used), UNIT_BYTES, LEVEL,
     "Interrupt stacks", "used", "Interrupt stack used", MAY_BE_DEEPER,
     .absence = "the trace has no use of this CPU's interrupt stack"},
    {"stack_free", "stack_free_bytes", CELL(stack_depth, free), UNIT_BYTES, LEVEL,
     "Interrupt stacks", "free", "Interrupt stack free", .drift = MAY_SHRINK, MAY_BE_DEEPER,
     .absence = "the trace has no use of this CPU's interrupt stack"},
    {0},
};

static void take_sample(struct stack_depth *part, const struct stack_sample *sample)
{
    if (sample->used >= 0 && sample->used > part->used.value) {
        part->used.value = sample->used;
        part->at.value = sample->time_ns;
    }
    if (sample->room >= 0 && (part->free.value == NO_VALUE || sample->room < part->free.value)) {
        part->free.value = sample->room;
        part->at.value = sample->time_ns;
    }
    if (sample->is_high_water_mark) {
        part->has_mark = true;
        part->marked_ns = sample->time_ns;
    }
}

static void on_thread_stack(struct observer *observer, const struct stack_sample *sample)
{
    if (sample->thread)
        take_sample(thread_part(analysis_of(observer), sample->thread), sample);
}

static void on_interrupt_stack(struct observer *observer, const struct stack_sample *sample)
{
    if (!sample->thread)
        take_sample(cpu_part(analysis_of(observer), sample->cpu), sample);
}

/* A mark holds for all the time before it, and says nothing of the time after. */
static void bound(struct stack_depth *part, int64_t last_use_ns)
{
    bool is_exact = part->has_mark && last_use_ns <= part->marked_ns;
    part->used.above = part->free.below = is_exact ? 0 : UNBOUNDED;
}

static void settle_thread(struct analysis *analysis, struct row *row)
{
    const struct thread *thread = row->thread;
    int64_t hidden_ns = thread->id == 0
                            ? MIN(row->span->gaps[ASPECT_SWITCHES].clear_ns, row->span->end_ns)
                            : NO_TIME;
    bound(row_part(analysis, row), MAX(thread->last_active_ns, hidden_ns));
}

static void settle_cpu(struct analysis *analysis, struct row *row)
{
    const struct cpu *cpu = row->entity;
    bound(row_part(analysis, row),
          MAX(cpu->levels[1].begin_ns, cpu->gaps[ASPECT_INTERRUPTS].clear_ns));
}

const struct module thread_stack_module = {
    .columns = thread_columns,
    .part_size = sizeof(struct stack_depth),
    .observer = {.stack = on_thread_stack, .early_topics = TOPIC_BIT(stack)},
    .settle = settle_thread,
};

const struct module interrupt_stack_module = {
    .columns = cpu_columns,
    .part_size = sizeof(struct stack_depth),
    .observer = {.stack = on_interrupt_stack, .early_topics = TOPIC_BIT(stack)},
    .settle = settle_cpu,
};
