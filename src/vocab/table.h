/*
 * The vocabulary: the events that importers write and the analysis reads. They are LTTng's wherever
 * LTTng has them, so that its viewers work. An event's class, its inline writer (writer.h)
 * and its binding (binding.h) are all made from its row.
 *
 *   EVENT(ID, "name", trace, fields)
 *
 *   FIELD(ID, name, type)      A class without this field is not this event.
 *   OPTIONAL(ID, name, type)   We write it, and another tracer may not.
 *   FOREIGN(ID, name, type)    Another tracer may write it, and we do not.
 *   THREAD(ID, prefix)         An optional `comm` and a `tid`: ID_COMM and ID_TID.
 *
 * A row that repeats an earlier row's name is another layout to write. It is read as the earlier.
 * A row with no name is a layout for a target's own events, which are named when they are declared.
 */
#ifndef CONTRAIL_VOCAB_TABLE_H
#define CONTRAIL_VOCAB_TABLE_H

/* clang-format off */
#define VOCABULARY(EVENT, FIELD, OPTIONAL, FOREIGN, THREAD)                                        \
    /* ---- Threads ---- */                                                                        \
    EVENT(SWITCH, "sched_switch", KERNEL,                                                          \
        THREAD(SWITCH_PREV, prev_)                                                                 \
        OPTIONAL(SWITCH_PREV_PRIO, prev_prio, I16)                                                 \
        FIELD(SWITCH_PREV_STATE, prev_state, U8)                                                   \
        THREAD(SWITCH_NEXT, next_)                                                                 \
        OPTIONAL(SWITCH_NEXT_PRIO, next_prio, I16)                                                 \
        OPTIONAL(SWITCH_PREV_REASON, prev_reason, WAIT_REASON))                                    \
    /* Viewers insist on priorities. These are 0, and env says that they are unknown. */           \
    EVENT(BARE_SWITCH, "sched_switch", KERNEL,                                                     \
        THREAD(BARE_SWITCH_PREV, prev_)                                                            \
        FIELD(BARE_SWITCH_PREV_PRIO, prev_prio, U8)                                                \
        FIELD(BARE_SWITCH_PREV_STATE, prev_state, U8)                                              \
        THREAD(BARE_SWITCH_NEXT, next_)                                                            \
        FIELD(BARE_SWITCH_NEXT_PRIO, next_prio, U8))                                               \
    /* In the thread or interrupt that caused it. */                                               \
    EVENT(WAKING, "sched_waking", KERNEL,                                                          \
        THREAD(WAKING, )                                                                           \
        OPTIONAL(WAKING_PRIO, prio, I16)                                                           \
        OPTIONAL(WAKING_TARGET_CPU, target_cpu, I32)                                               \
        FOREIGN(WAKING_BY_HANDLER, by_handler, U8))                                                \
    /* With `by_handler` the running thread is not the cause, even if no handler is seen. */       \
    EVENT(HANDLER_WAKING, "sched_waking", KERNEL,                                                  \
        THREAD(HANDLER_WAKING, )                                                                   \
        FIELD(HANDLER_WAKING_PRIO, prio, I16)                                                      \
        FIELD(HANDLER_WAKING_TARGET_CPU, target_cpu, I32)                                          \
        FIELD(HANDLER_WAKING_BY_HANDLER, by_handler, U8))                                          \
    /* A thread that is not running stops being ready, until its next wake-up. */                  \
    EVENT(SUSPEND, "thread_suspend", KERNEL,                                                       \
        THREAD(SUSPEND, ))                                                                         \
    /* It begins again, and its open calls never return. */                                        \
    EVENT(RESTART, "thread_restart", KERNEL,                                                       \
        THREAD(RESTART, ))                                                                         \
    /* A mode of the thread's, which counts while it runs. */                                      \
    EVENT(PREEMPTION_OFF, "preemption_off", KERNEL,                                                \
        THREAD(PREEMPTION_OFF, ))                                                                  \
    EVENT(PREEMPTION_ON, "preemption_on", KERNEL,                                                  \
        THREAD(PREEMPTION_ON, ))                                                                   \
    EVENT(PRIORITY, "sched_pi_setprio", KERNEL,                                                    \
        THREAD(PRIORITY, )                                                                         \
        FIELD(PRIORITY_NEWPRIO, newprio, I16))                                                     \
    EVENT(MIGRATION, "sched_migrate_task", KERNEL,                                                 \
        THREAD(MIGRATION, )                                                                        \
        FIELD(MIGRATION_DEST_CPU, dest_cpu, I32))                                                  \
    /* `vtids` has the child's id in each PID namespace. The last is that of `child_ns_inum`. */   \
    EVENT(FORK, "sched_process_fork", KERNEL,                                                      \
        OPTIONAL(FORK_PARENT_COMM, parent_comm, LABEL)                                             \
        OPTIONAL(FORK_PARENT_TID, parent_tid, I32)                                                 \
        THREAD(FORK_CHILD, child_)                                                                 \
        FOREIGN(FORK_VTIDS, vtids, ARRAY)                                                          \
        FOREIGN(FORK_CHILD_NS_INUM, child_ns_inum, U32))                                           \
    EVENT(FREE, "sched_process_free", KERNEL,                                                      \
        THREAD(FREE, ))                                                                            \
    EVENT(RENAME, "thread_rename", KERNEL,                                                         \
        THREAD(RENAME, ))                                                                          \
    /* A thread that was there already. Before LTTng 2.12 it comes once for each namespace. */     \
    EVENT(STATE_DUMP, "lttng_statedump_process_state", KERNEL,                                     \
        FIELD(STATE_DUMP_NAME, name, LABEL)                                                        \
        FIELD(STATE_DUMP_TID, tid, I32)                                                            \
        OPTIONAL(STATE_DUMP_PID, pid, I32)                                                         \
        OPTIONAL(STATE_DUMP_PPID, ppid, I32)                                                       \
        OPTIONAL(STATE_DUMP_STATUS, status, I32)                                                   \
        FOREIGN(STATE_DUMP_VTID, vtid, I32)                                                        \
        FOREIGN(STATE_DUMP_NS_LEVEL, ns_level, I32)                                                \
        FOREIGN(STATE_DUMP_NS_INUM, ns_inum, U32))                                                 \
    /* A thread's id in one of its PID namespaces. Level 0 is the host's. */                       \
    EVENT(PID_NAMESPACE, "lttng_statedump_process_pid_ns", KERNEL,                                 \
        FIELD(PID_NAMESPACE_TID, tid, I32)                                                         \
        FIELD(PID_NAMESPACE_VTID, vtid, I32)                                                       \
        OPTIONAL(PID_NAMESPACE_VPID, vpid, I32)                                                    \
        OPTIONAL(PID_NAMESPACE_NS_LEVEL, ns_level, I32)                                            \
        OPTIONAL(PID_NAMESPACE_NS_INUM, ns_inum, U32))                                             \
                                                                                                   \
    /* ---- Interrupts and system calls ---- */                                                    \
    EVENT(IRQ_ENTRY, "irq_handler_entry", KERNEL,                                                  \
        FIELD(IRQ_ENTRY_IRQ, irq, I32)                                                             \
        OPTIONAL(IRQ_ENTRY_NAME, name, LABEL))                                                     \
    EVENT(IRQ_EXIT, "irq_handler_exit", KERNEL,                                                    \
        FIELD(IRQ_EXIT_IRQ, irq, I32)                                                              \
        OPTIONAL(IRQ_EXIT_RET, ret, U8))                                                           \
    /* Inside the tick's interrupt, which began so late. Less than 1 us has no event. */           \
    EVENT(CLOCK_TICK, "clock_tick", KERNEL,                                                        \
        FIELD(CLOCK_TICK_LATE_NS, late_ns, U64))                                                   \
    EVENT(SOFTIRQ_ENTRY, "irq_softirq_entry", KERNEL,                                              \
        FIELD(SOFTIRQ_ENTRY_VEC, vec, U32))                                                        \
    EVENT(SOFTIRQ_EXIT, "irq_softirq_exit", KERNEL,                                                \
        FIELD(SOFTIRQ_EXIT_VEC, vec, U32))                                                         \
    EVENT(SYSCALL_ENTRY, "syscall_entry_unknown", KERNEL, )                                        \
    EVENT(SYSCALL_EXIT, "syscall_exit_unknown", KERNEL, )                                          \
                                                                                                   \
    /* ---- Locks, periods and stacks ---- */                                                      \
    /* The thread is about to block on this object. */                                             \
    EVENT(LOCK_WAIT, "lock_wait", KERNEL,                                                          \
        THREAD(LOCK_WAIT, )                                                                        \
        FIELD(LOCK_WAIT_LOCK, lock, HEX32)                                                         \
        OPTIONAL(LOCK_WAIT_LOCK_NAME, lock_name, LABEL)                                            \
        OPTIONAL(LOCK_WAIT_KIND, kind, LOCK_KIND)                                                  \
        THREAD(LOCK_WAIT_OWNER, owner_))                                                           \
    /* The thread calls to take a mutex, and may have to wait. The call ends with its take. */     \
    EVENT(LOCK_REQUEST, "lock_request", KERNEL,                                                    \
        THREAD(LOCK_REQUEST, )                                                                     \
        FIELD(LOCK_REQUEST_LOCK, lock, HEX32))                                                     \
    /* Of a mutex, and only the outermost. After a wait it is held from the wake-up. */            \
    EVENT(LOCK_TAKE, "lock_take", KERNEL,                                                          \
        THREAD(LOCK_TAKE, )                                                                        \
        FIELD(LOCK_TAKE_LOCK, lock, HEX32)                                                         \
        OPTIONAL(LOCK_TAKE_LOCK_NAME, lock_name, LABEL)                                            \
        FOREIGN(LOCK_TAKE_STATUS, status, I32))                                                    \
    EVENT(LOCK_RELEASE, "lock_release", KERNEL,                                                    \
        THREAD(LOCK_RELEASE, )                                                                     \
        FIELD(LOCK_RELEASE_LOCK, lock, HEX32)                                                      \
        OPTIONAL(LOCK_RELEASE_LOCK_NAME, lock_name, LABEL)                                         \
        FOREIGN(LOCK_RELEASE_STATUS, status, I32))                                                 \
    /* Before the wake-up. The lock is 0 for a wait on no object. */                               \
    EVENT(WAIT_TIMEOUT, "wait_timeout", KERNEL,                                                    \
        THREAD(WAIT_TIMEOUT, )                                                                     \
        FIELD(WAIT_TIMEOUT_LOCK, lock, HEX32)                                                      \
        OPTIONAL(WAIT_TIMEOUT_LOCK_NAME, lock_name, LABEL))                                        \
    EVENT(OBJECT_NAME, "object_name", KERNEL,                                                      \
        FIELD(OBJECT_NAME_ID, id, HEX32)                                                           \
        FIELD(OBJECT_NAME_NAME, name, LABEL))                                                      \
    /* The release was due `late_ns` before the event. */                                          \
    EVENT(PERIOD_RELEASE, "period_release", KERNEL,                                                \
        THREAD(PERIOD_RELEASE, )                                                                   \
        FIELD(PERIOD_RELEASE_PERIOD_NS, period_ns, U64)                                            \
        OPTIONAL(PERIOD_RELEASE_LATE_NS, late_ns, U64))                                            \
    /* From a target that does not say when it was due. */                                         \
    EVENT(BARE_RELEASE, "period_release", KERNEL,                                                  \
        THREAD(BARE_RELEASE, )                                                                     \
        FIELD(BARE_RELEASE_PERIOD_NS, period_ns, U64))                                             \
    /* The job is done. The thread waits for its next period, or would if it were not late. */     \
    EVENT(PERIOD_WAIT, "period_wait", KERNEL,                                                      \
        THREAD(PERIOD_WAIT, ))                                                                     \
    EVENT(PERIOD_MISS, "period_miss", KERNEL,                                                      \
        THREAD(PERIOD_MISS, ))                                                                     \
    EVENT(PERIOD_CANCEL, "period_cancel", KERNEL,                                                  \
        THREAD(PERIOD_CANCEL, ))                                                                   \
    /* With `high_water` it is the most that the thread has ever used, and otherwise a sample. */  \
    EVENT(STACK_USE, "stack_use", KERNEL,                                                          \
        THREAD(STACK_USE, )                                                                        \
        FIELD(STACK_USE_USED, used, U32)                                                           \
        FIELD(STACK_USE_SIZE, size, U32)                                                           \
        OPTIONAL(STACK_USE_HIGH_WATER, high_water, U8))                                            \
    /* From a target that does not say which it is. */                                             \
    EVENT(BARE_STACK_USE, "stack_use", KERNEL,                                                     \
        THREAD(BARE_STACK_USE, )                                                                   \
        FIELD(BARE_STACK_USE_USED, used, U32)                                                      \
        FIELD(BARE_STACK_USE_SIZE, size, U32))                                                     \
    /* Of the interrupt stack of `cpu`, or else of this CPU. The thread reports it. */             \
    EVENT(IRQ_STACK_USE, "interrupt_stack_use", KERNEL,                                            \
        OPTIONAL(IRQ_STACK_USE_COMM, comm, LABEL)                                                  \
        OPTIONAL(IRQ_STACK_USE_TID, tid, I32)                                                      \
        FIELD(IRQ_STACK_USE_USED, used, U32)                                                       \
        FIELD(IRQ_STACK_USE_SIZE, size, U32)                                                       \
        OPTIONAL(IRQ_STACK_USE_CPU, cpu, U32))                                                     \
    /* The free bytes of the thread that this CPU's next switch takes out. */                      \
    EVENT(STACK_ROOM, "THREAD_STACK_CURRENT", KERNEL,                                              \
        OPTIONAL(STACK_ROOM_DATA, data, WORD))                                                     \
    /* `pc` is where an exception was taken, or 0, and `at` names that code. */                    \
    EVENT(FATAL_ERROR, "fatal_error", KERNEL,                                                      \
        FIELD(FATAL_ERROR_SOURCE, source, U32)                                                     \
        FIELD(FATAL_ERROR_CODE, code, HEX64)                                                       \
        OPTIONAL(FATAL_ERROR_SOURCE_NAME, source_name, TEXT)                                       \
        OPTIONAL(FATAL_ERROR_CODE_NAME, code_name, TEXT)                                           \
        OPTIONAL(FATAL_ERROR_PC, pc, WORD)                                                         \
        OPTIONAL(FATAL_ERROR_AT, at, CODE_IF_KNOWN))                                               \
    EVENT(BARE_FATAL_ERROR, "fatal_error", KERNEL,                                                 \
        FIELD(BARE_FATAL_ERROR_SOURCE, source, U32)                                                \
        FIELD(BARE_FATAL_ERROR_CODE, code, HEX64))                                                 \
    EVENT(DATE_SET, "date_set", KERNEL,                                                            \
        FIELD(DATE_SET_UNIX_NS, unix_ns, U64))                                                     \
                                                                                                   \
    /* ---- Queues and the heap ---- */                                                            \
    /* Depths are those afterwards. A message with depth 0 went straight to a waiting thread. */   \
    EVENT(QUEUE_SEND, "queue_send", KERNEL,                                                        \
        FIELD(QUEUE_SEND_QUEUE, queue, HEX32)                                                      \
        OPTIONAL(QUEUE_SEND_QUEUE_NAME, queue_name, LABEL)                                         \
        FIELD(QUEUE_SEND_DEPTH, depth, U32)                                                        \
        FIELD(QUEUE_SEND_CAPACITY, capacity, U32)                                                  \
        OPTIONAL(QUEUE_SEND_AHEAD, ahead, U32))                                                    \
    EVENT(QUEUE_RECEIVE, "queue_receive", KERNEL,                                                  \
        FIELD(QUEUE_RECEIVE_QUEUE, queue, HEX32)                                                   \
        OPTIONAL(QUEUE_RECEIVE_QUEUE_NAME, queue_name, LABEL)                                      \
        FIELD(QUEUE_RECEIVE_DEPTH, depth, U32)                                                     \
        FIELD(QUEUE_RECEIVE_CAPACITY, capacity, U32))                                              \
    EVENT(QUEUE_FLUSH, "queue_flush", KERNEL,                                                      \
        FIELD(QUEUE_FLUSH_QUEUE, queue, HEX32)                                                     \
        OPTIONAL(QUEUE_FLUSH_QUEUE_NAME, queue_name, LABEL)                                        \
        FIELD(QUEUE_FLUSH_DEPTH, depth, U32)                                                       \
        FIELD(QUEUE_FLUSH_CAPACITY, capacity, U32))                                                \
    /* A send has failed. */                                                                       \
    EVENT(QUEUE_FULL, "queue_full", KERNEL,                                                        \
        FIELD(QUEUE_FULL_QUEUE, queue, HEX32)                                                      \
        OPTIONAL(QUEUE_FULL_QUEUE_NAME, queue_name, LABEL)                                         \
        FIELD(QUEUE_FULL_DEPTH, depth, U32)                                                        \
        FIELD(QUEUE_FULL_CAPACITY, capacity, U32))                                                 \
    /* The address is 0 if it failed. `code` names the caller. */                                  \
    EVENT(HEAP_ALLOCATE, "heap_allocate", KERNEL,                                                  \
        FIELD(HEAP_ALLOCATE_ADDRESS, address, WORD)                                                \
        FIELD(HEAP_ALLOCATE_SIZE, size, U64)                                                       \
        OPTIONAL(HEAP_ALLOCATE_CALLER, caller, WORD)                                               \
        OPTIONAL(HEAP_ALLOCATE_CODE, code, CODE_IF_KNOWN)                                          \
        FOREIGN(HEAP_ALLOCATE_COUNT, nmemb, U64)                                                   \
        FOREIGN(HEAP_ALLOCATE_REPLACED, in_ptr, WORD)                                              \
        FOREIGN(HEAP_ALLOCATE_STATUS, result, I32))                                                \
    EVENT(HEAP_FREE, "heap_free", KERNEL,                                                          \
        FIELD(HEAP_FREE_ADDRESS, address, WORD))                                                   \
                                                                                                   \
    /* ---- What the kernel has counted since it booted, whatever the trace lacks ---- */          \
    EVENT(THREAD_TOTALS, "thread_totals", KERNEL,                                                  \
        THREAD(THREAD_TOTALS, )                                                                    \
        FIELD(THREAD_TOTALS_CPU_NS, cpu_ns, U64))                                                  \
    /* Of finished jobs. A response counts from a release that was up to `max_late_ns` late. */    \
    EVENT(PERIOD_TOTALS, "period_totals", KERNEL,                                                  \
        THREAD(PERIOD_TOTALS, )                                                                    \
        FIELD(PERIOD_TOTALS_PERIOD_NS, period_ns, U64)                                             \
        FIELD(PERIOD_TOTALS_COUNT, count, U32)                                                     \
        FIELD(PERIOD_TOTALS_MISSED, missed, U32)                                                   \
        FIELD(PERIOD_TOTALS_MAX_RESPONSE_NS, max_response_ns, U64)                                 \
        FIELD(PERIOD_TOTALS_MAX_EXECUTION_NS, max_execution_ns, U64)                               \
        FIELD(PERIOD_TOTALS_MAX_LATE_NS, max_late_ns, U64))                                        \
    EVENT(HEAP_TOTALS, "heap_totals", KERNEL,                                                      \
        FIELD(HEAP_TOTALS_USED, used, U64)                                                         \
        FIELD(HEAP_TOTALS_PEAK, peak, U64)                                                         \
        FIELD(HEAP_TOTALS_SIZE, size, U64)                                                         \
        FIELD(HEAP_TOTALS_FAILURES, failures, U32))                                                \
                                                                                                   \
    /* ---- Calls and code ---- */                                                                 \
    /* `code` names the function. Where a context `name` does, that is bound in its place. */      \
    EVENT(FUNCTION_ENTRY, "lttng_ust_cyg_profile:func_entry", UST,                                 \
        FIELD(FUNCTION_ENTRY_ADDR, addr, WORD)                                                     \
        OPTIONAL(FUNCTION_ENTRY_CODE, code, CODE_IF_KNOWN))                                        \
    EVENT(FUNCTION_EXIT, "lttng_ust_cyg_profile:func_exit", UST,                                   \
        OPTIONAL(FUNCTION_EXIT_ADDR, addr, WORD)                                                   \
        OPTIONAL(FUNCTION_EXIT_CODE, code, CODE_IF_KNOWN))                                         \
    EVENT(OBJECT_LOAD, "lttng_ust_lib:load", UST,                                                  \
        OPTIONAL(OBJECT_LOAD_BADDR, baddr, HEX64)                                                  \
        OPTIONAL(OBJECT_LOAD_MEMSZ, memsz, U64)                                                    \
        OPTIONAL(OBJECT_LOAD_PATH, path, TEXT)                                                     \
        OPTIONAL(OBJECT_LOAD_HAS_BUILD_ID, has_build_id, U8)                                       \
        OPTIONAL(OBJECT_LOAD_HAS_DEBUG_LINK, has_debug_link, U8))                                  \
    EVENT(OBJECT_UNLOAD, "lttng_ust_lib:unload", UST,                                              \
        OPTIONAL(OBJECT_UNLOAD_BADDR, baddr, HEX64))                                               \
    /* What a tracer says of itself, which is none of the application's events. */                 \
    EVENT(TRACER_NOTE, "lttng_ust_statedump:start", UST, )                                         \
                                                                                                   \
    /* ---- What the trace did not see ---- */                                                     \
    /* Opens a gap, or with `recorded` closes the one of the same scope, cause, name and tid. */   \
    EVENT(COVERAGE, "COVERAGE", KERNEL,                                                            \
        FIELD(COVERAGE_RECORDED, recorded, U8)                                                     \
        FIELD(COVERAGE_SCOPE, scope, GAP_SCOPE)                                                    \
        FIELD(COVERAGE_CAUSE, cause, GAP_CAUSE)                                                    \
        FIELD(COVERAGE_NAME, name, TEXT)                                                           \
        FIELD(COVERAGE_TID, tid, I32))                                                             \
    /* At the last time that the source vouches for on this CPU. */                                \
    EVENT(RECORDING_END, "RECORDING_END", KERNEL,                                                  \
        FIELD(RECORDING_END_REASON, reason, END_REASON))                                           \
    /* The times of this CPU's events from here on, for so long, are a best guess. */              \
    EVENT(UNRELIABLE_TIME, "UNRELIABLE_TIME", KERNEL,                                              \
        FIELD(UNRELIABLE_TIME_DURATION_NS, duration_ns, U64))                                      \
    /* Follows a loss that no other event does. Trace Compass would not show it otherwise. */      \
    EVENT(LOSS, VOCAB_LOSS_NAME, KERNEL,                                                           \
        FIELD(LOSS_COUNT, count, U64))                                                             \
    EVENT(UST_LOSS, VOCAB_LOSS_NAME, UST,                                                          \
        FIELD(UST_LOSS_COUNT, count, U64))                                                         \
                                                                                                   \
    /* ---- A target's own events ---- */                                                          \
    /* Any class with VOCAB_COUNTER_URI. */                                                        \
    EVENT(COUNTER, NULL, KERNEL,                                                                   \
        FIELD(COUNTER_VALUE, value, U64))                                                          \
    EVENT(DATA, NULL, KERNEL,                                                                      \
        FIELD(DATA_DATA, data, WORD))                                                              \
    EVENT(CODE, NULL, KERNEL,                                                                      \
        FIELD(CODE_CODE, code, CODE))
/* clang-format on */

#endif
