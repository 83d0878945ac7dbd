/* The packed history: a queue of blocks that no stream empties, so that the oldest give way. */
#include "internal.h"

#define MIN_HISTORY_SIZE 2048

bool contrail_keep_history(void *memory, size_t size)
{
    struct contrail_queue *queue = &contrail_queue;
    if (!memory || size < MIN_HISTORY_SIZE || contrail_has_history() || queue->opened > 0)
        return false;
    contrail_queue_use(memory, size, CONTRAIL_BLOCK_WORDS);
    for (uint32_t i = 0; i < queue->block_count; i++)
        *contrail_queue_block(i) = 0;
    struct contrail_packed_history *history = &contrail_recorder.history;
    history->address = (uintptr_t)queue->words;
    history->block_size = queue->block_words * sizeof *queue->words;
    CONTRAIL_STORE(history->block_count, queue->block_count, RELEASE);
    return true;
}

/* Of a record that no block could hold. A run of no records shows the gap that it leaves. */
static void drop_record(struct contrail_chunk *chunk)
{
    const struct contrail_record *record = contrail_chunk_record(chunk, 0);
    if (contrail_record_is_within(record, chunk->size))
        contrail_chunk_shorten(chunk, record->size);
    struct contrail_ring *ring = chunk->ring;
    contrail_chunk_release(chunk);
    chunk->header.events_before += chunk->header.event_count;
    chunk->ring = ring;
    contrail_ring_pin(ring);
    contrail_chunk_shorten(chunk, 0);
    contrail_pack(chunk, NULL);
}

void contrail_pack_history(void)
{
    static struct contrail_chunk chunk;
    if (!contrail_has_history())
        return;
    /* A packet may be split between blocks. Busy writers must not keep us here. */
    uint32_t turns = 2 * CONTRAIL_RING_COUNT * contrail_recorder.anchor.packet_count;
    for (; turns > 0 && contrail_chunk_take(&chunk, 0); turns--)
        if (!contrail_pack(&chunk, NULL))
            drop_record(&chunk);
}
