/* The recorder's structures, from the target's byte order into ours. */
#ifndef CONTRAIL_IMPORT_RECORDER_WIRE_WIRE_READ_H
#define CONTRAIL_IMPORT_RECORDER_WIRE_WIRE_READ_H

#include "base/bytes.h"

#include <contrail/wire.h>

/* Each reads as many bytes as its structure has. */
struct contrail_packet wire_read_packet(const uint8_t *bytes, bool big_endian);
struct contrail_identity wire_read_identity(const uint8_t *bytes, bool big_endian);
struct contrail_name wire_read_name(const uint8_t *bytes, bool big_endian);
struct contrail_anchor wire_read_anchor(const uint8_t *bytes, bool big_endian);
struct contrail_ring_counts wire_read_ring_counts(const uint8_t *bytes, bool big_endian);
struct contrail_abilities wire_read_abilities(const uint8_t *bytes, bool big_endian);
struct contrail_change wire_read_change(const uint8_t *bytes, bool big_endian);
struct contrail_state wire_read_state(const uint8_t *bytes, bool big_endian);
struct contrail_journal wire_read_journal(const uint8_t *bytes, bool big_endian);

static inline struct contrail_record wire_read_record(const uint8_t *bytes, bool big_endian)
{
    return (struct contrail_record){load_u16(bytes, big_endian), load_u16(bytes + 2, big_endian),
                                    load_u32(bytes + 4, big_endian)};
}

/* A packet with its header read. The records are borrowed. */
struct wire_packet {
    struct contrail_packet header;
    const uint8_t *records;
    size_t size; /* Of the records, with or without the last one's padding. */
};

/* Returns false if the header is no packet's, or claims more than `size` bytes. */
bool wire_packet_read(struct wire_packet *packet, const uint8_t *bytes, size_t size,
                      bool big_endian);

/* Fills `records`, which `packet` then borrows. Returns false if the bytes are not well formed. */
bool wire_packet_unpack(struct wire_packet *packet, GByteArray *records, const uint8_t *bytes,
                        size_t size, bool big_endian);

#endif
