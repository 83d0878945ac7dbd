/* Puts drafts in their places: makes locations absolute, and checks them and the roles. */
#ifndef CONTRAIL_CTF_SCHEMA_BIND_H
#define CONTRAIL_CTF_SCHEMA_BIND_H

#include "ctf/schema/draft.h"
#include "ctf/schema/walk.h"

struct binder;

/* What differs between the metadata languages. Each is called with the walk at the draft. */
struct dialect {
    /* Gives the draft the roles that its place implies. Optional. */
    void (*assign_roles)(struct binder *binder, struct draft *draft);
    /* Turns the reference into a location, or else into a fixed length. */
    void (*resolve)(struct binder *binder, struct draft *draft);
    /* Checks or completes a variant or optional, now that its selector is known. */
    void (*select)(struct binder *binder, struct draft *draft, const struct type *selector);
};

struct binder {
    struct drafting *drafting;
    const struct dialect *dialect;
    struct walk walk;
    struct stream_class *stream;
    uint64_t field_count;
    uint32_t roles_seen; /* In the packet header, or else in the current stream class. */
};

void bind_schema(struct drafting *drafting, const struct dialect *dialect);

/* Fails with a message that names the field that the walk is at. Returns false. */
bool binder_fail(struct binder *binder, const struct draft *draft, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Appends the member names that lead from the root to a step of the walk. */
void binder_append_path(const struct binder *binder, size_t step, GPtrArray *path);

void binder_set_location(struct binder *binder, struct draft *draft, enum scope scope,
                         const GPtrArray *path);

/* "length" or "selector". */
const char *draft_dependency(const struct draft *draft);

#endif
