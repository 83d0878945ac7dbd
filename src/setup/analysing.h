/* The options and the set-up that all commands share which need timing figures. */
#ifndef CONTRAIL_SETUP_ANALYSING_H
#define CONTRAIL_SETUP_ANALYSING_H

#include "analysis/rules/rules.h"
#include "setup/reading.h"

/* Starts zeroed. Choose what to explain before analysing_open(). */
struct analysing {
    struct reading reading;
    struct figures_options options;
    bool needs_all_values; /* For an observer that reads events' fields. */
    char **intervals;
    char **spacings;
    char *window;
    gboolean wants_schedulability;
    char **rules_paths; /* One, or NULL. */

    /* After analysing_open(). */
    const char *rules_path; /* Both NULL if there are no rules. */
    struct rules *rules;
    GArray *requests;
    char *filter;
    struct tracker *tracker;
    struct figures *figures;
};

/* Adds those of reading_add_options(), --rules, --interval, --spacing and the like. */
void analysing_add_options(struct analysing *analysing, const struct front_end *front_end,
                           GOptionGroup *group);

/*
 * Checks the options, and loads what all inputs share. A copy of the struct may then be given
 * inputs of its own, and be opened, run and closed on another thread.
 */
bool analysing_prepare(struct analysing *analysing, GError **error);

/* Further observers may be added to the tracker after this. The report must outlive it all. */
bool analysing_open(struct analysing *analysing, struct report *report, GError **error);

/* Reads the whole input and settles the figures. */
bool analysing_run(struct analysing *analysing, struct report *report, GError **error);

/* Reports damage that the reader did not meet, because it was found when the trace was made. */
void analysing_report_old_damage(const struct analysing *analysing, struct report *report);

/* Undoes analysing_open() and keeps the options, for another input. */
void analysing_close(struct analysing *analysing);
void analysing_deinit(struct analysing *analysing);

#define AUTO_ANALYSING __attribute__((cleanup(analysing_deinit))) struct analysing

#endif
