/*
 * GLib's locks and queues use futexes, which ThreadSanitizer cannot see. Through the linker's
 * --wrap, these tell it of the order that each one gives.
 */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define INTERPOSE(name) __typeof__(name) __real_##name, __wrap_##name

INTERPOSE(g_mutex_lock);
INTERPOSE(g_mutex_trylock);
INTERPOSE(g_mutex_unlock);
INTERPOSE(g_cond_wait);
INTERPOSE(g_cond_wait_until);
INTERPOSE(g_async_queue_push);
INTERPOSE(g_async_queue_pop);
INTERPOSE(g_async_queue_try_pop);
INTERPOSE(g_async_queue_timeout_pop);
INTERPOSE(g_thread_pool_new);
INTERPOSE(g_thread_pool_push);
INTERPOSE(g_thread_pool_free);

void __wrap_g_mutex_lock(GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

gboolean __wrap_g_mutex_trylock(GMutex *mutex)
{
    gboolean is_locked = __real_g_mutex_trylock(mutex);
    if (is_locked)
        __tsan_acquire(mutex);
    return is_locked;
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

void __wrap_g_cond_wait(GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

gboolean __wrap_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end_us)
{
    __tsan_release(mutex);
    gboolean is_signalled = __real_g_cond_wait_until(condition, mutex, end_us);
    __tsan_acquire(mutex);
    return is_signalled;
}

void __wrap_g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(queue);
    __real_g_async_queue_push(queue, item);
}

static void *taken_from(GAsyncQueue *queue, void *item)
{
    if (item)
        __tsan_acquire(queue);
    return item;
}

void *__wrap_g_async_queue_pop(GAsyncQueue *queue)
{
    return taken_from(queue, __real_g_async_queue_pop(queue));
}

void *__wrap_g_async_queue_try_pop(GAsyncQueue *queue)
{
    return taken_from(queue, __real_g_async_queue_try_pop(queue));
}

void *__wrap_g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout_us)
{
    return taken_from(queue, __real_g_async_queue_timeout_pop(queue, timeout_us));
}

/* The program has one pool at a time. Its jobs are not ordered among themselves. */
static GFunc pool_function;
static char jobs_given, jobs_done;

static void run_job(void *job, void *context)
{
    __tsan_acquire(&jobs_given);
    pool_function(job, context);
    __tsan_release(&jobs_done);
}

GThreadPool *__wrap_g_thread_pool_new(GFunc function, void *context, int thread_count,
                                      gboolean is_exclusive, GError **error)
{
    pool_function = function;
    return __real_g_thread_pool_new(run_job, context, thread_count, is_exclusive, error);
}

gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *job, GError **error)
{
    __tsan_release(&jobs_given);
    return __real_g_thread_pool_push(pool, job, error);
}

void __wrap_g_thread_pool_free(GThreadPool *pool, gboolean is_immediate, gboolean waits)
{
    __real_g_thread_pool_free(pool, is_immediate, waits);
    __tsan_acquire(&jobs_done);
}
