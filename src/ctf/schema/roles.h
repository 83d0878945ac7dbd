/* What each version of CTF calls the roles and the scopes. */
#ifndef CONTRAIL_CTF_SCHEMA_ROLES_H
#define CONTRAIL_CTF_SCHEMA_ROLES_H

#include "ctf/schema/schema.h"

struct role_name {
    enum role role;
    enum scope scope;
    const char *field; /* The field name that implies the role in CTF 1. */
    const char *ctf2;
};

/* Ends with an entry of no role. */
extern const struct role_name role_names[];

struct scope_name {
    const char *tsdl;
    const char *ctf2;
    const char *plain; /* For messages. */
};

extern const struct scope_name scope_names[SCOPE_COUNT];

/* The role that CTF 1 gives a field of this name, this many types below the root; or 0. */
uint32_t role_implied_by_name(enum scope scope, size_t depth, const char *name);

#endif
