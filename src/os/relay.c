#include "os/relay.h"

#include "base/error.h"
#include "base/heap.h"
#include "os/link.h"
#include "os/tcp.h"

#include <errno.h>
#include <netdb.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    WAITING_BORROWERS = 16,
    COPY_BUFFER_SIZE = 4 * 1024 * 1024,
};

struct relay {
    int link_fd;
    int listener_fd;
    int borrower_fd; /* One at a time, so that requests cannot mix. */
};

/* In the abstract namespace, so that not even kill -9 leaves a stale socket behind. */
struct relay_name {
    struct sockaddr_un address;
    socklen_t size;
};

static struct relay_name name_of(const char *kind, const char *host, const char *port)
{
    struct relay_name name = {.address.sun_family = AF_UNIX};
    char *text = name.address.sun_path + 1;
    g_snprintf(text, sizeof name.address.sun_path - 1, "contrail/%s/%s/%s", kind, host, port);
    name.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(text));
    return name;
}

/* By number, so that every spelling of a link finds the same capture. */
static struct relay_name name_of_peer(const struct sockaddr *address, socklen_t size)
{
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getnameinfo(address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return name_of("tcp", host, port);
}

static struct relay_name name_of_device(const struct stat *status)
{
    g_autofree char *file_system = g_strdup_printf("%jx", (uintmax_t)status->st_dev);
    g_autofree char *device = g_strdup_printf("%jx", (uintmax_t)status->st_rdev);
    return name_of("serial", file_system, device);
}

/* Such a socket has no permissions, so each end checks who the other is. */
static bool is_trusted(int fd)
{
    struct ucred peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

struct relay *relay_create(int link_fd)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    struct stat status;
    if (fstat(link_fd, &status) != 0 ||
        (S_ISSOCK(status.st_mode) && getpeername(link_fd, (struct sockaddr *)&peer, &size) != 0))
        return NULL;
    struct relay_name name = S_ISSOCK(status.st_mode) ? name_of_peer((struct sockaddr *)&peer, size)
                                                      : name_of_device(&status);
    int fd = new_socket();
    if (fd >= 0 && bind(fd, (struct sockaddr *)&name.address, name.size) == 0 &&
        listen(fd, WAITING_BORROWERS) == 0)
        return heap_copy(&(struct relay){link_fd, fd, -1}, sizeof(struct relay));
    if (fd >= 0)
        close(fd);
    return NULL;
}

static void drop_borrower(struct relay *relay)
{
    if (relay->borrower_fd >= 0)
        close(relay->borrower_fd);
    relay->borrower_fd = -1;
}

void relay_destroy(struct relay *relay)
{
    drop_borrower(relay);
    close(relay->listener_fd);
    g_free(relay);
}

int relay_fd(const struct relay *relay)
{
    return relay->borrower_fd >= 0 ? relay->borrower_fd : relay->listener_fd;
}

/* Whatever does not fit, in either direction, is dropped: the borrower asks again. */
void relay_serve(struct relay *relay)
{
    if (relay->borrower_fd < 0) {
        relay->borrower_fd = accept4(relay->listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (!is_trusted(relay->borrower_fd))
            drop_borrower(relay);
        else
            setsockopt(relay->borrower_fd, SOL_SOCKET, SO_SNDBUF, &(int){COPY_BUFFER_SIZE},
                       sizeof(int));
        return;
    }
    uint8_t bytes[4096];
    ssize_t size = read(relay->borrower_fd, bytes, sizeof bytes);
    if (size > 0)
        link_write(relay->link_fd, bytes, (size_t)size);
    else if (size == 0 || (errno != EAGAIN && errno != EINTR))
        drop_borrower(relay);
}

void relay_copy(struct relay *relay, const uint8_t *bytes, size_t size)
{
    if (relay->borrower_fd >= 0)
        link_write(relay->borrower_fd, bytes, size);
}

static bool borrow(const struct relay_name *name, const char *url, int *fd, GError **error)
{
    *fd = new_socket();
    bool is_connected = connect(*fd, (const struct sockaddr *)&name->address, name->size) == 0;
    if (is_connected && is_trusted(*fd))
        return true;
    bool is_free = !is_connected && errno == ECONNREFUSED;
    if (is_connected)
        error_set(error, ERROR_SYSTEM, "another user's capture holds %s; run this as that user",
                  url);
    else if (!is_free)
        error_set_errno(error, "cannot reach the capture that holds %s", url);
    close(*fd);
    *fd = -1;
    return is_free;
}

bool relay_borrow(const char *url, int *fd, GError **error)
{
    *fd = -1;
    if (g_str_has_prefix(url, LINK_SERIAL_PREFIX)) {
        const char *start = url + strlen(LINK_SERIAL_PREFIX);
        g_autofree char *path = g_strndup(start, strcspn(start, "?"));
        struct stat status;
        if (stat(path, &status) != 0)
            return error_set_errno(error, "cannot use %s as a serial port", path);
        struct relay_name name = name_of_device(&status);
        return borrow(&name, url, fd, error);
    }
    struct addrinfo *addresses = tcp_resolve(url, LINK_DEFAULT_PORT, error);
    if (!addresses)
        return false;
    bool is_good = true;
    for (const struct addrinfo *at = addresses; at && is_good && *fd < 0; at = at->ai_next) {
        struct relay_name name = name_of_peer(at->ai_addr, at->ai_addrlen);
        is_good = borrow(&name, url, fd, error);
    }
    freeaddrinfo(addresses);
    return is_good;
}
