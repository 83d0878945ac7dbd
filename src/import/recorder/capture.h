/*
 * Finds the recorder's data in bytes that have no signature at their start: frames may begin
 * anywhere, and so may a memory image's anchor.
 */
#ifndef CONTRAIL_IMPORT_RECORDER_CAPTURE_H
#define CONTRAIL_IMPORT_RECORDER_CAPTURE_H

#include "import/context.h"
#include "source/byte_sink.h"

/*
 * Takes over `other`, which gets the same bytes until they turn out to be the recorder's. `path` is
 * that of a file that holds just these bytes, or NULL.
 */
struct byte_sink *capture_create(struct import_context *context, const char *name, const char *path,
                                 struct byte_sink *other);

#endif
