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

typedef pthread_mutex_t *held_lock_t;

static inline held_lock_t hold_lock(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    return lock;
}

static inline void release_lock(held_lock_t *lock)
{
    pthread_mutex_unlock(*lock);
}

/* Locks are not GLib's, which ThreadSanitizer cannot see. */
#define LOCK_FOR_SCOPE(lock)                                                                       \
    held_lock_t held_lock __attribute__((cleanup(release_lock), unused)) = hold_lock(lock)

#endif
