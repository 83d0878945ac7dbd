/* Frames, sent a piece at a time as bytes or as lines of text. */
#include "internal.h"

_Static_assert(offsetof(struct contrail_frame, head) ==
                   offsetof(struct contrail_frame, header) + CONTRAIL_FRAME_HEADER_SIZE,
               "the header and the head leave in one write");

/* At a multiple of 4 bytes into the frame. */
static void store_little_endian(uint8_t *bytes, uint32_t value)
{
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        value = value << 24 | (value & 0xff00) << 8 | (value >> 8 & 0xff00) | value >> 24;
    *(contrail_half *)(void *)bytes = value;
}

void contrail_frame_clear(struct contrail_frame *frame)
{
    frame->size = frame->taken = 0;
    frame->line_size = frame->line_sent = 0;
}

void contrail_frame_seal(struct contrail_frame *frame, enum contrail_frame_type type,
                         size_t head_size)
{
    uint8_t *header = frame->header;
    size_t size = head_size + frame->body_size;
    contrail_frame_clear(frame);
    frame->head_size = CONTRAIL_FRAME_HEADER_SIZE + head_size;
    frame->size = CONTRAIL_FRAME_HEADER_SIZE + size + CONTRAIL_FRAME_CRC_SIZE;

    const uint8_t *magic = (const uint8_t *)CONTRAIL_FRAME_MAGIC;
    uint32_t is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    store_little_endian(header, (uint32_t)(magic[0] | magic[1] << 8 | magic[2] << 16 |
                                           CONTRAIL_WIRE_VERSION << 24));
    store_little_endian(header + CONTRAIL_FRAME_TYPE_AT,
                        type | is_big_endian << 8 | (uint32_t)size << 16);
    store_little_endian(header + CONTRAIL_FRAME_SEQUENCE_AT, contrail_recorder.frame_sequence++);
    store_little_endian(header + CONTRAIL_FRAME_BOOT_AT, contrail_recorder.boot_id);
    uint32_t crc = contrail_core_crc(0, header, CONTRAIL_FRAME_HEADER_CRC_AT);
    store_little_endian(header + CONTRAIL_FRAME_HEADER_CRC_AT, crc);
    /* Going on from the header's CRC ties the content to this header. */
    crc = contrail_core_crc(crc, &frame->head, head_size);
    store_little_endian(frame->crc, contrail_core_crc(crc, frame->body, frame->body_size));
}

void contrail_frame_begin(struct contrail_frame *frame, enum contrail_frame_type type,
                          size_t head_size)
{
    contrail_frame_begin_with(frame, type, head_size, NULL, 0);
}

/* The next bytes that lie together. */
static const uint8_t *next_run(const struct contrail_frame *frame, size_t *size)
{
    size_t body_end = frame->head_size + frame->body_size;
    if (frame->taken < frame->head_size) {
        *size = frame->head_size - frame->taken;
        return (const uint8_t *)frame + offsetof(struct contrail_frame, header) + frame->taken;
    }
    if (frame->taken < body_end) {
        *size = body_end - frame->taken;
        return frame->body + (frame->taken - frame->head_size);
    }
    *size = frame->size - frame->taken;
    return frame->crc + (frame->taken - body_end);
}

static char *encode_group(struct contrail_frame *frame, char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t group = 0;
    unsigned count = 0;
    for (size_t size; count < 3 && frame->taken < frame->size; count++, frame->taken++)
        group |= (uint32_t)*next_run(frame, &size) << (16 - 8 * count);
    for (unsigned i = 0; i < 4; i++)
        *text++ = (char)(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
    return text;
}

static void fill_line(struct contrail_frame *frame)
{
    contrail_copy(frame->line, CONTRAIL_LINE_PREFIX, sizeof CONTRAIL_LINE_PREFIX - 1);
    char *text = frame->line + sizeof CONTRAIL_LINE_PREFIX - 1;
    for (int i = 0; i < CONTRAIL_LINE_BYTES / 3 && frame->taken < frame->size; i++)
        text = encode_group(frame, text);
    *text++ = '\n';
    frame->line_size = (uint8_t)(text - frame->line);
    frame->line_sent = 0;
}

size_t contrail_frame_send_bytes(struct contrail_frame *frame, struct contrail_sink *sink,
                                 size_t limit)
{
    size_t size;
    const uint8_t *run = next_run(frame, &size);
    size = sink->write(sink, run, size < limit ? size : limit);
    frame->taken += size;
    return size;
}

size_t contrail_frame_send_text(struct contrail_frame *frame, struct contrail_sink *sink,
                                size_t limit)
{
    if (frame->line_sent == frame->line_size)
        fill_line(frame);
    size_t size = (size_t)frame->line_size - frame->line_sent;
    size = sink->write(sink, frame->line + frame->line_sent, size < limit ? size : limit);
    frame->line_sent = (uint8_t)(frame->line_sent + size);
    return size;
}
