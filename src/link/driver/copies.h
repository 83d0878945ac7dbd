/* Linking edited copies of the inputs in the originals' places. */
#ifndef CONTRAIL_LINK_DRIVER_COPIES_H
#define CONTRAIL_LINK_DRIVER_COPIES_H

#include "link/driver/inputs.h"
#include "link/driver/toolchain.h"

/*
 * Writes a copy of each file whose objects have changes, and adds the words of a command that uses
 * them. `*needs_check` says whether the linker must find some by searching.
 */
bool copies_write(struct inputs *inputs, struct toolchain *toolchain, GPtrArray *words,
                  bool *needs_check, GError **error);

/* Given the list from a link with the copies, marks the originals in it. Returns how many. */
size_t copies_mark_fixed(struct inputs *inputs, const char *list);

/* After the last link, moves anything that it wrote, such as a map, to where it was meant to go. */
void copies_finish(struct inputs *inputs, struct toolchain *toolchain);

#endif
