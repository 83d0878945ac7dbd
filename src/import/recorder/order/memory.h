/* The target's memory, as far as an image and its ELF file have it, and the descriptions in it. */
#ifndef CONTRAIL_IMPORT_RECORDER_ORDER_MEMORY_H
#define CONTRAIL_IMPORT_RECORDER_ORDER_MEMORY_H

#include "import/recorder/order/boot.h"
#include "symbols/segments.h"

/* The memory of a target that is still there. What it gives is borrowed, and NULL if unreadable. */
struct memory_reader {
    const uint8_t *(*read)(struct memory_reader *reader, uint64_t address, uint64_t size);
};

struct memory {
    GArray *segments; /* Of struct segment. The first that has an address counts. */
    bool is_big_endian;
    unsigned pointer_size;
    struct memory_reader *reader; /* Optional. It comes before the segments. */
};

/* Returns NULL unless all the bytes are there. */
const uint8_t *memory_at(const struct memory *memory, uint64_t address, uint64_t size);
uint64_t memory_load_pointer(const struct memory *memory, const uint8_t *bytes);

/* Returns false if the ELF file of the options has another build id than the target. */
bool memory_elf_may_match(const struct import_context *context,
                          const struct contrail_identity *identity);

/*
 * Gives the boot the descriptions of the linked events. What `memory` lacks is added to it from the
 * ELF file of the options. Fails if that is needed and is missing or wrong.
 */
bool memory_describe_linked(struct memory *memory, struct boot_import *boot,
                            const struct contrail_identity *identity,
                            const struct import_context *context, const char *name, GError **error);

/* Of the list that starts at the anchor's `tables_address`, with the linked events. */
struct event_table {
    uint64_t next;
    uint64_t events;
    uint32_t count;
    uint32_t first_id;
};

/* Goes on to `next`. Returns false at the end, or if that is not there or makes no sense. */
bool memory_next_table(const struct memory *memory, struct event_table *table);

/* The same as memory_describe_linked() for the events that were registered later, if they are
 * there. */
void memory_describe_registered(const struct memory *memory, struct boot_import *boot,
                                uint64_t tables_address);

#endif
