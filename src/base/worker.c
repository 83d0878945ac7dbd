#include "base/worker.h"

#include <glib.h>
#include <stdbool.h>

struct worker {
    void (*work)(void *context);
    void *context;
    GThread *thread;    /* Not a pool's, which would outlive the worker. */
    GAsyncQueue *calls; /* The worker itself for each call, and then the queue to end. */
    GAsyncQueue *done;
    bool is_busy;
};

static void *serve(void *data)
{
    struct worker *worker = data;
    while (g_async_queue_pop(worker->calls) == worker) {
        worker->work(worker->context);
        g_async_queue_push(worker->done, worker);
    }
    return NULL;
}

struct worker *worker_create(void (*work)(void *context), void *context)
{
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){.work = work,
                              .context = context,
                              .calls = g_async_queue_new(),
                              .done = g_async_queue_new()};
    worker->thread = g_thread_new("worker", serve, worker);
    return worker;
}

void worker_destroy(struct worker *worker)
{
    g_async_queue_push(worker->calls, worker->calls);
    g_thread_join(worker->thread);
    g_async_queue_unref(worker->calls);
    g_async_queue_unref(worker->done);
    g_free(worker);
}

void worker_start(struct worker *worker)
{
    g_assert(!worker->is_busy);
    worker->is_busy = true;
    g_async_queue_push(worker->calls, worker);
}

void worker_wait(struct worker *worker)
{
    if (worker->is_busy)
        g_async_queue_pop(worker->done);
    worker->is_busy = false;
}
