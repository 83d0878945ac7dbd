/* What the files of the RTEMS port share. */
#ifndef CONTRAIL_RTEMS_PORT_H
#define CONTRAIL_RTEMS_PORT_H

#include <contrail/rtems.h>
#include <contrail/scheduler.h>

#include <rtems/score/threadimpl.h>

#include <sys/param.h>

/* Declares both ends of a function that link.flags redirects, with the kernel's own type. */
#define WRAP(function) __typeof__(function) __real_##function, __wrap_##function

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

/* Held around every call that fills a name slot. No other lock is taken under it. */
void contrail_rtems_lock_names(rtems_interrupt_lock_context *context);
void contrail_rtems_unlock_names(rtems_interrupt_lock_context *context);

void contrail_rtems_watch_threads(void);
void contrail_rtems_watch_interrupts(void);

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
