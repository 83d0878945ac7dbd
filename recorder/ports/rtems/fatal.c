/*
 * The end of the system. A fatal extension of our own would come after the BSP's, which resets the
 * board, so we step in as the kernel visits the first.
 */
#include "port.h"

#include <contrail/transport.h>

#include <rtems/bspIo.h>
#include <rtems/counter.h>
#include <rtems/score/smpimpl.h>
#include <rtems/score/userextimpl.h>

#ifndef CONTRAIL_RTEMS_DUMP
#define CONTRAIL_RTEMS_DUMP 1
#endif

#define SHUTDOWN_WAIT_NS 1000000

WRAP(_User_extensions_Fatal_visitor);

CONTRAIL_DEFINE(named_fatal_error);

bool contrail_rtems_has_finished;

RTEMS_INTERRUPT_LOCK_DEFINE(static, first_lock, "Contrail fatal")

/* They would print into the dump, or go on draining the rings under it. */
static void stop_other_cpus(void)
{
#ifdef RTEMS_SMP
    if (_System_state_Is_up(_System_state_Get()) && _SMP_Get_processor_maximum() > 1) {
        _SMP_Request_shutdown();
        rtems_counter_delay_nanoseconds(SHUTDOWN_WAIT_NS);
    }
#endif
}

/* Where the exception was taken, or 0 on an architecture whose frame we do not know. */
static uintptr_t pc_of(const CPU_Exception_frame *frame)
{
#if defined(ARM_MULTILIB_ARCH_V4)
    /* The frame has the return address, which is past the instruction. */
    bool is_abort = frame->vector == ARM_EXCEPTION_PREF_ABORT;
    return (uintptr_t)frame->register_pc - (frame->vector == ARM_EXCEPTION_DATA_ABORT         ? 8
                                            : is_abort || !(frame->register_cpsr & ARM_PSR_T) ? 4
                                                                                              : 2);
#elif defined(__arm__) || defined(__aarch64__)
    return (uintptr_t)frame->register_pc;
#elif defined(__sparc__) && !defined(__arch64__)
    return frame->pc;
#elif defined(__riscv)
    return frame->Interrupt_frame.mepc;
#elif defined(__PPC__)
    return frame->EXC_SRR0;
#elif defined(__i386__)
    return frame->eip;
#else
    (void)frame;
    return 0;
#endif
}

static void record_error(Internal_errors_Source source, Internal_errors_t code)
{
    bool has_frame = source == RTEMS_FATAL_SOURCE_EXCEPTION && code != 0;
    contrail_named_fatal_error(code, has_frame ? pc_of((const CPU_Exception_frame *)code) : 0,
                               source, rtems_fatal_source_text(source),
                               source == INTERNAL_ERROR_CORE ? rtems_internal_error_text(code)
                                                             : "");
}

static void end_trace(Internal_errors_Source source, Internal_errors_t code)
{
    if (source != RTEMS_FATAL_SOURCE_EXIT || code != 0)
        record_error(source, code);
    if (contrail_rtems_has_finished || !contrail_rtems_has_started())
        return;
    if (CONTRAIL_RTEMS_DUMP) {
        contrail_end_recording();
        stop_other_cpus();
    }
    contrail_rtems_report_totals();
}

/* Also after a fault in the totals, which a damaged kernel can cause, but not after its own. */
static void dump(void)
{
    static bool has_begun;
    if (!CONTRAIL_RTEMS_DUMP || contrail_rtems_has_finished || has_begun)
        return;
    has_begun = true;
    contrail_dump(rtems_putc);
}

/*
 * Once, and not again for the other extensions. Other CPUs wait, because their
 * extensions would print into the dump or reset the board under it.
 */
static void on_fatal(Internal_errors_Source source, Internal_errors_t code)
{
    static const Per_CPU_Control *first;
    static bool has_ended;
    const Per_CPU_Control *self = _Per_CPU_Get_snapshot();
    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&first_lock, &context);
    bool is_first = !first;
    if (is_first)
        first = self;
    rtems_interrupt_lock_release(&first_lock, &context);

    if (is_first)
        end_trace(source, code);
    if (first == self) {
        dump();
        CONTRAIL_STORE(has_ended, true, RELAXED);
    }
    while (!CONTRAIL_LOAD(has_ended, RELAXED))
        continue;
}

void __wrap__User_extensions_Fatal_visitor(Thread_Control *executing, void *argument,
                                           const User_extensions_Table *callouts)
{
    const User_extensions_Fatal_context *fatal = argument;
    on_fatal(fatal->source, fatal->error);
    __real__User_extensions_Fatal_visitor(executing, argument, callouts);
}
