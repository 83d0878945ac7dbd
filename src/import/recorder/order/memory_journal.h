/* The journal of changes, as it lies in a target's memory. */
#ifndef CONTRAIL_IMPORT_RECORDER_ORDER_MEMORY_JOURNAL_H
#define CONTRAIL_IMPORT_RECORDER_ORDER_MEMORY_JOURNAL_H

#include "import/recorder/order/memory.h"

/* Tells `journal` what a stream would. Returns the time of the latest change, or 0. */
uint64_t memory_read_journal(const struct memory *memory, const struct contrail_anchor *anchor,
                             struct journal *journal);

#endif
