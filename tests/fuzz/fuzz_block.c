/* A packed block, whose check is mended so that any bits reach the unpacker. */
#include "fuzz.h"

#include "import/recorder/wire/blocks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < sizeof(uint32_t))
        return 0;
    g_autofree uint32_t *words = g_malloc0(size + sizeof *words);
    memcpy(words, data, size);
    uint32_t bit_count = MIN(CONTRAIL_BLOCK_BITS(words[0]), (size / sizeof *words - 1) * 32);
    words[0] = contrail_block_head(words + 1, bit_count);

    struct wire_packets packets;
    wire_packets_init(&packets);
    if (block_unpack(&packets, (const uint8_t *)words, size, G_BYTE_ORDER == G_BIG_ENDIAN)) {
        for (unsigned i = 0; i < packets.list->len; i++) {
            const struct wire_packet *packet = &g_array_index(packets.list, struct wire_packet, i);
            g_assert(packet->records + packet->size <=
                     packets.records->data + packets.records->len);
        }
    }
    wire_packets_deinit(&packets);
    return 0;
}
