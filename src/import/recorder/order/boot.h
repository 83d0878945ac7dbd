/*
 * One boot of a target, from any transport: it counts the losses, holds packets until they can be
 * read, and has their records translated in time order.
 */
#ifndef CONTRAIL_IMPORT_RECORDER_ORDER_BOOT_H
#define CONTRAIL_IMPORT_RECORDER_ORDER_BOOT_H

#include "import/context.h"
#include "import/recorder/order/forecast.h"
#include "import/recorder/wire/journal.h"
#include "source/byte_sink.h"

/* `name` is the input's. It and the forecast are borrowed. */
struct boot_import *boot_import_create(struct import_context *context, const char *name,
                                       uint32_t id, bool big_endian, struct forecast *forecast);
void boot_import_destroy(struct boot_import *boot);
DEFINE_AUTO(boot_import)

/* Only the first identity, and the first description for an id, count. */
bool boot_add_identity(struct boot_import *boot, const struct contrail_identity *identity,
                       GError **error);
void boot_add_description(struct boot_import *boot, uint16_t id, const uint8_t *bytes, size_t size);
void boot_add_name(struct boot_import *boot, const struct contrail_name *name);

struct journal *boot_journal(struct boot_import *boot);

/* For packets from before the target learnt it. 0 if it has not. */
void boot_add_date(struct boot_import *boot, int64_t unix_offset_ns);

/* The target has told all that it knows, so packets need not wait for names. */
void boot_end_announcements(struct boot_import *boot);

/*
 * Packets come in the order of their beginnings, give or take a writer that was held up. Returns
 * false for one whose header makes no sense.
 */
bool boot_add_packet(struct boot_import *boot, const struct wire_packet *packet);

/* Whether a ring's time runs backwards here, as after a reboot that nothing else showed. */
bool boot_is_contradicted_by(const struct boot_import *boot, const struct wire_packet *packet);

/* No packet that begins before this will follow, and every loss before it has been told. */
void boot_add_mark(struct boot_import *boot, uint64_t cycles);

/* The same, and the target has finished. */
void boot_add_end(struct boot_import *boot, uint64_t cycles);

/* For a format in which the target does not say that it has finished. Before the first packet. */
void boot_expect_no_end(struct boot_import *boot);

/* A packet may be missing here: of this ring, or of any. */
void boot_miss_packet_of(struct boot_import *boot, uint32_t ring);
void boot_miss_packet(struct boot_import *boot);

/* Someone is waiting: passes on what has been translated. */
void boot_flush(struct boot_import *boot);

/* The records that wait for a description or for another ring. */
uint64_t boot_held_count(const struct boot_import *boot);

/* Translates what is left and reports on it. `kind` is that of the input, for the summary. */
void boot_finish(struct boot_import *boot, const char *kind, enum ending ending);

#endif
