/* The packets of GDB's remote serial protocol, from the debugger's side. */
#ifndef CONTRAIL_SOURCE_GDB_PROTOCOL_H
#define CONTRAIL_SOURCE_GDB_PROTOCOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    GDB_REPLY_LIMIT = 64 * 1024, /* Of characters, with runs written out. */
    GDB_NO_STOP = -1,
};

struct gdb_connection {
    int fd;
    const char *name;
    GString *reply;
    GString *console; /* What the server printed during the last request. */
    int unasked_stop; /* The signal of the last stop reply that answered nothing, or GDB_NO_STOP. */
    GError *error;    /* After the first, replies may be out of step, so none is asked for. */

    gint64 deadline_us;
    size_t input_at;
    size_t input_size;
    uint8_t input[4096];
};

/* Takes the descriptor, and borrows the name. */
void gdb_connection_init(struct gdb_connection *connection, int fd, const char *name);
void gdb_connection_deinit(struct gdb_connection *connection);

/*
 * Gives the reply, which is borrowed until the next request. It is empty if the server does not
 * know the request, and after an error.
 */
const char *gdb_request(struct gdb_connection *connection, const char *request);

/* For a request that has no reply. After an error it is sent all the same. */
void gdb_tell(struct gdb_connection *connection, const char *request);

/* Asks the server to halt the target. */
void gdb_interrupt(struct gdb_connection *connection);

/* The signal in a stop reply, or GDB_NO_STOP if it is something else. */
int gdb_stop_signal(const char *reply);

/* Appends the bytes that pairs of digits stand for, or nothing if the text has anything else. */
bool gdb_decode_hex(const char *text, GString *bytes);

#endif
