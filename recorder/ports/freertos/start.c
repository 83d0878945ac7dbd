/* Starting, and what the port vouches for. */
#include "port.h"

#define ALWAYS (CONTRAIL_ALL_LOCK_WAITS | CONTRAIL_ALL_PERIODS | CONTRAIL_ALL_PERIOD_WAITS)

bool contrail_freertos_start(struct contrail_config *config)
{
    config->system = "freertos";
    config->abilities =
        ALWAYS |
        (CONTRAIL_FREERTOS_ALL_INTERRUPTS ? CONTRAIL_ALL_INTERRUPTS : CONTRAIL_SOME_INTERRUPTS) |
        (CONTRAIL_FREERTOS_LOCKS ? CONTRAIL_ALL_LOCK_HOLDS : 0) |
        (CONTRAIL_FREERTOS_QUEUES ? CONTRAIL_ALL_QUEUES : 0) |
        (CONTRAIL_FREERTOS_HEAP ? CONTRAIL_ALL_HEAP : 0) |
        (CONTRAIL_FREERTOS_STACKS ? CONTRAIL_STACK_MARKS : 0);
    return uxTaskGetNumberOfTasks() == 0 &&
           contrail_freertos_learn_frequency(config->frequency_hz) && contrail_start(config);
}

bool contrail_freertos_set_frequency(uint64_t frequency_hz)
{
    taskENTER_CRITICAL();
    bool is_valid = contrail_freertos_learn_frequency(frequency_hz);
    if (is_valid)
        contrail_clock_set_frequency(frequency_hz);
    taskEXIT_CRITICAL();
    return is_valid;
}
