/* All that generated wrappers need. They define CONTRAIL_SITE_BITS and CONTRAIL_KEPT_BYTES first.
 */
#ifndef CONTRAIL_LINK_RUNTIME_H
#define CONTRAIL_LINK_RUNTIME_H

#include "symbols.h"

#include "calls.h"

#include <contrail/recorder.h>

#define CONTRAIL_HIDDEN __attribute__((visibility("hidden")))
#define CONTRAIL_RARE static __attribute__((noinline, cold, unused))

/* The registers and the stack of a call, as its caller or its callee left them. */
struct contrail_call_frame {
    const uint8_t *integers;
    const uint8_t *stack;
};

#ifdef CONTRAIL_HIDES_HANDLERS
#include "signals.h"
#endif

#ifdef CONTRAIL_POSIX_LEVELS
/* Before any constructor of the program's, whatever its priority. */
__attribute__((constructor(1))) static void contrail_load_early(void)
{
    contrail_posix_load(CONTRAIL_EVENTS_BEGIN, CONTRAIL_EVENTS_END);
}
#elif defined(CONTRAIL_MODULE)
/* The events of a module that is loaded at run time are not among the program's. */
#define CONTRAIL_REGISTER(events)                                                                  \
    __attribute__((constructor(1))) static void contrail_load_module(void)                         \
    {                                                                                              \
        static struct contrail_table table;                                                        \
        if (contrail_event_by_id(1) && !contrail_event_id(events))                                 \
            contrail_register(&table, events, sizeof events / sizeof *events);                     \
    }
#endif

#ifndef CONTRAIL_REGISTER
#define CONTRAIL_REGISTER(events)
#endif

static inline bool contrail_exchange(uintptr_t *place, uintptr_t expected, uintptr_t desired)
{
#if CONTRAIL_SMP
    return __atomic_compare_exchange_n(place, &expected, desired, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
#else
    contrail_port_key key;
    contrail_port_enter(&key);
    bool is_expected = *place == expected;
    if (is_expected)
        *place = desired;
    contrail_port_leave(key);
    return is_expected;
#endif
}

static inline uint32_t contrail_hash(uintptr_t value, unsigned bits)
{
    return (uint32_t)value * 0x9e3779b1u >> (32 - bits);
}

#endif
