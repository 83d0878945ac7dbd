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
struct contrail_packed_history wire_read_packed_history(const uint8_t *bytes, bool big_endian);
struct contrail_run wire_read_run(const uint8_t *bytes, bool big_endian);

static inline bool wire_knows_version(uint32_t version)
{
    return version >= 1 && version <= CONTRAIL_WIRE_VERSION;
}

static inline struct contrail_record wire_read_record(const uint8_t *bytes, bool big_endian)
{
    return (struct contrail_record){load_u16(bytes, big_endian), load_u16(bytes + 2, big_endian),
                                    load_u32(bytes + 4, big_endian)};
}

static inline void wire_store_record(uint8_t *bytes, struct contrail_record record, bool big_endian)
{
    /* Changing the byte order is its own inverse. */
    if (big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN))
        record = wire_read_record((const uint8_t *)&record, big_endian);
    memcpy(bytes, &record, sizeof record);
}

/* A packet with its header read. The records are borrowed. */
struct wire_packet {
    struct contrail_packet header;
    const uint8_t *records;
    size_t size;             /* Of the records, with or without the last one's padding. */
    uint64_t events_skipped; /* Only a block's runs say. */
    bool is_of_history;      /* Those before it may have been overwritten on the target. */
};

/* Returns false if the header is no packet's, or claims more than `size` bytes. */
bool wire_packet_read(struct wire_packet *packet, const uint8_t *bytes, size_t size,
                      bool big_endian);

/* Those of one frame or block. */
struct wire_packets {
    GArray *list;
    GByteArray *records; /* Of those that were packed. */
};

void wire_packets_init(struct wire_packets *packets);
void wire_packets_deinit(struct wire_packets *packets);

#endif
