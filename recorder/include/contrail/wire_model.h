/*
 * The code of packed blocks: how each record is predicted from earlier ones, and what is sent of
 * the difference. The recorder's packer and the host's unpacker both include this, and neither has
 * another copy. docs/wire-format.md explains it.
 *
 * Each function is given what to write, and returns what was written or read. A reader's arguments
 * are ignored. The includer first defines CONTRAIL_MODEL_SLOTS, and then the two primitives.
 */
#ifndef CONTRAIL_WIRE_MODEL_H
#define CONTRAIL_WIRE_MODEL_H

#include <contrail/wire.h>

#include <stdbool.h>

#define CONTRAIL_MAX_SLOTS 256
#define CONTRAIL_SLOT_HALVES 8

_Static_assert(CONTRAIL_MODEL_SLOTS >= 2 && CONTRAIL_MODEL_SLOTS <= CONTRAIL_MAX_SLOTS,
               "the model has from 2 to 256 slots");

/* A record that has been seen, and what to expect of the next one like it. */
struct contrail_slot {
    uint16_t id;
    uint16_t size;
    uint16_t halves[CONTRAIL_SLOT_HALVES]; /* The first of its fields, 16 bits at a time. */
    uint32_t cycles;
    uint32_t period;       /* Since the slot's record before, */
    uint32_t delay;        /* and since any record before. */
    uint8_t successors[2]; /* The slots that have followed it, the latest first. */
    uint8_t changes;       /* A bit for each of the halves that differed. */
    uint8_t order : 7;     /* About the length of the errors in its time. */
    uint8_t is_periodic : 1;
};

struct contrail_model {
    union contrail_run_halves {
        struct contrail_run run;
        uint16_t halves[sizeof(struct contrail_run) / 2];
    } header;
    uint32_t cycles;
    uint32_t last_slot;
    uint32_t slot_count;
    uint16_t running[4]; /* The id and the priority of the thread that the last switch brought. */
    struct contrail_slot slots[CONTRAIL_MODEL_SLOTS]; /* The first stays blank. */
};

enum contrail_step {
    CONTRAIL_STEP_FIRST_SUCCESSOR,
    CONTRAIL_STEP_SECOND_SUCCESSOR,
    CONTRAIL_STEP_SLOT,
    CONTRAIL_STEP_NEW_SLOT,
    CONTRAIL_STEP_RUN,
};

/* How the packer has chosen to send a record. */
struct contrail_choice {
    struct contrail_record record;
    uint16_t halves[CONTRAIL_SLOT_HALVES];
    uint8_t source; /* The slot that it is most like, */
    uint8_t slot;   /* and the one that it will be kept in. */
    uint8_t changes;
};

struct contrail_coder;

/* Of the value's lowest bits, up to 31. A writer returns the value whole. */
static uint32_t contrail_code_bits(struct contrail_coder *coder, uint32_t value, unsigned count);

/* So many zeros, and then a one unless they have reached the limit, which is at most 32. */
static unsigned contrail_code_unary(struct contrail_coder *coder, unsigned value, unsigned limit);

static inline unsigned contrail_bit_length(uint32_t value)
{
#if defined(__x86_64__) || defined(__ARM_FEATURE_CLZ) || defined(__powerpc__)
    return value ? 32 - (unsigned)__builtin_clz(value) : 0;
#else
    unsigned length = 0;
    for (; value; value >>= 1)
        length++;
    return length;
#endif
}

/* 0, -1, 1, -2 become 0, 1, 2, 3. */
static inline uint32_t contrail_zigzag(uint32_t difference)
{
    return difference << 1 ^ (0 - (difference >> 31));
}

static inline uint32_t contrail_unzigzag(uint32_t value)
{
    return value >> 1 ^ (0 - (value & 1));
}

/* Cheapest for values of about `order` bits. */
static inline uint32_t contrail_code_number(struct contrail_coder *coder, uint32_t value,
                                            unsigned order)
{
    unsigned excess = contrail_code_unary(coder, contrail_bit_length(value >> order), 32 - order);
    unsigned count = order + excess - (excess > 0);
    return (uint32_t)(excess > 0) << count | contrail_code_bits(coder, value, count);
}

/* Of a half that differs from its prediction. */
static inline uint16_t contrail_code_change(struct contrail_coder *coder, uint16_t half,
                                            uint16_t prediction)
{
    uint32_t error = contrail_zigzag((uint32_t)(int16_t)(half - prediction));
    if (contrail_code_bits(coder, error <= 4, 1)) {
        error = contrail_code_bits(coder, error - 1, 2) + 1;
    } else {
        unsigned count = contrail_code_bits(coder, contrail_bit_length(error >> 1), 4);
        error = 1u << count | contrail_code_bits(coder, error, count);
    }
    return (uint16_t)(prediction + contrail_unzigzag(error));
}

static inline uint16_t contrail_code_half(struct contrail_coder *coder, uint16_t half,
                                          uint16_t prediction)
{
    return contrail_code_bits(coder, half != prediction, 1)
               ? contrail_code_change(coder, half, prediction)
               : prediction;
}

/* Of a record's fields. An odd byte has a zero after it. */
static inline unsigned contrail_count_halves(uint16_t record_size)
{
    return (unsigned)(record_size + 1 - sizeof(struct contrail_record)) / 2;
}

/* Each block starts afresh, so that it needs no other. */
static inline void contrail_model_reset(struct contrail_model *model)
{
    for (size_t i = 0; i < offsetof(struct contrail_model, slots[1]); i++)
        ((volatile uint8_t *)model)[i] = 0;
    model->slots[0].order = 8;
    model->slot_count = 1;
}

/*
 * The thread that came in goes out next, so a switch is coded with that one taken out of it. Far
 * fewer switches then differ. This does it, and undoes it.
 */
static inline void contrail_fold_switch(struct contrail_model *model, uint16_t *halves)
{
    halves[0] ^= model->running[0];
    halves[1] ^= model->running[1];
    halves[6] ^= model->running[2];
    model->running[0] = halves[2];
    model->running[1] = halves[3];
    model->running[2] = halves[7];
}

static inline enum contrail_step contrail_code_step(struct contrail_coder *coder,
                                                    enum contrail_step step)
{
    return (enum contrail_step)contrail_code_unary(coder, step, CONTRAIL_STEP_RUN);
}

/* What follows CONTRAIL_STEP_RUN. The caller then sets the model's cycles to its beginning. */
static inline void contrail_code_run(struct contrail_coder *coder, struct contrail_model *model,
                                     const union contrail_run_halves *header)
{
    for (size_t i = 0; i < sizeof header->halves / 2; i++)
        model->header.halves[i] =
            contrail_code_half(coder, header->halves[i], model->header.halves[i]);
}

static inline uint32_t contrail_code_slot(struct contrail_coder *coder,
                                          const struct contrail_model *model, uint32_t slot)
{
    return contrail_code_bits(coder, slot, contrail_bit_length(model->slot_count));
}

/* Makes a slot from another, or from the blank one. Returns 0 if that makes no sense. */
static inline uint32_t contrail_code_new_slot(struct contrail_coder *coder,
                                              struct contrail_model *model,
                                              const struct contrail_choice *choice)
{
    uint32_t source = contrail_code_slot(coder, model, choice->source);
    uint32_t index = contrail_code_bits(coder, choice->slot == model->slot_count, 1)
                         ? model->slot_count
                         : contrail_code_slot(coder, model, choice->slot);
    if (source >= model->slot_count || index > model->slot_count || index >= CONTRAIL_MODEL_SLOTS)
        return 0;
    model->slot_count += index == model->slot_count;
    struct contrail_slot *slot = &model->slots[index];
    /* An assignment would be a call, and a target may have no C library. */
    typedef uint32_t __attribute__((may_alias)) any_word;
    for (size_t i = 0; i < sizeof *slot / 4; i++)
        ((volatile any_word *)slot)[i] = ((const any_word *)&model->slots[source])[i];
    if (source == 0) {
        slot->id = (uint16_t)contrail_code_number(coder, choice->record.id, 5);
        slot->size = (uint16_t)contrail_code_number(coder, choice->record.size, 5);
    }
    return index;
}

/* A record comes as long after the one before as it did last time, or else keeps its period. */
static inline void contrail_code_time(struct contrail_coder *coder, struct contrail_model *model,
                                      struct contrail_slot *slot, uint32_t cycles)
{
    uint32_t by_delay = model->cycles + slot->delay;
    uint32_t by_period = slot->cycles + slot->period;
    uint32_t prediction = slot->is_periodic ? by_period : by_delay;
    uint32_t error = contrail_code_number(coder, contrail_zigzag(cycles - prediction), slot->order);
    cycles = prediction + contrail_unzigzag(error);
    slot->order = (slot->order + contrail_bit_length(error)) / 2 & 31;
    slot->is_periodic =
        contrail_zigzag(cycles - by_period) < contrail_zigzag(cycles - by_delay) / 4;
    slot->period = cycles - slot->cycles;
    slot->delay = cycles - model->cycles;
    slot->cycles = model->cycles = cycles;
}

/*
 * What follows any other step. Returns the slot that now holds the record, or NULL if the bits make
 * no sense. The halves for which a slot has no room come next, each predicted to be 0.
 */
static inline const struct contrail_slot *contrail_code_record(struct contrail_coder *coder,
                                                               struct contrail_model *model,
                                                               enum contrail_step step,
                                                               const struct contrail_choice *choice)
{
    uint8_t *successors = model->slots[model->last_slot].successors;
    uint32_t index = step == CONTRAIL_STEP_NEW_SLOT ? contrail_code_new_slot(coder, model, choice)
                     : step == CONTRAIL_STEP_SLOT   ? contrail_code_slot(coder, model, choice->slot)
                                                    : successors[step];
    if (index == 0 || index >= model->slot_count)
        return NULL;
    if (index != successors[0]) {
        successors[1] = successors[0];
        successors[0] = (uint8_t)index;
    }
    model->last_slot = index;

    struct contrail_slot *slot = &model->slots[index];
    uint32_t changes = slot->changes;
    if (step >= CONTRAIL_STEP_SLOT) {
        unsigned count = contrail_count_halves(slot->size);
        count = count < CONTRAIL_SLOT_HALVES ? count : CONTRAIL_SLOT_HALVES;
        changes = contrail_code_bits(coder, choice->changes != 0, 1)
                      ? contrail_code_bits(coder, choice->changes, count)
                      : 0;
        slot->changes = step == CONTRAIL_STEP_SLOT ? (uint8_t)changes : 0;
    }
    for (unsigned i = 0; changes; i++, changes >>= 1)
        if (changes & 1)
            slot->halves[i] = contrail_code_change(coder, choice->halves[i], slot->halves[i]);
    contrail_code_time(coder, model, slot, choice->record.cycles);
    return slot;
}

#endif
