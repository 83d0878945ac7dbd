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

struct contrail_packed_history wire_read_packed_history(const uint8_t *bytes, bool big_endian)
{
    struct contrail_packed_history history;
    if (copy(&history, sizeof history, bytes, big_endian))
        return history;
    SWAP(history.address);
    SWAP(history.block_size);
    SWAP(history.block_count);
    return history;
}

struct contrail_run wire_read_run(const uint8_t *bytes, bool big_endian)
{
    struct contrail_run run;
    if (copy(&run, sizeof run, bytes, big_endian))
        return run;
    SWAP(run.clock.frequency_hz);
    SWAP(run.clock.offset_ns);
    SWAP(run.clock.unix_offset_ns);
    SWAP(run.ring);
    SWAP(run.thread);
    SWAP(run.begin_cycles);
    SWAP(run.events_lost);
    SWAP(run.events_before);
    SWAP(run.events_skipped);
    SWAP(run.switch_id);
    return run;
}

bool wire_packet_read(struct wire_packet *packet, const uint8_t *bytes, size_t size,
                      bool big_endian)
{
    if (size < sizeof packet->header)
        return false;
    *packet = (struct wire_packet){.header = wire_read_packet(bytes, big_endian)};
    size_t content_size = packet->header.content_bits / 8;
    packet->records = bytes + sizeof packet->header;
    packet->size = content_size - sizeof packet->header;
    return packet->header.magic == CONTRAIL_PACKET_MAGIC && content_size >= sizeof packet->header &&
           content_size <= MIN(size, CONTRAIL_MAX_PACKET_SIZE);
}

void wire_packets_init(struct wire_packets *packets)
{
    packets->list = g_array_new(false, false, sizeof(struct wire_packet));
    packets->records = g_byte_array_new();
}

void wire_packets_deinit(struct wire_packets *packets)
{
    g_array_unref(packets->list);
    g_byte_array_unref(packets->records);
}
