/*
 * What a scheduler reports. The host turns it into the events that kernel analyses know.
 *
 * A thread is any 32-bit number that is unique among the living, with CONTRAIL_IDLE_THREAD for
 * each CPU's idle loop. A lower priority is more urgent: negate priorities that run the other way.
 * Interrupt handlers may call all of this.
 */
#ifndef CONTRAIL_SCHEDULER_H
#define CONTRAIL_SCHEDULER_H

#include <contrail/recorder.h>

/* These also fill the name slots, so calls to them must not overlap: hold the kernel's lock. */
CONTRAIL_EXTERN void contrail_thread_create(uint32_t thread, int16_t priority, const char *name);
/* For a thread that was there before the recorder, or that changes its name. */
CONTRAIL_EXTERN void contrail_thread_name(uint32_t thread, int16_t priority, const char *name);
CONTRAIL_EXTERN void contrail_thread_end(uint32_t thread);
CONTRAIL_EXTERN void contrail_lock_name(uint32_t lock, const char *name);
CONTRAIL_EXTERN void contrail_interrupt_name(uint32_t interrupt, const char *name);

/* Each of these declares contrail_NAME(fields...). */
#define CONTRAIL_SYSTEM_EVENT(name, ...)                                                           \
    CONTRAIL_SHARED_(name, contrail_##name, #name, CONTRAIL_KIND_SYSTEM, 0, "", __VA_ARGS__)

/* The state is an enum contrail_thread_state, or that of the system named at the start. */
CONTRAIL_SYSTEM_EVENT(thread_switch, CONTRAIL_U32(from), CONTRAIL_U32(to), CONTRAIL_U32(from_state),
                      CONTRAIL_I16(from_priority), CONTRAIL_I16(to_priority));

/* On the waker's CPU. `cpu` is where the thread is expected to run. */
CONTRAIL_SYSTEM_EVENT(thread_wake, CONTRAIL_U32(thread), CONTRAIL_I16(priority), CONTRAIL_U16(cpu));
CONTRAIL_SYSTEM_EVENT(thread_priority, CONTRAIL_U32(thread), CONTRAIL_I16(priority));
CONTRAIL_SYSTEM_EVENT(thread_migrate, CONTRAIL_U32(thread), CONTRAIL_U16(cpu));
CONTRAIL_SYSTEM_EVENT(thread_stack, CONTRAIL_U32(thread), CONTRAIL_U32(used), CONTRAIL_U32(size));

/*
 * Before the switch that blocks the thread; its wake-up ends the wait. The owner may be
 * CONTRAIL_NO_THREAD. The kind is an enum contrail_lock_kind.
 */
CONTRAIL_SYSTEM_EVENT(lock_wait, CONTRAIL_U32(thread), CONTRAIL_U32(lock), CONTRAIL_U32(owner),
                      CONTRAIL_U32(kind));

/* A periodic thread's job is released; it was not done by the end of its period. */
CONTRAIL_SYSTEM_EVENT(period_release, CONTRAIL_U64(period_ns), CONTRAIL_U32(thread));
CONTRAIL_SYSTEM_EVENT(period_miss, CONTRAIL_U32(thread));

CONTRAIL_SYSTEM_EVENT(interrupt_entry, CONTRAIL_U32(number));
CONTRAIL_SYSTEM_EVENT(interrupt_exit, CONTRAIL_U32(number));

/* `base` is what was added to the addresses in the object's file. */
CONTRAIL_SYSTEM_EVENT(object_load, CONTRAIL_U64(base), CONTRAIL_U64(size), CONTRAIL_STRING(path));
CONTRAIL_SYSTEM_EVENT(object_unload, CONTRAIL_U64(base));

CONTRAIL_SYSTEM_EVENT(fatal_error, CONTRAIL_U64(code), CONTRAIL_U32(source));

#endif
