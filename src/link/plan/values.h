/* Where a function's arguments and result are, by its calling convention and by its DWARF. */
#ifndef CONTRAIL_LINK_PLAN_VALUES_H
#define CONTRAIL_LINK_PLAN_VALUES_H

#include "link/plan/traced.h"

struct value_source {
    const struct processor *processor;
    struct call_layout layout;         /* Before anything is placed. */
    const struct signature *signature; /* Or NULL. */
    Dwarf_Die *definition;             /* NULL if the signature is from a declaration. */
    uint64_t address;                  /* Of the function, in its DWARF. */
};

void traced_find_values(struct traced *traced, struct value_source source);

#endif
