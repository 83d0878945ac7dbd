/* Turns one boot's records, given in time order, into the scheduling vocabulary. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_INTERPRETER_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_INTERPRETER_H

#include "base/clock.h"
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
    struct contrail_clock clock; /* Of the latest packet, and the other one before that. */
    struct contrail_clock last_clock;
    uint64_t clock_cycles;           /* When the latest was first seen. */
    struct code_cache *codes;        /* NULL until it is needed. */
    struct rtems_items *rtems_items; /* These two are NULL until the target sends any. */
    GArray *capture_records;

    bool has_reported_fatal_error;
    uint64_t event_count;
    uint64_t first_time;
    uint64_t unreadable_count;   /* Records that fit no description. */
    uint64_t out_of_order_count; /* Records that were moved to the time of the one before. */
};

/* The records of a packet that have not been translated. */
struct record_run {
    const uint8_t *at;
    const uint8_t *end; /* PACKET_BLOCK_SLACK bytes past it can be read. */
    uint32_t count;
    uint32_t ring;
    uint64_t begin_cycles;
    struct clock_scale scale;
};

/* What is known of a boot when its first record is translated. */
struct boot_facts {
    struct contrail_identity identity;
    struct contrail_clock clock; /* The first, with the first date that came in time. */
    uint32_t id;
    uint32_t first_packet_crc; /* Many targets give every boot the same id. */
    bool is_big_endian;
    bool marks_end;
};

/* Begins the recording's traces. */
struct interpreter *interpreter_create(struct import_context *context,
                                       const struct boot_facts *boot, GPtrArray *descriptions,
                                       struct journal *journal);
void interpreter_destroy(struct interpreter *interpreter);

/* Of a description that has joined the others since. */
void interpreter_note_description(struct interpreter *interpreter, GBytes *bytes);

void interpreter_add_name(struct interpreter *interpreter, const struct contrail_name *name);

/* Before a packet's first record. `lost` events came between it and the ring's last. */
void interpreter_begin_packet(struct interpreter *interpreter, struct record_run *run,
                              const struct contrail_packet *header, uint64_t lost);

/*
 * Translates the run's records up to `until_cycles`. If it may wait, it stops at one whose
 * description has not come, and returns false.
 */
bool interpreter_run(struct interpreter *interpreter, struct record_run *run, uint64_t until_cycles,
                     bool may_wait);

/* A time of the target's as one of the trace's. */
uint64_t interpreter_time(const struct interpreter *interpreter, const struct contrail_clock *clock,
                          uint64_t cycles);

/* From this time, or the ring's last event, its packets may be missing. Then they come again. */
void interpreter_begin_gap(struct interpreter *interpreter, uint32_t index, uint64_t time);
void interpreter_end_gap(struct interpreter *interpreter, uint32_t index, uint64_t time,
                         uint64_t lost);

/* A loss that no event follows. */
void interpreter_add_last_loss(struct interpreter *interpreter, uint32_t index, uint64_t lost);

/*
 * Passes on all that has been translated, and promises that nothing follows that is earlier than
 * both it and the limit, which is in the trace's time.
 */
void interpreter_flush(struct interpreter *interpreter, uint64_t limit);

/* After the last record: the journal's changes from before this time. */
void interpreter_add_last_changes(struct interpreter *interpreter,
                                  const struct contrail_clock *clock, uint64_t cycles);

/* After the last record. `mark_time` is the latest that the target vouched for. */
void interpreter_finish(struct interpreter *interpreter, enum end_reason reason,
                        uint64_t mark_time);

/* The time up to which no ring lacks anything, if the recording were cut now. */
uint64_t interpreter_vouched_time(const struct interpreter *interpreter, uint64_t mark_time);
bool interpreter_has_stuck_counter(const struct interpreter *interpreter);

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
