/*
 * A target has one link, and a capture may hold it for hours. The capture therefore lends it to
 * `contrail control`, through a local socket that is named after the link: what the borrower writes
 * goes to the target, and it gets a copy of what the target sends.
 */
#ifndef CONTRAIL_OS_RELAY_H
#define CONTRAIL_OS_RELAY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns NULL if the link cannot be lent, which is no reason to give up a capture. */
struct relay *relay_create(int link_fd);
void relay_destroy(struct relay *relay);

/* Call relay_serve() when this descriptor is readable. Neither of the two calls ever waits. */
int relay_fd(const struct relay *relay);
void relay_serve(struct relay *relay);
void relay_copy(struct relay *relay, const uint8_t *bytes, size_t size);

/* Sets `*fd` to a socket that stands for the link, or to -1 if no capture holds it. */
bool relay_borrow(const char *url, int *fd, GError **error);

#endif
