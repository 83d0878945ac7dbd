/* A directory for intermediate files, and the user's compiler at work in it. */
#ifndef CONTRAIL_LINK_WORKSHOP_H
#define CONTRAIL_LINK_WORKSHOP_H

#include "link/command.h"
#include "link/words.h"

#include <signal.h>

struct workshop {
    struct link_command *command; /* Borrowed. */
    char *directory;
    bool is_kept;
    bool is_verbose;
    const volatile sig_atomic_t *stop; /* Once it is not 0, no more commands run. */
    GPtrArray *compiler;               /* With the options that all code for the target needs. */
    GPtrArray *jobs;                   /* Commands that wait for workshop_finish_jobs(). */
    GStringChunk *paths;
};

/* `kept_directory` and `compiler` may be NULL, for a temporary one and the command's own. */
struct workshop *workshop_create(struct link_command *command, const char *kept_directory,
                                 const char *compiler, char **flags, GError **error);
void workshop_destroy(struct workshop *workshop);
DEFINE_AUTO(workshop)

/* The path of a file in the directory. It lasts as long as the workshop. */
const char *workshop_path(struct workshop *workshop, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes any directories that it needs. */
bool workshop_write(const char *path, const void *bytes, size_t size, GError **error);

/*
 * With `output`, the command's standard output is kept there, and its complaints are shown only if
 * it fails. `purpose` completes "cannot ...". Without one, a failure is silent.
 */
bool workshop_run(struct workshop *workshop, GPtrArray *words, const char *purpose, char **output,
                  GError **error);

/* The same for the linker's driver, with the words in a response file. */
bool workshop_link(struct workshop *workshop, GPtrArray *words, const char *purpose, char **output,
                   GError **error);

/* Returns the path of the object, which workshop_finish_jobs() makes. */
const char *workshop_add_compilation(struct workshop *workshop, const char *source,
                                     const GPtrArray *flags);

/* Runs as many at a time as there are processors. */
bool workshop_finish_jobs(struct workshop *workshop, const char *purpose, GError **error);

/* Compiles the command's own sources, and puts the objects in their places. */
bool workshop_compile_sources(struct workshop *workshop, GError **error);

#endif
