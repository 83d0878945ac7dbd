/* The framed stream: which frame goes next. */
#include "internal.h"

/* For a host that attaches late or misses a frame, announcements are made again after a pause. */
#define REPEAT_PAUSE_S 1
/* While there are packets to send, this many go for each repeated announcement. */
#define PACKETS_PER_REPEAT 2
#define MAX_FRAME_CONTENT 0xffffu

void contrail_stream_init(struct contrail_stream *stream,
                          const struct contrail_stream_config *config)
{
    contrail_copy(&stream->config, config, sizeof *config);
    if (stream->config.buffer_size > MAX_FRAME_CONTENT)
        stream->config.buffer_size = MAX_FRAME_CONTENT;
    stream->chunk.ring = NULL;
    stream->guest = NULL;
    contrail_frame_clear(&stream->frame);
    contrail_announcer_init(&stream->announcer);
    stream->flush_cycles = 0;
    stream->announced_cycles = contrail_clock_cycles();
    stream->frames_since_announcing = 0;
    stream->is_chunk_due = stream->is_flushing = stream->is_finishing = false;
    stream->is_repeating = false;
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

static void frame_chunk(struct contrail_stream *stream)
{
    const struct contrail_stream_config *config = &stream->config;
    struct contrail_chunk *chunk = &stream->chunk;
    size_t size = config->is_packed ? contrail_pack(chunk, config->buffer, config->buffer_size) : 0;
    if (size > 0) {
        contrail_chunk_release(chunk);
        contrail_frame_begin(&stream->frame, CONTRAIL_FRAME_PACKED, NULL, 0, config->buffer, size);
        return;
    }
    const uint8_t *records = chunk->records;
    if (chunk->size <= config->buffer_size) {
        contrail_copy(config->buffer, records, chunk->size);
        records = config->buffer;
        contrail_chunk_release(chunk);
    }
    contrail_frame_begin(&stream->frame, CONTRAIL_FRAME_PACKET, &chunk->header,
                         sizeof chunk->header, records, chunk->size);
}

static bool frame_announcement(struct contrail_stream *stream, uint64_t now_cycles)
{
    if (contrail_announce(&stream->announcer, &stream->frame)) {
        stream->frames_since_announcing = 0;
        return true;
    }
    if (stream->is_repeating)
        stream->announced_cycles = now_cycles;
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
static bool frame_mark(struct contrail_stream *stream)
{
    if (!stream->is_flushing)
        return false;
    if (contrail_chunk_take_losses(&stream->chunk)) {
        frame_chunk(stream);
        return true;
    }
    enum contrail_frame_type type = stream->is_finishing ? CONTRAIL_FRAME_END : CONTRAIL_FRAME_MARK;
    struct {
        uint64_t cycles;
        uint32_t change_count;
    } mark = {mark_cycles(stream), stream->announcer.told_changes};
    contrail_frame_begin(&stream->frame, type, &mark, sizeof mark.cycles + sizeof mark.change_count,
                         NULL, 0);
    stream->is_flushing = stream->is_finishing = false;
    return true;
}

static bool next_frame(struct contrail_stream *stream, uint64_t now_cycles)
{
    if (stream->guest && stream->guest->take_turn(stream->guest, now_cycles))
        return !contrail_frame_is_sent(&stream->frame);
    bool packets_go_first = stream->is_repeating && !stream->is_finishing &&
                            stream->frames_since_announcing < PACKETS_PER_REPEAT;
    if (!packets_go_first && frame_announcement(stream, now_cycles))
        return true;
    /* In this order, so that the host hears of a change before any record that came after it. */
    if (!stream->is_chunk_due)
        stream->is_chunk_due = contrail_chunk_take(&stream->chunk, stream->flush_cycles);
    if (contrail_announce_change(&stream->announcer, &stream->frame))
        return true;
    if (stream->is_chunk_due) {
        stream->is_chunk_due = false;
        frame_chunk(stream);
        stream->frames_since_announcing++;
        return true;
    }
    return frame_mark(stream) || (packets_go_first && frame_announcement(stream, now_cycles));
}

static void follow_clock(struct contrail_stream *stream, const struct contrail_allowance *allowance)
{
    uint64_t now = allowance->now_cycles;
    if ((now - stream->flush_cycles) * CONTRAIL_FLUSHES_PER_SECOND >= allowance->frequency_hz)
        contrail_stream_flush(stream);
    if (!stream->config.is_reliable && !stream->is_repeating &&
        now - stream->announced_cycles >= allowance->frequency_hz * REPEAT_PAUSE_S) {
        contrail_announcer_restart(&stream->announcer);
        stream->is_repeating = true;
    }
}

static bool send_frames(struct contrail_stream *stream, struct contrail_allowance *allowance)
{
    struct contrail_frame *frame = &stream->frame;
    do {
        if (contrail_frame_is_sent(frame) && !next_frame(stream, allowance->now_cycles))
            return false;
        size_t size = contrail_frame_send(frame, stream->config.sink, stream->config.is_text,
                                          allowance->bytes);
        if (size == 0)
            break;
        allowance->bytes -= size;
        if (stream->chunk.ring && !stream->is_chunk_due && contrail_frame_is_sent(frame))
            contrail_chunk_release(&stream->chunk);
    } while (!contrail_allowance_is_spent(allowance));
    return true;
}

bool contrail_stream_drain(struct contrail_stream *stream, struct contrail_budget budget)
{
    struct contrail_allowance allowance;
    contrail_allowance_init(&allowance, budget);
    follow_clock(stream, &allowance);
    struct contrail_ring *muted = contrail_mute();
    bool has_more = send_frames(stream, &allowance);
    contrail_unmute(muted);
    return has_more;
}
