#ifndef CONTRAIL_SETUP_ARGUMENTS_H
#define CONTRAIL_SETUP_ARGUMENTS_H

#include <glib.h>
#include <stdbool.h>

/* The context has a main group. What is no option goes into `*rest`, which is then never NULL. */
bool arguments_parse(GOptionContext *context, char **argv, char ***rest, GError **error);

#endif
