/* The field that a format string names, such as `0`, `a.b`, `list[2]` or `event.context.x`. */
#ifndef CONTRAIL_OUTPUT_PRINT_FIELD_PATH_H
#define CONTRAIL_OUTPUT_PRINT_FIELD_PATH_H

#include "ctf/decode/event.h"

/* A step that depends on the data: into an element, or an option that must have been chosen. */
struct path_step {
    const struct field *from;
    uint64_t index;
};

struct field_path {
    const struct field *target;
    bool is_within_owner; /* Otherwise it starts in a scope of the event. */
    enum scope scope;
    GArray *steps; /* Or NULL. */
};

/*
 * Resolves a name for the format of `owner`. `position` stands in for an empty first part.
 * Returns what is wrong with it, or NULL. Either way, the path needs field_path_deinit().
 */
const char *field_path_init(struct field_path *path, const char *name, size_t position,
                            const struct event_plan *event, const struct field *owner);
void field_path_deinit(struct field_path *path);

const struct value *field_path_take_steps(const struct field_path *path, const struct value *frame,
                                          struct value *scratch);

/* Returns the frame that holds the target, or NULL if this event has no such value. */
static inline const struct value *field_path_follow(const struct field_path *path,
                                                    const struct event *event,
                                                    const struct value *owner_frame,
                                                    struct value *scratch)
{
    const struct value *frame =
        path->is_within_owner ? owner_frame : event_frame(event, path->scope);
    return G_UNLIKELY(path->steps) ? field_path_take_steps(path, frame, scratch) : frame;
}

#endif
