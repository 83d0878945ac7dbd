/*
 * What a kernel may report beyond contrail/scheduler.h. So that firmware pays only for those that
 * it uses, one of its files says CONTRAIL_DEFINE(name) for each. The `abilities` of its
 * configuration tell the host which it never fails to report. Interrupt handlers may call them all.
 */
#ifndef CONTRAIL_KERNEL_H
#define CONTRAIL_KERNEL_H

#include <contrail/scheduler.h>

/*
 * Each declares contrail_NAME(fields...). The event is weak because an unoptimised build refers to
 * it even if it is never recorded.
 */
#define CONTRAIL_KERNEL_EVENT(name, ...) CONTRAIL_KERNEL_EVENT_AS(name, #name, __VA_ARGS__)
#define CONTRAIL_KERNEL_EVENT_AS(name, text, ...)                                                  \
    CONTRAIL_EXTERN const struct contrail_event contrail_event_##name __attribute__((weak));       \
    CONTRAIL_SHARED_(name, contrail_##name, text, CONTRAIL_KIND_SYSTEM, 0, "", __VA_ARGS__)

/* ---- Threads ---- */

/* A thread that is not running stops being ready, until its next wake-up. */
CONTRAIL_KERNEL_EVENT(thread_suspend, CONTRAIL_U32(thread));
/* It begins again at its entry point, and none of its open calls will return. */
CONTRAIL_KERNEL_EVENT(thread_restart, CONTRAIL_U32(thread));
/* A mode of the thread's, which counts while it runs. */
CONTRAIL_KERNEL_EVENT(preemption_off, CONTRAIL_U32(thread));
CONTRAIL_KERNEL_EVENT(preemption_on, CONTRAIL_U32(thread));
/* Before the wake-up. The lock is 0 for a wait on no object. */
CONTRAIL_KERNEL_EVENT(wait_timeout, CONTRAIL_U32(thread), CONTRAIL_U32(lock));

/* ---- Time ---- */

/* In place of contrail_period_release(), for a release that was due `late_ns` ago. */
CONTRAIL_KERNEL_EVENT_AS(period_due, "period_release", CONTRAIL_U64(period_ns),
                         CONTRAIL_U32(thread), CONTRAIL_U32(late_ns));
/* The job is done. The thread waits for its next period, or would if it were not late. */
CONTRAIL_KERNEL_EVENT(period_wait, CONTRAIL_U32(thread));
CONTRAIL_KERNEL_EVENT(period_cancel, CONTRAIL_U32(thread));

/* The tick's interrupt began this long after it was due. Less than 1 us need not be reported. */
CONTRAIL_KERNEL_EVENT(clock_tick, CONTRAIL_U32(late_ns));
CONTRAIL_KERNEL_EVENT(date_set, CONTRAIL_U64(unix_ns));

/* ---- Locks and queues, which contrail_lock_name() names ---- */

/* Of a mutex, and only the outermost. No other thread may run between the deed and its event. */
CONTRAIL_KERNEL_EVENT(lock_take, CONTRAIL_U32(thread), CONTRAIL_U32(lock));
CONTRAIL_KERNEL_EVENT(lock_release, CONTRAIL_U32(thread), CONTRAIL_U32(lock));

/*
 * The depth is that afterwards, so it is 0 for a message that goes straight to a waiting thread.
 * `ahead` counts the messages that will leave before this one.
 */
CONTRAIL_KERNEL_EVENT(queue_send, CONTRAIL_U32(queue), CONTRAIL_U32(depth), CONTRAIL_U32(capacity),
                      CONTRAIL_U32(ahead));
CONTRAIL_KERNEL_EVENT(queue_receive, CONTRAIL_U32(queue), CONTRAIL_U32(depth),
                      CONTRAIL_U32(capacity));
/* Also when a queue is deleted with messages in it. */
CONTRAIL_KERNEL_EVENT(queue_flush, CONTRAIL_U32(queue), CONTRAIL_U32(capacity));
/* A send has failed for want of room, at once or after a wait. */
CONTRAIL_KERNEL_EVENT(queue_full, CONTRAIL_U32(queue), CONTRAIL_U32(capacity));

/* ---- The heap ---- */

/* After the allocation, with NULL if it failed, and before the free. */
CONTRAIL_KERNEL_EVENT(heap_allocate, CONTRAIL_POINTER(address), CONTRAIL_POINTER(caller),
                      CONTRAIL_U32(size));
CONTRAIL_KERNEL_EVENT(heap_free, CONTRAIL_POINTER(address));

/* ---- What the kernel has counted since it booted, which no loss can spoil ---- */

/* The most that has been used, from a fill pattern. contrail_thread_stack() is for samples. */
CONTRAIL_KERNEL_EVENT(stack_mark, CONTRAIL_U32(thread), CONTRAIL_U32(used), CONTRAIL_U32(size));
CONTRAIL_KERNEL_EVENT(interrupt_stack_mark, CONTRAIL_U32(cpu), CONTRAIL_U32(used),
                      CONTRAIL_U32(size));
CONTRAIL_KERNEL_EVENT(thread_totals, CONTRAIL_U64(cpu_ns), CONTRAIL_U32(thread));
/* Of finished jobs. A response counts from a release that may have been `max_late_ns` late. */
CONTRAIL_KERNEL_EVENT(period_totals, CONTRAIL_U64(period_ns), CONTRAIL_U64(max_response_ns),
                      CONTRAIL_U64(max_execution_ns), CONTRAIL_U32(thread), CONTRAIL_U32(count),
                      CONTRAIL_U32(missed), CONTRAIL_U32(max_late_ns));
CONTRAIL_KERNEL_EVENT(heap_totals, CONTRAIL_U64(used), CONTRAIL_U64(peak), CONTRAIL_U64(size),
                      CONTRAIL_U32(failures));

/* ---- The end ---- */

/* In place of contrail_fatal_error(). `pc` is where an exception was taken, or 0. */
CONTRAIL_KERNEL_EVENT_AS(named_fatal_error, "fatal_error", CONTRAIL_U64(code), CONTRAIL_U64(pc),
                         CONTRAIL_U32(source), CONTRAIL_STRING(source_name),
                         CONTRAIL_STRING(code_name));

#endif
