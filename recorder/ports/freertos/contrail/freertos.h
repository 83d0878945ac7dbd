/*
 * Traces FreeRTOS 10 and 11. Include it at the end of FreeRTOSConfig.h. See docs/freertos.md.
 * The kernel's types do not exist yet at that point, so the hooks pass untyped handles.
 */
#ifndef CONTRAIL_FREERTOS_H
#define CONTRAIL_FREERTOS_H

/* ---- Settings ---- */

/* Holds of mutexes, and timeouts. Waits are always recorded. */
#ifndef CONTRAIL_FREERTOS_LOCKS
#define CONTRAIL_FREERTOS_LOCKS 1
#endif

#ifndef CONTRAIL_FREERTOS_QUEUES
#define CONTRAIL_FREERTOS_QUEUES 0
#endif

#ifndef CONTRAIL_FREERTOS_HEAP
#define CONTRAIL_FREERTOS_HEAP 0
#endif

#ifndef CONTRAIL_FREERTOS_STACKS
#define CONTRAIL_FREERTOS_STACKS 0
#endif

/* The application's promise that every handler records its entry and its exit, the tick's too. */
#ifndef CONTRAIL_FREERTOS_ALL_INTERRUPTS
#define CONTRAIL_FREERTOS_ALL_INTERRUPTS 0
#endif

/* It gives each task a number, a word for the tracer's use, and a fill pattern on its stack. */
#undef configUSE_TRACE_FACILITY
#define configUSE_TRACE_FACILITY 1

#if CONTRAIL_FREERTOS_STACKS
#undef configRECORD_STACK_HIGH_ADDRESS
#define configRECORD_STACK_HIGH_ADDRESS 1
#endif

#ifdef configNUMBER_OF_CORES
#define CONTRAIL_FREERTOS_CORES configNUMBER_OF_CORES
#else
#define CONTRAIL_FREERTOS_CORES 1
#endif

#ifndef __ASSEMBLER__

#include <contrail/wire.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- For the application ---- */

struct contrail_config;

/*
 * In place of contrail_start(), before any task is created or any queue is named. It fills in the
 * system and the abilities. Returns false if it comes too late, if the counter is slower than
 * 16 kHz or than the tick, if it is faster than 4 GHz, or if contrail_start() would.
 */
bool contrail_freertos_start(struct contrail_config *config);

/* The calling task has left its loop around xTaskDelayUntil(), and no more jobs are due. */
void contrail_freertos_cancel_period(void);

/* In place of contrail_clock_set_frequency(). Returns false for one that the start would refuse. */
bool contrail_freertos_set_frequency(uint64_t frequency_hz);

/* Records each stack's high-water mark and the heap's peak, with the scheduler suspended. */
void contrail_freertos_report(void);

/* Ends the recording with such a report. contrail_stream_finish() or contrail_dump() follows. */
void contrail_freertos_finish(void);

/* The same for a fault handler, after which no task runs again. It takes no lock. */
void contrail_freertos_finish_from_fault(void);

/* ---- For the hooks ---- */

/* They read the kernel's structures as other types, which link-time optimisation must not see. */
#if __has_attribute(noipa)
#define CONTRAIL_HOOK_ __attribute__((noipa)) void
#else
#define CONTRAIL_HOOK_ __attribute__((noinline)) void
#endif

CONTRAIL_HOOK_ contrail_freertos_on_create(void *task, const char *idle_name);
CONTRAIL_HOOK_ contrail_freertos_on_delete(void *task);
CONTRAIL_HOOK_ contrail_freertos_on_suspend(void *task);
CONTRAIL_HOOK_ contrail_freertos_on_switch(void *task, const void *ready_lists);
CONTRAIL_HOOK_ contrail_freertos_on_priority(void *task, uint32_t priority);
CONTRAIL_HOOK_ contrail_freertos_on_wake(void *task, bool is_by_handler);
CONTRAIL_HOOK_ contrail_freertos_on_block(enum contrail_freertos_state state, const void *object);
CONTRAIL_HOOK_ contrail_freertos_on_tick(uint32_t tick_count, bool is_suspended);
CONTRAIL_HOOK_ contrail_freertos_on_tick_step(uint32_t tick_count);
CONTRAIL_HOOK_ contrail_freertos_on_sleep(void);
CONTRAIL_HOOK_ contrail_freertos_on_interrupt_entry(void);
CONTRAIL_HOOK_ contrail_freertos_on_interrupt_exit(void);
CONTRAIL_HOOK_ contrail_freertos_on_name(const void *queue, const char *name);
CONTRAIL_HOOK_ contrail_freertos_on_send(const void *queue, bool is_by_handler, bool is_to_front);
CONTRAIL_HOOK_ contrail_freertos_on_receive(const void *queue, bool is_by_handler);
CONTRAIL_HOOK_ contrail_freertos_on_queue_block(const void *queue,
                                                enum contrail_freertos_state state);
CONTRAIL_HOOK_ contrail_freertos_on_queue_delete(const void *queue);
CONTRAIL_HOOK_ contrail_freertos_on_full(const void *queue);
CONTRAIL_HOOK_ contrail_freertos_on_timeout(const void *queue);
CONTRAIL_HOOK_ contrail_freertos_on_allocate(const void *address, size_t size, const void *caller);
CONTRAIL_HOOK_ contrail_freertos_on_free(const void *address);
CONTRAIL_HOOK_ contrail_freertos_on_list(unsigned index, const void *list);

/* Never defined. CONTRAIL_IS_TO_FRONT_ finds it where the kernel has no parameter of this name. */
void xCopyPosition(void);

#ifdef __cplusplus
}
#endif

/*
 * No hook of FreeRTOS 10 sees a period that is missed or a queue that is reset, so calls from
 * outside the kernel go to the port first. The kernel's own files define this macro.
 */
#ifndef MPU_WRAPPERS_INCLUDED_FROM_API_FILE
#pragma redefine_extname xTaskDelayUntil contrail_freertos_delay_until
#pragma redefine_extname vTaskDelayUntil contrail_freertos_delay_until
#if CONTRAIL_FREERTOS_QUEUES
#pragma redefine_extname xQueueGenericReset contrail_freertos_reset_queue
#endif
#endif

/* Some hooks serve several of the kernel's functions. Those that share one differ in these. */
#define CONTRAIL_IS_IN_(function)                                                                  \
    (__extension__(sizeof __func__ == sizeof #function && __func__[5] == #function[5] &&           \
                   __func__[sizeof __func__ - 2] == #function[sizeof #function - 2]))

/* The port reads the kernel's private structures through their public stand-ins. */
#define CONTRAIL_MIRRORS_(type, member, stand_in, dummy)                                           \
    (void)sizeof(char[offsetof(type, member) == offsetof(stand_in, dummy) ? 1 : -1])

/* ---- Tasks ---- */

#define traceTASK_CREATE(task)                                                                     \
    do {                                                                                           \
        CONTRAIL_MIRRORS_(TCB_t, xStateListItem, StaticTask_t, xDummy3[0]);                        \
        CONTRAIL_MIRRORS_(TCB_t, uxPriority, StaticTask_t, uxDummy5);                              \
        CONTRAIL_MIRRORS_(TCB_t, pxStack, StaticTask_t, pxDummy6);                                 \
        CONTRAIL_MIRRORS_(TCB_t, pcTaskName, StaticTask_t, ucDummy7);                              \
        CONTRAIL_MIRRORS_(TCB_t, uxTCBNumber, StaticTask_t, uxDummy10[0]);                         \
        CONTRAIL_MIRRORS_(TCB_t, uxTaskNumber, StaticTask_t, uxDummy10[1]);                        \
        CONTRAIL_SHOW_LISTS_();                                                                    \
        contrail_freertos_on_create(task, configIDLE_TASK_NAME);                                   \
    } while (0)

#if CONTRAIL_FREERTOS_STACKS
#define CONTRAIL_SHOW_LISTS_()                                                                     \
    CONTRAIL_MIRRORS_(TCB_t, pxEndOfStack, StaticTask_t, pxDummy8);                                \
    contrail_freertos_on_list(0, pxReadyTasksLists);                                               \
    contrail_freertos_on_list(1, &xDelayedTaskList1);                                              \
    contrail_freertos_on_list(2, &xDelayedTaskList2);                                              \
    contrail_freertos_on_list(3, CONTRAIL_SUSPENDED_LIST_)
#else
#define CONTRAIL_SHOW_LISTS_() (void)0
#endif

#if defined(INCLUDE_vTaskSuspend) && INCLUDE_vTaskSuspend
#define CONTRAIL_SUSPENDED_LIST_ &xSuspendedTaskList
#else
#define CONTRAIL_SUSPENDED_LIST_ NULL
#endif

#define traceTASK_DELETE(task) contrail_freertos_on_delete(task)
#define traceTASK_SUSPEND(task) contrail_freertos_on_suspend(task)

/* Suspending a task makes the kernel choose another even before the scheduler has started. */
#define traceTASK_SWITCHED_IN()                                                                    \
    (xSchedulerRunning ? contrail_freertos_on_switch(pxCurrentTCB, pxReadyTasksLists) : (void)0)

/* FreeRTOS 10.0 has no hook for its first task, but calls this at the same point. */
#if defined(portCONFIGURE_TIMER_FOR_RUN_TIME_STATS) ||                                             \
    (defined(configGENERATE_RUN_TIME_STATS) && configGENERATE_RUN_TIME_STATS)
#define CONTRAIL_FREERTOS_LACKS_START_HOOK
#else
#define portCONFIGURE_TIMER_FOR_RUN_TIME_STATS() traceTASK_SWITCHED_IN()
#endif

/*
 * While the scheduler is suspended, a task that is woken reaches its ready list only later. So the
 * hooks of queues and notifications report wake-ups as they happen, and this one reports the rest.
 */
#define traceMOVED_TASK_TO_READY_STATE(task)                                                       \
    contrail_freertos_on_wake(task, CONTRAIL_IS_IN_(xTaskIncrementTick) ||                         \
                                        CONTRAIL_IS_IN_(xTaskResumeAll))
#define traceTASK_RESUME_FROM_ISR(task) contrail_freertos_on_wake(task, true)
#define traceTASK_NOTIFY_FROM_ISR(...)                                                             \
    (ucOriginalNotifyState == taskWAITING_NOTIFICATION ? contrail_freertos_on_wake(pxTCB, true)    \
                                                       : (void)0)
#define traceTASK_NOTIFY_GIVE_FROM_ISR traceTASK_NOTIFY_FROM_ISR

#define traceTASK_PRIORITY_INHERIT(task, priority) contrail_freertos_on_priority(task, priority)
#define traceTASK_PRIORITY_DISINHERIT traceTASK_PRIORITY_INHERIT

/* An inherited priority stays. From FreeRTOS 11 on, it gives way to a higher one. */
#if defined(configUSE_MUTEXES) && configUSE_MUTEXES
#define CONTRAIL_TAKES_PRIORITY_(task, priority)                                                   \
    ((task)->uxBasePriority == (task)->uxPriority ||                                               \
     (tskKERNEL_VERSION_MAJOR >= 11 && (priority) > (task)->uxPriority))
#else
#define CONTRAIL_TAKES_PRIORITY_(task, priority) 1
#endif
#define traceTASK_PRIORITY_SET(task, priority)                                                     \
    ((priority) != (task)->uxPriority && CONTRAIL_TAKES_PRIORITY_(task, priority)                  \
         ? contrail_freertos_on_priority(task, priority)                                           \
         : (void)0)

/* ---- Waits ---- */

#define CONTRAIL_BLOCK_(state, object) contrail_freertos_on_block(CONTRAIL_FREERTOS_##state, object)

#define traceTASK_DELAY() CONTRAIL_BLOCK_(DELAY, NULL)
#define traceTASK_DELAY_UNTIL(tick)                                                                \
    (CONTRAIL_IS_IN_(vTaskPlaceOnEventListRestricted) ? CONTRAIL_BLOCK_(TIMER, NULL)               \
                                                      : CONTRAIL_BLOCK_(PERIOD, NULL))
#define traceTASK_NOTIFY_TAKE_BLOCK(...) CONTRAIL_BLOCK_(NOTIFICATION, pxCurrentTCB)
#define traceTASK_NOTIFY_WAIT_BLOCK traceTASK_NOTIFY_TAKE_BLOCK
#define traceEVENT_GROUP_WAIT_BITS_BLOCK(group, ...) CONTRAIL_BLOCK_(EVENT_GROUP, group)
#define traceEVENT_GROUP_SYNC_BLOCK traceEVENT_GROUP_WAIT_BITS_BLOCK

/* ---- Time and interrupts ---- */

#define traceTASK_INCREMENT_TICK(count)                                                            \
    contrail_freertos_on_tick((uint32_t)(count), uxSchedulerSuspended != 0)
#define traceINCREASE_TICK_COUNT(count) contrail_freertos_on_tick_step((uint32_t)xTickCount)
#define traceLOW_POWER_IDLE_BEGIN() contrail_freertos_on_sleep()

#define traceISR_ENTER() contrail_freertos_on_interrupt_entry()
#define traceISR_EXIT() contrail_freertos_on_interrupt_exit()
#define traceISR_EXIT_TO_SCHEDULER() contrail_freertos_on_interrupt_exit()

/* ---- Queues, semaphores and mutexes ---- */

#define traceQUEUE_CREATE(queue)                                                                   \
    do {                                                                                           \
        CONTRAIL_MIRRORS_(Queue_t, xTasksWaitingToSend, StaticQueue_t, xDummy3[0]);                \
        CONTRAIL_MIRRORS_(Queue_t, xTasksWaitingToReceive, StaticQueue_t, xDummy3[1]);             \
        CONTRAIL_MIRRORS_(Queue_t, uxMessagesWaiting, StaticQueue_t, uxDummy4[0]);                 \
        CONTRAIL_MIRRORS_(Queue_t, uxLength, StaticQueue_t, uxDummy4[1]);                          \
        CONTRAIL_MIRRORS_(Queue_t, uxItemSize, StaticQueue_t, uxDummy4[2]);                        \
        CONTRAIL_MIRRORS_(Queue_t, cRxLock, StaticQueue_t, ucDummy5[0]);                           \
        CONTRAIL_MIRRORS_(Queue_t, cTxLock, StaticQueue_t, ucDummy5[1]);                           \
    } while (0)

#define CONTRAIL_IS_TO_FRONT_                                                                      \
    (CONTRAIL_FREERTOS_QUEUES &&                                                                   \
     __builtin_choose_expr(__builtin_types_compatible_p(__typeof__(xCopyPosition), void(void)),    \
                           queueSEND_TO_BACK, xCopyPosition) == queueSEND_TO_FRONT)

#define traceQUEUE_REGISTRY_ADD(queue, name) contrail_freertos_on_name(queue, name)
#define traceQUEUE_DELETE(queue) contrail_freertos_on_queue_delete(queue)

#define traceQUEUE_SEND(queue) contrail_freertos_on_send(queue, false, CONTRAIL_IS_TO_FRONT_)
#define traceQUEUE_SEND_FROM_ISR(queue)                                                            \
    contrail_freertos_on_send(queue, true, CONTRAIL_IS_TO_FRONT_)
#define traceQUEUE_RECEIVE(queue) contrail_freertos_on_receive(queue, false)
#define traceQUEUE_RECEIVE_FROM_ISR(queue) contrail_freertos_on_receive(queue, true)

#define traceBLOCKING_ON_QUEUE_SEND(queue)                                                         \
    contrail_freertos_on_queue_block(queue, CONTRAIL_FREERTOS_QUEUE_SEND)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue)                                                      \
    contrail_freertos_on_queue_block(queue, CONTRAIL_FREERTOS_QUEUE_RECEIVE)
#define traceBLOCKING_ON_QUEUE_PEEK traceBLOCKING_ON_QUEUE_RECEIVE

#if CONTRAIL_FREERTOS_LOCKS
#define traceQUEUE_RECEIVE_FAILED(queue)                                                           \
    (xEntryTimeSet ? contrail_freertos_on_timeout(queue) : (void)0)
#endif

#if CONTRAIL_FREERTOS_QUEUES
#define traceQUEUE_SEND_FAILED(queue) contrail_freertos_on_full(queue)
#define traceQUEUE_SEND_FROM_ISR_FAILED traceQUEUE_SEND_FAILED
#endif

/* ---- The heap ---- */

#if CONTRAIL_FREERTOS_HEAP
#define traceMALLOC(address, size)                                                                 \
    contrail_freertos_on_allocate(address, size, __builtin_return_address(0))
#define traceFREE(address, size) contrail_freertos_on_free(address)
#endif

#endif
#endif
