/* Holds one run, or each of many, to the rules. */
#ifndef CONTRAIL_SETUP_JUDGING_H
#define CONTRAIL_SETUP_JUDGING_H

#include "setup/campaigning.h"

/* Starts zeroed. The analysing must have rules. */
struct judging {
    struct analysing analysing;
    struct campaigning campaigning;
    struct verdict *verdict; /* Of one run. */
};

/* Adds --pool and those of analysing_add_options(). */
void judging_add_options(struct judging *judging, const struct front_end *front_end,
                         GOptionGroup *group);
bool judging_run(struct judging *judging, struct report *report, GError **error);
void judging_deinit(struct judging *judging);

/* After judging_run(). */
enum outcome judging_outcome(const struct judging *judging);
void judging_write_text(const struct judging *judging, struct output *output);
void judging_write_json(const struct judging *judging, struct output *output);
void judging_write_junit(const struct judging *judging, struct output *output);

#endif
