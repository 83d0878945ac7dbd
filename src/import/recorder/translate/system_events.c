/* The events of contrail/scheduler.h. */
#include "import/recorder/translate/system_events.h"

#include "import/recorder/translate/kernel_events.h"
#include "import/recorder/translate/rtems_items.h"

#include <inttypes.h>

#define FOR_EVER_NS (UINT64_C(1) << 58)

static void on_switch(struct interpreter *interpreter, const struct system_event *event)
{
    const struct thread_label *to = thread_at(interpreter, event, 4);
    const struct system *system = interpreter->names.system;
    struct ring_output *ring = &interpreter->rings[event->cpu];
    const struct thread_label *from = thread_at(interpreter, event, 0);
    bool has_ended =
        ring->has_thread_ended && from == ring->thread; /* Maps can leave switches out. */
    unsigned reason =
        has_ended ? system->ended_reason : system->find_reason(u32_at(interpreter, event, 8));
    VOCAB_WRITE(SWITCH, moment_of(interpreter, event), .prev_thread = from,
                .prev_prio = i16_at(interpreter, event, 12),
                .prev_state = system->reasons[reason].state, .next_thread = to,
                .next_prio = i16_at(interpreter, event, 14), .prev_reason = reason);
    ring->thread = to;
    ring->has_thread_ended = false;
}

static void on_wake(struct interpreter *interpreter, const struct system_event *event)
{
    const struct thread_label *thread = thread_at(interpreter, event, 0);
    int16_t priority = i16_at(interpreter, event, 4);
    uint16_t cpu = (uint16_t)i16_at(interpreter, event, 6);
    if (interpreter->names.system->marks_handler_wakes)
        VOCAB_WRITE(HANDLER_WAKING, moment_of(interpreter, event), .thread = thread,
                    .prio = priority, .target_cpu = (int32_t)(cpu & ~CONTRAIL_WOKEN_BY_HANDLER),
                    .by_handler = (cpu & CONTRAIL_WOKEN_BY_HANDLER) != 0);
    else
        VOCAB_WRITE(WAKING, moment_of(interpreter, event), .thread = thread, .prio = priority,
                    .target_cpu = cpu);
}

static void on_priority(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(PRIORITY, moment_of(interpreter, event), .thread = thread_at(interpreter, event, 0),
                .newprio = i16_at(interpreter, event, 4));
}

static void on_migrate(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(MIGRATION, moment_of(interpreter, event),
                .thread = thread_at(interpreter, event, 0),
                .dest_cpu = (uint16_t)i16_at(interpreter, event, 4));
}

/* A port that has marks gives only samples here. */
static void on_stack(struct interpreter *interpreter, const struct system_event *event)
{
    if (interpreter->journal->abilities.flags & CONTRAIL_STACK_MARKS) {
        kernel_write_stack_use(interpreter, event, false);
        return;
    }
    VOCAB_WRITE(BARE_STACK_USE, moment_of(interpreter, event),
                .thread = thread_at(interpreter, event, 0), .used = u32_at(interpreter, event, 4),
                .size = u32_at(interpreter, event, 8));
}

static void on_lock_wait(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(LOCK_WAIT, moment_of(interpreter, event),
                .thread = thread_at(interpreter, event, 0), .lock = u32_at(interpreter, event, 4),
                .lock_name = &named_at(interpreter, event, 4, CONTRAIL_NAME_LOCK)->label,
                .kind = MIN(u32_at(interpreter, event, 12), CONTRAIL_LOCK_OTHER),
                .owner_thread = thread_at(interpreter, event, 8));
}

static void on_release(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(BARE_RELEASE, moment_of(interpreter, event),
                .thread = thread_at(interpreter, event, 8),
                .period_ns = u64_at(interpreter, event, 0));
}

static void on_miss(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(PERIOD_MISS, moment_of(interpreter, event),
                .thread = thread_at(interpreter, event, 0));
}

static void on_interrupt_entry(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(IRQ_ENTRY, moment_of(interpreter, event),
                .irq = (int32_t)u32_at(interpreter, event, 0),
                .name = &named_at(interpreter, event, 0, CONTRAIL_NAME_INTERRUPT)->label);
}

static void on_interrupt_exit(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(IRQ_EXIT, moment_of(interpreter, event),
                .irq = (int32_t)u32_at(interpreter, event, 0), .ret = IRQ_HANDLED);
}

static void on_load(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(OBJECT_LOAD, moment_of(interpreter, event), .baddr = u64_at(interpreter, event, 0),
                .memsz = u64_at(interpreter, event, 8), .path = (const char *)event->fields + 16);
}

static void on_unload(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(OBJECT_UNLOAD, moment_of(interpreter, event),
                .baddr = u64_at(interpreter, event, 0));
}

static void on_fatal_error(struct interpreter *interpreter, const struct system_event *event)
{
    uint64_t code = u64_at(interpreter, event, 0);
    uint32_t source = u32_at(interpreter, event, 8);
    VOCAB_WRITE(BARE_FATAL_ERROR, moment_of(interpreter, event), .source = source, .code = code);
    if (!interpreter->has_reported_fatal_error)
        report_add(interpreter->context->report, REPORT_WARNING,
                   "the target had a fatal error on CPU %u: source %" PRIu32 ", code 0x%" PRIx64,
                   event->cpu, source, code);
    interpreter->has_reported_fatal_error = true;
}

/* The target notices only some of the stops, so no later time is sure. */
static void on_counter_stopped(struct interpreter *interpreter, const struct system_event *event)
{
    if (interpreter->has_stopping_counter)
        return;
    interpreter->has_stopping_counter = true;
    VOCAB_WRITE(UNRELIABLE_TIME, moment_of(interpreter, event), .duration_ns = FOR_EVER_NS);
    report_add(
        interpreter->context->report, REPORT_WARNING,
        "the target's counter stops in sleep or never runs, so its times are too short: keep it "
        "running, or define CONTRAIL_READ_COUNTER() as a timer that does");
}

static void on_create(struct interpreter *interpreter, const struct system_event *event)
{
    struct named *thread = named_at(interpreter, event, 0, CONTRAIL_NAME_THREAD);
    named_set(thread, (const char *)event->fields + 6, event->cycles);
    if (thread->label.tid != TID_IDLE)
        vocabulary_write_fork(moment_of(interpreter, event), &thread->label);
}

/* A thread that is first heard of by its name was there before. */
static void name_thread(struct interpreter *interpreter, struct moment moment, struct named *thread,
                        const char *text, uint64_t cycles)
{
    bool was_known = thread->is_known;
    bool has_changed = named_set(thread, text, cycles);
    if (thread->label.tid == TID_IDLE || interpreter->identity.flags & CONTRAIL_RINGS_ARE_THREADS)
        return;
    if (!was_known)
        vocabulary_write_state_dump(moment, &thread->label);
    else if (has_changed)
        VOCAB_WRITE(RENAME, moment, .thread = &thread->label);
}

static void on_name(struct interpreter *interpreter, const struct system_event *event)
{
    name_thread(interpreter, moment_of(interpreter, event),
                named_at(interpreter, event, 0, CONTRAIL_NAME_THREAD),
                (const char *)event->fields + 6, event->cycles);
}

static void on_end(struct interpreter *interpreter, const struct system_event *event)
{
    struct named *thread = named_at(interpreter, event, 0, CONTRAIL_NAME_THREAD);
    VOCAB_WRITE(FREE, moment_of(interpreter, event), .thread = &thread->label);
    /* Some kernels end a thread while it runs, and do not say so at its last switch. */
    for (size_t i = 0; i < interpreter->vocabulary->kernel->stream_count; i++)
        interpreter->rings[i].has_thread_ended |= interpreter->rings[i].thread == &thread->label;
    thread->is_known = false;
    thread->since_cycles = event->cycles;
}

static void name_object(struct interpreter *interpreter, struct moment moment, uint32_t id,
                        const char *text, uint64_t cycles)
{
    struct named *object = names_find(&interpreter->names, CONTRAIL_NAME_LOCK, id);
    if (named_set(object, text, cycles) &&
        interpreter->journal->abilities.flags & CONTRAIL_ALL_OBJECT_NAMES)
        VOCAB_WRITE(OBJECT_NAME, moment, .id = id, .name = &object->label);
}

static void on_lock_name(struct interpreter *interpreter, const struct system_event *event)
{
    name_object(interpreter, moment_of(interpreter, event), u32_at(interpreter, event, 0),
                (const char *)event->fields + 4, event->cycles);
}

static void on_interrupt_name(struct interpreter *interpreter, const struct system_event *event)
{
    named_set(named_at(interpreter, event, 0, CONTRAIL_NAME_INTERRUPT),
              (const char *)event->fields + 4, event->cycles);
}

void system_apply_name(struct interpreter *interpreter, const struct contrail_name *name,
                       unsigned cpu, uint64_t time)
{
    bool has_ended = name->kind == CONTRAIL_NAME_ENDED_THREAD;
    struct named *named =
        names_find(&interpreter->names, has_ended ? CONTRAIL_NAME_THREAD : name->kind, name->id);
    g_autofree char *text = g_strndup(name->text, sizeof name->text);
    if (name->since_cycles < named->since_cycles)
        return;
    if (name->kind == CONTRAIL_NAME_THREAD)
        name_thread(interpreter, interpreter_moment(interpreter, cpu, time), named, text,
                    name->since_cycles);
    else if (name->kind == CONTRAIL_NAME_LOCK)
        name_object(interpreter, interpreter_moment(interpreter, cpu, time), name->id, text,
                    name->since_cycles);
    else
        named_set(named, text, name->since_cycles);
}

static const struct system_translation scheduler_translations[] = {
    {"thread_switch", "IIIhh", on_switch, VOCAB_SWITCH},
    {"thread_wake", "IhH", on_wake, VOCAB_WAKING},
    {"thread_priority", "Ih", on_priority, VOCAB_PRIORITY},
    {"thread_migrate", "IH", on_migrate, VOCAB_MIGRATION},
    {"thread_stack", "III", on_stack, VOCAB_STACK_USE},
    {"thread_create", "Ihs", on_create, VOCAB_FORK},
    {"thread_name", "Ihs", on_name, VOCAB_RENAME},
    {"thread_end", "I", on_end, VOCAB_FREE},
    {"lock_wait", "IIII", on_lock_wait, VOCAB_LOCK_WAIT},
    {"lock_name", "Is", on_lock_name, VOCAB_OTHER},
    {"period_release", "QI", on_release, VOCAB_PERIOD_RELEASE},
    {"period_miss", "I", on_miss, VOCAB_PERIOD_MISS},
    {"interrupt_entry", "I", on_interrupt_entry, VOCAB_IRQ_ENTRY},
    {"interrupt_exit", "I", on_interrupt_exit, VOCAB_IRQ_EXIT},
    {"interrupt_name", "Is", on_interrupt_name, VOCAB_OTHER},
    {"object_load", "QQs", on_load, VOCAB_OBJECT_LOAD},
    {"object_unload", "Q", on_unload, VOCAB_OBJECT_UNLOAD},
    {"fatal_error", "QI", on_fatal_error, VOCAB_FATAL_ERROR},
    {"counter_stopped", "", on_counter_stopped, VOCAB_OTHER},
    {"rtems_record", "QH", rtems_on_item, VOCAB_DATA},
    {"rtems_capture", "QIIIs", rtems_on_capture_record, VOCAB_OTHER},
    {0},
};

static const struct system_translation *find_in(const struct system_translation *known,
                                                const struct description *description)
{
    for (; known->name; known++)
        if (strcmp(description->name, known->name) == 0 &&
            description_has_codes(description, known->codes))
            return known;
    return NULL;
}

const struct system_translation *system_find_translation(const struct description *description)
{
    if (description->kind != CONTRAIL_KIND_SYSTEM || description->version != 0)
        return NULL;
    return find_in(scheduler_translations, description)
               ?: find_in(kernel_translations, description);
}
