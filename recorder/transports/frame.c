/* Frames, sent a piece at a time as bytes or as lines of text. */
#include "internal.h"

static void store_little_endian(uint8_t *bytes, uint32_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

void contrail_frame_clear(struct contrail_frame *frame)
{
    frame->size = frame->taken = 0;
    frame->line_size = frame->line_sent = 0;
}

void contrail_frame_begin(struct contrail_frame *frame, enum contrail_frame_type type,
                          const void *head, size_t head_size, const void *body, size_t body_size)
{
    uint8_t *header = frame->head;
    contrail_copy(header, CONTRAIL_FRAME_MAGIC, CONTRAIL_FRAME_MAGIC_SIZE);
    header[CONTRAIL_FRAME_VERSION_AT] = CONTRAIL_WIRE_VERSION;
    header[CONTRAIL_FRAME_TYPE_AT] = (uint8_t)type;
    header[CONTRAIL_FRAME_BIG_ENDIAN_AT] = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    store_little_endian(header + CONTRAIL_FRAME_SIZE_AT, (uint32_t)(head_size + body_size), 2);
    store_little_endian(header + CONTRAIL_FRAME_SEQUENCE_AT, contrail_recorder.frame_sequence++, 4);
    store_little_endian(header + CONTRAIL_FRAME_BOOT_AT, contrail_recorder.boot_id, 4);
    uint32_t crc = contrail_crc(0, header, CONTRAIL_FRAME_HEADER_CRC_AT);
    store_little_endian(header + CONTRAIL_FRAME_HEADER_CRC_AT, crc, 4);
    contrail_copy(header + CONTRAIL_FRAME_HEADER_SIZE, head, head_size);
    /* Going on from the header's CRC ties the content to this header. */
    crc = contrail_crc(contrail_crc(crc, head, head_size), body, body_size);
    store_little_endian(frame->crc, crc, CONTRAIL_FRAME_CRC_SIZE);

    contrail_frame_clear(frame);
    frame->head_size = CONTRAIL_FRAME_HEADER_SIZE + head_size;
    frame->body = body;
    frame->body_size = body_size;
    frame->size = frame->head_size + body_size + CONTRAIL_FRAME_CRC_SIZE;
}

/* The next bytes that lie together. */
static const uint8_t *next_run(const struct contrail_frame *frame, size_t *size)
{
    size_t body_end = frame->head_size + frame->body_size;
    if (frame->taken < frame->head_size) {
        *size = frame->head_size - frame->taken;
        return frame->head + frame->taken;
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

size_t contrail_frame_send(struct contrail_frame *frame, struct contrail_sink *sink, bool as_text,
                           size_t limit)
{
    size_t size;
    if (!as_text) {
        const uint8_t *run = next_run(frame, &size);
        size = sink->write(sink, run, size < limit ? size : limit);
        frame->taken += size;
        return size;
    }
    if (frame->line_sent == frame->line_size)
        fill_line(frame);
    size = (size_t)frame->line_size - frame->line_sent;
    size = sink->write(sink, frame->line + frame->line_sent, size < limit ? size : limit);
    frame->line_sent = (uint8_t)(frame->line_sent + size);
    return size;
}
