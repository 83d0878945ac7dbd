#ifndef CONTRAIL_OS_TCP_H
#define CONTRAIL_OS_TCP_H

#include <glib.h>
#include <stdint.h>

/* For tcp://HOST[:PORT]. To be freed with freeaddrinfo(). */
struct addrinfo *tcp_resolve(const char *url, int default_port, GError **error);

/* Tries each address once. Returns the descriptor, or -1 with errno. */
int tcp_connect(const struct addrinfo *addresses);

/* For a server that only this machine reaches. To be freed with g_free(). */
struct sockaddr *tcp_loopback_address(uint16_t port);

#endif
