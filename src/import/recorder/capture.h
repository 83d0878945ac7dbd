/*
 * Finds the recorder's data in bytes that have no signature at their start: frames may begin
 * anywhere, and so may a memory image's anchor.
 */
#ifndef CONTRAIL_IMPORT_RECORDER_CAPTURE_H
#define CONTRAIL_IMPORT_RECORDER_CAPTURE_H

#include "import/context.h"
#include "source/byte_sink.h"

/*
 * What lies between frames is read as a console's output, whose dumps go to the factory's sinks.
 * `path` is that of a file that holds just these bytes, or NULL.
 */
struct byte_sink *capture_create(struct import_context *context, const char *name, const char *path,
                                 const struct byte_sink_factory *factory);

#endif
