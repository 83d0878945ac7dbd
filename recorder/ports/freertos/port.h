/* What the files of the FreeRTOS port share. It comes first in each. */
#ifndef CONTRAIL_FREERTOS_PRIVATE_H
#define CONTRAIL_FREERTOS_PRIVATE_H

/* As in the kernel's own files, so that calls from here reach the kernel. */
#define MPU_WRAPPERS_INCLUDED_FROM_API_FILE

#include <FreeRTOS.h>

#include <contrail/kernel.h>
#include <queue.h>
#include <task.h>

#define KERNEL_VERSION                                                                             \
    (tskKERNEL_VERSION_MAJOR * 10000 + tskKERNEL_VERSION_MINOR * 100 + tskKERNEL_VERSION_BUILD)

#if tskKERNEL_VERSION_MAJOR < 10 || tskKERNEL_VERSION_MAJOR > 11
#error "Contrail knows the hooks of FreeRTOS 10 and 11"
#elif KERNEL_VERSION < 100100 && defined(CONTRAIL_FREERTOS_LACKS_START_HOOK)
#error "Contrail needs FreeRTOS 10.1 or later if configGENERATE_RUN_TIME_STATS is on"
#elif portUSING_MPU_WRAPPERS
#error "Contrail does not trace FreeRTOS's MPU ports"
#elif defined(configNUM_CORES) && configNUM_CORES > CONTRAIL_FREERTOS_CORES
#error "Contrail traces several cores only with FreeRTOS 11 and configNUMBER_OF_CORES"
#endif

_Static_assert(sizeof(UBaseType_t) >= 4, "the tracer's word must have 32 bits");
_Static_assert(configMAX_PRIORITIES <= INT16_MAX, "a priority must fit 16 bits");

/* ---- Tasks. traceTASK_CREATE() checks that the members are where this takes them to be ---- */

typedef StaticTask_t task_block;

/* What the port keeps in the word that each task has for a tracer, uxTaskNumber. */
struct __attribute__((may_alias)) task_notes {
    uint32_t state : 4;         /* An enum contrail_freertos_state, or STATE_IDLE. */
    uint32_t period_ticks : 28; /* From a call of xTaskDelayUntil() until the next release. */
};

#define STATE_IDLE 15
#define MAX_PERIOD_TICKS 0xfffffffu

static inline struct task_notes *notes_of(task_block *task)
{
    return (struct task_notes *)&task->uxDummy10[1];
}

static inline uint32_t id_of(task_block *task)
{
    return notes_of(task)->state == STATE_IDLE ? CONTRAIL_IDLE_THREAD
                                               : (uint32_t)task->uxDummy10[0];
}

static inline int16_t priority_of(const task_block *task)
{
    return (int16_t)task->uxDummy5;
}

/* It is in a ready list, or in the list of those that wait for the tick that is its value. */
static inline const ListItem_t *state_item_of(const task_block *task)
{
    return (const ListItem_t *)&task->xDummy3[0];
}

#define FOR_EACH_ITEM(item, list)                                                                  \
    for (const ListItem_t *item = listGET_HEAD_ENTRY(list); (item) != listGET_END_MARKER(list);    \
         (item) = listGET_NEXT(item))

/* The calling CPU's task, or NULL until the scheduler has started. */
task_block *contrail_freertos_current_task(void);

/* ---- Time ---- */

/* Returns false if it is out of range. */
bool contrail_freertos_learn_frequency(uint64_t frequency_hz);

bool contrail_freertos_is_started(void);

/* Of a task with a period in its notes, which it clears. */
void contrail_freertos_release(task_block *task, TickType_t due_tick);

/* ---- Stacks ---- */

void contrail_freertos_mark_stack(task_block *task);

#endif
