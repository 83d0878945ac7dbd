/* Hashes by which a reviewer can tell that a report was made from these very files. */
#ifndef CONTRAIL_OUTPUT_VIEW_HASHES_H
#define CONTRAIL_OUTPUT_VIEW_HASHES_H

#include <glib.h>

/*
 * The SHA-256 of a regular file, or NULL. Of a directory, that of what this prints inside it:
 *
 *     find . -type f | LC_ALL=C sort | xargs sha256sum
 */
char *hash_path(const char *path);

#endif
