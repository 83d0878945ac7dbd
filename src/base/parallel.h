/* Threads that do the same work side by side, and take turns at the steps that must keep order. */
#ifndef CONTRAIL_BASE_PARALLEL_H
#define CONTRAIL_BASE_PARALLEL_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* Calls `work` for each element of an array on a thread of its own, and waits for them all. */
void parallel_run(void *(*work)(void *element), void *elements, size_t count, size_t element_size);

#define MAX_LEFT_JOBS 16

/* Turns count from 0. */
struct turns {
    int64_t spin_us; /* How long a thread waits before it sleeps. */
    _Atomic uint64_t current;
    pthread_mutex_t lock;
    pthread_cond_t has_passed;
    void *left_jobs[MAX_LEFT_JOBS]; /* By their turn, modulo the size. */
};

#define TURNS_INITIALIZER(spin)                                                                    \
    {                                                                                              \
        .spin_us = (spin), .lock = PTHREAD_MUTEX_INITIALIZER,                                      \
        .has_passed = PTHREAD_COND_INITIALIZER                                                     \
    }

/* Waits until all earlier turns have been passed on. */
void turns_await(struct turns *turns, uint64_t turn);
void turns_pass(struct turns *turns);

/*
 * Does the job in its turn, and passes that on. It never waits: a job whose turn has not come is
 * left for the thread that brings the missing one. Fewer than MAX_LEFT_JOBS may be ahead of it.
 */
void turns_submit(struct turns *turns, uint64_t turn, void (*work)(void *job), void *job);

#endif
