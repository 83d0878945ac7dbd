#include "import/recorder/translate/systems.h"

#include "import/recorder/translate/rtems_states.h"

#include <contrail/wire.h>

enum {
    GENERIC_UNKNOWN = CONTRAIL_THREAD_ENDED + 1
};

static const struct wait_reason generic_reasons[] = {
    [CONTRAIL_THREAD_READY] = {"READY", THREAD_READY},
    [CONTRAIL_THREAD_SLEEPING] = {"SLEEPING", THREAD_BLOCKED},
    [CONTRAIL_THREAD_WAITING] = {"WAITING", THREAD_BLOCKED},
    [CONTRAIL_THREAD_LOCKED_OUT] = {"LOCKED_OUT", THREAD_BLOCKED_ON_LOCK},
    [CONTRAIL_THREAD_SUSPENDED] = {"SUSPENDED", THREAD_WAITING_UNKNOWN},
    [CONTRAIL_THREAD_ENDED] = {"ENDED", THREAD_DEAD},
    [GENERIC_UNKNOWN] = {"UNKNOWN", THREAD_WAITING_UNKNOWN},
    {0},
};

static unsigned find_generic_reason(uint32_t state)
{
    return MIN(state, GENERIC_UNKNOWN);
}

static bool is_generic_idle(uint32_t thread)
{
    return thread == CONTRAIL_IDLE_THREAD;
}

static const struct wait_reason freertos_reasons[] = {
    [CONTRAIL_FREERTOS_READY] = {"READY", THREAD_READY},
    [CONTRAIL_FREERTOS_DELAY] = {"DELAY", THREAD_BLOCKED},
    [CONTRAIL_FREERTOS_PERIOD] = {"DELAY_UNTIL", THREAD_BLOCKED},
    [CONTRAIL_FREERTOS_MUTEX] = {"MUTEX", THREAD_BLOCKED_ON_LOCK},
    [CONTRAIL_FREERTOS_SUSPENDED] = {"SUSPENDED", THREAD_WAITING_UNKNOWN},
    [CONTRAIL_FREERTOS_DELETED] = {"DELETED", THREAD_DEAD},
    [CONTRAIL_FREERTOS_SEMAPHORE] = {"SEMAPHORE", THREAD_BLOCKED},
    [CONTRAIL_FREERTOS_QUEUE_SEND] = {"QUEUE_SEND", THREAD_BLOCKED},
    [CONTRAIL_FREERTOS_QUEUE_RECEIVE] = {"QUEUE_RECEIVE", THREAD_BLOCKED},
    [CONTRAIL_FREERTOS_NOTIFICATION] = {"NOTIFICATION", THREAD_BLOCKED},
    [CONTRAIL_FREERTOS_EVENT_GROUP] = {"EVENT_GROUP", THREAD_BLOCKED},
    [CONTRAIL_FREERTOS_TIMER] = {"TIMER", THREAD_BLOCKED},
    [CONTRAIL_FREERTOS_OTHER] = {"UNKNOWN", THREAD_WAITING_UNKNOWN},
    {0},
};

static unsigned find_freertos_reason(uint32_t state)
{
    return MIN(state, CONTRAIL_FREERTOS_OTHER);
}

/* The last one matches any name. */
static const struct system systems[] = {
    {"rtems", rtems_wait_reasons, rtems_find_wait_reason, rtems_counts_as_idle, RTEMS_ZOMBIE_REASON,
     false},
    {"freertos", freertos_reasons, find_freertos_reason, is_generic_idle, CONTRAIL_FREERTOS_DELETED,
     true},
    {NULL, generic_reasons, find_generic_reason, is_generic_idle, CONTRAIL_THREAD_ENDED, false},
};

const struct system *system_find(const char *name)
{
    const struct system *system = systems;
    while (system->name && strcmp(system->name, name) != 0)
        system++;
    return system;
}
