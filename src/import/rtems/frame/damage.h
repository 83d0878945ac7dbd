/*
 * A record stream has no checksum and no frame marks, so damage shows only as items that no RTEMS
 * makes and as times that leap about. These functions judge that from a few items either side.
 */
#ifndef CONTRAIL_IMPORT_RTEMS_FRAME_DAMAGE_H
#define CONTRAIL_IMPORT_RTEMS_FRAME_DAMAGE_H

#include "import/rtems/frame/format.h"

enum {
    DAMAGE_ITEMS_AHEAD = 16,
    DAMAGE_ITEMS_BEHIND = 512, /* Items out of step can have real events' numbers for long. */
};

/* Whether the item is a PROCESSOR just as RTEMS writes them. */
bool damage_is_chunk_start(const struct rtems_format *format, const uint8_t *item);

/* Whether the item is all zeros or all ones, like memory or flash that was never written. */
bool damage_is_blank(const struct rtems_format *format, const uint8_t *item);

/* The first of `count` items is unusual. Is that damage, or an application's own doing? */
bool damage_is_confirmed(const struct rtems_format *format, const uint8_t *items, size_t count);

/* Damage showed just after `count` items. Returns how many of them to trust. */
size_t damage_count_trusted(const struct rtems_format *format, const uint8_t *items, size_t count,
                            size_t count_ahead);

/*
 * For items that a decompressor made of damaged data. Returns how many come well before it lost its
 * way, or `count` if that does not show, and any of them may be wrong.
 */
size_t damage_count_before_garbage(const struct rtems_format *format, const uint8_t *items,
                                   size_t count);

/* Whether time seems to go back among these items. */
bool damage_has_reversal(const struct rtems_format *format, const uint8_t *items, size_t count);

/* Whether reading can go on at the first of `count` items, if its CPU is known. */
bool damage_is_over(const struct rtems_format *format, const uint8_t *items, size_t count);

/* Whether an item is close enough after an earlier one to come from the same chunk. */
bool damage_is_small_step(uint32_t earlier_word, uint32_t later_word);

#endif
