/* The one file that a command writes. It has no name until it is whole. */
#ifndef CONTRAIL_CLI_DESTINATION_H
#define CONTRAIL_CLI_DESTINATION_H

#include "cli/cli.h"
#include "os/draft_file.h"

/* Starts zeroed. */
struct destination {
    char *path;
    gboolean force;

    /* After destination_open(). */
    int fd;

    struct draft_file draft; /* Unused for standard output, a device or a pipe. */
};

/* Adds -o and --force. */
void destination_add_options(struct destination *destination, GOptionGroup *group);

bool destination_open(struct destination *destination, char *const *inputs, GError **error);

/* Blames errno. */
bool destination_fail(const struct destination *destination, GError **error);

bool destination_commit(struct destination *destination, GError **error);

/* Removes what was not committed. */
void destination_deinit(struct destination *destination);

#define AUTO_DESTINATION __attribute__((cleanup(destination_deinit))) struct destination

#endif
