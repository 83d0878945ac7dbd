/* Serial ports, held exclusively and raw. */
#ifndef CONTRAIL_OS_SERIAL_H
#define CONTRAIL_OS_SERIAL_H

#include <glib.h>
#include <stdbool.h>

/* Returns the descriptor, or -1. With a rate of 0, the port keeps the one that it has. */
int serial_open(const char *path, unsigned baud, GError **error);

/* Lets others have the port. It does nothing to any other descriptor. */
void serial_release(int fd);

/* Whether the path names a port, and not the terminal that the user types at. */
bool serial_is_port(const char *path);

#endif
