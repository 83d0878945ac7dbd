/* Threads' lives, names, modes, priorities and wake-ups. */
#include "port.h"

#include <rtems/score/userextimpl.h>

WRAP(_Thread_Set_name);
WRAP(_Objects_Set_name);
WRAP(_Thread_Clear_state);
WRAP(_Thread_Clear_state_locked);
WRAP(_Thread_Priority_update);
WRAP(_Thread_Priority_changed);
WRAP(_Thread_Priority_perform_actions);
WRAP(_Thread_Set_state);
WRAP(_Thread_Set_state_locked);
WRAP(rtems_task_set_scheduler);
WRAP_CALL(rtems_task_mode);

CONTRAIL_DEFINE(thread_suspend);
CONTRAIL_DEFINE(thread_restart);
CONTRAIL_DEFINE(preemption_off);
CONTRAIL_DEFINE(preemption_on);

/* With inheritance and ceilings. The node's copy is read whole while another CPU changes it. */
static int16_t priority_of(const Thread_Control *thread)
{
    Scheduler_Node *home = _Thread_Scheduler_get_home_node(thread);
    return contrail_rtems_classic_priority(thread, _Scheduler_Node_get_priority(home));
}

static void note_priority(Thread_Control *thread)
{
    int16_t priority = priority_of(thread);
    if (notes_of(thread)->priority == priority)
        return;
    notes_of(thread)->priority = priority;
    contrail_thread_priority(thread->Object.id, priority);
}

/* ---- Lives and names ---- */

static void record_name(Thread_Control *thread, void (*record)(uint32_t, int16_t, const char *))
{
    char name[CONTRAIL_NAME_SIZE];
    _Thread_Get_name(thread, name, sizeof name);
    rtems_interrupt_lock_context context;
    contrail_rtems_lock_names(&context);
    record(thread->Object.id, notes_of(thread)->priority, name);
    contrail_rtems_unlock_names(&context);
}

static bool adopt(Thread_Control *thread, void *unused)
{
    (void)unused;
    notes_of(thread)->priority = priority_of(thread);
    record_name(thread, contrail_thread_name);
    return false;
}

static bool on_create(Thread_Control *executing, Thread_Control *created)
{
    (void)executing;
    notes_of(created)->priority = priority_of(created);
    record_name(created, contrail_thread_create);
    contrail_rtems_fill_stack(&created->Start.Initial_stack);
    return true;
}

static void on_begin(Thread_Control *executing)
{
    static bool has_begun[CONTRAIL_RING_COUNT];
    if (CONTRAIL_SMP || !has_begun[0])
        contrail_rtems_arrive(executing);
    if (RTEMS_PREDICT_FALSE(!has_begun[_SMP_Get_current_processor()]))
        has_begun[contrail_rtems_fill_interrupt_stack()] = true;
    if (!executing->is_preemptible)
        contrail_preemption_off(executing->Object.id);
}

/* It gets its first mode back, which on_begin() records. */
static void on_restart(Thread_Control *executing, Thread_Control *restarted)
{
    (void)executing;
    if (!restarted->is_preemptible)
        contrail_preemption_on(restarted->Object.id);
    contrail_thread_restart(restarted->Object.id);
}

static void on_delete(Thread_Control *executing, Thread_Control *deleted)
{
    (void)executing;
    contrail_rtems_report_last_periods(deleted->Object.id);
    contrail_rtems_report_last_stack(deleted);
    rtems_interrupt_lock_context context;
    contrail_rtems_lock_names(&context);
    contrail_thread_end(deleted->Object.id);
    contrail_rtems_unlock_names(&context);
}

void contrail_rtems_watch_threads(void)
{
    static User_extensions_Control extension = {.Callouts = {
                                                    .thread_create = on_create,
                                                    .thread_delete = on_delete,
                                                    .thread_begin = on_begin,
                                                    .thread_restart = on_restart,
                                                }};
    _Thread_Iterate(adopt, NULL);
    _User_extensions_Add_API_set(&extension);
}

Status_Control __wrap__Thread_Set_name(Thread_Control *thread, const char *name)
{
    Status_Control status = __real__Thread_Set_name(thread, name);
    record_name(thread, contrail_thread_name);
    return status;
}

Status_Control __wrap__Objects_Set_name(const Objects_Information *information,
                                        Objects_Control *object, const char *name)
{
    Status_Control status = __real__Objects_Set_name(information, object, name);
    if (information == _Thread_Get_objects_information_by_id(object->id))
        record_name(RTEMS_CONTAINER_OF(object, Thread_Control, Object), contrail_thread_name);
    return status;
}

/* Allowing preemption may switch threads before the call returns. */
rtems_status_code __wrap_rtems_task_mode(rtems_mode mode, rtems_mode mask, rtems_mode *previous)
{
    const Thread_Control *executing = _Thread_Get_executing();
    bool was_preemptible = executing->is_preemptible;
    if (!was_preemptible && previous && mask & RTEMS_PREEMPT_MASK && !(mode & RTEMS_NO_PREEMPT))
        contrail_preemption_on(executing->Object.id);
    rtems_status_code status = __real_rtems_task_mode(mode, mask, previous);
    if (!executing->is_preemptible && (was_preemptible || status != RTEMS_SUCCESSFUL))
        contrail_preemption_off(executing->Object.id);
    return status;
}

/* ---- Blocking and wake-ups ---- */

#define SUSPENDED_STATES (STATES_SUSPENDED | STATES_DEBUGGER)

States_Control __wrap__Thread_Set_state_locked(Thread_Control *thread, States_Control state)
{
    if (state == STATES_WAITING_FOR_PERIOD)
        contrail_period_wait(thread->Object.id);
    /* The switch of a thread that is running will tell. */
    if (state & SUSPENDED_STATES && _States_Is_ready(thread->current_state) &&
        !is_running(thread) && thread != contrail_rtems_hidden_thread)
        contrail_thread_suspend(thread->Object.id);
    return __real__Thread_Set_state_locked(thread, state);
}

static __attribute__((noinline)) States_Control set_state(Thread_Control *thread,
                                                          States_Control state)
{
    ISR_lock_Context context;
    _Thread_State_acquire(thread, &context);
    States_Control previous = __wrap__Thread_Set_state_locked(thread, state);
    _Thread_State_release(thread, &context);
    return previous;
}

States_Control __wrap__Thread_Set_state(Thread_Control *thread, States_Control state)
{
    return state & (STATES_WAITING_FOR_PERIOD | SUSPENDED_STATES)
               ? set_state(thread, state)
               : __real__Thread_Set_state(thread, state);
}

static void record_wake(Thread_Control *thread)
{
    /* A priority that it has only passed on to an owner is one that no scheduler has heard of. */
    if (thread->current_state & (STATES_WAITING_FOR_MUTEX | STATES_WAITING_FOR_JOIN))
        note_priority(thread);
    contrail_thread_wake(thread->Object.id, notes_of(thread)->priority,
                         (uint16_t)_Per_CPU_Get_index(_Thread_Get_CPU(thread)));
}

States_Control __wrap__Thread_Clear_state_locked(Thread_Control *thread, States_Control state)
{
    /* First, because another CPU may run the thread before the kernel returns. */
    if (thread != contrail_rtems_hidden_thread && !_States_Is_ready(thread->current_state) &&
        _States_Is_ready(_States_Clear(state, thread->current_state)))
        record_wake(thread);
    return __real__Thread_Clear_state_locked(thread, state);
}

/* The kernel's calls the other within its own file, where the linker cannot come between. */
States_Control __wrap__Thread_Clear_state(Thread_Control *thread, States_Control state)
{
    ISR_lock_Context context;
    _Thread_State_acquire(thread, &context);
    States_Control previous = __wrap__Thread_Clear_state_locked(thread, state);
    _Thread_State_release(thread, &context);
    return previous;
}

/* ---- Priorities ---- */

/* Called before the scheduler hears of a change, so that it precedes the switch that it causes. */
static void record_priority(Thread_Control *thread)
{
    ISR_lock_Context context;
    _Thread_State_acquire(thread, &context);
    note_priority(thread);
    _Thread_State_release(thread, &context);
}

void __wrap__Thread_Priority_update(Thread_queue_Context *context)
{
    for (size_t i = 0; i < context->Priority.update_count; i++)
        record_priority(context->Priority.update[i]);
    __real__Thread_Priority_update(context);
}

/* Inheritance runs along a chain of waiting owners, of which only the last is updated above. */
void __wrap__Thread_Priority_perform_actions(Thread_Control *first, Thread_queue_Context *context)
{
    __real__Thread_Priority_perform_actions(first, context);
    for (Thread_Control *thread = first; thread->Wait.queue && thread->Wait.queue->owner;
         thread = thread->Wait.queue->owner) {
        int16_t last = notes_of(thread)->priority;
        note_priority(thread);
        if (notes_of(thread)->priority == last)
            break;
    }
}

/* Its own priority may take it out of the maps' window, even while it has inherited another. */
static void judge_again(const Thread_Control *thread)
{
    if (contrail_hooks() && contrail_recorder.journal.is_off[CONTRAIL_CHANGE_PRIORITY_WINDOW])
        contrail_hooks()->judge_thread(thread->Object.id);
}

void __wrap__Thread_Priority_changed(Thread_Control *thread, Priority_Node *node,
                                     Priority_Group_order order, Thread_queue_Context *context)
{
    if (node == &thread->Real_priority)
        judge_again(thread);
    __real__Thread_Priority_changed(thread, node, order, context);
}

rtems_status_code __wrap_rtems_task_set_scheduler(rtems_id task, rtems_id scheduler,
                                                  rtems_task_priority priority)
{
    rtems_status_code status = __real_rtems_task_set_scheduler(task, scheduler, priority);
    ISR_lock_Context context;
    Thread_Control *thread = _Thread_Get(task, &context);
    if (thread) {
        judge_again(thread);
        record_priority(thread);
        _ISR_lock_ISR_enable(&context);
    }
    return status;
}

#ifdef RTEMS_SMP

/* MrsP semaphores change priorities through these. */
#define WRAP_STICKY(function)                                                                      \
    WRAP(function);                                                                                \
    void __wrap_##function(Thread_Control *thread)                                                 \
    {                                                                                              \
        record_priority(thread);                                                                   \
        __real_##function(thread);                                                                 \
    }

WRAP_STICKY(_Thread_Priority_update_and_make_sticky)
WRAP_STICKY(_Thread_Priority_update_and_clean_sticky)
WRAP_STICKY(_Thread_Priority_update_ignore_sticky)

#endif
