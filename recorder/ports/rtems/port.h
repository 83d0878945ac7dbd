/* What the files of the RTEMS port share. */
#ifndef CONTRAIL_RTEMS_PORT_H
#define CONTRAIL_RTEMS_PORT_H

#include <contrail/kernel.h>
#include <contrail/rtems.h>

#include "../../core/core.h"

#include <rtems/rtems/ratemondata.h>
#include <rtems/score/threadimpl.h>

#include <sys/param.h>

/* Declares both ends of a function that link.flags redirects, with the kernel's own type. */
#define WRAP(function) __typeof__(function) __real_##function, __wrap_##function
/* The same for a function that applications may wrap too. Their wrapper then takes our place. */
#define WRAP_CALL(function) __typeof__(function) __real_##function, __wrap_##function RTEMS_WEAK

#ifndef CONTRAIL_RTEMS_PACKET_SIZE
#define CONTRAIL_RTEMS_PACKET_SIZE 4096
#endif

/* Of each CPU's ring: a power of two. */
#ifndef CONTRAIL_RTEMS_RING_SIZE
#define CONTRAIL_RTEMS_RING_SIZE 65536
#endif

#ifndef CONTRAIL_RTEMS_NAME_COUNT
#define CONTRAIL_RTEMS_NAME_COUNT 256
#endif

#ifndef CONTRAIL_RTEMS_STACK_MARKS
#define CONTRAIL_RTEMS_STACK_MARKS 1
#endif

/*
 * What we remember of a thread. It lies in the one word that every thread has to spare: the capture
 * engine's flags, of which only the lowest three are used.
 */
#define NOTES_CPU_SHIFT 3
struct __attribute__((may_alias)) thread_notes {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    int16_t priority;
    uint8_t stack_mark;
    uint8_t cpu_and_flags;
#else
    uint8_t cpu_and_flags; /* Where it last ran. */
    uint8_t stack_mark;    /* The deepest so far, in 256ths. 0 until it first leaves a CPU. */
    int16_t priority;
#endif
};

_Static_assert(CONTRAIL_RING_COUNT <= 256 >> NOTES_CPU_SHIFT, "a CPU's index must fit the notes");

static inline struct thread_notes *notes_of(Thread_Control *thread)
{
    return (struct thread_notes *)&thread->Capture.flags;
}

static inline bool is_running(const Thread_Control *thread)
{
#ifdef RTEMS_SMP
    return _Thread_Is_executing_on_a_processor(thread);
#else
    return _Thread_Is_executing(thread);
#endif
}

static inline Objects_Id first_id_of(const Objects_Information *objects)
{
    return _Objects_Get_minimum_id(objects->maximum_id);
}

/* What a call leaves for the calls that it makes. It is lost if another thread leaves its own. */
struct thread_hint {
    const Thread_Control *thread;
    const void *value;
};

void contrail_rtems_hint_set(struct thread_hint *hint, const void *value);
const void *contrail_rtems_hint_get(struct thread_hint *hint);
void contrail_rtems_hint_clear(struct thread_hint *hint);

static inline bool contrail_rtems_has_started(void)
{
    return contrail_recorder.anchor.version != 0;
}

/* Held around every call that fills a name slot. No other lock is taken under it. */
void contrail_rtems_lock_names(rtems_interrupt_lock_context *context);
void contrail_rtems_unlock_names(rtems_interrupt_lock_context *context);

void contrail_rtems_watch_threads(void);
void contrail_rtems_watch_interrupts(void);

/* ---- Time ---- */

/* Returns its frequency. */
uint32_t contrail_rtems_find_counter(void);
void contrail_rtems_start_clock(void);
void contrail_rtems_watch_ticks(uint64_t frequency_hz);

/* In a clock tick. Returns when its interrupt began, or the present if that was not seen. */
uint32_t contrail_rtems_enter_tick(void);

/* In a clock tick, the time since it was due; and the most that this has ever given. */
uint32_t contrail_rtems_ns_since_tick(void);
uint32_t contrail_rtems_max_ns_since_tick(void);

/* ---- Objects ---- */

/* Returns the id of the queue's object in the trace, having recorded its name if that is new. */
uint32_t contrail_rtems_identify(const Thread_queue_Queue *queue);

/* A mutex may be created with its creator as the holder. Other objects are passed over. */
void contrail_rtems_record_first_hold(const Objects_Control *created);

/* As a wait times out, with its queue locked. `waiters` may be NULL, or those of any object. */
void contrail_rtems_record_late_send(const Thread_queue_Queue *waiters);

/* The name to show for the next object that the thread creates. */
extern struct thread_hint contrail_rtems_next_name;

/* ---- Stacks and totals ---- */

void contrail_rtems_fill_stack(const Stack_Control *stack);
/* Once for each CPU, from a thread: the system boots on these stacks. Returns the CPU. */
uint32_t contrail_rtems_fill_interrupt_stack(void);

/* Of a thread that will never run again. */
void contrail_rtems_report_last_stack(const Thread_Control *thread);
void contrail_rtems_report_stack(Objects_Id id);
void contrail_rtems_report_interrupt_stacks(void);

/* The latter is for a thread that has ended. */
void contrail_rtems_report_periods(Objects_Id thread);
void contrail_rtems_report_last_periods(Objects_Id thread);

/* As a period is cancelled or deleted. */
void contrail_rtems_keep_totals(const Rate_monotonic_Control *period);
uint64_t contrail_rtems_period_ns(const Rate_monotonic_Control *period);

/* RTEMS's own count leaves out the requests that are too large to try. */
extern uint32_t contrail_rtems_failed_allocations;

/* Of all threads and CPUs. The totals include the stacks. */
void contrail_rtems_report_stacks(void);
void contrail_rtems_report_totals(void);

/* ---- Switches ---- */

/* Interrupts must be masked. */
void contrail_rtems_record_switch(Thread_Control *from, Thread_Control *to);

/* Records the switch to the calling thread, if it came to its CPU unannounced. */
void contrail_rtems_arrive(Thread_Control *executing);

/*
 * A UART's interrupts, and the task that each of them wakes, would make more events than they send.
 * So the task counts as idle, and the interrupt is left out.
 */
extern Thread_Control *contrail_rtems_hidden_thread;
void contrail_rtems_hide_this_interrupt(void);

/* Whether the trace has been ended on purpose, so that nothing is left to dump. */
extern bool contrail_rtems_has_finished;

int16_t contrail_rtems_classic_priority(const Thread_Control *thread, Priority_Control internal);

#endif
