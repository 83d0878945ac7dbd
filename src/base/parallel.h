/* Threads that do the same work side by side, and take turns at the steps that must keep order. */
#ifndef CONTRAIL_BASE_PARALLEL_H
#define CONTRAIL_BASE_PARALLEL_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* Calls `work` for each element of an array on a thread of its own, and waits for them all. */
void parallel_run(void *(*work)(void *element), void *elements, size_t count, size_t element_size);

/* Turns count from 0. */
struct turns {
    _Atomic uint64_t current;
    pthread_mutex_t lock;
    pthread_cond_t has_passed;
};

#define TURNS_INITIALIZER                                                                          \
    {                                                                                              \
        0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                     \
    }

/* Waits until all earlier turns have been passed on. */
void turns_await(struct turns *turns, uint64_t turn);
void turns_pass(struct turns *turns);

#endif
