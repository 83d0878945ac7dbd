#include "os/tcp.h"

#include "base/error.h"
#include "base/heap.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#define ATTEMPT_TIMEOUT_MS 2000

/* A target that loses power sends nothing more. This notices within half a minute. */
static void watch_for_silence(int fd)
{
    const int on = 1;
    const int interval_s = 5;
    const int probes = 5;
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &interval_s, sizeof interval_s);
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &interval_s, sizeof interval_s);
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof probes);
}

/* Returns 0 or an errno value. */
static int connect_in_time(int fd, const struct addrinfo *address)
{
    if (connect(fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
        return errno;
    struct pollfd waiting = {.fd = fd, .events = POLLOUT};
    int cause = ETIMEDOUT;
    if (poll(&waiting, 1, ATTEMPT_TIMEOUT_MS) > 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    /* A reset means that the target accepted, and what it sent until then can still be read. */
    return cause == ECONNRESET || cause == EPIPE ? 0 : cause;
}

int tcp_connect(const struct addrinfo *addresses)
{
    int cause = 0;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0) {
            cause = cause ? cause : errno;
            continue;
        }
        cause = connect_in_time(fd, address);
        if (cause == 0) {
            watch_for_silence(fd);
            /* All that we send is short, and is waited for. */
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
            return fd;
        }
        close(fd);
    }
    errno = cause;
    return -1;
}

struct addrinfo *tcp_resolve(const char *url, int default_port, GError **error)
{
    g_autofree char *host = NULL;
    int port;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || !*host ||
        port == 0) {
        error_set(error, ERROR_USAGE,
                  "%s: expected tcp://HOST[:PORT], with an IPv6 address in brackets", url);
        return NULL;
    }
    g_autofree char *service = g_strdup_printf("%d", port < 0 ? default_port : port);
    struct addrinfo *addresses = NULL;
    int status =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status != 0)
        error_set(error, ERROR_SYSTEM, "cannot find host %s: %s", host, gai_strerror(status));
    return addresses;
}

struct sockaddr *tcp_loopback_address(uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return heap_copy(&address, sizeof address);
}
