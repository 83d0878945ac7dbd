/* Sorts the inputs of a campaign into runs. */
#ifndef CONTRAIL_READ_RUNS_H
#define CONTRAIL_READ_RUNS_H

#include <glib.h>
#include <stdbool.h>

/* Whether it names CTF directories, which a reader can take together with others. */
bool input_is_ctf_directory(const char *input);

/*
 * Gives each run's inputs as a GStrv, in the order of their first. Most inputs are a run of their
 * own. Rotated chunks stay together, and so do a kernel trace and the other traces of its boot.
 * With `joins_machines`, directories that are all of different hosts are one run.
 */
GPtrArray *runs_find(const char *const *inputs, bool joins_machines);

#endif
