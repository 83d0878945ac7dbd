/* Unpacks the blocks of version 2 of the wire format. */
#ifndef CONTRAIL_IMPORT_RECORDER_WIRE_BLOCKS_H
#define CONTRAIL_IMPORT_RECORDER_WIRE_BLOCKS_H

#include "import/recorder/wire/wire_read.h"

/*
 * Makes a packet of each run, in place of what `packets` held. The block may be shorter than
 * `size`. Returns false if it is not well formed.
 */
bool block_unpack(struct wire_packets *packets, const uint8_t *bytes, size_t size, bool big_endian);

#endif
