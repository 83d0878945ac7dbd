/* A directory for intermediate files, and the user's compiler at work in it. */
#ifndef CONTRAIL_LINK_DRIVER_TOOLCHAIN_H
#define CONTRAIL_LINK_DRIVER_TOOLCHAIN_H

#include "base/words.h"
#include "link/driver/command.h"

#include <signal.h>

struct toolchain {
    struct link_command *command; /* Borrowed. */
    char *directory;
    bool is_kept;
    bool is_verbose;
    const volatile sig_atomic_t *stop; /* Once it is not 0, no more commands run. */
    GPtrArray *compiler;               /* With the options that all code for the target needs. */
    GPtrArray *jobs;                   /* Commands that wait for toolchain_finish_jobs(). */
    GStringChunk *paths;
    const char *link_directory; /* Where links run, or NULL for the current one. */
};

/* `kept_directory` and `compiler` may be NULL, for a temporary one and the command's own. */
struct toolchain *toolchain_create(struct link_command *command, const char *kept_directory,
                                   const char *compiler, char **flags, GError **error);
void toolchain_destroy(struct toolchain *toolchain);
DEFINE_AUTO(toolchain)

/* The path of a file in the directory. It lasts as long as the toolchain. */
const char *toolchain_path(struct toolchain *toolchain, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Makes any directories that it needs. */
bool toolchain_write(const char *path, const void *bytes, size_t size, GError **error);

/*
 * With `output`, the command's standard output is kept there, and its complaints are shown only if
 * it fails. `purpose` completes "cannot ...". Without one, a failure is silent.
 */
bool toolchain_run(struct toolchain *toolchain, GPtrArray *words, const char *purpose,
                   char **output, GError **error);

/* The same for the link. The words are a driver's, even if the command is a bare linker. */
bool toolchain_link(struct toolchain *toolchain, GPtrArray *words, const char *purpose,
                    char **output, GError **error);

/* Returns the path of the object, which toolchain_finish_jobs() makes. */
const char *toolchain_add_compilation(struct toolchain *toolchain, const char *source,
                                      const GPtrArray *flags);

/* Runs as many at a time as there are processors. */
bool toolchain_finish_jobs(struct toolchain *toolchain, const char *purpose, GError **error);

/* Compiles the command's own sources, and puts the objects in their places. */
bool toolchain_compile_sources(struct toolchain *toolchain, GError **error);

#endif
