/* A file in memory, with the slack after it that the decoder needs. It holds no descriptor. */
#ifndef CONTRAIL_READ_MAPPING_H
#define CONTRAIL_READ_MAPPING_H

#include <glib.h>

GBytes *mapping_open(const char *path, GError **error);

#endif
