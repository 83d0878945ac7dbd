/* Reads tar and zip archives, with the usual compressions. */
#ifndef CONTRAIL_SOURCE_UNPACKER_H
#define CONTRAIL_SOURCE_UNPACKER_H

#include "base/report.h"
#include "source/spooled_files.h"

#define UNPACKER_MEMBER_LIMIT 100000

/* By the first eight bytes, which tell all but tar and gzip. */
bool unpacker_recognises(const uint8_t *signature);
bool unpacker_recognises_file(const char *path);

/* A member's path is the archive's, a slash and its own. A broken archive gives what it can. */
bool unpacker_run(const char *path, struct spooled_files *files, struct report *report,
                  GError **error);

#endif
