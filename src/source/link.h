/* Connections to a target. Opening one gives a file descriptor, or -1. */
#ifndef CONTRAIL_SOURCE_LINK_H
#define CONTRAIL_SOURCE_LINK_H

#include "source/source.h"

#define LINK_TCP_PREFIX "tcp://"
#define LINK_SERIAL_PREFIX "serial://"
#define LINK_DEFAULT_PORT 1234

bool link_is_url(const char *input);

/* Either of the two below. */
int link_open(const char *url, const struct source_options *options, struct report *report,
              GError **error);

/* tcp://HOST[:PORT]. Keeps trying while nothing answers. */
int link_open_tcp(const char *url, const struct source_options *options, struct report *report,
                  GError **error);

/* serial://DEVICE[?baud=N]. Without a rate, the device keeps the one that it has. */
int link_open_serial(const char *url, GError **error);

/* To be freed with freeaddrinfo(). */
struct addrinfo *link_resolve_tcp(const char *url, GError **error);

/* Sends what can be sent without waiting, and drops the rest. */
void link_write(int fd, const void *bytes, size_t size);

#endif
