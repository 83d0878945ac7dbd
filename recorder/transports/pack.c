/* Packing: choosing how to send each record by the model of wire_model.h, a block at a time. */
#include "internal.h"

#include <contrail/wire_model.h>

/* The head, and room for writing one word beyond the last. */
#define SPARE_WORDS 2
#define SYSTEM_KEY_HALVES 6

typedef uint16_t __attribute__((may_alias)) any_half;

/* Weak, so that packing does not pull the scheduler's events into firmware that has none. */
extern const struct contrail_event contrail_event_thread_switch __attribute__((weak));

/* Static, because a drain may have little stack. */
static struct contrail_coder {
    struct contrail_choice choice;
    uint32_t *words;
    uint32_t position; /* In bits. It passes the limit when a record does not fit. */
    uint32_t limit;
    uint32_t whole_position; /* After the last record that did fit. */
    uint32_t offset;         /* In the chunk. */
    uint32_t run_count;      /* Of the records in the present run. */
    uint32_t thread;         /* That the host takes to be running after them. */
    uint32_t switch_id;
    uint32_t told_losses[CONTRAIL_RING_COUNT];
    union contrail_run_halves next;
    struct contrail_model model;
} packer;

static uint32_t contrail_code_bits(struct contrail_coder *coder, uint32_t value, unsigned count)
{
    uint32_t position = coder->position;
    coder->position = position + count;
    if (position < coder->limit) {
        uint32_t *word = &coder->words[position / 32];
        unsigned shift = position % 32;
        word[0] = (word[0] & ~(UINT32_MAX << shift)) | value << shift;
        word[1] = value >> 1 >> (31 - shift);
    }
    return value;
}

static unsigned contrail_code_unary(struct contrail_coder *coder, unsigned value, unsigned limit)
{
    contrail_code_bits(coder, value < limit ? 1u << value : 0, value + (value < limit));
    return value;
}

/* ---- Records ---- */

/* Padding may have any content, and is taken for zeros. */
static uint16_t load_half(const struct contrail_record *record, unsigned index)
{
    size_t end = sizeof *record + index * sizeof(any_half);
    if (end >= record->size)
        return 0;
    uint16_t first_byte = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0xff00 : 0x00ff;
    uint16_t half = ((const any_half *)(record + 1))[index];
    return end + 1 == record->size ? half & first_byte : half;
}

#define UNLIKE UINT32_MAX

/* A bit for each half in which the record differs from a slot, or UNLIKE. */
static uint32_t compare(const struct contrail_choice *choice, const struct contrail_slot *slot)
{
    if (slot->id != choice->record.id || slot->size != choice->record.size)
        return UNLIKE;
    uint32_t changes = 0;
    for (unsigned i = CONTRAIL_SLOT_HALVES; i-- > 0;)
        changes = changes * 2 + (slot->halves[i] != choice->halves[i]);
    return changes;
}

/*
 * The halves that say whom a record is about. Records that differ in them have other successors and
 * times, and so get slots of their own. Other fields are likely to be values that never come again.
 */
static uint32_t key_halves(uint32_t id)
{
    const struct contrail_event *event = contrail_event_by_id(id);
    if (event && event->kind == CONTRAIL_KIND_SYSTEM)
        return (1u << SYSTEM_KEY_HALVES) - 1;
    return event && event->kind >= CONTRAIL_KIND_FUNCTION_ENTRY ? (1u << sizeof(void *) / 2) - 1
                                                                : 0;
}

static enum contrail_step choose(struct contrail_choice *choice, const struct contrail_model *model)
{
    for (unsigned step = 0; step <= CONTRAIL_STEP_SECOND_SUCCESSOR; step++) {
        const struct contrail_slot *slot =
            &model->slots[model->slots[model->last_slot].successors[step]];
        if (compare(choice, slot) == slot->changes)
            return (enum contrail_step)step;
    }
    uint32_t key = key_halves(choice->record.id);
    uint32_t least_cost = UINT32_MAX;
    choice->source = 0;
    for (uint32_t i = 1; i < model->slot_count; i++) {
        uint32_t changes = compare(choice, &model->slots[i]);
        if (changes == UNLIKE)
            continue;
        uint32_t cost = changes & key ? CONTRAIL_SLOT_HALVES + 1 : 0;
        for (; changes; changes &= changes - 1)
            cost++;
        if (cost < least_cost) {
            least_cost = cost;
            choice->source = (uint8_t)i;
        }
    }
    return least_cost > CONTRAIL_SLOT_HALVES ? CONTRAIL_STEP_NEW_SLOT : CONTRAIL_STEP_SLOT;
}

/* One that is unused, or else the one that has been so the longest. */
static uint32_t find_free_slot(const struct contrail_model *model)
{
    if (model->slot_count < CONTRAIL_MODEL_SLOTS)
        return model->slot_count;
    uint32_t oldest = 1;
    for (uint32_t i = 2; i < CONTRAIL_MODEL_SLOTS; i++)
        if ((int32_t)(model->slots[i].cycles - model->slots[oldest].cycles) < 0)
            oldest = i;
    return oldest;
}

static void put_record(const struct contrail_record *record)
{
    struct contrail_choice *choice = &packer.choice;
    struct contrail_model *model = &packer.model;
    choice->record.id = record->id;
    choice->record.size = record->size;
    choice->record.cycles = record->cycles;
    for (unsigned i = 0; i < CONTRAIL_SLOT_HALVES; i++)
        choice->halves[i] = load_half(record, i);
    if (record->id == packer.switch_id)
        contrail_fold_switch(model, choice->halves);
    enum contrail_step step = choose(choice, model);
    if (step >= CONTRAIL_STEP_SLOT) {
        choice->slot = step == CONTRAIL_STEP_SLOT ? choice->source : (uint8_t)find_free_slot(model);
        choice->changes = 0;
        for (unsigned i = 0; i < CONTRAIL_SLOT_HALVES; i++)
            choice->changes |= (choice->halves[i] != model->slots[choice->source].halves[i]) << i;
    }
    contrail_code_record(&packer, model, contrail_code_step(&packer, step), choice);
    for (unsigned i = CONTRAIL_SLOT_HALVES; i < contrail_count_halves(record->size); i++)
        contrail_code_half(&packer, load_half(record, i), 0);
}

/* ---- Runs ---- */

/* Whether the chunk's header, which is also in `next`, says nothing that the host cannot infer. */
static bool continues_run(const struct contrail_packet *header)
{
    const union contrail_run_halves *last = &packer.model.header;
    uint64_t begin_cycles = last->run.begin_cycles;
    if (((header->begin_cycles - begin_cycles) | (header->end_cycles - begin_cycles)) >> 32 ||
        header->events_before != last->run.events_before + packer.run_count ||
        (header->thread != packer.thread && header->thread != CONTRAIL_NO_THREAD))
        return false;
    for (size_t i = 0; i < offsetof(struct contrail_run, thread) / 2; i++)
        if (packer.next.halves[i] != last->halves[i])
            return false;
    return packer.next.run.events_lost == last->run.events_lost &&
           packer.next.run.events_skipped == last->run.events_skipped;
}

static void put_header(const struct contrail_chunk *chunk)
{
    const struct contrail_packet *header = &chunk->header;
    struct contrail_run *run = &packer.next.run;
    /* A mark vouches that every earlier loss has been told, and a loss has no time. */
    uint64_t due_cycles = (uint32_t)header->events_lost == packer.told_losses[header->ring]
                              ? header->begin_cycles
                              : 0;
    if (packer.position == 0 || due_cycles < contrail_queue.due_cycles)
        contrail_queue.due_cycles = due_cycles;

    contrail_copy(run, &header->clock, offsetof(struct contrail_run, begin_cycles));
    run->begin_cycles = header->begin_cycles;
    run->events_lost = header->events_lost;
    run->events_before = header->events_before;
    run->switch_id = packer.switch_id;
    run->events_skipped = chunk->ring->reader.skipped;
    if (continues_run(header))
        return;
    contrail_code_step(&packer, CONTRAIL_STEP_RUN);
    contrail_code_run(&packer, &packer.model, &packer.next);
    packer.model.cycles = (uint32_t)header->begin_cycles;
    packer.run_count = 0;
    packer.thread = header->thread;
}

/* Returns whether they all fitted. */
static bool put_records(const struct contrail_chunk *chunk)
{
    for (packer.offset = 0; packer.offset < chunk->size; packer.run_count++) {
        const struct contrail_record *record = contrail_chunk_record(chunk, packer.offset);
        if (!contrail_record_is_within(record, chunk->size - packer.offset))
            return false;
        put_record(record);
        if (packer.position > packer.limit)
            return false;
        if (record->id == packer.switch_id)
            packer.thread = ((const contrail_half *)(record + 1))[1];
        packer.whole_position = packer.position;
        packer.offset += CONTRAIL_ALIGN(record->size);
    }
    if (packer.position > packer.limit)
        return false;
    packer.whole_position = packer.position;
    return true;
}

/* ---- Blocks ---- */

void contrail_queue_use(void *memory, size_t size, uint32_t block_words)
{
    struct contrail_queue *queue = &contrail_queue;
    size_t padding = (0 - (uintptr_t)memory) % sizeof *queue->words;
    uint32_t word_count = (uint32_t)((size > padding ? size - padding : 0) / sizeof *queue->words);
    queue->words = (uint32_t *)((uintptr_t)memory + padding);
    /* Rounded up by a word, which alignment may have cost. */
    queue->block_count = word_count < block_words ? 1 : (word_count + 1) / block_words;
    queue->block_words = word_count / queue->block_count;
}

static void open_block(void)
{
    struct contrail_queue *queue = &contrail_queue;
    if (contrail_queue_is_full())
        CONTRAIL_STORE(queue->sent, queue->sent + 1, RELEASE);
    uint32_t *block = contrail_queue_block(queue->opened);
    CONTRAIL_STORE(*block, 0, RELEASE);
    CONTRAIL_STORE(queue->opened, queue->opened + 1, RELEASE);
    packer.words = block + 1;
    packer.limit = (queue->block_words - SPARE_WORDS) * 32;
    packer.position = packer.whole_position = 0;
    packer.switch_id = contrail_event_id(&contrail_event_thread_switch);
    contrail_model_reset(&packer.model);
}

bool contrail_pack(struct contrail_chunk *chunk, const struct contrail_stream_config *to)
{
    struct contrail_queue *queue = &contrail_queue;
    if (queue->sent == queue->opened && !contrail_has_history())
        contrail_queue_use(to->buffer, to->buffer_size,
                           CONTRAIL_BLOCK_WORDS << (to->buffer_size >= 16 * CONTRAIL_BLOCK_WORDS));
    if (queue->block_words <= SPARE_WORDS)
        return false;
    if (queue->opened == queue->closed)
        open_block();
    put_header(chunk);
    bool is_whole = put_records(chunk);
    if (packer.whole_position == 0) {
        CONTRAIL_STORE(queue->opened, queue->closed, RELEASE);
        return false;
    }
    /* One store shows the records to a dump or a debugger, before the ring lets go of them. */
    CONTRAIL_STORE(packer.words[-1], contrail_block_head(packer.words, packer.whole_position),
                   RELEASE);
    if (!is_whole) {
        contrail_queue_close();
        contrail_chunk_shorten(chunk, packer.offset);
    }
    if (packer.offset > 0)
        packer.told_losses[chunk->header.ring] = (uint32_t)chunk->header.events_lost;
    contrail_chunk_release(chunk);
    return true;
}
