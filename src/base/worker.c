#include "base/worker.h"

#include <glib.h>

struct worker {
    void (*work)(void *job, void *context);
    void *context;
    GThread *thread;   /* Not a pool's, which would outlive the worker. */
    GAsyncQueue *jobs; /* The worker itself comes last, to end the thread. */
    GAsyncQueue *done;
    unsigned given_count;
};

static void *serve(void *data)
{
    struct worker *worker = data;
    for (void *job; (job = g_async_queue_pop(worker->jobs)) != worker;) {
        worker->work(job, worker->context);
        g_async_queue_push(worker->done, job);
    }
    return NULL;
}

struct worker *worker_create(void (*work)(void *job, void *context), void *context)
{
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){
        .work = work, .context = context, .jobs = g_async_queue_new(), .done = g_async_queue_new()};
    worker->thread = g_thread_new("worker", serve, worker);
    return worker;
}

void worker_destroy(struct worker *worker)
{
    g_async_queue_push(worker->jobs, worker);
    g_thread_join(worker->thread);
    g_async_queue_unref(worker->jobs);
    g_async_queue_unref(worker->done);
    g_free(worker);
}

void worker_give(struct worker *worker, void *job)
{
    worker->given_count++;
    g_async_queue_push(worker->jobs, job);
}

void *worker_take_back(struct worker *worker, unsigned left_count)
{
    if (worker->given_count <= left_count)
        return NULL;
    worker->given_count--;
    return g_async_queue_pop(worker->done);
}

void *worker_take_done(struct worker *worker)
{
    void *job = g_async_queue_try_pop(worker->done);
    worker->given_count -= job != NULL;
    return job;
}
