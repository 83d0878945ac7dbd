/* g_autoptr for our own structs, which have no typedefs. */
#ifndef CONTRAIL_BASE_AUTO_H
#define CONTRAIL_BASE_AUTO_H

/* Put DEFINE_AUTO(thing) after the declaration of thing_destroy(). */
#define DEFINE_AUTO(name)                                                                          \
    static inline void name##_destroy_auto(struct name **object)                                   \
    {                                                                                              \
        if (*object)                                                                               \
            name##_destroy(*object);                                                               \
    }

/* AUTO(thing) x = thing_create(); destroys x at the end of its scope. */
#define AUTO(name) __attribute__((cleanup(name##_destroy_auto), unused)) struct name *

#endif
