/* What a target's port vouches for, as entries of the trace's env. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_ABILITIES_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_ABILITIES_H

#include <contrail/wire.h>

#include <glib.h>

/* `env` holds struct env_entry. */
void abilities_add_to_env(const struct contrail_abilities *abilities, uint64_t frequency_hz,
                          GArray *env);

#endif
