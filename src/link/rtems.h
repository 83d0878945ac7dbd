/* What `contrail link` adds for RTEMS: its options, and its APIs as sets of functions. */
#ifndef CONTRAIL_LINK_RTEMS_H
#define CONTRAIL_LINK_RTEMS_H

#include "link/relink.h"

struct rtems_link_options {
    gboolean is_rtems;
    char *apis; /* With commas between them. */
    char *serial_device;
    gboolean has_all_locks;
    char *marker_header; /* Of cFS's performance ids. */
};

/* Turns them into the linker's own options. */
bool rtems_apply_options(const struct rtems_link_options *rtems, struct relink_options *options,
                         GError **error);

#endif
