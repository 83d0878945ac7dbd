/* The options and the set-up that all who read events share: the commands and the library. */
#ifndef CONTRAIL_SETUP_READING_H
#define CONTRAIL_SETUP_READING_H

#include "read/filter.h"
#include "setup/saving.h"
#include "symbols/load_map.h"

/* Starts zeroed. */
struct reading {
    const struct front_end *front_end;
    struct reader_options reader_options;
    struct filter_options filter_options;
    struct saving saving;
    char *executable_path;
    gboolean has_debug_info;
    char *sysroot;
    char *config_path;
    char *metadata_path;
    gint64 limit_bytes;
    double wait_s;
    bool hides_progress;
    struct progress *progress; /* Optional, in place of the front end's. */
    char *time_base;
    gboolean is_gmt;
    char **inputs;

    /* After reading_open(). */
    struct symbols *executable; /* Or NULL. */
    struct load_map *load_map;  /* NULL without -e or --debug-info. */
    struct event_names *event_names;
    struct filter *filter;
    struct reader *reader;
};

/* Adds -e, -c, --limit, --wait, --time, --clock-gmt, --save and the filters. */
void reading_add_options(struct reading *reading, const struct front_end *front_end,
                         GOptionGroup *group);
/* Adds --debug-info and --sysroot, for a command that uses `load_map`. */
void reading_add_object_options(struct reading *reading, GOptionGroup *group);

/* Call it once the options are parsed and `inputs` is filled. The report must outlive the reading.
 */
bool reading_open(struct reading *reading, struct report *report, GError **error);
/* All of that but the reader, for a command that opens its input in its own way. */
bool reading_prepare(struct reading *reading, GError **error);
/* Only the filter. */
bool reading_create_filter(struct reading *reading, GError **error);
/* Undoes reading_open() and keeps the options, for another input. */
void reading_close(struct reading *reading);
void reading_deinit(struct reading *reading);

#define AUTO_READING __attribute__((cleanup(reading_deinit))) struct reading

#endif
