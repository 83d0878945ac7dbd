#include "base/parallel.h"

#include <glib.h>

void parallel_run(void *(*work)(void *element), void *elements, size_t count, size_t element_size)
{
    g_autofree GThread **threads = g_new(GThread *, count);
    for (size_t i = 1; i < count; i++)
        threads[i] = g_thread_new("parallel", work, (char *)elements + i * element_size);
    work(elements);
    for (size_t i = 1; i < count; i++)
        g_thread_join(threads[i]);
}

void turns_await(struct turns *turns, uint64_t turn)
{
    int64_t patience_us = g_get_monotonic_time() + turns->spin_us;
    do {
        if (turns->current >= turn)
            return;
    } while (g_get_monotonic_time() < patience_us);
    pthread_mutex_lock(&turns->lock);
    while (turns->current < turn)
        pthread_cond_wait(&turns->has_passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void turns_pass(struct turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->current++;
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_broadcast(&turns->has_passed);
}

void turns_submit(struct turns *turns, uint64_t turn, void (*work)(void *job), void *job)
{
    pthread_mutex_lock(&turns->lock);
    turns->left_jobs[turn % MAX_LEFT_JOBS] = job;
    while (turn == turns->current &&
           (job = g_steal_pointer(&turns->left_jobs[turn % MAX_LEFT_JOBS]))) {
        pthread_mutex_unlock(&turns->lock);
        work(job);
        pthread_mutex_lock(&turns->lock);
        turns->current = ++turn;
        pthread_cond_broadcast(&turns->has_passed);
    }
    pthread_mutex_unlock(&turns->lock);
}
