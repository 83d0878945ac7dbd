#include "import/recorder/order/memory.h"

#include "base/error.h"
#include "import/recorder/wire/description.h"

enum {
    ID_LIMIT = 1 << 16
};

const uint8_t *memory_at(const struct memory *memory, uint64_t address, uint64_t size)
{
    const uint8_t *bytes =
        memory->reader ? memory->reader->read(memory->reader, address, size) : NULL;
    if (bytes)
        return bytes;
    for (guint i = 0; i < memory->segments->len; i++) {
        const struct segment *segment = &g_array_index(memory->segments, struct segment, i);
        uint64_t offset = address - segment->address;
        if (offset < segment->size && size <= segment->size - offset)
            return segment->bytes + offset;
    }
    return NULL;
}

uint64_t memory_load_pointer(const struct memory *memory, const uint8_t *bytes)
{
    return memory->pointer_size == 8 ? load_u64(bytes, memory->is_big_endian)
                                     : load_u32(bytes, memory->is_big_endian);
}

/* An event is three pointers wide, and the second points into `descriptions`. */
static const uint8_t *find_description(const struct memory *memory,
                                       const struct memory *descriptions, uint64_t events_address,
                                       size_t index, size_t *size)
{
    size_t width = memory->pointer_size;
    const uint8_t *pointer = memory_at(memory, events_address + (3 * index + 1) * width, width);
    uint64_t address = pointer ? memory_load_pointer(memory, pointer) : 0;
    const uint8_t *start = pointer ? memory_at(descriptions, address, sizeof(uint32_t)) : NULL;
    *size = start ? description_size(start, sizeof(uint32_t), memory->is_big_endian) : 0;
    return start ? memory_at(descriptions, address, *size) : NULL;
}

/* With no boot it only checks that they are all there, and are the target's. */
static bool describe_linked(const struct memory *memory, const struct memory *descriptions,
                            const struct contrail_identity *identity, struct boot_import *boot)
{
    uint32_t crc = 0;
    for (uint16_t i = 0; i < identity->event_count; i++) {
        size_t size;
        const uint8_t *bytes =
            find_description(memory, descriptions, identity->events_address, i, &size);
        if (!bytes)
            return false;
        crc = contrail_crc(crc, bytes, size);
        if (boot)
            boot_add_description(boot, i + 1, bytes, size);
    }
    return identity->flags & CONTRAIL_DESCRIBED_IN_ELF || crc == identity->description_crc;
}

static bool has_build_id(struct symbols *elf, const struct contrail_identity *identity)
{
    g_autofree char *start = symbols_format_build_id(identity->build_id, identity->build_id_size);
    return symbols_build_id(elf) && g_str_has_prefix(symbols_build_id(elf), start);
}

bool memory_elf_may_match(const struct import_context *context,
                          const struct contrail_identity *identity)
{
    struct symbols *elf = context->options->symbols;
    return !elf || identity->build_id_size == 0 || has_build_id(elf, identity);
}

bool memory_describe_linked(struct memory *memory, struct boot_import *boot,
                            const struct contrail_identity *identity,
                            const struct import_context *context, const char *name, GError **error)
{
    bool is_in_elf = identity->flags & CONTRAIL_DESCRIBED_IN_ELF;
    if (!is_in_elf && describe_linked(memory, memory, identity, NULL))
        return describe_linked(memory, memory, identity, boot);
    struct symbols *elf = context->options->symbols;
    if (!elf)
        return error_set(error, ERROR_INVALID,
                         "%s: the events' descriptions are not in it: give the target's ELF file "
                         "with -e",
                         name);
    if (!memory_elf_may_match(context, identity))
        return error_set(
            error, ERROR_INVALID,
            "%s: the ELF file is not the one that the target ran: its build id differs", name);

    symbols_add_sections(elf, memory->segments);
    g_autoptr(GArray) unloaded = g_array_new(false, false, sizeof(struct segment));
    struct segment section = symbols_find_section(elf, "contrail_descriptions");
    g_array_append_val(unloaded, section);
    struct memory descriptions = *memory;
    if (is_in_elf) {
        descriptions.reader = NULL;
        descriptions.segments = unloaded;
    }
    if (!describe_linked(memory, &descriptions, identity, NULL))
        return error_set(error, ERROR_INVALID,
                         "%s: the ELF file does not have the descriptions of the target's events",
                         name);
    return describe_linked(memory, &descriptions, identity, boot);
}

bool memory_next_table(const struct memory *memory, struct event_table *table)
{
    size_t width = memory->pointer_size;
    const uint8_t *bytes =
        table->next ? memory_at(memory, table->next, 2 * width + 2 * sizeof(uint32_t)) : NULL;
    if (!bytes)
        return false;
    /* Ids rise from table to table, which also ends a list that has been bent into a loop. */
    uint32_t least_id = table->first_id + table->count;
    bool is_first = least_id == 0;
    *table = (struct event_table){
        .next = memory_load_pointer(memory, bytes),
        .events = memory_load_pointer(memory, bytes + width),
        .count = load_u32(bytes + 2 * width, memory->is_big_endian),
        .first_id = load_u32(bytes + 2 * width + sizeof(uint32_t), memory->is_big_endian),
    };
    return table->first_id >= MAX(least_id, 1) && table->first_id < ID_LIMIT &&
           (table->count > 0 || is_first) && table->count <= ID_LIMIT - table->first_id;
}

void memory_describe_registered(const struct memory *memory, struct boot_import *boot,
                                uint64_t tables_address)
{
    struct event_table table = {.next = tables_address};
    if (!memory_next_table(memory, &table))
        return;
    while (memory_next_table(memory, &table)) {
        for (uint32_t i = 0; i < table.count; i++) {
            size_t size;
            const uint8_t *bytes = find_description(memory, memory, table.events, i, &size);
            if (bytes)
                boot_add_description(boot, (uint16_t)(table.first_id + i), bytes, size);
        }
    }
}
