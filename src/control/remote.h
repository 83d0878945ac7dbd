/* The maps of a running target, set and read by name. */
#ifndef CONTRAIL_CONTROL_REMOTE_H
#define CONTRAIL_CONTROL_REMOTE_H

#include "control/channel.h"
#include "control/script.h"
#include "symbols/symbols.h"

/* The ELF file is optional, and used only if the target's descriptions are in it alone. */
struct remote *remote_create(struct channel *channel, struct symbols *elf, GError **error);
void remote_destroy(struct remote *remote);
DEFINE_AUTO(remote)

/* If a name is wrong, nothing is changed. */
bool remote_apply(struct remote *remote, const struct script *script, GError **error);

/* Gives the maps as lines of statements: the target's text, so escape it before showing it. */
GPtrArray *remote_describe(struct remote *remote, bool lists_all, GError **error);

#endif
