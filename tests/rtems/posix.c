/* POSIX calls that succeed and fail. */
#include <pthread.h>
#include <semaphore.h>

#include "system.h"

static void run(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    CHECK(pthread_mutex_trylock(&mutex));
    assert(pthread_mutex_trylock(&mutex) != 0);
    assert(pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0}) != 0);

    sem_t semaphore;
    CHECK(sem_init(&semaphore, 0, 0));
    assert(sem_trywait(&semaphore) != 0);
}
