/* Turns the journal's changes into COVERAGE events. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_GAPS_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_GAPS_H

#include "import/recorder/translate/names.h"

/* Both are borrowed. The descriptions are GBytes or NULL, by id. */
struct gaps *gaps_create(struct names *names, const GPtrArray *descriptions, bool big_endian);
void gaps_destroy(struct gaps *gaps);

/* Nothing is written yet, so changes that undo one another leave no trace. */
void gaps_change(struct gaps *gaps, const struct contrail_change *change);

/* Whether some switches are left out while calls are still recorded. */
bool gaps_hide_switches(struct gaps *gaps);

void gaps_write(struct gaps *gaps, struct moment moment);

/* For a moment that is earlier than the changes. What they bring back stays unwritten. */
void gaps_write_openings(struct gaps *gaps, struct moment moment);

#endif
