/* A GDB server that sends the input, whatever it is asked, and then hangs up. */
#include "fuzz.h"

#include "os/link.h"
#include "source/gdb/target.h"

#include <sys/socket.h>
#include <unistd.h>

INTERPOSE(link_connect);
INTERPOSE(link_write);
INTERPOSE(g_usleep);

static int connection;

int __wrap_link_connect(G_GNUC_UNUSED const char *url, G_GNUC_UNUSED double wait_s,
                        G_GNUC_UNUSED const volatile sig_atomic_t *stop,
                        G_GNUC_UNUSED struct report *report, G_GNUC_UNUSED GError **error)
{
    return connection;
}

void __wrap_link_write(G_GNUC_UNUSED int fd, G_GNUC_UNUSED const void *request,
                       G_GNUC_UNUSED size_t size)
{
}

void __wrap_g_usleep(G_GNUC_UNUSED gulong microseconds)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    g_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    g_assert(write(ends[1], data, size) == (ssize_t)size);
    close(ends[1]);
    connection = ends[0];

    struct report report = {0};
    AUTO(gdb_target)
    target = gdb_target_create("gdb://target:1", &(struct source_options){0}, &report, NULL);
    uint8_t memory[100];
    for (int i = 0; target && i < 2; i++)
        gdb_target_read(target, 0x20000000, memory, sizeof memory, NULL);
    return 0;
}
