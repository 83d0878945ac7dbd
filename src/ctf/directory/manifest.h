/* What a trace's env says of the files that were written, so that a reader misses none silently. */
#ifndef CONTRAIL_CTF_DIRECTORY_MANIFEST_H
#define CONTRAIL_CTF_DIRECTORY_MANIFEST_H

#include "base/report.h"
#include "ctf/schema/schema.h"

/* In bytes, of stream_0 and on, with commas between. */
#define MANIFEST_SIZES "stream_sizes"
/* Set if whole files were missing from the trace that this one was made from. */
#define MANIFEST_DAMAGE "made_from_damaged_files"

/* `sizes` is of uint64_t. */
void manifest_add(struct schema *schema, const GArray *sizes);

/* Returns false if there is no such file. */
typedef bool manifest_measure(void *context, const char *path, uint64_t *size);

/* Reports each file that is missing or shorter as damage. */
void manifest_check(const struct schema *schema, const char *directory, manifest_measure *measure,
                    void *context, struct report *report);

#endif
