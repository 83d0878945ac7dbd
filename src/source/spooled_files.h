/*
 * Files that exist only in a spool: an archive's members, or what came over a link. Their paths are
 * labels, and never reach the file system.
 */
#ifndef CONTRAIL_SOURCE_SPOOLED_FILES_H
#define CONTRAIL_SOURCE_SPOOLED_FILES_H

#include "base/auto.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct spooled_files *spooled_files_create(void);
void spooled_files_destroy(struct spooled_files *files);
DEFINE_AUTO(spooled_files)

/* It replaces any earlier file of that path. */
void spooled_files_begin(struct spooled_files *files, const char *path);
/* To the file that was begun last. */
bool spooled_files_append(struct spooled_files *files, const void *bytes, size_t size,
                          GError **error);

/*
 * Gives the GBytes of each file by its path. PACKET_BLOCK_SLACK readable bytes follow each, and
 * they outlive `files`.
 */
GHashTable *spooled_files_map(struct spooled_files *files, GError **error);

#endif
