/* --save and --no-save: where a command keeps the bytes of a live input. */
#ifndef CONTRAIL_SETUP_SAVING_H
#define CONTRAIL_SETUP_SAVING_H

#include "setup/front_end.h"
#include "source/capture_file.h"

/* Starts zeroed. */
struct saving {
    const struct front_end *front_end;
    char *path;
    gboolean is_off;

    struct report notices;
    struct capture_file *capture; /* After saving_open(), or NULL if nothing is kept. */
};

void saving_add_options(struct saving *saving, const struct front_end *front_end,
                        GOptionGroup *group);

/* Call it before connecting, since a target sends its events only once. */
bool saving_open(struct saving *saving, const char *input, GError **error);
void saving_close(struct saving *saving);
void saving_deinit(struct saving *saving);

#endif
