/* Waits on mutexes, semaphores and queues, of every API: they all end in one kernel function. */
#include "port.h"

#include <rtems/score/threadqimpl.h>

#define MUTEX_STATES (STATES_WAITING_FOR_MUTEX | STATES_WAITING_FOR_RWLOCK)
/* Sleeps, signals and joins come this way too. */
#define OBJECT_STATES                                                                              \
    (MUTEX_STATES | STATES_WAITING_FOR_SEMAPHORE | STATES_WAITING_FOR_MESSAGE |                    \
     STATES_WAITING_FOR_CONDITION_VARIABLE | STATES_WAITING_FOR_BARRIER |                          \
     STATES_WAITING_FOR_SEGMENT)

WRAP(_Thread_queue_Enqueue);
WRAP(_Thread_Timeout);
WRAP(_Thread_Continue);

CONTRAIL_DEFINE(wait_timeout);

static enum contrail_lock_kind kind_of(States_Control state)
{
    if (state & MUTEX_STATES)
        return CONTRAIL_LOCK_MUTEX;
    if (state & STATES_WAITING_FOR_SEMAPHORE)
        return CONTRAIL_LOCK_SEMAPHORE;
    return state & STATES_WAITING_FOR_MESSAGE ? CONTRAIL_LOCK_QUEUE : CONTRAIL_LOCK_OTHER;
}

static __attribute__((noinline)) void
record_wait(const Thread_queue_Queue *queue, const Thread_Control *thread, States_Control state)
{
    uint32_t lock = contrail_rtems_identify(queue);
    contrail_lock_wait(thread->Object.id, lock,
                       queue->owner ? queue->owner->Object.id : CONTRAIL_NO_THREAD, kind_of(state));
}

void __wrap__Thread_queue_Enqueue(Thread_queue_Queue *queue,
                                  const Thread_queue_Operations *operations, Thread_Control *thread,
                                  Thread_queue_Context *context)
{
    if (thread != contrail_rtems_hidden_thread && context->thread_state & OBJECT_STATES)
        record_wait(queue, thread, context->thread_state);
    __real__Thread_queue_Enqueue(queue, operations, thread, context);
}

void __wrap__Thread_Timeout(Watchdog_Control *watchdog)
{
    Thread_Control *thread = RTEMS_CONTAINER_OF(watchdog, Thread_Control, Timer.Watchdog);
    Thread_queue_Context context;
    _Thread_queue_Context_initialize(&context);
    _Thread_Wait_acquire(thread, &context);
    States_Control state = thread->current_state;
    if (state & STATES_BLOCKED & ~(STATES_WAITING_FOR_TIME | STATES_INTERRUPTIBLE_BY_SIGNAL) &&
        _Thread_Wait_flags_get(thread) != THREAD_WAIT_STATE_READY &&
        thread != contrail_rtems_hidden_thread) {
        const Thread_queue_Queue *queue = state & OBJECT_STATES ? thread->Wait.queue : NULL;
        contrail_wait_timeout(thread->Object.id, queue ? contrail_rtems_identify(queue) : 0);
        contrail_rtems_record_late_send(queue);
    }
    _Thread_Wait_release(thread, &context);
    __real__Thread_Timeout(watchdog);
}

/* A wait whose deadline has already passed ends here, before the thread has blocked. */
void __wrap__Thread_Continue(Thread_Control *thread, Status_Control status)
{
    Thread_queue_Context context;
    _Thread_queue_Context_initialize(&context);
    _Thread_Wait_acquire(thread, &context);
    if (status == STATUS_TIMEOUT)
        contrail_rtems_record_late_send(thread->Wait.queue);
    _Thread_Wait_release(thread, &context);
    __real__Thread_Continue(thread, status);
}
