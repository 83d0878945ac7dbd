#include "import/recorder/order/memory_journal.h"

#include "import/recorder/wire/wire_read.h"

enum {
    ID_LIMIT = 1 << 16
};

/* An event starts with the address of its gate. One that is not in the image counts as off. */
static bool is_event_off(const struct memory *memory, uint64_t address, uint32_t packet_size)
{
    const uint8_t *event = memory_at(memory, address, memory->pointer_size);
    const uint8_t *gate = event ? memory_at(memory, memory_load_pointer(memory, event), 4) : NULL;
    uint16_t size = gate ? load_u16(gate + 2, memory->is_big_endian) : 0;
    return size == 0 || size == packet_size + 1;
}

/* Sets a bit for each, from id 1 on. Returns the number of events. */
static uint32_t find_events_off(const struct memory *memory, const struct contrail_anchor *anchor,
                                uint8_t bits[ID_LIMIT / 8])
{
    size_t width = memory->pointer_size;
    uint32_t total = 0;
    struct event_table table = {.next = anchor->tables_address};
    while (memory_next_table(memory, &table) && table.first_id == total + 1)
        for (uint32_t i = 0; i < table.count; i++, total++)
            if (is_event_off(memory, table.events + 3 * width * i, anchor->packet_size))
                bits[total / 8] |= (uint8_t)(1 << total % 8);
    return total;
}

static void add_state(const struct memory *memory, const struct contrail_anchor *anchor,
                      const struct contrail_journal *head, struct journal *journal)
{
    g_autofree uint8_t *bits = g_malloc0(ID_LIMIT / 8);
    uint32_t total = find_events_off(memory, anchor, bits);
    struct contrail_state state = {.first_cycles = head->first_cycles,
                                   .last_cycles = head->last_cycles,
                                   .change_count = head->count};
    memcpy(state.is_off, head->is_off, sizeof state.is_off);
    for (uint32_t first = 0; !state.is_last; first += CONTRAIL_STATE_EVENTS) {
        state.first_id = (uint16_t)(first + 1);
        state.is_last = first + CONTRAIL_STATE_EVENTS >= total;
        memcpy(state.events_off, bits + first / 8, sizeof state.events_off);
        journal_add_state(journal, &state);
    }
}

uint64_t memory_read_journal(const struct memory *memory, const struct contrail_anchor *anchor,
                             struct journal *journal)
{
    if (!(anchor->identity.flags & CONTRAIL_HAS_JOURNAL))
        return 0;
    uint64_t address = anchor->own_address + sizeof *anchor;
    const uint8_t *bytes = memory_at(memory, address, sizeof(struct contrail_journal));
    struct contrail_journal head =
        bytes ? wire_read_journal(bytes, memory->is_big_endian) : (struct contrail_journal){0};
    journal_begin(journal, &head.abilities);
    const size_t size = sizeof(struct contrail_change);
    const uint8_t *slots =
        memory_at(memory, address + sizeof head, (uint64_t)head.slot_count * size);
    if (!slots || head.slot_count == 0)
        return 0;
    for (uint32_t age = MIN(head.count, head.slot_count); age-- > 0;) {
        uint32_t number = head.count - age;
        struct contrail_change change =
            wire_read_change(slots + number % head.slot_count * size, memory->is_big_endian);
        if (change.number == number)
            journal_add_change(journal, &change);
    }
    add_state(memory, anchor, &head, journal);
    return head.last_cycles;
}
