/* Cuts a record stream into recordings, chunks and items, and finds its way past damage. */
#ifndef CONTRAIL_IMPORT_RTEMS_FRAMER_H
#define CONTRAIL_IMPORT_RTEMS_FRAMER_H

#include "import/context.h"
#include "source/byte_sink.h"

/* Whether these eight bytes are the header of a stream. */
bool rtems_framer_recognises(const uint8_t *bytes);

/* The offset of the first header that a version follows, or `size`. */
size_t rtems_framer_find(const uint8_t *bytes, size_t size);

/* A head that cannot be used is an error at the very start of the input, and damage elsewhere. */
struct byte_sink *rtems_framer_create(struct import_context *context, const char *name,
                                      bool starts_input);

#endif
