#include "os/link.h"

#include "base/error.h"
#include "os/file.h"
#include "os/serial.h"
#include "os/tcp.h"

#include <netdb.h>

#define RATE_PREFIX "baud="
#define RETRY_INTERVAL_US 100000

bool link_is_url(const char *input)
{
    return g_str_has_prefix(input, LINK_TCP_PREFIX) ||
           g_str_has_prefix(input, LINK_SERIAL_PREFIX) || link_is_debugger(input);
}

bool link_is_debugger(const char *input)
{
    return g_str_has_prefix(input, LINK_GDB_PREFIX);
}

static int open_serial(const char *url, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(url + strlen(LINK_SERIAL_PREFIX), "?", 2);
    guint64 baud = 0;
    if (parts[0] && (!parts[1] || (g_str_has_prefix(parts[1], RATE_PREFIX) &&
                                   g_ascii_string_to_unsigned(parts[1] + strlen(RATE_PREFIX), 10, 1,
                                                              INT_MAX, &baud, NULL))))
        return serial_open(parts[0], (unsigned)baud, error);
    error_set(error, ERROR_USAGE, "%s: expected serial://DEVICE?baud=N, with a rate such as 115200",
              url);
    return -1;
}

int link_open(const char *url, double wait_s, const volatile sig_atomic_t *stop,
              struct report *report, GError **error)
{
    if (g_str_has_prefix(url, LINK_SERIAL_PREFIX))
        return open_serial(url, error);
    if (!link_is_debugger(url))
        return link_connect(url, wait_s, stop, report, error);
    error_set(error, ERROR_USAGE,
              "%s: a GDB server only gives the recorder's memory, and this needs a stream: use "
              "tcp:// or serial://",
              url);
    return -1;
}

int link_connect(const char *url, double wait_s, const volatile sig_atomic_t *stop,
                 struct report *report, GError **error)
{
    struct addrinfo *addresses = tcp_resolve(url, LINK_DEFAULT_PORT, error);
    if (!addresses)
        return -1;
    g_autoptr(GTimer) waited = g_timer_new();
    int fd;
    for (bool is_first = true; (fd = tcp_connect(addresses)) < 0; is_first = false) {
        if (g_timer_elapsed(waited, NULL) >= wait_s || (stop && *stop)) {
            error_set_errno(error, "cannot connect to %s", url);
            break;
        }
        if (is_first)
            report_add(report, REPORT_SUMMARY, "Waiting up to %g s for %s: %s", wait_s, url,
                       g_strerror(errno));
        g_usleep(RETRY_INTERVAL_US);
    }
    freeaddrinfo(addresses);
    return fd;
}

void link_close(int fd)
{
    serial_release(fd);
    file_close(fd);
}

void link_write(int fd, const void *bytes, size_t size)
{
    if (send(fd, bytes, size, MSG_NOSIGNAL) < 0 && errno == ENOTSOCK)
        file_write_all(fd, bytes, size);
}
