/* Reading types and signatures from DWARF. */
#ifndef CONTRAIL_LINK_ELF_DWARF_TYPES_H
#define CONTRAIL_LINK_ELF_DWARF_TYPES_H

#include "base/auto.h"
#include "link/elf/ctype.h"

/* It owns what it returns, which also points into the DWARF that it was read from. */
struct type_reader *type_reader_create(unsigned pointer_size, unsigned max_alignment,
                                       bool is_big_endian);
void type_reader_destroy(struct type_reader *reader);
DEFINE_AUTO(type_reader)

const struct ctype *type_reader_read(struct type_reader *reader, Dwarf_Die *die);

/* Of a function's definition, or of a function type. NULL if it gives no types. */
struct signature *type_reader_read_signature(struct type_reader *reader, Dwarf_Die *die);

/* These look at the entry that a DIE completes or is an instance of, too. */
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result);
bool die_has_flag(Dwarf_Die *die, unsigned attribute);
const char *die_string(Dwarf_Die *die, unsigned attribute);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `child`. */
#define FOR_EACH_CHILD(child, parent)                                                              \
    for (Dwarf_Die child, *child##_more = dwarf_child(parent, &child) == 0 ? &child : NULL;        \
         child##_more; child##_more = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
