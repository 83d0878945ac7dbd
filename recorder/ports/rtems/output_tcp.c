/* A TCP server, on any network stack with BSD sockets. */
#include "output.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

/* A host that takes nothing for this long is dropped, so that another can connect. */
#define SEND_TIMEOUT_S 10

struct endpoint {
    const char *address;
    uint16_t port;
};

static int listener;
static int connection = -1;
static struct contrail_file_sink file;
static bool takes_control;

static bool open_listener(const void *settings)
{
    const struct endpoint *endpoint = settings;
    struct sockaddr_in address = {
        .sin_len = sizeof address, .sin_family = AF_INET, .sin_port = htons(endpoint->port)};
    if (!endpoint->address || inet_pton(AF_INET, endpoint->address, &address.sin_addr) != 1) {
        errno = EINVAL;
        return false;
    }
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0)
        return false;
    if (bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, 1) == 0 && fcntl(listener, F_SETFL, O_NONBLOCK) == 0)
        return true;
    int error = errno;
    close(listener);
    errno = error;
    return false;
}

static void hang_up(void)
{
    if (connection >= 0)
        close(connection);
    connection = -1;
}

static bool has_host(void)
{
    if (connection >= 0)
        return true;
    struct sockaddr_in host;
    connection = accept(listener, (struct sockaddr *)&host, &(socklen_t){sizeof host});
    if (connection < 0)
        return false;
    /* BSD stacks pass the listener's O_NONBLOCK on. */
    fcntl(connection, F_SETFL, 0);
    struct timeval timeout = {.tv_sec = SEND_TIMEOUT_S};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    contrail_file_sink_init(&file, connection);
    contrail_rtems_stream_begin(&file.sink, STREAM_CONNECTION);
    if (!CONTRAIL_LOAD(takes_control, RELAXED))
        contrail_rtems_stream_refuse_control(
            "the target takes no requests: it must call contrail_rtems_allow_tcp_control()");
    return true;
}

/* Returns false once the host has gone. */
static bool receive(void)
{
    uint8_t bytes[256];
    ssize_t size = recv(connection, bytes, sizeof bytes, MSG_DONTWAIT);
    if (size > 0)
        contrail_rtems_stream_receive(bytes, (size_t)size);
    return size > 0 || (size < 0 && errno == EAGAIN);
}

static bool take_turn(void)
{
    if (!has_host())
        return false;
    bool is_there = receive();
    bool has_more = is_there && contrail_rtems_stream_take_turn();
    if (!is_there || file.error)
        hang_up();
    return has_more && !file.error;
}

static bool flush(bool is_last)
{
    return has_host() && contrail_rtems_stream_flush(is_last);
}

/* The board may reset next, so wait until the host has it all. */
static void close_sockets(void)
{
    struct linger linger = {.l_onoff = 1, .l_linger = SEND_TIMEOUT_S};
    if (connection >= 0)
        setsockopt(connection, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
    hang_up();
    close(listener);
}

rtems_status_code contrail_rtems_serve_tcp(const char *address, uint16_t port,
                                           rtems_task_priority priority)
{
    static const struct output tcp = {"tcp", open_listener, take_turn,
                                      flush, close_sockets, .is_slow = false};
    return contrail_rtems_start_output(&tcp, &(struct endpoint){address, port}, priority);
}

void contrail_rtems_allow_tcp_control(void)
{
    CONTRAIL_STORE(takes_control, true, RELAXED);
}
