/* Once two threads have recorded, time stamps are fenced, which takes longer. */
#include <contrail/recorder.h>

#include <pthread.h>

CONTRAIL_EVENT(greeting, "");

static void *greet(void *unused)
{
    contrail_record_greeting();
    return unused;
}

__attribute__((constructor)) static void greet_twice(void)
{
    pthread_t other;
    greet(NULL);
    pthread_create(&other, NULL, greet, NULL);
    pthread_join(other, NULL);
}
