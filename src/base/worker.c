#include "base/worker.h"

#include <glib.h>
#include <stdbool.h>

struct worker {
    void (*work)(void *context);
    void *context;
    GThreadPool *pool;
    GAsyncQueue *done;
    bool is_busy;
};

static void call(gpointer data, gpointer unused)
{
    (void)unused;
    struct worker *worker = data;
    worker->work(worker->context);
    g_async_queue_push(worker->done, worker);
}

struct worker *worker_create(void (*work)(void *context), void *context)
{
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){.work = work,
                              .context = context,
                              .pool = g_thread_pool_new(call, NULL, 1, true, NULL),
                              .done = g_async_queue_new()};
    return worker;
}

void worker_destroy(struct worker *worker)
{
    g_thread_pool_free(worker->pool, false, true);
    g_async_queue_unref(worker->done);
    g_free(worker);
}

void worker_start(struct worker *worker)
{
    g_assert(!worker->is_busy);
    worker->is_busy = true;
    g_thread_pool_push(worker->pool, worker, NULL);
}

void worker_wait(struct worker *worker)
{
    if (worker->is_busy)
        g_async_queue_pop(worker->done);
    worker->is_busy = false;
}
