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

static void end_trace(Internal_errors_Source source, Internal_errors_t code)
{
    if (source != RTEMS_FATAL_SOURCE_EXIT || code != 0)
        contrail_fatal_error(code, source);
    if (!CONTRAIL_RTEMS_DUMP || contrail_rtems_has_finished)
        return;
    contrail_pause();
    stop_other_cpus();
    contrail_dump(rtems_putc);
}

/*
 * Once: not for the other extensions, or for a fault in the dump. Other CPUs wait, because their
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
    if (first == self)
        CONTRAIL_STORE(has_ended, true, RELAXED);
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
