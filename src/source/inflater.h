/* Decompresses gzip and zlib. Streams may follow one another. */
#ifndef CONTRAIL_SOURCE_INFLATER_H
#define CONTRAIL_SOURCE_INFLATER_H

#include "source/byte_sink.h"

bool inflater_recognises(const uint8_t *bytes);
/* The limit on all decompression. */
bool inflater_check_limit(const char *name, uint64_t input_size, uint64_t inflated_size,
                          GError **error);
struct byte_sink *inflater_create(const struct byte_sink_factory *factory, const char *name,
                                  bool is_in_dump);

#endif
