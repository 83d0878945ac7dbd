/* The lives of tasks: switches, waits, wake-ups and priorities. The kernel's lock guards it all. */
#include "port.h"

CONTRAIL_DEFINE(thread_suspend);
#if !configUSE_PREEMPTION
CONTRAIL_DEFINE(preemption_off);
#endif

static task_block *running[CONTRAIL_FREERTOS_CORES];

#if CONTRAIL_FREERTOS_CORES > 1
static bool has_started;
#define CORE ((unsigned)portGET_CORE_ID())
#else
#define has_started (running[0] != NULL)
#define CORE 0u
#endif

task_block *contrail_freertos_current_task(void)
{
#if CONTRAIL_FREERTOS_CORES > 1
    return has_started ? (task_block *)xTaskGetCurrentTaskHandle() : NULL;
#else
    return running[0];
#endif
}

uint32_t contrail_freertos_current_thread(void)
{
    task_block *task = contrail_freertos_current_task();
    return task ? id_of(task) : CONTRAIL_NO_THREAD;
}

static bool is_idle(const task_block *task, const char *idle_name)
{
#if CONTRAIL_FREERTOS_CORES > 1
    (void)idle_name;
    return task->uxDummy24 & 1; /* taskATTRIBUTE_IS_IDLE */
#else
    /* The kernel has not always stored the idle task's handle by now. */
    for (size_t i = 0; i < configMAX_TASK_NAME_LEN - 1; i++) {
        if (task->ucDummy7[i] != (uint8_t)idle_name[i])
            return false;
        if (!idle_name[i])
            break;
    }
    return priority_of(task) == tskIDLE_PRIORITY && !has_started;
#endif
}

void contrail_freertos_on_create(void *handle, const char *idle_name)
{
    task_block *task = handle;
    if (is_idle(task, idle_name)) {
        *notes_of(task) = (struct task_notes){.state = STATE_IDLE};
        return;
    }
    *notes_of(task) = (struct task_notes){.state = CONTRAIL_FREERTOS_SUSPENDED};
    contrail_thread_create(id_of(task), priority_of(task), (const char *)task->ucDummy7);
#if !configUSE_PREEMPTION
    contrail_preemption_off(id_of(task));
#endif
}

void contrail_freertos_on_delete(void *handle)
{
    task_block *task = handle;
    if (notes_of(task)->state == STATE_IDLE)
        return;
#if CONTRAIL_FREERTOS_STACKS
    contrail_freertos_mark_stack(task);
#endif
    contrail_thread_end(id_of(task));
    /* Old kernels have already freed a task that is not running. */
    for (unsigned core = 0; core < CONTRAIL_FREERTOS_CORES; core++)
        if (running[core] == task)
            notes_of(task)->state = CONTRAIL_FREERTOS_DELETED;
}

/* A task that waits goes on waiting, until it is resumed. */
void contrail_freertos_on_suspend(void *handle)
{
    task_block *task = handle;
    if (notes_of(task)->state != CONTRAIL_FREERTOS_READY)
        return;
    notes_of(task)->state = CONTRAIL_FREERTOS_SUSPENDED;
    contrail_thread_suspend(id_of(task));
}

void contrail_freertos_on_block(enum contrail_freertos_state state, const void *object)
{
    task_block *task = contrail_freertos_current_task();
    if (!task)
        return;
    notes_of(task)->state = state;
    if (object)
        contrail_lock_wait(id_of(task), (uint32_t)(uintptr_t)object, CONTRAIL_NO_THREAD,
                           CONTRAIL_LOCK_OTHER);
}

/* The kernel also makes a ready task ready again, when its priority changes. */
void contrail_freertos_on_wake(void *handle, bool is_by_handler)
{
    task_block *task = handle;
    struct task_notes *notes = notes_of(task);
    if (notes->state == CONTRAIL_FREERTOS_READY || notes->state == STATE_IDLE || !has_started)
        return;
    if (notes->state == CONTRAIL_FREERTOS_PERIOD)
        contrail_freertos_release(task, listGET_LIST_ITEM_VALUE(state_item_of(task)));
    notes->state = CONTRAIL_FREERTOS_READY;
    contrail_thread_wake(id_of(task), priority_of(task),
                         (uint16_t)(CORE | (is_by_handler ? CONTRAIL_WOKEN_BY_HANDLER : 0)));
}

void contrail_freertos_on_priority(void *task, uint32_t priority)
{
    contrail_thread_priority(id_of(task), (int16_t)priority);
}

/* No task could run until now, so this is when the first jobs are released. */
static void wake_all(const List_t *ready_lists)
{
    for (const List_t *list = ready_lists; list < ready_lists + configMAX_PRIORITIES; list++)
        FOR_EACH_ITEM(item, list)
    contrail_freertos_on_wake(listGET_LIST_ITEM_OWNER(item), true);
}

/* Libraries can block a task through functions that have no hook. */
static uint32_t state_at_switch(task_block *task, const List_t *ready_lists)
{
    struct task_notes *notes = notes_of(task);
    if (notes->state == CONTRAIL_FREERTOS_READY &&
        listLIST_ITEM_CONTAINER(state_item_of(task)) != &ready_lists[priority_of(task)])
        notes->state = CONTRAIL_FREERTOS_OTHER;
    return notes->state == STATE_IDLE ? CONTRAIL_FREERTOS_READY : notes->state;
}

void contrail_freertos_on_switch(void *handle, const void *ready_lists)
{
    task_block *to = handle;
    task_block *from = running[CORE];
    /* A plain contrail_start() would leave the host to misread states and priorities. */
    if (to == from || !contrail_freertos_is_started())
        return;
    bool is_first = !has_started;
    running[CORE] = to;
#if CONTRAIL_FREERTOS_CORES > 1
    has_started = true;
#endif
    if (is_first)
        wake_all(ready_lists);
    uint32_t from_id = from ? id_of(from) : CONTRAIL_IDLE_THREAD;
    if (!from || from_id != id_of(to))
        contrail_thread_switch(from_id, id_of(to),
                               from ? state_at_switch(from, ready_lists) : CONTRAIL_FREERTOS_READY,
                               from ? priority_of(from) : (int16_t)0, priority_of(to));
}
