/* Deciding how far each selected function can be traced without changing what it computes. */
#ifndef CONTRAIL_LINK_TRACING_H
#define CONTRAIL_LINK_TRACING_H

#include "link/declarations.h"
#include "link/selection.h"

enum coverage {
    COVERAGE_WHOLE,
    COVERAGE_PART,
    COVERAGE_REFUSED,
};

/* Where a reference is sent. */
enum route {
    ROUTE_DIRECT,
    ROUTE_WRAPPER,
    ROUTE_SHIM,
};

/* A value of a call, as the machine passes it. */
struct call_value {
    char *name;       /* As it is shown. NULL if it is hidden, and so not recorded. */
    char *field_name; /* Unique in its event. */
    const struct ctype *type;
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
    struct function *function;
    char *name;
    enum coverage coverage;
    GString *remarks;

    /* The rest is for one that is not refused. */
    unsigned number;
    unsigned pointer_size;
    bool is_entry_only; /* It then has no values. */
    GArray *parameters; /* struct call_value */
    struct call_value result;
    struct call_shape shape;
    GArray *readings; /* struct reading_request */
    enum route pointer_route;
    bool has_wrapper;
    bool has_shim;
};

struct tracing {
    const struct processor *processor;
    const struct linked *linked;
    const struct functions *functions;
    struct type_reader *reader;
    struct declarations *declarations; /* Or NULL. */
    GHashTable *libraries;             /* struct linked, by unit. */
    GHashTable *under_recorder;        /* The functions that recording itself would enter. */
    GPtrArray *traced;
};

struct tracing *tracing_create(const struct functions *functions, const struct linked *linked,
                               const GArray *selection, const struct declaration_sources *sources,
                               struct workshop *workshop, GError **error);
void tracing_destroy(struct tracing *tracing);
DEFINE_AUTO(tracing)

/* `role` is "real", "traced", "shim", "body" or "gates". */
char *traced_symbol(const struct traced *traced, const char *role);

/* Adds to what the report says of it. Its coverage can only get worse. */
void traced_remark(struct traced *traced, enum coverage coverage, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* ---- refusals.c ---- */

GHashTable *tracing_find_under_recorder(const struct functions *functions);

/* Returns why it cannot be traced, or NULL. */
const char *tracing_find_refusal(const struct tracing *tracing, const struct function *function);

/* ---- routes.c ---- */

/* Decides which of a wrapper and a shim it needs, and remarks on the calls that neither sees. */
void traced_route_references(const struct tracing *tracing, struct traced *traced,
                             unsigned inlined_count);

/* Points the references at the wrappers and shims, in the objects' pending changes. */
void tracing_redirect(const struct tracing *tracing);

/* ---- passing.c ---- */

/* Fills in the values and the shape. Returns why that cannot be done, or NULL. */
char *traced_take_signature(struct traced *traced, const struct signature *signature,
                            const struct tracing *tracing);

#endif
