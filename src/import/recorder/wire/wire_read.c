#include "import/recorder/wire/wire_read.h"

/* `layout` has a digit for each number, its size. What follows them is bytes. */
static void read_struct(void *result, size_t size, const char *layout, const uint8_t *bytes,
                        bool big_endian)
{
    uint8_t *at = memcpy(result, bytes, size);
    for (; big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN) && *layout; layout++) {
        size_t width = (size_t)(*layout - '0');
        for (size_t i = 0; i < width; i++)
            at[i] = bytes[width - 1 - i];
        at += width;
        bytes += width;
    }
}

struct contrail_packet wire_read_packet(const uint8_t *bytes, bool big_endian)
{
    struct contrail_packet packet;
    read_struct(&packet, sizeof packet, "4488844448888", bytes, big_endian);
    return packet;
}

struct contrail_identity wire_read_identity(const uint8_t *bytes, bool big_endian)
{
    struct contrail_identity identity;
    read_struct(&identity, sizeof identity, "84422", bytes, big_endian);
    return identity;
}

struct contrail_name wire_read_name(const uint8_t *bytes, bool big_endian)
{
    struct contrail_name name;
    read_struct(&name, sizeof name, "8422", bytes, big_endian);
    return name;
}

struct contrail_anchor wire_read_anchor(const uint8_t *bytes, bool big_endian)
{
    enum {
        TAIL = offsetof(struct contrail_anchor, packet_size)
    };
    struct contrail_anchor anchor;
    read_struct(&anchor, sizeof anchor, "8448888", bytes, big_endian);
    anchor.identity =
        wire_read_identity(bytes + offsetof(struct contrail_anchor, identity), big_endian);
    read_struct((uint8_t *)&anchor + TAIL, sizeof anchor - TAIL, "4444", bytes + TAIL, big_endian);
    return anchor;
}

struct contrail_ring_counts wire_read_ring_counts(const uint8_t *bytes, bool big_endian)
{
    struct contrail_ring_counts counts;
    read_struct(&counts, sizeof counts, "444444", bytes, big_endian);
    return counts;
}

struct contrail_abilities wire_read_abilities(const uint8_t *bytes, bool big_endian)
{
    struct contrail_abilities abilities;
    read_struct(&abilities, sizeof abilities, "4444", bytes, big_endian);
    return abilities;
}

struct contrail_change wire_read_change(const uint8_t *bytes, bool big_endian)
{
    struct contrail_change change;
    read_struct(&change, sizeof change, "4482", bytes, big_endian);
    return change;
}

struct contrail_state wire_read_state(const uint8_t *bytes, bool big_endian)
{
    struct contrail_state state;
    read_struct(&state, sizeof state, "888422", bytes, big_endian);
    return state;
}

struct contrail_journal wire_read_journal(const uint8_t *bytes, bool big_endian)
{
    struct contrail_journal journal;
    read_struct(&journal, sizeof journal, "44448844", bytes, big_endian);
    return journal;
}

bool wire_packet_read(struct wire_packet *packet, const uint8_t *bytes, size_t size,
                      bool big_endian)
{
    if (size < sizeof packet->header)
        return false;
    packet->header = wire_read_packet(bytes, big_endian);
    size_t content_size = packet->header.content_bits / 8;
    packet->records = bytes + sizeof packet->header;
    packet->size = content_size - sizeof packet->header;
    return packet->header.magic == CONTRAIL_PACKET_MAGIC && content_size >= sizeof packet->header &&
           content_size <= MIN(size, CONTRAIL_MAX_PACKET_SIZE);
}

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

static void store_record(uint8_t *bytes, struct contrail_record record, bool big_endian)
{
    /* Changing the byte order is its own inverse. */
    record = wire_read_record((const uint8_t *)&record, big_endian);
    memcpy(bytes, &record, sizeof record);
}

bool wire_packet_unpack(struct wire_packet *packet, GByteArray *records, const uint8_t *bytes,
                        size_t size, bool big_endian)
{
    static const uint8_t no_switch[CONTRAIL_SWITCH_SIZE];
    struct packed packed = {bytes, bytes + size, false};
    uint8_t header[sizeof packet->header] = {0};
    take_sparse(&packed, header, sizeof header);
    g_byte_array_set_size(records, CONTRAIL_MAX_PACKET_SIZE);
    *packet = (struct wire_packet){wire_read_packet(header, big_endian), records->data, 0};
    packet->header.event_count = 0;

    uint64_t switch_id = take_number(&packed);
    const uint8_t *last_switch = no_switch;
    struct contrail_record record = {.cycles = (uint32_t)packet->header.begin_cycles};
    while (packed.at < packed.end) {
        uint64_t lead = take_number(&packed);
        bool is_switch = lead & 1;
        record.cycles += (uint32_t)(lead >> 1);
        record.id = (uint16_t)(is_switch ? switch_id : take_number(&packed));
        uint64_t field_size = is_switch ? CONTRAIL_SWITCH_SIZE : take_number(&packed);
        size_t room = records->len - packet->size;
        if (room < sizeof record || field_size > room - sizeof record)
            return false;
        record.size = (uint16_t)(sizeof record + field_size);
        store_record(records->data + packet->size, record, big_endian);
        uint8_t *fields = records->data + packet->size + sizeof record;
        if (is_switch) {
            contrail_predict_switch(fields, last_switch);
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
