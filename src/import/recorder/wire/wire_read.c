#include "import/recorder/wire/wire_read.h"

static void reverse_bytes(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size / 2; i++) {
        uint8_t byte = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = byte;
    }
}

#define SWAP(number) reverse_bytes((uint8_t *)&(number), sizeof(number))

/* Returns whether the numbers are in our byte order already. */
static bool copy(void *result, size_t size, const uint8_t *bytes, bool big_endian)
{
    memcpy(result, bytes, size);
    return big_endian == (G_BYTE_ORDER == G_BIG_ENDIAN);
}

struct contrail_packet wire_read_packet(const uint8_t *bytes, bool big_endian)
{
    struct contrail_packet packet;
    if (copy(&packet, sizeof packet, bytes, big_endian))
        return packet;
    SWAP(packet.magic);
    SWAP(packet.event_count);
    SWAP(packet.clock.frequency_hz);
    SWAP(packet.clock.offset_ns);
    SWAP(packet.clock.unix_offset_ns);
    SWAP(packet.ring);
    SWAP(packet.thread);
    SWAP(packet.content_bits);
    SWAP(packet.packet_bits);
    SWAP(packet.begin_cycles);
    SWAP(packet.end_cycles);
    SWAP(packet.events_lost);
    SWAP(packet.events_before);
    return packet;
}

struct contrail_identity wire_read_identity(const uint8_t *bytes, bool big_endian)
{
    struct contrail_identity identity;
    if (copy(&identity, sizeof identity, bytes, big_endian))
        return identity;
    SWAP(identity.events_address);
    SWAP(identity.description_crc);
    SWAP(identity.process);
    SWAP(identity.event_count);
    SWAP(identity.ring_count);
    return identity;
}

struct contrail_name wire_read_name(const uint8_t *bytes, bool big_endian)
{
    struct contrail_name name;
    if (copy(&name, sizeof name, bytes, big_endian))
        return name;
    SWAP(name.since_cycles);
    SWAP(name.id);
    SWAP(name.kind);
    SWAP(name.priority);
    return name;
}

struct contrail_anchor wire_read_anchor(const uint8_t *bytes, bool big_endian)
{
    struct contrail_anchor anchor;
    if (copy(&anchor, sizeof anchor, bytes, big_endian))
        return anchor;
    SWAP(anchor.magic);
    SWAP(anchor.version);
    SWAP(anchor.ring_stride);
    SWAP(anchor.own_address);
    SWAP(anchor.rings_address);
    SWAP(anchor.names_address);
    SWAP(anchor.tables_address);
    SWAP(anchor.packet_size);
    SWAP(anchor.packet_count);
    SWAP(anchor.name_count);
    SWAP(anchor.crc);
    anchor.identity =
        wire_read_identity(bytes + offsetof(struct contrail_anchor, identity), big_endian);
    return anchor;
}

struct contrail_ring_counts wire_read_ring_counts(const uint8_t *bytes, bool big_endian)
{
    struct contrail_ring_counts counts;
    if (copy(&counts, sizeof counts, bytes, big_endian))
        return counts;
    SWAP(counts.events);
    SWAP(counts.claimed);
    SWAP(counts.opened);
    SWAP(counts.closed);
    SWAP(counts.dropped_low);
    SWAP(counts.dropped_high);
    return counts;
}

struct contrail_abilities wire_read_abilities(const uint8_t *bytes, bool big_endian)
{
    struct contrail_abilities abilities;
    if (copy(&abilities, sizeof abilities, bytes, big_endian))
        return abilities;
    SWAP(abilities.flags);
    SWAP(abilities.resolution_ns);
    SWAP(abilities.cost_cycles);
    SWAP(abilities.unused);
    return abilities;
}

struct contrail_change wire_read_change(const uint8_t *bytes, bool big_endian)
{
    struct contrail_change change;
    if (copy(&change, sizeof change, bytes, big_endian))
        return change;
    SWAP(change.number);
    SWAP(change.id);
    SWAP(change.cycles);
    SWAP(change.kind);
    return change;
}

struct contrail_state wire_read_state(const uint8_t *bytes, bool big_endian)
{
    struct contrail_state state;
    if (copy(&state, sizeof state, bytes, big_endian))
        return state;
    SWAP(state.first_cycles);
    SWAP(state.last_cycles);
    SWAP(state.unix_offset_ns);
    SWAP(state.change_count);
    SWAP(state.first_id);
    SWAP(state.is_last);
    return state;
}

struct contrail_journal wire_read_journal(const uint8_t *bytes, bool big_endian)
{
    struct contrail_journal journal;
    if (copy(&journal, sizeof journal, bytes, big_endian))
        return journal;
    journal.abilities = wire_read_abilities(bytes, big_endian);
    SWAP(journal.first_cycles);
    SWAP(journal.last_cycles);
    SWAP(journal.count);
    SWAP(journal.slot_count);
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
