#ifndef CONTRAIL_OS_GLOB_H
#define CONTRAIL_OS_GLOB_H

#include <stdbool.h>

/* As the shell, but `*` spans slashes. A name with brackets in it also matches itself. */
bool glob_matches(const char *glob, const char *text);

#endif
