/* g_autoptr for our own structs, which have no typedefs, and for locks. */
#ifndef CONTRAIL_BASE_AUTO_H
#define CONTRAIL_BASE_AUTO_H

#include <pthread.h>

/* Put DEFINE_AUTO(thing) after the declaration of thing_destroy(). */
#define DEFINE_AUTO(name)                                                                          \
    static inline void name##_destroy_auto(struct name **object)                                   \
    {                                                                                              \
        if (*object)                                                                               \
            name##_destroy(*object);                                                               \
    }

/* AUTO(thing) x = thing_create(); destroys x at the end of its scope. */
#define AUTO(name) __attribute__((cleanup(name##_destroy_auto), unused)) struct name *

static inline void unlock_auto(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

/* Holds the lock until the end of the scope. Locks are not GLib's, which ThreadSanitizer cannot
 * see. */
#define LOCK_FOR_SCOPE(lock)                                                                       \
    __attribute__((cleanup(unlock_auto), unused)) pthread_mutex_t *held_lock =                     \
        (pthread_mutex_lock(lock), (lock))

#endif
