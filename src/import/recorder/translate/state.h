/* What the interpreter and the translations of single records share. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_STATE_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_STATE_H

#include "base/text_buffer.h"
#include "import/context.h"
#include "import/recorder/translate/names.h"
#include "import/recorder/wire/description.h"
#include "import/recorder/wire/journal.h"

struct interpreter;

/* One record of the scheduler's. Its fields have been checked against its description. */
struct system_event {
    unsigned cpu;
    uint64_t time;
    uint64_t cycles;
    const uint8_t *fields;
};

typedef void system_handler(struct interpreter *interpreter, const struct system_event *event);

struct ring_output {
    const struct thread_label *thread;
    uint64_t time; /* Of the last event. */
    bool has_thread_ended;
    uint64_t new_loss;      /* Since then. */
    uint64_t doubted_until; /* Times before this are marked as unreliable already. */
};

struct interpreter {
    struct import_context *context;
    struct contrail_identity identity;
    bool is_big_endian;
    bool marks_end;
    struct vocabulary *vocabulary;
    uint64_t cycles_per_s; /* If the trace's time is in cycles. Otherwise 0, and it is in ns. */
    struct names names;
    GSequence *coming_names; /* From the target's table, until their time has come. */
    uint64_t next_name_cycles;
    GPtrArray *descriptions; /* Borrowed. By id: GBytes, or NULL. */
    GSList *partly_traced;   /* Names of functions, until the trace has said so. */
    GArray *classes;         /* By id. */
    struct ring_output *rings;
    struct journal *journal; /* Borrowed. */
    struct gaps *gaps;
    GByteArray *named_fields;      /* Room for a call's, with the names of its objects. */
    struct text_buffer log_fields; /* Room for a log's, with its message. */
    struct contrail_clock clock;   /* Of the latest packet, and the other one before that. */
    struct contrail_clock last_clock;
    uint64_t clock_cycles;           /* When the latest was first seen. */
    struct code_cache *codes;        /* NULL until it is needed. */
    struct rtems_items *rtems_items; /* These two are NULL until the target sends any. */
    GArray *capture_records;

    bool has_reported_fatal_error;
    bool has_stopping_counter;
    uint64_t event_count;
    uint64_t first_time;
    uint64_t unreadable_count;   /* Records that fit no description. */
    uint64_t out_of_order_count; /* Records that were moved to the time of the one before. */
};

static inline struct moment interpreter_moment(const struct interpreter *interpreter, unsigned cpu,
                                               uint64_t time)
{
    return (struct moment){interpreter->vocabulary, cpu, time, interpreter->rings[cpu].thread};
}

static inline struct moment moment_of(const struct interpreter *interpreter,
                                      const struct system_event *event)
{
    return interpreter_moment(interpreter, event->cpu, event->time);
}

#endif
