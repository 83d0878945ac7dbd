/* Turns one boot's records, given in time order, into the scheduling vocabulary. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_INTERPRETER_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_INTERPRETER_H

#include "base/clock.h"
#include "import/recorder/translate/state.h"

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

/* From the edge's time, or its ring's last event, packets may be missing. Then they come again. */
void interpreter_begin_gap(struct interpreter *interpreter, const struct contrail_packet *edge);
void interpreter_end_gap(struct interpreter *interpreter, const struct contrail_packet *edge,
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

#endif
