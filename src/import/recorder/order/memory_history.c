#include "import/recorder/order/memory_history.h"

#include "base/heap.h"
#include "import/recorder/wire/blocks.h"

#include <inttypes.h>

enum {
    MIN_BLOCK_SIZE = 512,
    /* A block can unpack to 96 times its size. */
    UNPACKED_LIMIT = 1024 * 1024 * 1024,
};

struct contrail_packed_history memory_find_history(const struct memory *memory,
                                                   const struct contrail_anchor *anchor)
{
    const struct contrail_packed_history none = {0};
    uint64_t address = anchor->own_address + sizeof *anchor;
    const uint8_t *bytes = memory_at(memory, address, sizeof(struct contrail_journal));
    if (anchor->version < 2 || !bytes)
        return none;
    uint64_t slot_count = wire_read_journal(bytes, memory->is_big_endian).slot_count;
    address += sizeof(struct contrail_journal) + slot_count * sizeof(struct contrail_change);
    bytes = memory_at(memory, address, sizeof none);
    return bytes ? wire_read_packed_history(bytes, memory->is_big_endian) : none;
}

/* Returns the size of their records. */
static size_t keep_packets(struct memory_history *history, const GArray *packets)
{
    size_t size = 0;
    for (guint i = 0; i < packets->len; i++) {
        struct wire_packet packet = g_array_index(packets, struct wire_packet, i);
        if (packet.size == 0)
            continue;
        uint8_t *records = heap_copy(packet.records, packet.size);
        g_ptr_array_add(history->records, records);
        packet.records = records;
        packet.header.events_before += packet.header.events_lost + packet.events_skipped;
        packet.header.events_lost = 0;
        g_array_append_val(history->packets, packet);
        size += packet.size;
    }
    return size;
}

static gint compare_places(gconstpointer a, gconstpointer b)
{
    const struct contrail_packet *left = &((const struct wire_packet *)a)->header;
    const struct contrail_packet *right = &((const struct wire_packet *)b)->header;
    if (left->ring != right->ring)
        return left->ring < right->ring ? -1 : 1;
    return (left->events_before > right->events_before) -
           (left->events_before < right->events_before);
}

struct memory_history *memory_history_create(const struct memory *memory,
                                             const struct contrail_anchor *anchor,
                                             struct report *report, const char *name)
{
    struct memory_history *history = g_new(struct memory_history, 1);
    *history = (struct memory_history){g_array_new(false, false, sizeof(struct wire_packet)),
                                       g_ptr_array_new_with_free_func(g_free)};
    struct contrail_packed_history place = memory_find_history(memory, anchor);
    if (place.block_count == 0)
        return history;
    uint64_t size = (uint64_t)place.block_size * place.block_count;
    const uint8_t *blocks = memory_at(memory, place.address, size);
    if (!blocks || place.block_size < MIN_BLOCK_SIZE) {
        report_add(report, REPORT_DAMAGE,
                   "%s: the packed history, at 0x%" PRIx64 ", is not in the image", name,
                   place.address);
        return history;
    }
    struct wire_packets packets;
    wire_packets_init(&packets);
    uint64_t offset = 0;
    for (size_t unpacked = 0; offset < size && unpacked < UNPACKED_LIMIT;
         offset += place.block_size)
        if (block_unpack(&packets, blocks + offset, place.block_size, memory->is_big_endian))
            unpacked += keep_packets(history, packets.list);
        else
            report_add(report, REPORT_DAMAGE,
                       "%s: the history's block at 0x%" PRIx64
                       " has been overwritten by something else",
                       name, place.address + offset);
    if (offset < size)
        report_add(report, REPORT_DAMAGE,
                   "%s: part of the packed history is left out: it unpacks to over %d MiB", name,
                   UNPACKED_LIMIT >> 20);
    wire_packets_deinit(&packets);
    g_array_sort(history->packets, compare_places);
    return history;
}

void memory_history_destroy(struct memory_history *history)
{
    g_array_unref(history->packets);
    g_ptr_array_unref(history->records);
    g_free(history);
}
