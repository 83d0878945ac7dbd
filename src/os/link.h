/* Connections to a target. Opening one gives a file descriptor that never waits, or -1. */
#ifndef CONTRAIL_OS_LINK_H
#define CONTRAIL_OS_LINK_H

#include "base/report.h"

#include <signal.h>
#include <stdbool.h>

#define LINK_TCP_PREFIX "tcp://"
#define LINK_SERIAL_PREFIX "serial://"
#define LINK_GDB_PREFIX "gdb://"
#define LINK_DEFAULT_PORT 1234

bool link_is_url(const char *input);
bool link_is_debugger(const char *input);

/*
 * tcp://HOST[:PORT] or serial://DEVICE[?baud=N]. While no server answers, it keeps trying for
 * `wait_s`, or until `*stop` is set. `stop` may be NULL.
 */
int link_open(const char *url, double wait_s, const volatile sig_atomic_t *stop,
              struct report *report, GError **error);
/* The same for the TCP server at the host and port of any URL. */
int link_connect(const char *url, double wait_s, const volatile sig_atomic_t *stop,
                 struct report *report, GError **error);
void link_close(int fd);

/* Sends what can be sent without waiting, and drops the rest. */
void link_write(int fd, const void *bytes, size_t size);

#endif
