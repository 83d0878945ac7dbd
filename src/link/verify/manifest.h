/* The evidence of a link: its inputs, what was redirected, and what the checks found. */
#ifndef CONTRAIL_LINK_VERIFY_MANIFEST_H
#define CONTRAIL_LINK_VERIFY_MANIFEST_H

#include "link/plan/tracing.h"
#include "link/verify/checks.h"

/* It writes the file even if a check fails. */
bool manifest_write(const char *path, const struct tracing *tracing, const struct linked *output,
                    const struct linked *twin, GError **error);

#endif
