/*
 * Thread switches. The kernel's switch extension will not do: on SMP it runs after the switch, on
 * the wrong stack, when the outgoing thread may already be running or waiting somewhere else.
 */
#define CONTRAIL_RTEMS_IS_MASKED
#include "port.h"

#define FULL_STACK_MARK 255

WRAP(_CPU_Context_switch);

static struct {
    /* The one that the trace has on this CPU. NULL before the first, and while it waits for one. */
    Thread_Control *thread CONTRAIL_OWN_CACHE_LINE;
    Thread_Control *claimed; /* See claim(). */
    bool is_waiting;
} shown[CONTRAIL_RING_COUNT];

Thread_Control *contrail_rtems_hidden_thread;

static bool is_hidden(const Thread_Control *thread)
{
    return thread == contrail_rtems_hidden_thread;
}

static Thread_Control *thread_of(Context_Control *context)
{
    return RTEMS_CONTAINER_OF(context, Thread_Control, Registers);
}

__attribute__((flatten)) void contrail_rtems_record_switch(Thread_Control *from, Thread_Control *to)
{
    contrail_thread_switch(from->Object.id, to->Object.id, from->current_state,
                           notes_of(from)->priority, notes_of(to)->priority);
}

static void record_stack(Thread_Control *executing)
{
    const Stack_Control *stack = &executing->Start.Initial_stack;
    size_t offset = (size_t)((char *)__builtin_frame_address(0) - (char *)stack->area);
    size_t used = CPU_STACK_GROWS_UP ? offset : stack->size - offset;
    size_t step = stack->size / (FULL_STACK_MARK + 1) + 1;
    struct thread_notes *notes = notes_of(executing);
    if (RTEMS_PREDICT_TRUE(used <= notes->stack_mark * step))
        return;
    notes->stack_mark = (uint8_t)MIN(used / step + 1, FULL_STACK_MARK);
    contrail_thread_stack(executing->Object.id, (uint32_t)used, (uint32_t)stack->size);
}

static uint32_t last_cpu_of(Thread_Control *thread)
{
    return notes_of(thread)->cpu_and_flags >> NOTES_CPU_SHIFT;
}

static void record_migration(Thread_Control *thread, uint32_t cpu)
{
    if (!CONTRAIL_SMP || RTEMS_PREDICT_TRUE(last_cpu_of(thread) == cpu))
        return;
    struct thread_notes *notes = notes_of(thread);
    if (notes->stack_mark != 0 && !thread->is_idle && !is_hidden(thread))
        contrail_thread_migrate(thread->Object.id, (uint16_t)cpu);
    notes->cpu_and_flags =
        (uint8_t)(cpu << NOTES_CPU_SHIFT | notes->cpu_and_flags % (1 << NOTES_CPU_SHIFT));
}

static uint32_t id_of(const Thread_Control *thread)
{
    return thread ? thread->Object.id : CONTRAIL_IDLE_THREAD;
}

static int16_t priority_of(Thread_Control *thread)
{
    return (int16_t)(thread ? notes_of(thread)->priority : INT16_MAX);
}

/* Either thread may be NULL: a CPU that has none counts as idle. */
static void record_unusual_switch(Thread_Control *from, Thread_Control *to)
{
    from = is_hidden(from) ? NULL : from;
    to = is_hidden(to) ? NULL : to;
    if ((from && !from->is_idle) || (to && !to->is_idle))
        contrail_thread_switch(id_of(from), id_of(to), from ? from->current_state : STATES_READY,
                               priority_of(from), priority_of(to));
}

static void catch_up(Thread_Control *executing, uint32_t cpu)
{
    if (RTEMS_PREDICT_TRUE(shown[cpu].thread == executing))
        return;
    record_migration(executing, cpu);
    record_unusual_switch(shown[cpu].thread, executing);
    CONTRAIL_STORE(shown[cpu].thread, executing, RELAXED);
}

#ifdef RTEMS_SMP

/*
 * A switch is recorded before it happens, so the heir must be sure. But a CPU whose heir has not
 * left another CPU waits inside the kernel's switch, and takes any new heir that it is given there,
 * even one that a third CPU is switching to. So a CPU either claims its heir or counts as waiting
 * until it arrives. None begins to wait while a claim is open, and none claims while one waits.
 */

/* CPUs that wait, or are in contend(). */
static Atomic_Uint contender_count CONTRAIL_OWN_CACHE_LINE;

static bool has_open_claim(uint32_t cpu)
{
    Thread_Control *heir = CONTRAIL_LOAD(shown[cpu].claimed, SEQ_CST);
    /* ARM also takes a new heir when an exclusive store fails. That may be the waiter's thread. */
    if (!heir || CONTRAIL_LOAD(_Per_CPU_Get_by_index(cpu)->executing, RELAXED) != heir)
        return false;
    /* In this order, because until the switch is recorded the heir may execute elsewhere. */
    return CONTRAIL_LOAD(shown[cpu].thread, ACQUIRE) != heir ||
           !_Thread_Is_executing_on_a_processor(heir);
}

static bool claim_from_last_cpu(Thread_Control *heir, uint32_t cpu)
{
    ISR_lock_Context context;
    _Thread_State_acquire(heir, &context);
    uint32_t last = last_cpu_of(heir);
    /* In this order, because a claim is withdrawn while the thread still executes. */
    bool is_free = (last == cpu || CONTRAIL_LOAD(shown[last].claimed, SEQ_CST) != heir) &&
                   !_Thread_Is_executing_on_a_processor(heir);
    if (is_free)
        record_migration(heir, cpu);
    _Thread_State_release(heir, &context);
    return is_free;
}

static __attribute__((noinline)) bool contend(Thread_Control *heir, uint32_t cpu)
{
    /* A thread may be left again before it has begun, and so before it has arrived. */
    bool is_alone = !shown[cpu].is_waiting &&
                    _Atomic_Fetch_add_uint(&contender_count, 1, ATOMIC_ORDER_SEQ_CST) == 0;
    if (is_alone && claim_from_last_cpu(heir, cpu)) {
        _Atomic_Fetch_sub_uint(&contender_count, 1, ATOMIC_ORDER_RELEASE);
        return true;
    }
    shown[cpu].is_waiting = true;
    CONTRAIL_STORE(shown[cpu].claimed, NULL, RELEASE);
    for (uint32_t other = 0; other < _SMP_Get_processor_maximum(); other++)
        while (has_open_claim(other))
            continue;
    return false;
}

/* Returns false if the CPU has to wait. Whatever thread it gets is then recorded on arrival. */
static bool claim(Thread_Control *heir, uint32_t cpu)
{
    /* Both pair with contend(): either a contender sees this claim, or we see the contender. */
    CONTRAIL_STORE(shown[cpu].claimed, heir, SEQ_CST);
    bool stays = _Atomic_Load_uint(&contender_count, ATOMIC_ORDER_SEQ_CST) == 0 &&
                 last_cpu_of(heir) == cpu && !_Thread_Is_executing_on_a_processor(heir);
    return RTEMS_PREDICT_TRUE(stays) || contend(heir, cpu);
}

static void end_contention(uint32_t cpu)
{
    CONTRAIL_STORE(shown[cpu].claimed, NULL, RELEASE);
    if (shown[cpu].is_waiting)
        _Atomic_Fetch_sub_uint(&contender_count, 1, ATOMIC_ORDER_RELEASE);
    shown[cpu].is_waiting = false;
}

#else

#define claim(heir, cpu) true
#define end_contention(cpu) ((void)0)

#endif

void contrail_rtems_arrive(Thread_Control *executing)
{
    ISR_Level level;
    _ISR_Local_disable(level);
    uint32_t cpu = _SMP_Get_current_processor();
    catch_up(executing, cpu);
    end_contention(cpu);
    _ISR_Local_enable(level);
}

static __attribute__((noinline)) void leave(Thread_Control *from, Thread_Control *to)
{
    uint32_t cpu = _SMP_Get_current_processor();
    bool is_ours = claim(to, cpu);
    /* A waker records under this lock too, so the state and the order of the two events agree. */
    ISR_lock_Context context;
    _Thread_State_acquire(from, &context);
    catch_up(from, cpu);
    record_stack(from);
    if (RTEMS_PREDICT_FALSE(!is_ours)) {
        record_unusual_switch(from, NULL);
        CONTRAIL_STORE(shown[cpu].thread, NULL, RELAXED);
    } else {
        if (RTEMS_PREDICT_FALSE(is_hidden(from) || is_hidden(to)))
            record_unusual_switch(from, to);
        else
            contrail_rtems_record_switch(from, to);
        CONTRAIL_STORE(shown[cpu].thread, to, RELAXED);
    }
    _Thread_State_release(from, &context);
}

void __wrap__CPU_Context_switch(Context_Control *from, Context_Control *to)
{
    leave(thread_of(from), thread_of(to));
    __real__CPU_Context_switch(from, to);
    if (CONTRAIL_SMP && shown[_SMP_Get_current_processor()].thread != thread_of(from))
        contrail_rtems_arrive(thread_of(from));
}
