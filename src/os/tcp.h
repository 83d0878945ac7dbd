#ifndef CONTRAIL_OS_TCP_H
#define CONTRAIL_OS_TCP_H

#include <glib.h>

/* For tcp://HOST[:PORT]. To be freed with freeaddrinfo(). */
struct addrinfo *tcp_resolve(const char *url, int default_port, GError **error);

/* Tries each address once. Returns the descriptor, or -1 with errno. */
int tcp_connect(const struct addrinfo *addresses);

#endif
