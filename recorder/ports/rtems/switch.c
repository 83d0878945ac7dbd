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
    struct thread_notes *notes = notes_of(thread);
    if (!CONTRAIL_SMP || RTEMS_PREDICT_TRUE(last_cpu_of(thread) == cpu))
        return;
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
    shown[cpu].thread = executing;
}

void contrail_rtems_arrive(Thread_Control *executing)
{
    ISR_Level level;
    _ISR_Local_disable(level);
    uint32_t cpu = _SMP_Get_current_processor();
    CONTRAIL_STORE(shown[cpu].claimed, NULL, RELEASE);
    catch_up(executing, cpu);
    _ISR_Local_enable(level);
}

#ifdef RTEMS_SMP

/* How many CPUs are in claim_under_lock(). */
static Atomic_Uint contender_count CONTRAIL_OWN_CACHE_LINE;

/* A CPU that has claimed the heir and is yet to switch goes first. */
static __attribute__((noinline)) bool claim_under_lock(Thread_Control *heir, uint32_t cpu)
{
    bool is_claimed, is_executing;
    _Atomic_Fetch_add_uint(&contender_count, 1, ATOMIC_ORDER_SEQ_CST);
    do {
        ISR_lock_Context context;
        _Thread_State_acquire(heir, &context);
        uint32_t last = last_cpu_of(heir);
        /* In this order, because a claim ends while the thread still executes. */
        is_claimed = last != cpu && CONTRAIL_LOAD(shown[last].claimed, SEQ_CST) == heir;
        is_executing = _Thread_Is_executing_on_a_processor(heir);
        bool is_free = !is_claimed && !is_executing;
        CONTRAIL_STORE(shown[cpu].claimed, is_free ? heir : NULL, RELEASE);
        if (is_free)
            record_migration(heir, cpu);
        _Thread_State_release(heir, &context);
    } while (is_claimed && !is_executing);
    _Atomic_Fetch_sub_uint(&contender_count, 1, ATOMIC_ORDER_RELEASE);
    return !is_executing;
}

/*
 * Keeps other CPUs from recording a switch to the heir. Returns false if it has not left its last
 * CPU: it is then waited for, and may be replaced meanwhile, so it is recorded when it arrives.
 */
static bool claim(Thread_Control *heir, uint32_t cpu)
{
    /* Both pair with claim_under_lock(): either a contender sees this claim, or we see it. */
    CONTRAIL_STORE(shown[cpu].claimed, heir, SEQ_CST);
    bool stays = _Atomic_Load_uint(&contender_count, ATOMIC_ORDER_SEQ_CST) == 0 &&
                 last_cpu_of(heir) == cpu && !_Thread_Is_executing_on_a_processor(heir);
    return RTEMS_PREDICT_TRUE(stays) || claim_under_lock(heir, cpu);
}

#else

#define claim(heir, cpu) true

#endif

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
        shown[cpu].thread = NULL;
    } else {
        if (RTEMS_PREDICT_FALSE(is_hidden(from) || is_hidden(to)))
            record_unusual_switch(from, to);
        else
            contrail_rtems_record_switch(from, to);
        shown[cpu].thread = to;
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
