#include "os/serial.h"

#include "base/error.h"

#include <asm/termbits.h> /* The C library's termios knows only the standard rates. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* A receiver loses step with a sender whose rate is further off than this. */
#define TOLERANCE_PERCENT 3
#define PSEUDO_TERMINAL_MAJOR 136

/* Other programs, such as stty, understand a standard rate only under its code. */
static tcflag_t rate_code(unsigned baud)
{
    static const unsigned codes[][2] = {
        {1200, B1200},       {2400, B2400},       {4800, B4800},       {9600, B9600},
        {19200, B19200},     {38400, B38400},     {57600, B57600},     {115200, B115200},
        {230400, B230400},   {460800, B460800},   {500000, B500000},   {576000, B576000},
        {921600, B921600},   {1000000, B1000000}, {1152000, B1152000}, {1500000, B1500000},
        {2000000, B2000000}, {2500000, B2500000}, {3000000, B3000000}, {3500000, B3500000},
        {4000000, B4000000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        if (codes[i][0] == baud)
            return codes[i][1];
    }
    return BOTHER;
}

/* Eight bits, no parity, no flow control and no echo: nothing is changed, dropped or sent. */
static void make_raw(struct termios2 *settings, unsigned baud)
{
    settings->c_iflag = settings->c_oflag = settings->c_lflag = 0;
    settings->c_cflag = (settings->c_cflag & (CBAUD | HUPCL)) | CS8 | CLOCAL | CREAD;
    settings->c_cc[VMIN] = 1;
    settings->c_cc[VTIME] = 0;
    if (baud > 0) {
        settings->c_cflag = (settings->c_cflag & ~(tcflag_t)CBAUD) | rate_code(baud);
        settings->c_ospeed = baud;
    }
}

/* The lock holds against root too, and the mode against programs that take no lock. */
static bool take_port(int fd, const char *path, unsigned baud, GError **error)
{
    if (fd < 0 ? errno == EBUSY : flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, ERROR_SYSTEM,
                         "%s is in use, and two readers would each get part of the bytes", path);
    struct termios2 settings;
    if (fd < 0 || ioctl(fd, TCGETS2, &settings) != 0)
        return error_set_errno(error, "cannot use %s as a serial port", path);
    make_raw(&settings, baud);
    if (ioctl(fd, TCSETS2, &settings) != 0 || ioctl(fd, TCGETS2, &settings) != 0)
        return error_set_errno(error, "cannot set up %s", path);
    /* A driver takes the nearest rate that it has, and reports no error. */
    uint64_t error_baud = MAX(settings.c_ospeed, baud) - MIN(settings.c_ospeed, baud);
    if (baud > 0 && 100 * error_baud > TOLERANCE_PERCENT * (uint64_t)baud)
        return error_set(error, ERROR_UNSUPPORTED, "%s cannot run at %u baud: its driver chose %u",
                         path, baud, settings.c_ospeed);
    return ioctl(fd, TIOCEXCL) == 0 || error_set_errno(error, "cannot reserve %s", path);
}

int serial_open(const char *path, unsigned baud, GError **error)
{
    int fd = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (take_port(fd, path, baud, error))
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

void serial_release(int fd)
{
    ioctl(fd, TIOCNXCL);
}

static bool is_own_terminal(dev_t device)
{
    int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat alias;
    unsigned own;
    bool is_own = (fstat(fd, &alias) == 0 && alias.st_rdev == device) ||
                  (ioctl(fd, TIOCGDEV, &own) == 0 && own == device);
    close(fd);
    return is_own;
}

/* It does not open the port to find out, since that resets many boards. */
bool serial_is_port(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISCHR(status.st_mode) || is_own_terminal(status.st_rdev))
        return false;
    g_autofree char *link = g_strdup_printf("/sys/dev/char/%u:%u/subsystem", major(status.st_rdev),
                                            minor(status.st_rdev));
    g_autofree char *subsystem = g_file_read_link(link, NULL);
    return major(status.st_rdev) == PSEUDO_TERMINAL_MAJOR ||
           (subsystem && g_str_has_suffix(subsystem, "/tty"));
}
