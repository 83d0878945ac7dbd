#include "base/error.h"
#include "source/link.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#define RATE(baud)                                                                                 \
    {                                                                                              \
        "baud=" #baud, B##baud                                                                     \
    }

static const struct rate {
    const char *query;
    speed_t speed;
} rates[] = {
    RATE(1200),    RATE(2400),    RATE(4800),    RATE(9600),    RATE(19200),   RATE(38400),
    RATE(57600),   RATE(115200),  RATE(230400),  RATE(460800),  RATE(500000),  RATE(576000),
    RATE(921600),  RATE(1000000), RATE(1152000), RATE(1500000), RATE(2000000), RATE(2500000),
    RATE(3000000), RATE(3500000), RATE(4000000),
};

static const struct rate *find_rate(const char *query)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        if (g_str_equal(rates[i].query, query))
            return &rates[i];
    }
    return NULL;
}

/* Eight bits, no parity, no flow control and no echo: nothing is changed, dropped or sent. */
static bool make_raw(int fd, const struct rate *rate)
{
    struct termios settings;
    if (tcgetattr(fd, &settings) != 0)
        return false;
    cfmakeraw(&settings);
    settings.c_cflag = (settings.c_cflag | CLOCAL | CREAD) & ~(tcflag_t)CRTSCTS;
    settings.c_iflag &= ~(tcflag_t)IXOFF;
    return (!rate || cfsetspeed(&settings, rate->speed) == 0) &&
           tcsetattr(fd, TCSANOW, &settings) == 0;
}

int link_open_serial(const char *url, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(url + strlen(LINK_SERIAL_PREFIX), "?", 2);
    const struct rate *rate = parts[0] && parts[1] ? find_rate(parts[1]) : NULL;
    if (!parts[0] || (parts[1] && !rate)) {
        error_set(error, ERROR_USAGE,
                  "%s: expected serial://DEVICE?baud=N, with a standard rate such as 115200", url);
        return -1;
    }
    int fd = open(parts[0], O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && make_raw(fd, rate))
        return fd;
    error_set_errno(error, "cannot use %s as a serial port", parts[0]);
    if (fd >= 0)
        close(fd);
    return -1;
}
