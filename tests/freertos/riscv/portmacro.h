/* FreeRTOS has no SMP port that QEMU runs, so this is one for its generic RISC-V board. */
#ifndef PORTMACRO_H
#define PORTMACRO_H

#include <stdint.h>

typedef uint64_t StackType_t;
typedef long BaseType_t;
typedef unsigned long UBaseType_t;
typedef uint32_t TickType_t;

#define portMAX_DELAY UINT32_MAX
#define portSTACK_GROWTH (-1)
#define portBYTE_ALIGNMENT 16
#define portPOINTER_SIZE_TYPE uintptr_t
#define portCRITICAL_NESTING_IN_TCB 1
#define portTASK_FUNCTION_PROTO(function, parameter) void function(void *parameter)
#define portTASK_FUNCTION portTASK_FUNCTION_PROTO

BaseType_t port_core(void);
UBaseType_t port_mask(void);
void port_unmask(UBaseType_t status);
void port_yield(BaseType_t core);
void port_lock(unsigned which);
void port_unlock(unsigned which);

#define portGET_CORE_ID port_core
#define portSET_INTERRUPT_MASK port_mask
#define portCLEAR_INTERRUPT_MASK port_unmask
#define portSET_INTERRUPT_MASK_FROM_ISR port_mask
#define portCLEAR_INTERRUPT_MASK_FROM_ISR port_unmask
#define portDISABLE_INTERRUPTS() (void)port_mask()
#define portENABLE_INTERRUPTS() port_unmask(8)
#define portENTER_CRITICAL vTaskEnterCritical
#define portEXIT_CRITICAL vTaskExitCritical
#define portENTER_CRITICAL_FROM_ISR vTaskEnterCriticalFromISR
#define portEXIT_CRITICAL_FROM_ISR vTaskExitCriticalFromISR
#define portYIELD() port_yield(-1)
#define portYIELD_CORE port_yield
#define portYIELD_FROM_ISR(has_woken) (traceISR_EXIT(), (has_woken) ? portYIELD() : (void)0)
#define portGET_TASK_LOCK(...) port_lock(0)
#define portRELEASE_TASK_LOCK(...) port_unlock(0)
#define portGET_ISR_LOCK(...) port_lock(1)
#define portRELEASE_ISR_LOCK(...) port_unlock(1)

#endif
