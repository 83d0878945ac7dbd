/* Finds the patterns that a name matches, without trying each of thousands. */
#ifndef CONTRAIL_ANALYSIS_TABLES_PATTERNS_H
#define CONTRAIL_ANALYSIS_TABLES_PATTERNS_H

#include "base/auto.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct patterns *patterns_create(void);
void patterns_destroy(struct patterns *patterns);
DEFINE_AUTO(patterns)

/* `text` is a name, a glob, or an id in decimal or hexadecimal. It is borrowed. */
void patterns_add(struct patterns *patterns, const char *text, void *value);

/* Each adds the values of the patterns that match to `found`. */
void patterns_find_name(const struct patterns *patterns, const char *name, GPtrArray *found);
void patterns_find_id(const struct patterns *patterns, uint64_t id, GPtrArray *found);

#endif
