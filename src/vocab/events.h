/* The ids of the vocabulary's events and fields (table.h), and the values of its enumerations. */
#ifndef CONTRAIL_VOCAB_EVENTS_H
#define CONTRAIL_VOCAB_EVENTS_H

#include "vocab/table.h"

#include <stdbool.h>

#define VOCAB_COUNTER_URI "contrail:counter"
#define VOCAB_LOSS_NAME "EVENTS_LOST"

/* For a use of the table that has no need of some kind of entry. */
#define VOCAB_SKIP(...)

/* VOCAB_SWITCH, VOCAB_WAKING, ... */
#define VOCAB_EVENT_ID(id, ...) VOCAB_##id,
enum vocab_event {
    VOCAB_OTHER, /* Not of the vocabulary. */
    VOCABULARY(VOCAB_EVENT_ID, , , , ) VOCAB_EVENT_COUNT
};

/* SWITCH_PREV_COMM, SWITCH_PREV_TID, ...: the place of each field in its row. */
#define VOCAB_FIELD_IDS(id, name, trace, fields)                                                   \
    enum {                                                                                         \
        fields id##_FIELD_COUNT                                                                    \
    };
#define VOCAB_FIELD_ID(id, name, type) id,
#define VOCAB_THREAD_IDS(id, prefix) id##_COMM, id##_TID,
VOCABULARY(VOCAB_FIELD_IDS, VOCAB_FIELD_ID, VOCAB_FIELD_ID, VOCAB_FIELD_ID, VOCAB_THREAD_IDS)

enum {
    VOCAB_FIELD_LIMIT = 8,
    IRQ_HANDLED = 1,
    TID_IDLE = 0,
    TID_UNKNOWN = -1, /* Viewers hide it. */
};

/* What we write in prev_state: Linux's values, as Trace Compass reads them. */
enum prev_state {
    THREAD_READY = 0,
    THREAD_BLOCKED = 1,
    THREAD_BLOCKED_ON_LOCK = 2,
    THREAD_WAITING_UNKNOWN = 4,
    THREAD_DEAD = 64,
};

/* What a COVERAGE event is about. Traces hold these numbers, and those of the next two. */
enum gap_scope {
    GAP_ALL,      /* Every CPU. */
    GAP_CPU,      /* The event's own. */
    GAP_EVENT,    /* The class called `name`. */
    GAP_FUNCTION, /* The span or function called `name`, or with "*" all of them. */
    GAP_THREADS,  /* All threads but the chosen ones. */
    GAP_THREAD,   /* `tid` is one of the chosen while it is `recorded`. */
};

enum gap_cause {
    GAP_UNKNOWN,
    GAP_DAMAGE,
    GAP_MISSING,
    GAP_STOPPED,
    GAP_PAUSED,
    GAP_FROZEN,
    GAP_NOT_KEPT,
    GAP_DISABLED,
    GAP_THREAD_RULE,
    GAP_PRIORITY_WINDOW,
    GAP_PARTLY_TRACED,
    GAP_CALL_FILTER,
};

enum end_reason {
    END_FINISHED,    /* The target said so. */
    END_INTERRUPTED, /* The user chose it. */
    END_CUT,
};

enum vocab_type {
    VOCAB_TYPE_U8,
    VOCAB_TYPE_I16,
    VOCAB_TYPE_I32,
    VOCAB_TYPE_U32,
    VOCAB_TYPE_U64,
    VOCAB_TYPE_HEX32,
    VOCAB_TYPE_HEX64,
    VOCAB_TYPE_WORD,        /* In hex, and as wide as the target's addresses. */
    VOCAB_TYPE_WAIT_REASON, /* An enumeration of the target's own. */
    VOCAB_TYPE_LOCK_KIND,
    VOCAB_TYPE_GAP_SCOPE,
    VOCAB_TYPE_GAP_CAUSE,
    VOCAB_TYPE_END_REASON,
    VOCAB_TYPE_ARRAY,
    VOCAB_TYPE_TEXT,          /* From here on they are strings. */
    VOCAB_TYPE_LABEL,         /* The short name of a thread, a lock or an interrupt. */
    VOCAB_TYPE_CODE,          /* "function at file.c:12" */
    VOCAB_TYPE_CODE_IF_KNOWN, /* The same, and left out unless there are symbols. */
};

enum vocab_presence {
    VOCAB_REQUIRED,
    VOCAB_OPTIONAL,
    VOCAB_FOREIGN,
};

/* Function calls are in a trace of their own: Trace Compass draws no flame chart from a kernel's.
 */
enum vocab_trace {
    VOCAB_KERNEL,
    VOCAB_UST,
};

struct vocab_field {
    const char *name;
    enum vocab_type type;
    enum vocab_presence presence;
};

struct vocab_row {
    const char *name;
    enum vocab_trace trace;
    struct vocab_field fields[VOCAB_FIELD_LIMIT + 1]; /* Up to one with no name. */
};

extern const struct vocab_row vocab_rows[VOCAB_EVENT_COUNT];

/* The labels of an enumeration's values, from 0 up to a NULL. NULL for any other type. */
const char *const *vocab_type_labels(enum vocab_type type);

#endif
