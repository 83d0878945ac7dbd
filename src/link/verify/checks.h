/* Checks of a linked file. They go by its own bytes and relocations, and not by the plan. */
#ifndef CONTRAIL_LINK_VERIFY_CHECKS_H
#define CONTRAIL_LINK_VERIFY_CHECKS_H

#include "link/plan/traced.h"

/* Fails if a function is in another section than without tracing. */
bool verify_placement(const struct linked *untraced, const struct linked *output,
                      const struct functions *functions, GError **error);

/* In bytes of an object's code. */
struct code_comparison {
    uint64_t unchanged;
    uint64_t relocated;
    uint64_t discarded;          /* By the linker. */
    uint64_t unlocated;          /* No symbol says where it went. */
    const char *changed_section; /* The first that differs, or NULL. */
};

/* `twin` is the same link with its symbols and relocations kept. The bytes are the output's. */
struct verifier *verifier_create(const struct functions *functions, const struct linked *output,
                                 const struct linked *twin);
void verifier_destroy(struct verifier *verifier);
DEFINE_AUTO(verifier)

struct code_comparison verifier_compare_code(const struct verifier *verifier,
                                             const struct input_unit *unit);

struct direct_reference {
    const struct traced *to;
    const char *from; /* A function, or else a section. */
    uint64_t address;
    bool is_by_recorder;
};

/* Returns the struct direct_reference that reach a struct traced of `all` without its wrapper. */
GArray *verifier_find_direct(const struct verifier *verifier, const GPtrArray *all);

#endif
