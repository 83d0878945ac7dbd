/* Names to ids and back, for a target whose descriptions are in its ELF file alone. */
#ifndef CONTRAIL_CONTROL_NUMBERING_H
#define CONTRAIL_CONTROL_NUMBERING_H

#include "control/script.h"

/* Gives the same statements with events by id and fields by place. */
struct script *numbering_apply(const struct script *script,
                               const struct contrail_catalogue *catalogue, GError **error);

/* Gives a line of the target's maps by name, or NULL if another line says the same. */
char *numbering_undo(const char *line, const struct contrail_catalogue *catalogue);

#endif
