/* The generated code. recorder/link/ has what it is made of. */
#ifndef CONTRAIL_LINK_WRAPPERS_H
#define CONTRAIL_LINK_WRAPPERS_H

#include "link/tracing.h"

/* C: the events, and for each function a body that records a call and a wrapper that skips it. */
GString *wrappers_write(const struct tracing *tracing);

/* Assembly, or NULL if no function needs a shim. */
GString *wrappers_write_shims(const struct tracing *tracing);

#endif
