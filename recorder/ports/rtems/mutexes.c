/*
 * Who holds a mutex. The kernel takes and releases them inline, so these wrap each API's calls.
 * Dispatching is off between a deed and its event, or a preemption there would not count as held.
 */
#include "port.h"

#include <rtems/posix/muteximpl.h>
#include <rtems/rtems/semimpl.h>

#include <sys/lock.h>

/* Also the self-contained ones, which the C library, the allocator and drivers take all the time.
 */
#ifndef CONTRAIL_RTEMS_ALL_LOCKS
#define CONTRAIL_RTEMS_ALL_LOCKS 0
#endif

CONTRAIL_DEFINE(lock_take);
CONTRAIL_DEFINE(lock_release);

struct mutex {
    const Thread_queue_Queue *queue;
    const unsigned *nest_level; /* NULL if it cannot nest. */
};

static bool is_held_once(struct mutex mutex, const Thread_Control *thread)
{
    return mutex.queue->owner == thread && thread != contrail_rtems_hidden_thread &&
           (!mutex.nest_level || *mutex.nest_level == 0);
}

static void record_take(struct mutex mutex)
{
    const Thread_Control *executing = _Thread_Get_executing();
    if (is_held_once(mutex, executing))
        contrail_lock_take(executing->Object.id, contrail_rtems_identify(mutex.queue));
}

static void record_release(struct mutex mutex)
{
    const Thread_Control *executing = _Thread_Get_executing();
    if (is_held_once(mutex, executing))
        contrail_lock_release(executing->Object.id, contrail_rtems_identify(mutex.queue));
}

/* Each makes a call that gives 0 on success, and yields its result. Only the second may wait. */
#define TRY(mutex, call)                                                                           \
    __extension__({                                                                                \
        Per_CPU_Control *cpu = _Thread_Dispatch_disable();                                         \
        __auto_type tried = WAIT(mutex, call);                                                     \
        _Thread_Dispatch_enable(cpu);                                                              \
        tried;                                                                                     \
    })
#define WAIT(mutex, call)                                                                          \
    __extension__({                                                                                \
        __auto_type result = (call);                                                               \
        if (result == 0)                                                                           \
            record_take(mutex);                                                                    \
        result;                                                                                    \
    })
#define RELEASE(mutex, call)                                                                       \
    __extension__({                                                                                \
        Per_CPU_Control *cpu = _Thread_Dispatch_disable();                                         \
        record_release(mutex);                                                                     \
        __auto_type result = (call);                                                               \
        _Thread_Dispatch_enable(cpu);                                                              \
        result;                                                                                    \
    })

/* If it has to wait, it gets the mutex with its wake-up, and the trace has that. */
#define TAKE(mutex, try_call, call)                                                                \
    (!(mutex).queue->owner && TRY(mutex, try_call) == 0 ? 0 : WAIT(mutex, call))

/* ---- Classic ---- */

WRAP_CALL(rtems_semaphore_obtain);
WRAP_CALL(rtems_semaphore_release);

/* Its queue is NULL for any other kind of semaphore. */
static inline struct mutex find_classic(rtems_id id, bool *is_mrsp)
{
    Thread_queue_Context context;
    const Semaphore_Control *semaphore = _Semaphore_Get(id, &context);
    if (!semaphore)
        return (struct mutex){0};
    Semaphore_Variant variant = _Semaphore_Get_variant(_Semaphore_Get_flags(semaphore));
    _ISR_lock_ISR_enable(&context.Lock_context.Lock_context);
    if (variant == SEMAPHORE_VARIANT_COUNTING || variant == SEMAPHORE_VARIANT_SIMPLE_BINARY)
        return (struct mutex){0};
#ifdef RTEMS_SMP
    *is_mrsp = variant == SEMAPHORE_VARIANT_MRSP;
#endif
    return (struct mutex){&semaphore->Core_control.Wait_queue.Queue,
                          *is_mrsp ? NULL : &semaphore->Core_control.Mutex.Recursive.nest_level};
}

void contrail_rtems_record_first_hold(const Objects_Control *created)
{
    const Semaphore_Control *semaphore = (const Semaphore_Control *)created;
    if (_Objects_Get_class(created->id) == OBJECTS_RTEMS_SEMAPHORES)
        record_take((struct mutex){&semaphore->Core_control.Wait_queue.Queue, NULL});
}

/* MrsP must be free to dispatch. Its ceiling keeps rivals away meanwhile. */
rtems_status_code __wrap_rtems_semaphore_obtain(rtems_id id, rtems_option options,
                                                rtems_interval timeout)
{
    bool is_mrsp = false;
    struct mutex mutex = find_classic(id, &is_mrsp);
    if (!mutex.queue)
        return __real_rtems_semaphore_obtain(id, options, timeout);
    if (is_mrsp)
        return WAIT(mutex, __real_rtems_semaphore_obtain(id, options, timeout));
    return TAKE(mutex, __real_rtems_semaphore_obtain(id, RTEMS_NO_WAIT, 0),
                __real_rtems_semaphore_obtain(id, options, timeout));
}

rtems_status_code __wrap_rtems_semaphore_release(rtems_id id)
{
    bool is_mrsp = false;
    struct mutex mutex = find_classic(id, &is_mrsp);
    if (is_mrsp)
        record_release(mutex);
    if (!mutex.queue || is_mrsp)
        return __real_rtems_semaphore_release(id);
    return RELEASE(mutex, __real_rtems_semaphore_release(id));
}

/* ---- POSIX ---- */

WRAP_CALL(pthread_mutex_lock);
WRAP_CALL(pthread_mutex_trylock);
WRAP_CALL(pthread_mutex_timedlock);
WRAP_CALL(pthread_mutex_unlock);

static struct mutex posix(pthread_mutex_t *mutex)
{
    const POSIX_Mutex_Control *control = _POSIX_Mutex_Get(mutex);
    return (struct mutex){&control->Recursive.Mutex.Queue.Queue, &control->Recursive.nest_level};
}

/* The kernel would refuse a null pointer. */
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return mutex ? TAKE(posix(mutex), __real_pthread_mutex_trylock(mutex),
                        __real_pthread_mutex_lock(mutex))
                 : EINVAL;
}

int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return mutex ? TRY(posix(mutex), __real_pthread_mutex_trylock(mutex)) : EINVAL;
}

int __wrap_pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    return mutex ? TAKE(posix(mutex), __real_pthread_mutex_trylock(mutex),
                        __real_pthread_mutex_timedlock(mutex, deadline))
                 : EINVAL;
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    return mutex ? RELEASE(posix(mutex), __real_pthread_mutex_unlock(mutex)) : EINVAL;
}

/* ---- Self-contained ---- */

#define WRAP_SELF_CONTAINED(prefix, nest_level)                                                    \
    WRAP(prefix##_Acquire);                                                                        \
    WRAP(prefix##_Try_acquire);                                                                    \
    WRAP(prefix##_Acquire_timed);                                                                  \
    WRAP(prefix##_Release);                                                                        \
    static struct mutex prefix##_of(struct prefix##_Control *lock)                                 \
    {                                                                                              \
        return (struct mutex){&((Thread_queue_Syslock_queue *)(void *)lock)->Queue, nest_level};   \
    }                                                                                              \
    void __wrap_##prefix##_Acquire(struct prefix##_Control *lock)                                  \
    {                                                                                              \
        if (CONTRAIL_RTEMS_ALL_LOCKS)                                                              \
            (void)TAKE(prefix##_of(lock), __real_##prefix##_Try_acquire(lock),                     \
                       (__real_##prefix##_Acquire(lock), 0));                                      \
        else                                                                                       \
            __real_##prefix##_Acquire(lock);                                                       \
    }                                                                                              \
    int __wrap_##prefix##_Try_acquire(struct prefix##_Control *lock)                               \
    {                                                                                              \
        if (CONTRAIL_RTEMS_ALL_LOCKS)                                                              \
            return TRY(prefix##_of(lock), __real_##prefix##_Try_acquire(lock));                    \
        return __real_##prefix##_Try_acquire(lock);                                                \
    }                                                                                              \
    int __wrap_##prefix##_Acquire_timed(struct prefix##_Control *lock,                             \
                                        const struct timespec *deadline)                           \
    {                                                                                              \
        if (CONTRAIL_RTEMS_ALL_LOCKS)                                                              \
            return TAKE(prefix##_of(lock), __real_##prefix##_Try_acquire(lock),                    \
                        __real_##prefix##_Acquire_timed(lock, deadline));                          \
        return __real_##prefix##_Acquire_timed(lock, deadline);                                    \
    }                                                                                              \
    void __wrap_##prefix##_Release(struct prefix##_Control *lock)                                  \
    {                                                                                              \
        if (CONTRAIL_RTEMS_ALL_LOCKS)                                                              \
            (void)RELEASE(prefix##_of(lock), (__real_##prefix##_Release(lock), 0));                \
        else                                                                                       \
            __real_##prefix##_Release(lock);                                                       \
    }

WRAP_SELF_CONTAINED(_Mutex, NULL)
WRAP_SELF_CONTAINED(_Mutex_recursive, &lock->_nest_level)
