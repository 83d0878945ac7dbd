/* A nameless temporary file, made on first use, for what does not fit in memory. */
#ifndef CONTRAIL_BASE_SPOOL_H
#define CONTRAIL_BASE_SPOOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct spool *spool_create(void);
void spool_destroy(struct spool *spool);

bool spool_append(struct spool *spool, const void *bytes, size_t size, uint64_t *offset,
                  GError **error);
bool spool_read(struct spool *spool, uint64_t offset, void *bytes, size_t size, GError **error);

/* Forgets the contents, so that their room is used again. */
void spool_rewind(struct spool *spool);

#endif
