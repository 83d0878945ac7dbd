/* What is decided about one selected function. */
#ifndef CONTRAIL_LINK_PLAN_TRACED_H
#define CONTRAIL_LINK_PLAN_TRACED_H

#include "link/plan/functions.h"

enum traced_extent {
    TRACED_WHOLLY,
    TRACED_PARTLY,
    TRACED_NOT,
};

struct call_value {
    char *name;       /* As it is shown. NULL for a result that has nothing to show. */
    char *field_name; /* Unique in its event. */
    const struct ctype *type;
    struct value_place place;
};

enum reading_kind {
    READ_STRING,
    READ_VALUE,
    READ_BYTES,
};

/* What to record of the data that a pointer points to. */
struct reading_request {
    enum reading_kind kind;
    bool is_at_exit;
    const struct call_value *pointer;
    const struct ctype *pointee;
    const struct call_value *counter; /* Of elements, for READ_BYTES. If NULL, `count` is. */
    uint64_t count;
    unsigned limit;
};

struct traced {
    struct link_function *function;
    char *name;
    enum traced_extent extent;
    GString *remarks;

    /* The rest is for one that gets a wrapper. */
    char *wrapper;         /* Its symbol, or NULL. */
    char *real;            /* The symbol that the wrapper goes on to. */
    GPtrArray *redirected; /* struct reference */
    bool redirects_pointers;
    GArray *parameters;       /* struct call_value */
    bool has_more_parameters; /* It is variadic, or has no signature. */
    struct call_value result;
    GArray *readings; /* struct reading_request */
};

struct traced *traced_create(struct link_function *function, const char *symbol);
void traced_destroy(struct traced *traced);

/* Adds to what the report says of it, unless it says so already. Its extent can only get worse. */
void traced_remark(struct traced *traced, enum traced_extent extent, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

static inline struct call_value *traced_parameter(const struct traced *traced, size_t index)
{
    return &g_array_index(traced->parameters, struct call_value, index);
}

#endif
