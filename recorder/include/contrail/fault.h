/*
 * Records a fault of a Cortex-M or RISC-V processor, and ends the recording there. Include it in
 * the one file that has the fault handler. The fault may have cut into the writing of an event.
 */
#ifndef CONTRAIL_FAULT_H
#define CONTRAIL_FAULT_H

#include <contrail/kernel.h>

CONTRAIL_DEFINE(named_fatal_error);

/* Private: between these, the caller's events are the last of the recording. */
CONTRAIL_EXTERN contrail_port_key contrail_begin_last_events(void);
CONTRAIL_EXTERN void contrail_end_last_events(contrail_port_key key);

#if defined(__arm__) && __ARM_ARCH_PROFILE == 'M'

CONTRAIL_EVENT(fault_status,
               "pc={pc} lr={lr} xpsr={xpsr:#x} cfsr={cfsr:#x} hfsr={hfsr:#x} mmfar={mmfar:#x} "
               "bfar={bfar:#x}",
               CONTRAIL_POINTER(pc), CONTRAIL_POINTER(lr), CONTRAIL_U32(xpsr), CONTRAIL_U32(cfsr),
               CONTRAIL_U32(hfsr), CONTRAIL_U32(mmfar), CONTRAIL_U32(bfar));

#define CONTRAIL_FAULT_REGISTER(address) (CONTRAIL_IS_MAINLINE ? CONTRAIL_SYSTEM_WORD(address) : 0)
#define CONTRAIL_CFSR_STACKING_ERRORS 0x1010u

/* `frame` is what the processor pushed as it took the exception. */
static inline void contrail_record_fault(const uint32_t *frame)
{
    static const char *const names[] = {"",          "",         "NMI",        "HardFault",
                                        "MemManage", "BusFault", "UsageFault", "SecureFault"};
    static const uint32_t unknown[8] = {0};
    uint32_t exception = contrail_exception_number();
    uint32_t cfsr = CONTRAIL_FAULT_REGISTER(0xe000ed28);
    if (cfsr & CONTRAIL_CFSR_STACKING_ERRORS) /* Reading the frame would fault again. */
        frame = unknown;
    contrail_port_key key = contrail_begin_last_events();
    contrail_record_fault_status((const void *)frame[6], (const void *)frame[5], frame[7], cfsr,
                                 CONTRAIL_FAULT_REGISTER(0xe000ed2c),
                                 CONTRAIL_FAULT_REGISTER(0xe000ed34),
                                 CONTRAIL_FAULT_REGISTER(0xe000ed38));
    contrail_named_fatal_error(cfsr, frame[6], exception, exception < 8 ? names[exception] : "",
                               "");
    contrail_end_last_events(key);
}

/* Defines the handler `name`. It finds the frame, records the fault, and calls `then`. */
#define CONTRAIL_FAULT_HANDLER(name, then)                                                         \
    CONTRAIL_EXTERN void contrail_on_##name(const uint32_t *frame);                                \
    __attribute__((used)) void contrail_on_##name(const uint32_t *frame)                           \
    {                                                                                              \
        contrail_record_fault(frame);                                                              \
        (then)();                                                                                  \
        for (;;)                                                                                   \
            continue;                                                                              \
    }                                                                                              \
    CONTRAIL_EXTERN void name(void);                                                               \
    __attribute__((naked)) void name(void)                                                         \
    {                                                                                              \
        __asm__ volatile(".syntax unified\n\tmov r1, lr\n\tmov r0, sp\n\tlsls r1, r1, #29\n\t"     \
                         "bpl 1f\n\tmrs r0, psp\n1:\tbl contrail_on_" #name);                      \
    }

#elif defined(__riscv)

CONTRAIL_EVENT(fault_status, "mepc={mepc} mcause={mcause:#x} mtval={mtval:#x} mstatus={mstatus:#x}",
               CONTRAIL_POINTER(mepc), CONTRAIL_U64(mcause), CONTRAIL_U64(mtval),
               CONTRAIL_U64(mstatus));

/* For a trap handler in machine mode. */
static inline void contrail_record_fault(void)
{
    static const char *const names[] = {
        "misaligned fetch", "fetch fault", "illegal instruction", "breakpoint",
        "misaligned load",  "load fault",  "misaligned store",    "store fault"};
    uintptr_t pc, cause, value, status;
    __asm__ volatile("csrr %0, mepc\n\tcsrr %1, mcause\n\tcsrr %2, mtval\n\tcsrr %3, mstatus"
                     : "=r"(pc), "=r"(cause), "=r"(value), "=r"(status));
    contrail_port_key key = contrail_begin_last_events();
    contrail_record_fault_status((const void *)pc, cause, value, status);
    contrail_named_fatal_error(cause, pc, 0, "trap", cause < 8 ? names[cause] : "");
    contrail_end_last_events(key);
}

#else
#error "contrail/fault.h is for Cortex-M and RISC-V; see contrail_fatal_error() for others"
#endif

#endif
