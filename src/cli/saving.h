/* --save and --no-save: where a command keeps the bytes of a live input. */
#ifndef CONTRAIL_CLI_SAVING_H
#define CONTRAIL_CLI_SAVING_H

#include "cli/cli.h"
#include "source/capture_file.h"

/* Starts zeroed. */
struct saving {
    char *path;
    gboolean is_off;

    struct report terminal;
    struct capture_file *capture; /* After saving_open(), or NULL if nothing is kept. */
};

void saving_add_options(struct saving *saving, GOptionGroup *group);

/* Call it before connecting, since a target sends its events only once. */
bool saving_open(struct saving *saving, const char *input, GError **error);
void saving_close(struct saving *saving);
void saving_deinit(struct saving *saving);

#endif
