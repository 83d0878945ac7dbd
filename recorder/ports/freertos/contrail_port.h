/* FreeRTOS: the processor's own port, with what the kernel knows. */
#ifndef CONTRAIL_FREERTOS_PORT_H
#define CONTRAIL_FREERTOS_PORT_H

#include <FreeRTOSConfig.h>

#ifndef CONTRAIL_FREERTOS_H
#error "FreeRTOSConfig.h must end with #include <contrail/freertos.h>"
#endif

#if CONTRAIL_FREERTOS_CORES > 1 && !defined(CONTRAIL_RING_COUNT)
#define CONTRAIL_RING_COUNT CONTRAIL_FREERTOS_CORES
#endif

#if defined(CONTRAIL_PROCESSOR_PORT)
#include CONTRAIL_PROCESSOR_PORT
#elif defined(__aarch64__)
#include "../aarch64/contrail_port.h"
#elif defined(__arm__) && __ARM_ARCH_PROFILE == 'M'
#include "../cortex-m/contrail_port.h"
#elif defined(__arm__)
#include "../cortex-a/contrail_port.h"
#elif defined(__riscv)
#include "../riscv/contrail_port.h"
#elif defined(__powerpc__)
#include "../powerpc/contrail_port.h"
#else
#error "define CONTRAIL_PROCESSOR_PORT as the path of this processor's contrail_port.h"
#endif

CONTRAIL_STATIC_ASSERT(CONTRAIL_RING_COUNT == CONTRAIL_FREERTOS_CORES,
                       "each of the kernel's cores needs a ring");

CONTRAIL_EXTERN uint32_t contrail_freertos_current_thread(void);
#undef CONTRAIL_CURRENT_THREAD
#define CONTRAIL_CURRENT_THREAD() contrail_freertos_current_thread()

#endif
