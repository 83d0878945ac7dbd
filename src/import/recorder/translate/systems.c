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

/* The last one matches any name. */
static const struct system systems[] = {
    {"rtems", rtems_wait_reasons, rtems_find_wait_reason, rtems_counts_as_idle,
     RTEMS_ZOMBIE_REASON},
    {NULL, generic_reasons, find_generic_reason, is_generic_idle, CONTRAIL_THREAD_ENDED},
};

const struct system *system_find(const char *name)
{
    const struct system *system = systems;
    while (system->name && strcmp(system->name, name) != 0)
        system++;
    return system;
}
