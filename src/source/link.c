#include "source/link.h"

#include "base/file.h"

#include <errno.h>
#include <sys/socket.h>

bool link_is_url(const char *input)
{
    return g_str_has_prefix(input, LINK_TCP_PREFIX) || g_str_has_prefix(input, LINK_SERIAL_PREFIX);
}

int link_open(const char *url, const struct source_options *options, struct report *report,
              GError **error)
{
    return g_str_has_prefix(url, LINK_TCP_PREFIX) ? link_open_tcp(url, options, report, error)
                                                  : link_open_serial(url, error);
}

void link_write(int fd, const void *bytes, size_t size)
{
    if (send(fd, bytes, size, MSG_NOSIGNAL) < 0 && errno == ENOTSOCK)
        file_write_all(fd, bytes, size);
}
