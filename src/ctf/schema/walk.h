/* A position among the fields of a schema, for code that visits them in the order of decoding. */
#ifndef CONTRAIL_CTF_SCHEMA_WALK_H
#define CONTRAIL_CTF_SCHEMA_WALK_H

#include "ctf/schema/schema.h"

struct walk_step {
    const struct type *type;
    size_t index; /* Of the member or option that the walk is in. */
};

struct walk {
    const struct event_class *event; /* NULL in the scopes that events share. */
    const struct type *roots[SCOPE_COUNT];
    enum scope scope;
    /* The types around the current field, outermost first. */
    struct walk_step steps[SCHEMA_MAX_DEPTH];
    size_t depth;
};

static inline void walk_begin_scope(struct walk *walk, enum scope scope, const struct type *root)
{
    walk->scope = scope;
    walk->roots[scope] = root;
    walk->depth = 0;
}

static inline struct walk_step *walk_enter(struct walk *walk, const struct type *type)
{
    g_assert(walk->depth < SCHEMA_MAX_DEPTH);
    walk->steps[walk->depth] = (struct walk_step){.type = type};
    return &walk->steps[walk->depth++];
}

static inline void walk_leave(struct walk *walk)
{
    walk->depth--;
}

/* The field that a valid location names; one of them, if it goes through a variant. */
const struct type *walk_find(const struct walk *walk, const struct location *location);

/* Text to g_free(), such as: field `a.b` in the payload of event `tick`. */
char *walk_describe(const struct walk *walk);

#endif
