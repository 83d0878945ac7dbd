#include "base/pipeline.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

struct pipeline {
    void (*work)(void *job, void *context);
    void *context;
    unsigned wake_count;
    GThread *thread;

    pthread_mutex_t lock; /* Not GLib's, which ThreadSanitizer cannot see. */
    pthread_cond_t has_changed;
    GQueue jobs;
    GList *current; /* The oldest that is not done. */
    unsigned undone_count;
    bool is_stopping;
};

/* Called with the lock, which it lets go of. */
static void *await_job(struct pipeline *pipeline)
{
    while (!pipeline->current && !pipeline->is_stopping)
        pthread_cond_wait(&pipeline->has_changed, &pipeline->lock);
    void *job = pipeline->is_stopping ? NULL : pipeline->current->data;
    pthread_mutex_unlock(&pipeline->lock);
    return job;
}

void *pipeline_next_job(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    if (!pipeline->is_stopping) {
        pipeline->current = pipeline->current->next;
        pipeline->undone_count--;
        pthread_cond_signal(&pipeline->has_changed);
    }
    return await_job(pipeline);
}

static void *serve(void *data)
{
    struct pipeline *pipeline = data;
    pthread_mutex_lock(&pipeline->lock);
    for (void *job = await_job(pipeline); job; job = pipeline_next_job(pipeline))
        pipeline->work(job, pipeline->context);
    return NULL;
}

struct pipeline *pipeline_create(void (*work)(void *job, void *context), void *context,
                                 unsigned wake_count)
{
    struct pipeline *pipeline = g_new(struct pipeline, 1);
    *pipeline = (struct pipeline){.work = work, .context = context, .wake_count = wake_count};
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->has_changed, NULL);
    pipeline->thread = g_thread_new("pipeline", serve, pipeline);
    return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_stopping = true;
    pthread_cond_signal(&pipeline->has_changed);
    pthread_mutex_unlock(&pipeline->lock);
    g_thread_join(pipeline->thread);
    g_queue_clear(&pipeline->jobs);
    pthread_cond_destroy(&pipeline->has_changed);
    pthread_mutex_destroy(&pipeline->lock);
    g_free(pipeline);
}

void pipeline_give(struct pipeline *pipeline, void *job)
{
    pthread_mutex_lock(&pipeline->lock);
    g_queue_push_tail(&pipeline->jobs, job);
    if (!pipeline->current)
        pipeline->current = pipeline->jobs.tail;
    bool must_wake = ++pipeline->undone_count == pipeline->wake_count;
    pthread_mutex_unlock(&pipeline->lock);
    if (must_wake)
        pthread_cond_signal(&pipeline->has_changed);
}

static void *take_oldest(struct pipeline *pipeline, bool may_wait)
{
    pthread_mutex_lock(&pipeline->lock);
    while (may_wait && pipeline->jobs.head == pipeline->current) {
        pthread_cond_signal(&pipeline->has_changed);
        pthread_cond_wait(&pipeline->has_changed, &pipeline->lock);
    }
    void *job = pipeline->jobs.head != pipeline->current ? g_queue_pop_head(&pipeline->jobs) : NULL;
    pthread_mutex_unlock(&pipeline->lock);
    return job;
}

void *pipeline_take_back(struct pipeline *pipeline, unsigned left_count)
{
    return pipeline->jobs.length > left_count ? take_oldest(pipeline, true) : NULL;
}

void *pipeline_take_done(struct pipeline *pipeline)
{
    return take_oldest(pipeline, false);
}

void *pipeline_take_within(struct pipeline *pipeline, int64_t patience_us)
{
    int64_t until_us = g_get_real_time() + patience_us;
    const struct timespec until = {until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000};
    pthread_mutex_lock(&pipeline->lock);
    if (pipeline->jobs.head == pipeline->current)
        pthread_cond_timedwait(&pipeline->has_changed, &pipeline->lock, &until);
    pthread_mutex_unlock(&pipeline->lock);
    return take_oldest(pipeline, false);
}
