#include "vocab/events.h"

#include <stddef.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the fields are a list. */
#define ROW(id, name, trace, fields) [VOCAB_##id] = {name, VOCAB_##trace, {fields{0}}},
#define FIELD(id, name, type) {#name, VOCAB_TYPE_##type, VOCAB_REQUIRED},
#define OPTIONAL(id, name, type) {#name, VOCAB_TYPE_##type, VOCAB_OPTIONAL},
#define FOREIGN(id, name, type) {#name, VOCAB_TYPE_##type, VOCAB_FOREIGN},
#define THREAD(id, prefix) OPTIONAL(, prefix##comm, LABEL) FIELD(, prefix##tid, I32)

const struct vocab_row vocab_rows[VOCAB_EVENT_COUNT] = {
    VOCABULARY(ROW, FIELD, OPTIONAL, FOREIGN, THREAD)};

const char *const *vocab_type_labels(enum vocab_type type)
{
    static const char *const lock_kinds[] = {"mutex", "semaphore", "queue", "other", NULL};
    static const char *const scopes[] = {
        [GAP_ALL] = "all",
        [GAP_CPU] = "cpu",
        [GAP_EVENT] = "event",
        [GAP_FUNCTION] = "function",
        [GAP_THREADS] = "threads",
        [GAP_THREAD] = "thread",
        NULL,
    };
    static const char *const causes[] = {
        [GAP_UNKNOWN] = "unknown",
        [GAP_DAMAGE] = "damage",
        [GAP_MISSING] = "missing",
        [GAP_STOPPED] = "stopped",
        [GAP_PAUSED] = "paused",
        [GAP_FROZEN] = "frozen",
        [GAP_NOT_KEPT] = "not_kept",
        [GAP_DISABLED] = "disabled",
        [GAP_THREAD_RULE] = "thread_rule",
        [GAP_PRIORITY_WINDOW] = "priority_window",
        [GAP_PARTLY_TRACED] = "partly_traced",
        [GAP_CALL_FILTER] = "call_filter",
        NULL,
    };
    static const char *const end_reasons[] = {
        [END_FINISHED] = "finished", [END_INTERRUPTED] = "interrupted", [END_CUT] = "cut", NULL};
    switch (type) {
    case VOCAB_TYPE_LOCK_KIND:
        return lock_kinds;
    case VOCAB_TYPE_GAP_SCOPE:
        return scopes;
    case VOCAB_TYPE_GAP_CAUSE:
        return causes;
    case VOCAB_TYPE_END_REASON:
        return end_reasons;
    default:
        return NULL;
    }
}
