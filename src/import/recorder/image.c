#include "import/recorder/image.h"

#include "base/error.h"
#include "import/recorder/order/memory_history.h"
#include "import/recorder/order/memory_journal.h"
#include "os/libc.h"
#include "source/hex_image.h"

#include <inttypes.h>

struct image {
    struct import_context *context;
    const char *name;
    struct contrail_anchor anchor;
    struct memory memory;
    struct forecast *forecast;
    struct boot_import *boot;
    struct memory_history *history;
    GArray *packets;   /* Of struct wire_packet. */
    GArray *cut_rings; /* Those whose last packet is damaged. */
};

static const uint8_t *find_anchor_in_order(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t magic = CONTRAIL_ANCHOR_MAGIC;
    magic = load_u64((const uint8_t *)&magic, big_endian);
    const uint8_t *end = bytes + size;
    for (const uint8_t *at = bytes; (at = find_bytes(at, (size_t)(end - at), &magic, sizeof magic));
         at++)
        if ((size_t)(end - at) >= sizeof(struct contrail_anchor) &&
            contrail_crc(0, at, offsetof(struct contrail_anchor, crc)) ==
                wire_read_anchor(at, big_endian).crc)
            return at;
    return NULL;
}

static const uint8_t *find_anchor(const uint8_t *bytes, size_t size, bool *big_endian)
{
    const uint8_t *anchor = find_anchor_in_order(bytes, size, false);
    *big_endian = !anchor;
    return anchor ? anchor : find_anchor_in_order(bytes, size, true);
}

bool image_has_recorder(const uint8_t *bytes, size_t size)
{
    bool big_endian;
    return size > 0 && find_anchor(bytes, size, &big_endian);
}

bool image_read_anchor(const uint8_t *bytes, struct contrail_anchor *anchor)
{
    bool big_endian;
    bool is_anchor = find_anchor(bytes, sizeof *anchor, &big_endian);
    *anchor = wire_read_anchor(bytes, big_endian);
    return is_anchor;
}

static bool report_missing(const struct image *image, const char *what, uint64_t address,
                           GError **error)
{
    return error_set(error, ERROR_INVALID,
                     "%s: the recorder's %s, at 0x%" PRIx64 ", are not in the image: dump all the "
                     "RAM, as a core file or Intel HEX if it is in several banks",
                     image->name, what, address);
}

static void add_names(struct image *image)
{
    const struct contrail_anchor *anchor = &image->anchor;
    size_t slot_size = sizeof(struct contrail_name_slot);
    const uint8_t *slot =
        memory_at(&image->memory, anchor->names_address, (uint64_t)anchor->name_count * slot_size);
    if (!slot && anchor->name_count > 0)
        report_add(image->context->report, REPORT_DAMAGE,
                   "%s: the names, at 0x%" PRIx64 ", are not in the image", image->name,
                   anchor->names_address);
    for (size_t i = 0; slot && i < anchor->name_count; i++, slot += slot_size) {
        uint32_t revision = load_u32(slot, image->memory.is_big_endian);
        struct contrail_name name = wire_read_name(slot + offsetof(struct contrail_name_slot, name),
                                                   image->memory.is_big_endian);
        if (revision != 0 && revision % 2 == 0)
            boot_add_name(image->boot, &name);
    }
}

/* The header of an open packet lacks its size and count. What the cursor has passed is whole. */
static bool read_open_packet(const struct image *image, struct wire_packet *packet,
                             const uint8_t *slot, uint64_t size)
{
    bool big_endian = image->memory.is_big_endian;
    if (size < sizeof packet->header || size > image->anchor.packet_size)
        return false;
    *packet = (struct wire_packet){.header = wire_read_packet(slot, big_endian),
                                   .records = slot + sizeof packet->header,
                                   .size = size - sizeof packet->header};
    packet->header.event_count = 0;
    for (size_t at = 0; at + sizeof(struct contrail_record) <= packet->size;) {
        size_t record_size = wire_read_record(packet->records + at, big_endian).size;
        at += CONTRAIL_ALIGN(MAX(record_size, 1));
        packet->header.event_count++;
    }
    return packet->header.magic == CONTRAIL_PACKET_MAGIC;
}

struct ring_view {
    uint32_t index;
    uint64_t cursor;
    uint64_t address;
    const uint8_t *slots;
    struct contrail_ring_counts counts;
};

static bool read_packet(const struct image *image, const struct ring_view *ring, uint32_t number,
                        struct wire_packet *packet)
{
    size_t size = image->anchor.packet_size;
    size_t offset = (number & (image->anchor.packet_count - 1)) * size;
    bool is_good =
        number == ring->counts.closed
            ? read_open_packet(image, packet, ring->slots + offset,
                               ring->cursor - (ring->address + offset))
            : wire_packet_read(packet, ring->slots + offset, size, image->memory.is_big_endian);
    if (is_good && packet->header.ring == ring->index)
        return true;
    report_add(image->context->report, REPORT_DAMAGE,
               "%s: the packet at 0x%" PRIx64 " has been overwritten by something else",
               image->name, ring->address + offset);
    return false;
}

/*
 * Adds what the history has of a ring from before its oldest packet, which so many events came
 * before, whatever became of them. Returns how many of those are kept.
 */
static uint64_t collect_history(struct image *image, uint32_t ring, uint64_t before)
{
    const GArray *packets = image->history->packets;
    uint64_t kept = 0;
    uint64_t end = 0;
    for (guint i = 0; i < packets->len; i++) {
        struct wire_packet packet = g_array_index(packets, struct wire_packet, i);
        uint64_t place = packet.header.events_before;
        if (packet.header.ring != ring || place < end || place >= before)
            continue;
        packet.header.events_before = kept;
        packet.header.events_lost = place - kept;
        g_array_append_val(image->packets, packet);
        kept += packet.header.event_count;
        end = place + packet.header.event_count;
    }
    /* The last may reach into the ring, whose records are then taken for repeats. */
    return kept - (end - MIN(end, before));
}

/* As a drainer would, it counts the events that are no longer there as lost. */
static void collect_packets(struct image *image, const struct ring_view *ring)
{
    const struct contrail_ring_counts *counts = &ring->counts;
    uint32_t slots = image->anchor.packet_count - (counts->claimed != counts->opened);
    /* With no records, it only carries the losses at the end. */
    struct wire_packet last = {.header = {.ring = ring->index, .clock.frequency_hz = 1}};
    uint64_t gone = 0;
    bool is_first = true;
    for (uint32_t number = counts->opened - MIN(counts->opened, slots); number != counts->opened;
         number++) {
        struct wire_packet packet;
        if (!read_packet(image, ring, number, &packet)) {
            if (number + 1 == counts->opened)
                g_array_append_val(image->cut_rings, ring->index);
            continue;
        }
        if (is_first)
            gone = packet.header.events_before -
                   collect_history(image, ring->index,
                                   packet.header.events_before + packet.header.events_lost);
        is_first = false;
        packet.header.events_lost += gone;
        packet.header.events_before -= gone;
        g_array_append_val(image->packets, packet);
        last.header = packet.header;
    }
    if (is_first)
        collect_history(image, ring->index, UINT64_MAX);
    last.header.begin_cycles = INT64_MAX;
    last.header.events_before += last.header.event_count;
    last.header.event_count = 0;
    last.header.events_lost = gone + ((uint64_t)counts->dropped_high << 32 | counts->dropped_low);
    if (last.header.events_lost > 0)
        g_array_append_val(image->packets, last);
}

static bool collect_rings(struct image *image, GError **error)
{
    const struct contrail_anchor *anchor = &image->anchor;
    const struct memory *memory = &image->memory;
    size_t width = memory->pointer_size;
    uint64_t ring_bytes = (uint64_t)anchor->packet_size * anchor->packet_count;
    for (uint32_t i = 0; i < anchor->identity.ring_count; i++) {
        const uint8_t *bytes =
            memory_at(memory, anchor->rings_address + (uint64_t)i * anchor->ring_stride,
                      3 * width + sizeof(struct contrail_ring_counts));
        if (!bytes)
            return report_missing(image, "rings", anchor->rings_address, error);
        struct ring_view ring = {
            .index = i,
            .cursor = memory_load_pointer(memory, bytes),
            .address = memory_load_pointer(memory, bytes + 2 * width),
            .counts = wire_read_ring_counts(bytes + 3 * width, memory->is_big_endian),
        };
        ring.slots = memory_at(memory, ring.address, ring_bytes);
        if (!ring.slots && ring.counts.opened > 0)
            return report_missing(image, "packets", ring.address, error);
        collect_packets(image, &ring);
    }
    return true;
}

static bool check_anchor(const struct image *image, GError **error)
{
    const struct contrail_anchor *anchor = &image->anchor;
    if (!wire_knows_version(anchor->version))
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s: the recorder's format is version %" PRIu32 ", and this Contrail "
                         "reads up to %d",
                         image->name, anchor->version, CONTRAIL_WIRE_VERSION);
    if (anchor->packet_size < CONTRAIL_MIN_PACKET_SIZE || anchor->packet_count < 2 ||
        anchor->packet_size > CONTRAIL_MAX_PACKET_SIZE)
        return error_set(error, ERROR_INVALID, "%s: the recorder's packet size or count is invalid",
                         image->name);
    return true;
}

static void image_destroy(struct image *image)
{
    boot_import_destroy(image->boot);
    forecast_destroy(image->forecast);
    g_clear_pointer(&image->history, memory_history_destroy);
    g_array_unref(image->memory.segments);
    g_array_unref(image->packets);
    g_array_unref(image->cut_rings);
    g_free(image);
}
DEFINE_AUTO(image)

/* The records may count from the start of the memory, or give an alias of it. */
static void add_runs(struct image *image, const uint8_t *bytes, const GArray *runs,
                     size_t anchor_offset)
{
    const struct hex_run *first = &g_array_index(runs, struct hex_run, 0);
    const struct hex_run *home = first;
    while (anchor_offset >= home->offset + home->size)
        home++;
    uint64_t shift = image->anchor.own_address - (home->address + anchor_offset - home->offset);
    for (const struct hex_run *run = first; run < first + runs->len; run++) {
        struct segment segment = {run->address + shift, run->size, bytes + run->offset};
        g_array_append_val(image->memory.segments, segment);
    }
}

static struct image *image_create(struct import_context *context, const char *name,
                                  const uint8_t *bytes, size_t size, const GArray *runs,
                                  GError **error)
{
    bool big_endian;
    const uint8_t *anchor = size > 0 ? find_anchor(bytes, size, &big_endian) : NULL;
    if (!anchor) {
        error_set(error, ERROR_NOT_A_TRACE,
                  "%s: Contrail's recorder is not in this memory: save all the RAM, after "
                  "contrail_start()",
                  name);
        return NULL;
    }
    AUTO(image) image = g_new(struct image, 1);
    *image = (struct image){
        .context = context,
        .name = name,
        .anchor = wire_read_anchor(anchor, big_endian),
        .memory = {.reader = context->memory_reader,
                   .segments = g_array_new(false, false, sizeof(struct segment)),
                   .is_big_endian = big_endian},
        .forecast = forecast_create(),
        .packets = g_array_new(false, false, sizeof(struct wire_packet)),
        .cut_rings = g_array_new(false, false, sizeof(uint32_t)),
    };
    const struct contrail_identity *identity = &image->anchor.identity;
    image->boot = boot_import_create(context, name, image->anchor.crc, big_endian, image->forecast);
    image->memory.pointer_size = identity->pointer_size;
    context->is_recognised = true;

    if (runs)
        add_runs(image, bytes, runs, (size_t)(anchor - bytes));
    else if (!segments_read_core(bytes, size, image->memory.segments, error))
        return NULL;
    /* The anchor says where it lay, and so where a raw image starts. */
    if (!memory_at(&image->memory, image->anchor.own_address, sizeof image->anchor)) {
        struct segment raw = {image->anchor.own_address - (size_t)(anchor - bytes), size, bytes};
        g_array_prepend_val(image->memory.segments, raw);
    }
    if (!check_anchor(image, error) || !boot_add_identity(image->boot, identity, error))
        return NULL;
    image->history = memory_history_create(&image->memory, &image->anchor, context->report, name);
    if (!collect_rings(image, error))
        return NULL;
    add_names(image);
    if (!memory_describe_linked(&image->memory, image->boot, identity, context, name, error))
        return NULL;
    memory_describe_registered(&image->memory, image->boot, image->anchor.tables_address);
    return g_steal_pointer(&image);
}

void image_visit(struct import_context *context, const char *name, const uint8_t *anchor)
{
    AUTO(image)
    image = image_create(context, name, anchor, sizeof(struct contrail_anchor), NULL, NULL);
    if (image)
        memory_read_journal(&image->memory, &image->anchor, boot_journal(image->boot));
}

static gint compare_packets(gconstpointer a, gconstpointer b)
{
    uint64_t left = ((const struct wire_packet *)a)->header.begin_cycles;
    uint64_t right = ((const struct wire_packet *)b)->header.begin_cycles;
    return (left > right) - (left < right);
}

bool image_import(struct import_context *context, const char *name, const uint8_t *bytes,
                  size_t size, const GArray *runs, GError **error)
{
    AUTO(image) image = image_create(context, name, bytes, size, runs, error);
    if (!image)
        return false;
    uint64_t change_cycles =
        memory_read_journal(&image->memory, &image->anchor, boot_journal(image->boot));
    boot_end_announcements(image->boot);
    g_array_sort(image->packets, compare_packets);
    if (image->packets->len > 0)
        boot_add_date(image->boot,
                      g_array_index(image->packets, struct wire_packet, image->packets->len - 1)
                          .header.clock.unix_offset_ns);
    for (guint i = 0; i < image->packets->len; i++)
        forecast_add_packet(image->forecast,
                            &g_array_index(image->packets, struct wire_packet, i).header);
    if (image->cut_rings->len > 0)
        forecast_add_break(image->forecast);
    for (guint i = 0; i < image->packets->len; i++) {
        const struct wire_packet *packet = &g_array_index(image->packets, struct wire_packet, i);
        if (boot_add_packet(image->boot, packet))
            continue;
        report_add(image->context->report, REPORT_DAMAGE,
                   "%s: a packet's header has been overwritten by something else", image->name);
        g_array_append_val(image->cut_rings, packet->header.ring);
    }
    for (guint i = 0; i < image->cut_rings->len; i++)
        boot_miss_packet_of(image->boot, g_array_index(image->cut_rings, uint32_t, i));
    boot_add_end(image->boot, change_cycles);
    boot_finish(image->boot, "memory image", ENDING_COMPLETE);
    return true;
}
