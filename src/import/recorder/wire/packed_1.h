/* Unpacks the packets of version 1 of the wire format, which no recorder writes any more. */
#ifndef CONTRAIL_IMPORT_RECORDER_WIRE_PACKED_1_H
#define CONTRAIL_IMPORT_RECORDER_WIRE_PACKED_1_H

#include "import/recorder/wire/wire_read.h"

/* Fills `records`, which `packet` then borrows. Returns false if the bytes are not well formed. */
bool packed_1_unpack(struct wire_packet *packet, GByteArray *records, const uint8_t *bytes,
                     size_t size, bool big_endian);

#endif
