/* Archives in the format of GNU ar, thin ones too: reading members, and copying with changes. */
#ifndef CONTRAIL_LINK_ELF_ARCHIVE_H
#define CONTRAIL_LINK_ELF_ARCHIVE_H

#include "base/auto.h"
#include "base/error.h"

struct archive_member {
    char *name;    /* In a thin archive, the canonical path. */
    size_t offset; /* Of its header. */
    size_t size;
    bool is_outside;     /* In the file `name`, as in a thin archive. */
    GBytes *replacement; /* Owned, and NULL unless the caller sets it. */
};

struct archive {
    GBytes *bytes;
    bool is_thin;
    GArray *members;
};

bool is_archive(GBytes *bytes);

struct archive *archive_create(const char *path, GBytes *bytes, GError **error);
void archive_destroy(struct archive *archive);
DEFINE_AUTO(archive)

GBytes *archive_read(const struct archive *archive, const struct archive_member *member,
                     GError **error);

/*
 * A whole archive with the replacements in place. The index keeps its symbols, so the linker takes
 * the same members in the same order.
 */
GBytes *archive_copy(const struct archive *archive, GError **error);

#endif
