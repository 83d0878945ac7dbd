/* The options and the set-up that `view` and `report` share. */
#ifndef CONTRAIL_CLI_VIEWING_H
#define CONTRAIL_CLI_VIEWING_H

#include "cli/cli.h"
#include "output/view/view.h"
#include "setup/analysing.h"

/* Starts zeroed. */
struct viewing {
    struct analysing analysing;
    char **plugins;
    bool is_quiet; /* The terminal has had the messages already. */

    /* After viewing_open(). */
    struct report report; /* Goes to the page as well. */
    struct view view;
    char *title;
    struct messages messages;
    bool is_connecting;
    struct hinter *hinter;
    struct print_style style;
};

/* Adds those of analysing_add_options(), and --plugin. */
void viewing_add_options(struct viewing *viewing, GOptionGroup *group);

/* Sets up the report and the messages alone. viewing_open() does that too. */
void viewing_listen(struct viewing *viewing);

bool viewing_open(struct viewing *viewing, GError **error);

/* For the page alone. Any thread may call it. */
void viewing_add_note(struct viewing *viewing, enum report_level level, const char *text);

/* A line for each input, the rules and the executable, as sha256sum prints it. */
GPtrArray *viewing_hash_files(const struct viewing *viewing);

/* Reads the rest of the input. */
bool viewing_run(struct viewing *viewing, GError **error);

/* Undoes viewing_open() and keeps the options. */
void viewing_close(struct viewing *viewing);
void viewing_deinit(struct viewing *viewing);

#define AUTO_VIEWING __attribute__((cleanup(viewing_deinit))) struct viewing

#endif
