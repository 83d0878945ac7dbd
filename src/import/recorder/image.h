/* A raw RAM image or an ELF core file, taken from a target that was halted or had crashed. */
#ifndef CONTRAIL_IMPORT_RECORDER_IMAGE_H
#define CONTRAIL_IMPORT_RECORDER_IMAGE_H

#include "import/context.h"

/* Whether a recorder's anchor is in these bytes. */
bool image_has_recorder(const uint8_t *bytes, size_t size);

/* The bytes, which must have one, are borrowed until it is destroyed. */
struct image *image_create(struct import_context *context, const char *name, const uint8_t *bytes,
                           size_t size, GError **error);
void image_destroy(struct image *image);
DEFINE_AUTO(image)

void image_import(struct image *image);

#endif
