#include "control/elf_catalogue.h"

#include "base/error.h"
#include "import/recorder/order/memory.h"
#include "import/recorder/wire/description.h"
#include "symbols/elf_table.h"

/* An event is three pointers wide: its gate, its description, and its record's size. */
enum {
    EVENT_DESCRIPTION_AT = 1,
    EVENT_SIZE_AT = 2,
    EVENT_WIDTH = 3,
};

#define MOST_TRIGGERS 4096U

static bool get_subject(const struct contrail_catalogue *catalogue, uint32_t id,
                        struct contrail_subject *subject)
{
    GArray *subjects = ((const struct elf_catalogue *)catalogue)->subjects;
    if (id - 1 >= subjects->len)
        return false;
    *subject = g_array_index(subjects, struct contrail_subject, id - 1);
    return true;
}

static uint64_t find_symbol(Elf *elf, const char *name)
{
    size_t count;
    g_autofree struct elf_symbol *table =
        elf_read_symbols(elf, elf_find_section(elf, NULL, SHT_SYMTAB, &(GElf_Shdr){0}), &count);
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(table[i].name, name))
            return table[i].value;
    return 0;
}

/* The RTEMS port keeps them in a linker set, between two symbols. */
static struct segment find_events(struct symbols *symbols, const struct memory *memory)
{
    struct segment events = symbols_find_section(symbols, "contrail_events");
    if (events.size > 0)
        return events;
    events.address = find_symbol(symbols_elf(symbols), "contrail_events_begin");
    events.size = find_symbol(symbols_elf(symbols), "contrail_events_end") - events.address;
    events.bytes = memory_at(memory, events.address, events.size);
    return events.bytes ? events : (struct segment){0};
}

/* In a position-independent file, a pointer may be in its relocation alone. */
static void relocate(Elf *elf, const struct segment *events, size_t width, GArray *addresses)
{
    GElf_Shdr header;
    GElf_Rela relocation;
    for (Elf_Scn *section = NULL; (section = elf_find_section(elf, section, SHT_RELA, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; header.sh_flags & SHF_ALLOC && gelf_getrela(data, i, &relocation); i++) {
            uint64_t word = (relocation.r_offset - events->address) / width;
            if (word % EVENT_WIDTH == EVENT_DESCRIPTION_AT && word / EVENT_WIDTH < addresses->len &&
                GELF_R_SYM(relocation.r_info) == 0)
                g_array_index(addresses, uint64_t, word / EVENT_WIDTH) =
                    (uint64_t)relocation.r_addend;
        }
    }
}

/* The parser trusts a description, so the copy has room for any that is cut or lies about itself.
 */
static bool add_subject(struct elf_catalogue *catalogue, const struct memory *memory,
                        uint64_t address, size_t record_size)
{
    const uint8_t *bytes = memory_at(memory, address, sizeof(uint32_t));
    size_t size = bytes ? description_size(bytes, sizeof(uint32_t), memory->is_big_endian) : 0;
    struct description description;
    if (!(bytes = memory_at(memory, address, size)) ||
        record_size < sizeof(struct contrail_record) ||
        !description_read(&description, bytes, size, memory->is_big_endian))
        return false;
    char *text = g_malloc0(size + 3);
    int32_t *values = g_new0(int32_t, size);
    g_ptr_array_add(catalogue->storage, text);
    g_ptr_array_add(catalogue->storage, values);
    memcpy(text, description.name, (size_t)(description.end - description.name));
    for (size_t i = 0; i < description.value_count; i++)
        values[i] = (int32_t)load_u32(description.values + i * 4, memory->is_big_endian);
    struct contrail_subject subject = {text, text + (description.fields - description.name), values,
                                       record_size - sizeof(struct contrail_record),
                                       description.kind};
    g_array_append_val(catalogue->subjects, subject);
    return true;
}

static struct contrail_limits read_limits(struct symbols *symbols, const struct memory *memory)
{
    uint64_t address = find_symbol(symbols_elf(symbols), "contrail_maps_limits");
    const uint8_t *bytes = address ? memory_at(memory, address, 3 * sizeof(uint32_t)) : NULL;
    if (!bytes)
        return (struct contrail_limits){MOST_TRIGGERS, UINT32_MAX, UINT32_MAX};
    return (struct contrail_limits){MIN(load_u32(bytes, memory->is_big_endian), MOST_TRIGGERS),
                                    load_u32(bytes + 4, memory->is_big_endian),
                                    load_u32(bytes + 8, memory->is_big_endian)};
}

static bool read_events(struct elf_catalogue *catalogue, struct symbols *symbols)
{
    const char *identity = elf_getident(symbols_elf(symbols), NULL);
    size_t width = identity[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(struct segment));
    struct memory memory = {segments, identity[EI_DATA] == ELFDATA2MSB, (unsigned)width, NULL};
    catalogue->catalogue = (struct contrail_catalogue){get_subject, width};
    symbols_add_sections(symbols, segments);
    struct segment events = find_events(symbols, &memory);
    if (!events.bytes)
        return false;
    catalogue->limits = read_limits(symbols, &memory);
    /* This section is not loaded, so its addresses may be those of others too. */
    struct segment descriptions = symbols_find_section(symbols, "contrail_descriptions");
    g_array_prepend_val(segments, descriptions);

    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < events.size / (EVENT_WIDTH * width); i++) {
        const uint8_t *event = events.bytes + i * EVENT_WIDTH * width;
        uint64_t address = memory_load_pointer(&memory, event + EVENT_DESCRIPTION_AT * width);
        g_array_append_val(addresses, address);
    }
    relocate(symbols_elf(symbols), &events, width, addresses);
    for (guint i = 0; i < addresses->len; i++) {
        const uint8_t *size = events.bytes + (i * EVENT_WIDTH + EVENT_SIZE_AT) * width;
        if (!add_subject(catalogue, &memory, g_array_index(addresses, uint64_t, i),
                         load_u16(size, memory.is_big_endian)))
            return false;
    }
    return addresses->len > 0;
}

struct elf_catalogue *elf_catalogue_create(struct symbols *symbols, GError **error)
{
    AUTO(elf_catalogue) catalogue = g_new0(struct elf_catalogue, 1);
    catalogue->subjects = g_array_new(false, false, sizeof(struct contrail_subject));
    catalogue->storage = g_ptr_array_new_with_free_func(g_free);
    if (read_events(catalogue, symbols))
        return g_steal_pointer(&catalogue);
    error_set(error, ERROR_INVALID, "the ELF file does not have the descriptions of its events");
    return NULL;
}

void elf_catalogue_destroy(struct elf_catalogue *catalogue)
{
    g_array_unref(catalogue->subjects);
    g_ptr_array_unref(catalogue->storage);
    g_free(catalogue);
}
