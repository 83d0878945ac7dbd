/*
 * The trace linker. A trial link shows which objects make up the program, and what DWARF says of
 * them. Copies of those objects then have their relocations pointed at generated wrappers, and are
 * linked in the originals' places, so that symbols resolve and sections lie as they did.
 */
#ifndef CONTRAIL_LINK_RELINK_H
#define CONTRAIL_LINK_RELINK_H

#include "base/report.h"
#include "link/generate/initial_maps.h"
#include "link/plan/readings.h"

struct relink_options {
    char **traces;
    char **lenient_traces; /* Patterns that need not match. */
    char **skips;
    struct declaration_sources declarations;
    struct reading_options readings;
    struct map_options maps;

    char *port;                   /* NULL to go by the compiler. */
    const char *console_function; /* Like printf(). If there is one, every event goes through it. */
    char *compiler;               /* For generated code. NULL for the command's own. */
    char **compile_flags;
    char *kept_directory;
    char *kept_wrappers; /* A path for the generated C, or NULL. */
    char *manifest;      /* A path, or NULL. */
    gboolean is_verbose;
    gboolean is_strict;
    gboolean only_lists;
    const volatile sig_atomic_t *stop; /* Not 0 ends the work, and leaves no temporary files. */

    /* Hears of each selected function, before the real link. */
    void (*show)(void *context, const struct traced *traced);
    void *context;
};

/* A command that links nothing is run as it is. */
bool relink(char **argv, const struct relink_options *options, struct report *report,
            GError **error);

#endif
