/* The enables and triggers that a linked program starts with. */
#ifndef CONTRAIL_LINK_GENERATE_INITIAL_MAPS_H
#define CONTRAIL_LINK_GENERATE_INITIAL_MAPS_H

#include "base/report.h"
#include "control/script.h"
#include "link/plan/tracing.h"

struct map_options {
    char **files;
    char **texts;
    /* Symbols from an rtems-tld configuration, which need not be traced. Borrowed, and optional. */
    const GPtrArray *enables;
    const GPtrArray *triggers;
};

/* Reads the files and the texts. */
struct script *initial_maps_create(const struct map_options *options, GError **error);

/* Puts the configuration's lists in front, now that it is known what is traced. */
bool initial_maps_add_lists(struct script *maps, const struct map_options *options,
                            const struct tracing *tracing, struct report *report, GError **error);

/* Appends the C that applies any maps when the recorder starts. */
void initial_maps_write(const struct script *maps, GString *code);

/* Checks them against the finished program, which is removed if they do not suit it. */
bool initial_maps_check(const struct script *maps, const char *program, struct report *report,
                        GError **error);

#endif
