#include "base/digits.h"
#include "base/heap.h"
#include "output/export/perfetto_writing.h"

enum {
    PACKET_FTRACE_EVENTS = 1,
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,

    EVENT_TIMESTAMP = 1,
    EVENT_PID = 2,
    EVENT_SWITCH = 4,
    EVENT_WAKING = 20,
    EVENT_SOFTIRQ_ENTRY = 24,
    EVENT_SOFTIRQ_EXIT = 25,
    EVENT_IRQ_ENTRY = 36,
    EVENT_IRQ_EXIT = 37,
    EVENT_FREE = 240,

    /* A thread is a name, a tid and a priority, in fields that follow one another. */
    FIRST_THREAD = 1,
    SWITCH_STATE_FIELD = 4,
    SWITCH_NEXT_FIELD = 5,
    WAKING_CPU_FIELD = 5,
    IRQ_NUMBER = 1,
    IRQ_NAME = 2,
    IRQ_RESULT = 2,
};

/* Values above these depend on the kernel version that Perfetto assumes. */
enum linux_state {
    LINUX_READY = 0,
    LINUX_SLEEPING = 1,
    LINUX_UNINTERRUPTIBLE = 2,
    LINUX_STOPPED = 4,
    LINUX_ZOMBIE = 32,
};

enum {
    BUNDLE_SIZE = 32 * 1024,
    MAX_NAME_LENGTH = 32, /* So that every event is a short message. */
};

/* Each CPU's events gather in a bundle of their own. */
struct cpu_export {
    struct text_buffer events;
    uint32_t id;
    const struct thread *thread; /* Which Perfetto takes to be running. NULL for idling. */
    int64_t since_ns;
    unsigned entered_depth; /* Interrupts whose entries have been written. */
};

static void cpu_export_destroy(struct cpu_export *cpu)
{
    if (cpu)
        g_free(cpu->events.start);
    g_free(cpu);
}

static inline struct cpu_export *find_cpu(struct perfetto *perfetto, const struct cpu *cpu)
{
    void **place = array_place(perfetto->cpus, cpu->index);
    if (G_UNLIKELY(!*place))
        *place = heap_copy(&(struct cpu_export){.id = (uint32_t)MAX(cpu->id, 0)},
                           sizeof(struct cpu_export));
    return *place;
}

static void write_bundle(struct perfetto *perfetto, struct cpu_export *cpu)
{
    struct text_buffer *text = &perfetto->buffer.newest;
    size_t size = text_buffer_size(&cpu->events);
    char *packet = begin_long(text_buffer_reserve(text, PACKET_ROOM + size), TRACE_PACKET);
    char *bundle = begin_long(packet, PACKET_FTRACE_EVENTS);
    char *end = mempcpy(put_number(bundle, BUNDLE_CPU, cpu->id), cpu->events.start, size);
    text->at = end_long(packet, end_long(bundle, end));
    cpu->events.at = cpu->events.start;
    double_buffer_drain(&perfetto->buffer);
}

void sched_flush(struct perfetto *perfetto)
{
    for (unsigned i = 0; i < perfetto->cpus->len; i++) {
        struct cpu_export *cpu = perfetto->cpus->pdata[i];
        if (cpu && text_buffer_size(&cpu->events) > 0)
            write_bundle(perfetto, cpu);
    }
}

static inline uint32_t tid_of(const struct thread *thread)
{
    return thread ? (uint32_t)thread->id : 0;
}

struct open_event {
    char *event;
    char *body;
};

__attribute__((always_inline)) static inline struct open_event
begin_event(const struct perfetto *perfetto, struct cpu_export *cpu, int64_t time_ns, unsigned kind)
{
    char *event = begin_short(text_buffer_reserve(&cpu->events, PACKET_ROOM), BUNDLE_EVENT);
    char *at = put_number(event, EVENT_TIMESTAMP, stamp(perfetto, time_ns));
    return (struct open_event){event,
                               begin_short(put_number(at, EVENT_PID, tid_of(cpu->thread)), kind)};
}

static inline void end_event(struct perfetto *perfetto, struct cpu_export *cpu,
                             struct open_event draft, char *end)
{
    cpu->events.at = end_short(draft.event, end_short(draft.body, end));
    if (G_UNLIKELY(text_buffer_size(&cpu->events) >= BUNDLE_SIZE))
        write_bundle(perfetto, cpu);
}

/* A long name is cut between characters. */
static inline char *put_name(char *at, unsigned field, const char *name, size_t length)
{
    if (G_UNLIKELY(length > MAX_NAME_LENGTH)) {
        for (length = MAX_NAME_LENGTH; length > 0 && (name[length] & 0xc0) == 0x80;)
            length--;
    }
    return put_string(at, field, name, length);
}

/* A 32-bit field ignores the higher bits, so a negative number needs only five bytes. */
static inline char *put_thread(char *at, unsigned field, const struct thread *thread)
{
    if (!thread)
        return put_short_number(at, field + 1, 0);
    at = put_name(at, field, thread->name, thread->name_length);
    at = put_number(at, field + 1, tid_of(thread));
    return thread->priority == PRIORITY_UNKNOWN
               ? at
               : put_number(at, field + 2, (uint32_t)thread_shown_priority(thread));
}

/* Perfetto takes a tid for a new thread only once the old one has been freed. */
static void hand_over_tid(struct perfetto *perfetto, struct cpu_export *cpu, int64_t time_ns,
                          const struct thread *thread)
{
    const struct thread *holder = id_map_find(&perfetto->holders, tid_of(thread));
    id_map_set(&perfetto->holders, tid_of(thread), (void *)thread);
    if (!holder)
        return;
    struct open_event draft = begin_event(perfetto, cpu, time_ns, EVENT_FREE);
    end_event(perfetto, cpu, draft, put_thread(draft.body, FIRST_THREAD, holder));
}

static inline void introduce(struct perfetto *perfetto, struct cpu_export *cpu, int64_t time_ns,
                             const struct thread *thread)
{
    if (tid_of(thread) != 0 &&
        G_UNLIKELY(id_map_find(&perfetto->holders, tid_of(thread)) != thread))
        hand_over_tid(perfetto, cpu, time_ns, thread);
}

static inline void write_switch(struct perfetto *perfetto, struct cpu_export *cpu, int64_t time_ns,
                                enum linux_state state, const struct thread *next)
{
    introduce(perfetto, cpu, time_ns, next);
    struct open_event draft = begin_event(perfetto, cpu, time_ns, EVENT_SWITCH);
    char *at = put_thread(draft.body, FIRST_THREAD, cpu->thread);
    at = put_short_number(at, SWITCH_STATE_FIELD, state);
    end_event(perfetto, cpu, draft, put_thread(at, SWITCH_NEXT_FIELD, next));
    cpu->thread = next && next->id != 0 ? next : NULL;
    cpu->since_ns = time_ns;
}

void sched_agree_with_tracker(struct perfetto *perfetto)
{
    const GPtrArray *cpus = tracker_cpus(perfetto->tracker);
    for (unsigned i = 0; i < cpus->len; i++) {
        const struct cpu *cpu = cpus->pdata[i];
        struct cpu_export *own = find_cpu(perfetto, cpu);
        if (cpu->is_shown && tid_of(own->thread) != tid_of(cpu->thread))
            write_switch(perfetto, own, tracker_now_ns(perfetto->tracker), LINUX_STOPPED,
                         cpu->thread);
    }
}

static inline enum linux_state state_after(const struct thread_switch *change)
{
    static const uint8_t states[] = {
        [ACTIVITY_ENDED] = LINUX_ZOMBIE,
        [ACTIVITY_READY] = LINUX_READY,
        [ACTIVITY_BLOCKED] = LINUX_SLEEPING,
        [ACTIVITY_OFF_CPU] = LINUX_STOPPED,
    };
    return change->is_uninterruptible ? LINUX_UNINTERRUPTIBLE : states[change->activity];
}

static void on_switch(struct observer *observer, const struct thread_switch *change)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    struct cpu_export *cpu = find_cpu(perfetto, change->cpu);
    const struct thread *next = change->is_followed ? change->next : NULL;
    write_switch(perfetto, cpu, change->time_ns,
                 cpu->thread == change->previous ? state_after(change) : LINUX_STOPPED, next);
}

/* A thread may turn up on another CPU with no switch from this one, and Perfetto needs one. */
static void on_state(struct observer *observer, const struct state *state)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    if (state->activity != ACTIVITY_RUNNING)
        return;
    struct cpu_export *cpu = find_cpu(perfetto, state->cpu);
    if (G_UNLIKELY(cpu->thread == state->thread) && cpu->since_ns < state->end_ns)
        write_switch(perfetto, cpu, state->end_ns, LINUX_STOPPED, NULL);
}

static void on_wakeup(struct observer *observer, const struct wakeup *wakeup)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    const struct cpu *target = wakeup->thread->cpu ? wakeup->thread->cpu : wakeup->cpu;
    if (!target->is_shown)
        return;
    struct cpu_export *cpu = find_cpu(perfetto, wakeup->cpu);
    introduce(perfetto, cpu, wakeup->time_ns, wakeup->thread);
    struct open_event draft = begin_event(perfetto, cpu, wakeup->time_ns, EVENT_WAKING);
    char *at = put_thread(draft.body, FIRST_THREAD, wakeup->thread);
    end_event(perfetto, cpu, draft,
              put_short_number(at, WAKING_CPU_FIELD, (uint32_t)MAX(target->id, 0)));
}

static inline void write_entry(struct perfetto *perfetto, struct cpu_export *cpu,
                               const struct level *level)
{
    const struct interrupt *interrupt = level->interrupt;
    struct open_event draft = begin_event(
        perfetto, cpu, level->begin_ns, interrupt->is_soft ? EVENT_SOFTIRQ_ENTRY : EVENT_IRQ_ENTRY);
    char *at = put_short_number(draft.body, IRQ_NUMBER, (uint32_t)interrupt->number);
    if (!interrupt->is_soft && *interrupt->name) {
        at = put_name(at, IRQ_NAME, interrupt->name, strlen(interrupt->name));
    } else if (!interrupt->is_soft) { /* Perfetto's label has only the name in it. */
        char *name = begin_short(at, IRQ_NAME);
        at = end_short(name, put_signed(name, interrupt->number));
    }
    end_event(perfetto, cpu, draft, at);
}

/* Among equal stamps the order in the file counts, so outer entries go before inner ones. */
static void on_handler_run(struct observer *observer, const struct handler_run *run)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    struct cpu_export *cpu = find_cpu(perfetto, run->cpu);
    while (cpu->entered_depth < run->depth)
        write_entry(perfetto, cpu, &run->cpu->levels[++cpu->entered_depth]);
    cpu->entered_depth--;
    struct open_event draft =
        begin_event(perfetto, cpu, run->duration.end_ns,
                    run->interrupt->is_soft ? EVENT_SOFTIRQ_EXIT : EVENT_IRQ_EXIT);
    char *at = put_short_number(draft.body, IRQ_NUMBER, (uint32_t)run->interrupt->number);
    end_event(perfetto, cpu, draft,
              run->interrupt->is_soft ? at : put_short_number(at, IRQ_RESULT, 1));
}

void sched_init(struct perfetto *perfetto)
{
    perfetto->cpus = g_ptr_array_new_with_free_func((GDestroyNotify)cpu_export_destroy);
    perfetto->observer.thread_switch = on_switch;
    perfetto->observer.state = on_state;
    perfetto->observer.wakeup = on_wakeup;
    perfetto->observer.handler_run = on_handler_run;
}

void sched_deinit(struct perfetto *perfetto)
{
    g_ptr_array_unref(perfetto->cpus);
    id_map_clear(&perfetto->holders);
}
