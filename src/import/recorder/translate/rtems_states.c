#include "import/recorder/translate/rtems_states.h"

#include "import/rtems/frame/events.h"

#include <contrail/wire.h>

#define INTERRUPTIBLE_BY_SIGNAL 0x10000000U

/* RTEMS's name without STATES_, its bit, and what viewers make of it. The first match counts. */
#define RTEMS_STATES(X)                                                                            \
    X(ZOMBIE, 30, THREAD_DEAD)                                                                     \
    X(WAITING_FOR_MUTEX, 0, THREAD_BLOCKED_ON_LOCK)                                                \
    X(WAITING_FOR_RWLOCK, 12, THREAD_BLOCKED_ON_LOCK)                                              \
    X(WAITING_FOR_SEMAPHORE, 1, THREAD_BLOCKED)                                                    \
    X(WAITING_FOR_EVENT, 2, THREAD_BLOCKED)                                                        \
    X(WAITING_FOR_SYSTEM_EVENT, 3, THREAD_BLOCKED)                                                 \
    X(WAITING_FOR_MESSAGE, 4, THREAD_BLOCKED)                                                      \
    X(WAITING_FOR_CONDITION_VARIABLE, 5, THREAD_BLOCKED)                                           \
    X(WAITING_FOR_FUTEX, 6, THREAD_BLOCKED)                                                        \
    X(WAITING_FOR_BSD_WAKEUP, 7, THREAD_BLOCKED)                                                   \
    X(WAITING_FOR_TIME, 8, THREAD_BLOCKED)                                                         \
    X(WAITING_FOR_PERIOD, 9, THREAD_BLOCKED)                                                       \
    X(WAITING_FOR_SIGNAL, 10, THREAD_BLOCKED)                                                      \
    X(WAITING_FOR_BARRIER, 11, THREAD_BLOCKED)                                                     \
    X(WAITING_FOR_JOIN_AT_EXIT, 13, THREAD_BLOCKED)                                                \
    X(WAITING_FOR_JOIN, 14, THREAD_BLOCKED)                                                        \
    X(WAITING_FOR_SEGMENT, 16, THREAD_BLOCKED)                                                     \
    X(WAITING_FOR_RPC_REPLY, 29, THREAD_BLOCKED)                                                   \
    X(SUSPENDED, 15, THREAD_WAITING_UNKNOWN)                                                       \
    X(DEBUGGER, 27, THREAD_WAITING_UNKNOWN)                                                        \
    X(DORMANT, 31, THREAD_WAITING_UNKNOWN)                                                         \
    X(LIFE_IS_CHANGING, 17, THREAD_WAITING_UNKNOWN)

#define AS_REASON(name, bit, state) {#name, state},
#define AS_MASK(name, bit, state) 1U << (bit),

const struct wait_reason rtems_wait_reasons[] = {
    {"READY", THREAD_READY},
    RTEMS_STATES(AS_REASON) /* Then any that a later RTEMS adds. */
    {"UNKNOWN", THREAD_WAITING_UNKNOWN},
    {0},
};

unsigned rtems_find_wait_reason(uint32_t states)
{
    static const uint32_t masks[] = {RTEMS_STATES(AS_MASK)};
    if ((states & ~INTERRUPTIBLE_BY_SIGNAL) == 0)
        return 0;
    unsigned i = 0;
    while (i < G_N_ELEMENTS(masks) && !(states & masks[i]))
        i++;
    return i + 1;
}

bool rtems_counts_as_idle(uint32_t thread)
{
    return thread == CONTRAIL_IDLE_THREAD || rtems_is_idle_thread(thread);
}
