/* Deciding how far each selected function can be traced without changing what it computes. */
#ifndef CONTRAIL_LINK_PLAN_TRACING_H
#define CONTRAIL_LINK_PLAN_TRACING_H

#include "link/plan/declarations.h"
#include "link/plan/selection.h"
#include "link/plan/traced.h"

/* All of it is borrowed. */
struct tracing_subject {
    const struct link_command *command;
    const struct linked *linked; /* The trial. */
    const struct inputs *inputs;
    const struct functions *functions;
    const GArray *selection;
    const char *console_function; /* That the wrappers will call, or NULL. */
};

struct tracing {
    struct tracing_subject subject;
    char *module; /* Makes the symbols of a partial link unique. Otherwise NULL. */
    struct type_reader *reader;
    struct declarations *declarations; /* Or NULL. */
    GPtrArray *traced;
};

/* It leaves the changes to the objects in their units' edits. */
struct tracing *tracing_create(const struct tracing_subject *subject,
                               const struct declaration_sources *sources,
                               struct toolchain *toolchain, GError **error);
void tracing_destroy(struct tracing *tracing);
DEFINE_AUTO(tracing)

#endif
