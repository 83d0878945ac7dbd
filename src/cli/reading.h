/* The options and the set-up that all commands share which read events. */
#ifndef CONTRAIL_CLI_READING_H
#define CONTRAIL_CLI_READING_H

#include "cli/cli.h"
#include "read/filter.h"

/* Starts zeroed. */
struct reading {
    struct reader_options reader_options;
    struct filter_options filter_options;
    char *executable_path;
    char *time_base;
    gboolean is_gmt;
    char **inputs;

    /* After reading_open(). */
    struct symbols *executable; /* Or NULL. */
    struct filter *filter;
    struct reader *reader;
};

/* Adds -e, --time, --clock-gmt and the filters. */
void reading_add_options(struct reading *reading, GOptionGroup *group);

/* Call it after cli_parse() has filled `inputs`. The report must outlive the reading. */
bool reading_open(struct reading *reading, struct report *report, GError **error);
/* For a command that opens its input in its own way. */
bool reading_create_filter(struct reading *reading, GError **error);
void reading_deinit(struct reading *reading);

#define AUTO_READING __attribute__((cleanup(reading_deinit))) struct reading

#endif
