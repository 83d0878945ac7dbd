/* Packing for slow links: times become differences, and bytes that are zero are left out. */
#include "internal.h"

/* The most that a record's time, id and size take. */
#define MAX_PREFIX_SIZE (5 + 3 + 3)
#define MAX_SPARSE_SIZE(size) ((size) + ((size) + 7) / 8)

/* Weak, so that packing does not pull the scheduler's events into firmware that has none. */
extern const struct contrail_event contrail_event_thread_switch __attribute__((weak));

static uint8_t *put_number(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* For each eight bytes, a mask of those that are not zero, and then those. */
static uint8_t *put_sparse(uint8_t *out, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    uint8_t *mask = out;
    for (size_t i = 0; i < size; i++) {
        if (i % 8 == 0) {
            mask = out++;
            *mask = 0;
        }
        if (bytes[i]) {
            *mask |= (uint8_t)(1u << i % 8);
            *out++ = bytes[i];
        }
    }
    return out;
}

/* The host works out the fields that are cleared here. */
static uint8_t *put_header(uint8_t *out, const struct contrail_packet *original)
{
    struct contrail_packet header;
    contrail_copy(&header, original, sizeof header);
    header.magic = header.content_bits = header.packet_bits = header.event_count = 0;
    header.end_cycles = 0;
    return put_sparse(out, &header, sizeof header);
}

static uint8_t *put_switch(uint8_t *out, const uint8_t *fields, const uint8_t *last)
{
    uint8_t difference[CONTRAIL_SWITCH_SIZE];
    contrail_predict_switch(difference, last);
    for (size_t i = 0; i < sizeof difference; i++)
        difference[i] ^= fields[i];
    return put_sparse(out, difference, sizeof difference);
}

size_t contrail_pack(struct contrail_chunk *chunk, uint8_t *buffer, size_t capacity)
{
    static const uint8_t no_switch[CONTRAIL_SWITCH_SIZE] = {0};
    if (capacity < MAX_SPARSE_SIZE(sizeof chunk->header) + MAX_PREFIX_SIZE)
        return 0;
    uint32_t switch_id = contrail_event_id(&contrail_event_thread_switch);
    uint8_t *out = put_number(put_header(buffer, &chunk->header), switch_id);

    const uint8_t *last_switch = no_switch;
    uint32_t last_cycles = (uint32_t)chunk->header.begin_cycles;
    uint32_t offset = 0;
    while (offset < chunk->size) {
        const struct contrail_record *record = contrail_chunk_record(chunk, offset);
        const uint8_t *fields = (const uint8_t *)(record + 1);
        size_t size = (uint16_t)(record->size - sizeof *record);
        if (MAX_PREFIX_SIZE + MAX_SPARSE_SIZE(size) > capacity - (size_t)(out - buffer))
            break;
        bool is_switch = record->id == switch_id;
        out = put_number(out, (uint64_t)(record->cycles - last_cycles) * 2 + is_switch);
        if (is_switch) {
            out = put_switch(out, fields, last_switch);
            last_switch = fields;
        } else {
            out = put_sparse(put_number(put_number(out, record->id), size), fields, size);
        }
        last_cycles = record->cycles;
        offset += CONTRAIL_ALIGN(record->size);
    }
    if (offset == 0)
        return 0;
    if (offset < chunk->size)
        contrail_chunk_shorten(chunk, offset);
    return (size_t)(out - buffer);
}
