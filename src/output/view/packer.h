/*
 * Compresses text on another thread, within a limit. The result is a zlib stream for each batch, in
 * base64 and followed by a space.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_PACKER_H
#define CONTRAIL_OUTPUT_VIEW_PACKER_H

#include "base/auto.h"

#include <stdbool.h>
#include <stddef.h>

struct packer *packer_create(size_t limit);
void packer_destroy(struct packer *packer);
DEFINE_AUTO(packer)

/* Whether so much more text is sure to stay within the limit. */
bool packer_has_room(struct packer *packer, size_t size);

/* How much the result may yet grow. It waits for what is on its way. */
size_t packer_room(struct packer *packer);

/* It takes the text whether there is room or not. */
void packer_add(struct packer *packer, const char *text, size_t size);

/* The packer keeps the result. */
const char *packer_finish(struct packer *packer);

#endif
