/* For every version of the kernel and both boards. Tests add settings on the command line. */
#ifndef FREERTOS_CONFIG_H
#define FREERTOS_CONFIG_H

#include "board_config.h"

#ifndef configUSE_PREEMPTION
#define configUSE_PREEMPTION 1
#endif
#ifndef configUSE_16_BIT_TICKS
#define configUSE_16_BIT_TICKS 0
#endif
#ifndef configUSE_IDLE_HOOK
#define configUSE_IDLE_HOOK 1
#endif
#define configUSE_TICK_HOOK 0
#define configTICK_RATE_HZ 1000
#define configMAX_PRIORITIES 8
#define configMAX_TASK_NAME_LEN 12
#define configMINIMAL_STACK_SIZE 256
#define configTOTAL_HEAP_SIZE (80 * 1024)
#define configUSE_MUTEXES 1
#define configUSE_COUNTING_SEMAPHORES 1
#define configQUEUE_REGISTRY_SIZE 12
#define configTIMER_TASK_PRIORITY 6
#define configTIMER_QUEUE_LENGTH 4
#define configTIMER_TASK_STACK_DEPTH 256

#define INCLUDE_vTaskDelay 1
#define INCLUDE_vTaskDelayUntil 1
#define INCLUDE_vTaskDelete 1
#define INCLUDE_vTaskSuspend 1
#define INCLUDE_vTaskPrioritySet 1
#define INCLUDE_uxTaskPriorityGet 1
#define INCLUDE_xTaskAbortDelay 1
#define INCLUDE_uxTaskGetStackHighWaterMark 1

_Noreturn void board_fail(const char *file, int line);
#ifndef NDEBUG
#define configASSERT(condition) ((condition) ? (void)0 : board_fail(__FILE__, __LINE__))
#endif

#ifndef TRACER
#define TRACER <contrail/freertos.h>
#endif
#include TRACER

#endif
