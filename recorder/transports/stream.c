/* The framed stream: which frame goes next. */
#include "internal.h"

/* For a host that attaches late or misses a frame, announcements are made again after a pause. */
#define REPEAT_PAUSE_S 4
/* While there are packets to send, this many go for each repeated announcement. */
#define PACKETS_PER_REPEAT 2

void contrail_stream_start(struct contrail_stream *stream,
                           const struct contrail_stream_config *config, contrail_packer *pack,
                           contrail_sender *send)
{
    contrail_copy(&stream->config, config, sizeof *config);
    stream->pack = pack;
    stream->send = send;
    stream->chunk.ring = NULL;
    stream->guest = NULL;
    contrail_frame_clear(&stream->frame);
    contrail_announcer_init(&stream->announcer);
    stream->flush_cycles = 0;
    stream->announced_cycles = contrail_clock_cycles();
    stream->frames_since_announcing = 0;
    stream->is_chunk_due = stream->is_sending_block = false;
    stream->is_flushing = stream->is_finishing = stream->is_repeating = false;
    /* A dump may have cut into packing, so no more may go into that block. */
    contrail_queue_close();
}

void contrail_stream_init_with(struct contrail_stream *stream,
                               const struct contrail_stream_config *config, contrail_packer *pack,
                               contrail_sender *send)
{
    contrail_stream_start(stream, config, pack, send);
    /* What an earlier stream left unsent is lost with it: its buffer may be gone. */
    if (config->buffer && !contrail_has_history())
        contrail_queue.sent = contrail_queue.closed;
}

void contrail_stream_flush(struct contrail_stream *stream)
{
    stream->flush_cycles = contrail_clock_cycles();
    stream->is_flushing = true;
}

void contrail_stream_finish(struct contrail_stream *stream)
{
    contrail_end_recording();
    contrail_stream_flush(stream);
    stream->is_finishing = true;
}

bool contrail_stream_is_between_frames(const struct contrail_stream *stream)
{
    return stream->frame.taken == 0 || contrail_frame_is_sent(&stream->frame);
}

/* Returns true if it has packed some records. Otherwise a chunk may have become due. */
static bool take_chunk(struct contrail_stream *stream)
{
    if (stream->is_chunk_due || contrail_queue_is_full() ||
        !contrail_chunk_take(&stream->chunk, stream->flush_cycles))
        return false;
    stream->is_chunk_due = !stream->pack || !stream->pack(&stream->chunk, &stream->config);
    return !stream->is_chunk_due;
}

static void frame_block(struct contrail_stream *stream)
{
    stream->block_number = contrail_queue.sent;
    stream->is_sending_block = true;
    const uint32_t *block = contrail_queue_block(stream->block_number);
    uint32_t word_count = 1 + (CONTRAIL_BLOCK_BITS(*block) + 31) / 32;
    /* After a crash it may have been scribbled on. */
    if (word_count > contrail_queue.block_words)
        word_count = 1;
    contrail_frame_begin_with(
        &stream->frame, contrail_has_history() ? CONTRAIL_FRAME_HISTORY : CONTRAIL_FRAME_PACKED, 0,
        block, word_count * sizeof *block);
}

/* The queue is empty, so the buffer is free. */
static void frame_chunk(struct contrail_stream *stream)
{
    struct contrail_chunk *chunk = &stream->chunk;
    const uint8_t *records = chunk->records;
    stream->is_chunk_due = false;
    if (chunk->size <= stream->config.buffer_size) {
        contrail_copy(stream->config.buffer, records, chunk->size);
        records = stream->config.buffer;
        contrail_chunk_release(chunk);
    }
    contrail_copy(&stream->frame.head.packet, &chunk->header, sizeof chunk->header);
    contrail_frame_begin_with(&stream->frame, CONTRAIL_FRAME_PACKET, sizeof chunk->header, records,
                              chunk->size);
}

/* Gives back what the frame that has just been sent was borrowing. */
static void end_frame(struct contrail_stream *stream)
{
    /* A dump may have sent the block meanwhile. */
    if (stream->is_sending_block && contrail_queue.sent == stream->block_number)
        contrail_queue.sent++;
    stream->is_sending_block = false;
    if (stream->chunk.ring && !stream->is_chunk_due)
        contrail_chunk_release(&stream->chunk);
}

static bool frame_announcement(struct contrail_stream *stream)
{
    if (contrail_announce(&stream->announcer, &stream->frame)) {
        stream->frames_since_announcing = 0;
        return true;
    }
    if (stream->is_repeating)
        stream->announced_cycles = stream->allowance.now_cycles;
    stream->is_repeating = false;
    return false;
}

static uint64_t mark_cycles(const struct contrail_stream *stream)
{
    uint64_t cycles = stream->is_finishing ? contrail_recorder.end_cycles : stream->flush_cycles;
    uint64_t held_after = contrail_hooks() ? contrail_hooks()->held_after() : UINT64_MAX;
    return held_after < cycles ? held_after : cycles;
}

/* Under overload there is no mark, but the packets' own times say as much. */
static void frame_mark(struct contrail_stream *stream)
{
    struct contrail_frame *frame = &stream->frame;
    frame->head.mark.cycles = mark_cycles(stream);
    frame->head.mark.change_count = stream->announcer.told_changes;
    contrail_frame_begin(frame,
                         stream->is_finishing && !contrail_was_cut_off() ? CONTRAIL_FRAME_END
                                                                         : CONTRAIL_FRAME_MARK,
                         sizeof frame->head.mark.cycles + sizeof frame->head.mark.change_count);
    stream->is_flushing = stream->is_finishing = false;
}

/* The fuller a block is the better it packs, so it waits until something must not pass it. */
static bool is_open_block_due(const struct contrail_stream *stream)
{
    return contrail_queue.opened != contrail_queue.closed &&
           (stream->is_chunk_due || stream->is_finishing ||
            (stream->is_flushing && contrail_queue.due_cycles <= stream->flush_cycles));
}

/* Begins a frame, or packs towards one. Returns false if there is nothing to do. */
static bool take_step(struct contrail_stream *stream)
{
    if (stream->guest && stream->guest->take_turn(stream->guest, stream->allowance.now_cycles))
        return !contrail_frame_is_sent(&stream->frame);
    bool packets_go_first = stream->is_repeating && !stream->is_finishing &&
                            stream->frames_since_announcing < PACKETS_PER_REPEAT;
    if (!packets_go_first && frame_announcement(stream))
        return true;
    /* In this order, so that the host hears of a change before any record that came after it. */
    bool has_packed = take_chunk(stream);
    if (contrail_announce_change(&stream->announcer, &stream->frame))
        return true;
    if (contrail_queue.sent != contrail_queue.closed) {
        frame_block(stream);
        stream->frames_since_announcing++;
    } else if (has_packed) {
        return true;
    } else if (is_open_block_due(stream)) {
        contrail_queue_close();
    } else if (stream->is_chunk_due) {
        frame_chunk(stream);
        stream->frames_since_announcing++;
    } else if (!stream->is_flushing) {
        return packets_go_first && frame_announcement(stream);
    } else if (contrail_chunk_take_losses(&stream->chunk)) {
        stream->is_chunk_due = true;
    } else {
        frame_mark(stream);
    }
    return true;
}

static void follow_clock(struct contrail_stream *stream)
{
    uint64_t now = stream->allowance.now_cycles;
    uint64_t frequency_hz = stream->allowance.clock.frequency_hz;
    if ((now - stream->flush_cycles) * CONTRAIL_FLUSHES_PER_SECOND >= frequency_hz)
        contrail_stream_flush(stream);
    if (!stream->config.is_reliable && !stream->is_repeating &&
        now - stream->announced_cycles >= frequency_hz * REPEAT_PAUSE_S) {
        contrail_announcer_restart(&stream->announcer);
        stream->is_repeating = true;
    }
}

/* Returns false if the sink is busy, and there is nothing to do meanwhile. */
static bool send_some(struct contrail_stream *stream)
{
    size_t size = stream->send(&stream->frame, stream->config.sink, stream->allowance.bytes);
    stream->allowance.bytes -= size;
    if (contrail_frame_is_sent(&stream->frame))
        end_frame(stream);
    return size > 0 || (stream->is_sending_block && take_chunk(stream));
}

static bool send_frames(struct contrail_stream *stream)
{
    do {
        if (contrail_frame_is_sent(&stream->frame) && !take_step(stream))
            return false;
        if (!contrail_frame_is_sent(&stream->frame) && !send_some(stream))
            break;
    } while (!contrail_allowance_is_spent(&stream->allowance));
    return true;
}

bool contrail_stream_drain(struct contrail_stream *stream, struct contrail_budget budget)
{
    contrail_allowance_init(&stream->allowance, budget);
    follow_clock(stream);
    struct contrail_ring *muted = contrail_mute();
    bool has_more = send_frames(stream);
    contrail_unmute(muted);
    return has_more;
}
