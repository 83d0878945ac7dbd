#include "import/recorder/wire/packed_1.h"

enum {
    SWITCH_SIZE = 16
};

struct packed {
    const uint8_t *at;
    const uint8_t *end;
    bool has_overrun;
};

static uint8_t take_byte(struct packed *packed)
{
    packed->has_overrun |= packed->at == packed->end;
    return packed->has_overrun ? 0 : *packed->at++;
}

static uint64_t take_number(struct packed *packed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = take_byte(packed);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* Flips bits of what `bytes` holds, in whole groups of eight. */
static void take_sparse(struct packed *packed, uint8_t *bytes, size_t size)
{
    for (size_t group = 0; group < size; group += 8)
        for (unsigned mask = take_byte(packed); mask; mask &= mask - 1)
            bytes[group + (size_t)__builtin_ctz(mask)] ^= take_byte(packed);
}

/* The thread that came in is expected to go out next, and its heir to have a similar id. */
static void predict_switch(uint8_t *prediction, const uint8_t *last)
{
    for (int i = 0; i < 4; i++) {
        prediction[i] = prediction[4 + i] = last[4 + i];
        prediction[8 + i] = 0;
        prediction[12 + i] = i < 2 ? last[14 + i] : 0;
    }
}

bool packed_1_unpack(struct wire_packet *packet, GByteArray *records, const uint8_t *bytes,
                     size_t size, bool big_endian)
{
    static const uint8_t no_switch[SWITCH_SIZE];
    struct packed packed = {bytes, bytes + size, false};
    uint8_t header[sizeof packet->header] = {0};
    take_sparse(&packed, header, sizeof header);
    g_byte_array_set_size(records, CONTRAIL_MAX_PACKET_SIZE);
    *packet = (struct wire_packet){.header = wire_read_packet(header, big_endian),
                                   .records = records->data};
    packet->header.event_count = 0;

    uint64_t switch_id = take_number(&packed);
    const uint8_t *last_switch = no_switch;
    struct contrail_record record = {.cycles = (uint32_t)packet->header.begin_cycles};
    while (packed.at < packed.end) {
        uint64_t lead = take_number(&packed);
        bool is_switch = lead & 1;
        record.cycles += (uint32_t)(lead >> 1);
        record.id = (uint16_t)(is_switch ? switch_id : take_number(&packed));
        uint64_t field_size = is_switch ? SWITCH_SIZE : take_number(&packed);
        size_t room = records->len - packet->size;
        if (room < sizeof record || field_size > room - sizeof record)
            return false;
        record.size = (uint16_t)(sizeof record + field_size);
        wire_store_record(records->data + packet->size, record, big_endian);
        uint8_t *fields = records->data + packet->size + sizeof record;
        if (is_switch) {
            predict_switch(fields, last_switch);
            last_switch = fields;
        } else {
            memset(fields, 0, CONTRAIL_ALIGN(field_size));
        }
        take_sparse(&packed, fields, field_size);
        packet->size += CONTRAIL_ALIGN(record.size);
        packet->header.event_count++;
    }
    return !packed.has_overrun;
}
