/* RAM, raw or as a core file or hexadecimal records, from a target that was halted or had crashed.
 */
#ifndef CONTRAIL_IMPORT_RECORDER_IMAGE_H
#define CONTRAIL_IMPORT_RECORDER_IMAGE_H

#include "import/context.h"

#include <contrail/wire.h>

/* Whether a recorder's anchor is in these bytes. */
bool image_has_recorder(const uint8_t *bytes, size_t size);

/* `runs`, of struct hex_run, says where the bytes lay. It is NULL for a raw image or a core file.
 */
bool image_import(struct import_context *context, const char *name, const uint8_t *bytes,
                  size_t size, const GArray *runs, GError **error);

/* Returns false if these bytes, as many as an anchor has, are not one. */
bool image_read_anchor(const uint8_t *bytes, struct contrail_anchor *anchor);

/* From an anchor on, reads all that importing would through the context's reader, and no more. */
void image_visit(struct import_context *context, const char *name, const uint8_t *anchor);

#endif
