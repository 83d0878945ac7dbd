/*
 * A hidden directory in which a new trace grows, so that no reader takes half of one for the whole,
 * and an earlier trace stays until there is one to take its place.
 */
#ifndef CONTRAIL_CTF_DIRECTORY_STAGING_H
#define CONTRAIL_CTF_DIRECTORY_STAGING_H

#include <glib.h>
#include <stdbool.h>

/* Babeltrace searches hidden directories too, so metadata waits under this name. */
#define STAGED_METADATA_NAME ".staged-metadata"

/* Keeps other conversions out of the directory, and clears away what a killed one left. */
struct staging *staging_create(const char *directory, GError **error);
/* Removes all that is not published. */
void staging_destroy(struct staging *staging);

/* What is put below this path is published below the directory. */
const char *staging_path(const struct staging *staging);

/*
 * Exchanges the old entries, which list contents before their directory, for the new. It only
 * renames until that is done, and a failure undoes it all.
 */
bool staging_publish(struct staging *staging, const GPtrArray *old_entries, GError **error);

#endif
