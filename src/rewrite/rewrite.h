/* Writes CTF directories again, in any version. */
#ifndef CONTRAIL_REWRITE_REWRITE_H
#define CONTRAIL_REWRITE_REWRITE_H

#include "ctf/directory/output_directory.h"
#include "read/filter.h"

struct rewriting {
    const char *input;
    struct reader_options reader_options;
    struct filter *filter;
    struct output_directory *output;
    enum ctf_version version;
    struct report *report;
};

/*
 * With no filter, a sound trace keeps its streams byte for byte under new metadata. Otherwise its
 * events go into new packets, as do those of any other input.
 */
bool rewrite(const struct rewriting *rewriting, GError **error);

/* Whether the input is a directory, or the metadata file in one. */
bool rewrite_is_ctf(const char *input, const struct reader_options *options);

#endif
