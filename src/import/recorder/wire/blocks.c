#include "import/recorder/wire/blocks.h"

#define CONTRAIL_MODEL_SLOTS CONTRAIL_MAX_SLOTS
#include <contrail/wire_model.h>

enum {
    WORD_LIMIT = (UINT16_MAX + 1) / 32,
    /* Zeros after the last word, so that only whole steps need to be checked for running over. */
    SLACK_WORDS = 32,
    /* A record of 24 bytes takes two bits at the least, and each further half one. */
    BYTES_PER_BIT = 12,
    SLOT_RECORD_SIZE = sizeof(struct contrail_record) + CONTRAIL_SLOT_HALVES * sizeof(uint16_t),
};

struct contrail_coder {
    const uint8_t *bytes; /* Little-endian words. */
    size_t position;
    size_t limit;
    uint64_t switch_id;
};

static inline uint64_t peek(const struct contrail_coder *coder)
{
    return load_u64(coder->bytes + coder->position / 8, false) >> coder->position % 8;
}

static inline uint32_t contrail_code_bits(struct contrail_coder *coder,
                                          G_GNUC_UNUSED uint32_t value, unsigned count)
{
    uint64_t bits = peek(coder);
    coder->position += count;
    return (uint32_t)bits & ((1u << count) - 1);
}

static inline unsigned contrail_code_unary(struct contrail_coder *coder,
                                           G_GNUC_UNUSED unsigned value, unsigned limit)
{
    unsigned zeros = (unsigned)__builtin_ctzll(peek(coder) | 1ull << limit);
    coder->position += zeros + (zeros < limit);
    return zeros;
}

static inline void store_half(uint8_t *bytes, uint16_t half, bool big_endian)
{
    half = big_endian ? GUINT16_TO_BE(half) : GUINT16_TO_LE(half);
    memcpy(bytes, &half, sizeof half);
}

static struct wire_packet read_run(struct contrail_coder *coder, struct contrail_model *model,
                                   bool big_endian)
{
    static const union contrail_run_halves ignored;
    contrail_code_run(coder, model, &ignored);
    uint8_t bytes[sizeof(struct contrail_run)];
    for (size_t i = 0; i < G_N_ELEMENTS(model->header.halves); i++)
        store_half(bytes + 2 * i, model->header.halves[i], big_endian);
    struct contrail_run run = wire_read_run(bytes, big_endian);
    model->cycles = (uint32_t)run.begin_cycles;
    coder->switch_id = run.switch_id;
    return (struct wire_packet){.header = {.clock = run.clock,
                                           .ring = run.ring,
                                           .thread = run.thread,
                                           .begin_cycles = run.begin_cycles,
                                           .events_lost = run.events_lost,
                                           .events_before = run.events_before},
                                .events_skipped = run.events_skipped};
}

/* Returns its size with the padding, or 0 if it makes no sense. */
static inline size_t read_record(struct contrail_coder *coder, struct contrail_model *model,
                                 enum contrail_step step, uint8_t *out, bool big_endian)
{
    static const struct contrail_choice ignored;
    const struct contrail_slot *slot = contrail_code_record(coder, model, step, &ignored);
    if (!slot || slot->size < sizeof(struct contrail_record))
        return 0;
    wire_store_record(out, (struct contrail_record){slot->id, slot->size, slot->cycles},
                      big_endian);
    uint8_t *fields = out + sizeof(struct contrail_record);
    uint16_t unfolded[CONTRAIL_SLOT_HALVES];
    const uint16_t *halves = slot->halves;
    if (slot->id == coder->switch_id) {
        halves = memcpy(unfolded, halves, sizeof unfolded);
        contrail_fold_switch(model, unfolded);
    }
    if (big_endian == (G_BYTE_ORDER == G_BIG_ENDIAN))
        memcpy(fields, halves, sizeof slot->halves);
    else
        for (size_t i = 0; i < CONTRAIL_SLOT_HALVES; i++)
            store_half(fields + 2 * i, halves[i], big_endian);
    size_t size = CONTRAIL_ALIGN((size_t)slot->size);
    if (size <= SLOT_RECORD_SIZE)
        return size;
    size_t count = contrail_count_halves(slot->size);
    for (size_t i = CONTRAIL_SLOT_HALVES; i < count; i++) {
        if (coder->position >= coder->limit)
            return 0;
        store_half(fields + 2 * i, contrail_code_half(coder, 0, 0), big_endian);
    }
    memset(fields + 2 * count, 0, size - sizeof(struct contrail_record) - 2 * count);
    return size;
}

/* Of the run that has just begun, up to the next one or the end. Returns false for nonsense. */
__attribute__((flatten)) static bool read_records(struct contrail_coder *shared_coder,
                                                  struct contrail_model *model, uint8_t *out,
                                                  struct wire_packet *packet, bool big_endian)
{
    struct contrail_coder coder = *shared_coder; /* In registers. */
    size_t size = 0;
    uint32_t count = 0;
    for (; coder.position < coder.limit; count++) {
        struct contrail_coder ahead = coder;
        enum contrail_step step = contrail_code_step(&ahead, 0);
        if (step == CONTRAIL_STEP_RUN)
            break;
        size_t record_size = read_record(&ahead, model, step, out + size, big_endian);
        if (record_size == 0)
            return false;
        size += record_size;
        coder = ahead;
    }
    *shared_coder = coder;
    packet->records = out;
    packet->size = size;
    packet->header.event_count = count;
    return true;
}

/* Returns the number of bits, or -1 if the block is cut short or fails its check. */
static int load_words(uint32_t words[WORD_LIMIT + SLACK_WORDS], const uint8_t *bytes, size_t size,
                      bool big_endian)
{
    uint32_t head = size < sizeof head ? 0 : load_u32(bytes, big_endian);
    size_t count = (CONTRAIL_BLOCK_BITS(head) + 31) / 32;
    if (size < (1 + count) * sizeof head)
        return -1;
    for (size_t i = 0; i < count; i++)
        words[i] = load_u32(bytes + (1 + i) * sizeof head, big_endian);
    memset(words + count, 0, SLACK_WORDS * sizeof *words);
    if (contrail_block_head(words, CONTRAIL_BLOCK_BITS(head)) != head)
        return -1;
    for (size_t i = 0; i < count; i++)
        words[i] = GUINT32_TO_LE(words[i]);
    return (int)CONTRAIL_BLOCK_BITS(head);
}

bool block_unpack(struct wire_packets *packets, const uint8_t *bytes, size_t size, bool big_endian)
{
    g_array_set_size(packets->list, 0);
    uint32_t words[WORD_LIMIT + SLACK_WORDS];
    int bit_count = load_words(words, bytes, size, big_endian);
    if (bit_count < 0)
        return false;
    struct contrail_coder coder = {(const uint8_t *)words, 0, (size_t)bit_count, 0};
    struct contrail_model model;
    contrail_model_reset(&model);
    g_byte_array_set_size(packets->records, (guint)bit_count * BYTES_PER_BIT + SLOT_RECORD_SIZE);
    uint8_t *out = packets->records->data;
    while (coder.position < coder.limit) {
        if (contrail_code_step(&coder, 0) != CONTRAIL_STEP_RUN)
            return false;
        struct wire_packet packet = read_run(&coder, &model, big_endian);
        if (!read_records(&coder, &model, out, &packet, big_endian))
            return false;
        out += packet.size;
        g_array_append_val(packets->list, packet);
    }
    return coder.position == coder.limit;
}
