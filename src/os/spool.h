/* A nameless temporary file, made on first use, for what does not fit in memory. */
#ifndef CONTRAIL_OS_SPOOL_H
#define CONTRAIL_OS_SPOOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct spool *spool_create(void);
void spool_destroy(struct spool *spool);

/* `offset` may be NULL. */
bool spool_append(struct spool *spool, const void *bytes, size_t size, uint64_t *offset,
                  GError **error);
bool spool_read(struct spool *spool, uint64_t offset, void *bytes, size_t size, GError **error);

/* These two are for a spool that is never rewound. A hole reads as zeros and takes no room. */
bool spool_append_hole(struct spool *spool, size_t size, GError **error);
GBytes *spool_map(const struct spool *spool, GError **error);

/* Forgets the contents, so that their room is used again. */
void spool_rewind(struct spool *spool);

#endif
