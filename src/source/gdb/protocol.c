#include "source/gdb/protocol.h"

#include "base/error.h"
#include "os/file.h"
#include "os/link.h"
#include "os/process.h"

#include <errno.h>

enum {
    REPLY_TIMEOUT_S = 10,
    POLL_INTERVAL_MS = 100,
    TRY_LIMIT = 4, /* For a packet that arrives damaged, either way. */
    RUN_BIAS = 29, /* After '*', a character stands for its code less this many repeats. */
};

enum message {
    MESSAGE_FAILED,
    MESSAGE_ACK,
    MESSAGE_NAK,
    MESSAGE_PACKET,
    MESSAGE_DAMAGED,
};

void gdb_connection_init(struct gdb_connection *connection, int fd, const char *name)
{
    *connection = (struct gdb_connection){.fd = fd,
                                          .name = name,
                                          .reply = g_string_new(NULL),
                                          .console = g_string_new(NULL),
                                          .unasked_stop = GDB_NO_STOP};
    link_write(fd, "+", 1); /* As GDB does, for anything that the server has sent already. */
}

void gdb_connection_deinit(struct gdb_connection *connection)
{
    link_close(connection->fd);
    g_clear_error(&connection->error);
    g_string_free(connection->reply, true);
    g_string_free(connection->console, true);
}

static int hex_pair(const char *digits)
{
    int high = g_ascii_xdigit_value(digits[0]);
    int low = high < 0 ? -1 : g_ascii_xdigit_value(digits[1]);
    return low < 0 ? -1 : high << 4 | low;
}

bool gdb_decode_hex(const char *text, GString *bytes)
{
    size_t old_size = bytes->len;
    for (int byte; (byte = hex_pair(text)) >= 0; text += 2)
        g_string_append_c(bytes, (char)byte);
    if (*text)
        g_string_truncate(bytes, old_size);
    return !*text;
}

int gdb_stop_signal(const char *reply)
{
    return *reply == 'S' || *reply == 'T' ? hex_pair(reply + 1) : GDB_NO_STOP;
}

/* After Ctrl-C a reply still gets a second, so that the target can be let go in good order. */
static bool fill_input(struct gdb_connection *connection, GError **error)
{
    for (gint64 now_us; (now_us = g_get_monotonic_time()) < connection->deadline_us;) {
        if (process_has_deferred_interrupt())
            connection->deadline_us = MIN(connection->deadline_us, now_us + G_USEC_PER_SEC);
        GPollFD waiting = {.fd = connection->fd, .events = G_IO_IN};
        if (g_poll(&waiting, 1, POLL_INTERVAL_MS) <= 0)
            continue;
        gssize size = file_read(connection->fd, connection->input, sizeof connection->input);
        if (size < 0 && errno == EAGAIN)
            continue;
        if (size <= 0)
            return error_set(error, ERROR_SYSTEM, "%s: the server closed the connection",
                             connection->name);
        connection->input_at = 0;
        connection->input_size = (size_t)size;
        return true;
    }
    return error_set(error, ERROR_SYSTEM,
                     "%s: no answer: expected a GDB server, with no other debugger connected",
                     connection->name);
}

static bool take_byte(struct gdb_connection *connection, char *byte, GError **error)
{
    if (connection->input_at == connection->input_size && !fill_input(connection, error))
        return false;
    *byte = (char)connection->input[connection->input_at++];
    return true;
}

/* From after the first character. No reply that we ask for is binary, so none has escapes. */
static enum message take_packet(struct gdb_connection *connection, GError **error)
{
    GString *text = g_string_truncate(connection->reply, 0);
    uint8_t sum = 0;
    bool is_whole = true;
    bool is_count = false;
    for (char byte; take_byte(connection, &byte, error); sum += (uint8_t)byte) {
        if (byte == '#') {
            char digits[2];
            if (!take_byte(connection, &digits[0], error) ||
                !take_byte(connection, &digits[1], error))
                break;
            return is_whole && !is_count && hex_pair(digits) == sum ? MESSAGE_PACKET
                                                                    : MESSAGE_DAMAGED;
        }
        is_whole &= is_count ? g_ascii_isprint(byte) && text->len > 0 : byte != '\0';
        for (int count = is_count && is_whole ? byte - RUN_BIAS : 0; count > 0; count--)
            g_string_append_c(text, text->str[text->len - 1]);
        if (!is_count && byte != '*')
            g_string_append_c(text, byte);
        is_count = !is_count && byte == '*';
        if (text->len > GDB_REPLY_LIMIT) {
            error_set(error, ERROR_UNSUPPORTED, "%s: a reply has more than %d characters",
                      connection->name, GDB_REPLY_LIMIT);
            break;
        }
    }
    return MESSAGE_FAILED;
}

/* Notifications, which begin with '%' and are not acknowledged, are passed over like noise. */
static enum message take_message(struct gdb_connection *connection, GError **error)
{
    for (char byte; take_byte(connection, &byte, error);) {
        if (byte == '+' || byte == '-')
            return byte == '+' ? MESSAGE_ACK : MESSAGE_NAK;
        if (byte != '$' && byte != '%')
            continue;
        enum message message = take_packet(connection, error);
        if (message == MESSAGE_FAILED)
            break;
        if (byte == '$') {
            link_write(connection->fd, message == MESSAGE_PACKET ? "+" : "-", 1);
            return message;
        }
    }
    return MESSAGE_FAILED;
}

static void send_packet(struct gdb_connection *connection, const char *request)
{
    uint8_t sum = 0;
    for (const char *at = request; *at; at++)
        sum += (uint8_t)*at;
    g_autofree char *packet = g_strdup_printf("$%s#%02x", request, sum);
    link_write(connection->fd, packet, strlen(packet));
}

/* Returns false if the packet can only be the reply. */
static bool take_aside(struct gdb_connection *connection, const char *request)
{
    const char *text = connection->reply->str;
    if (gdb_stop_signal(text) != GDB_NO_STOP && !g_str_equal(request, "?")) {
        connection->unasked_stop = gdb_stop_signal(text);
        return true;
    }
    bool is_output = *text == 'O' && gdb_decode_hex(text + 1, connection->console);
    g_string_truncate(connection->console, MIN(connection->console->len, GDB_REPLY_LIMIT));
    return is_output;
}

static bool exchange(struct gdb_connection *connection, const char *request, enum message awaited,
                     GError **error)
{
    g_string_truncate(connection->console, 0);
    connection->deadline_us = g_get_monotonic_time() + (gint64)REPLY_TIMEOUT_S * G_USEC_PER_SEC;
    send_packet(connection, request);
    for (int tries = 1; tries <= TRY_LIMIT;) {
        enum message message = take_message(connection, error);
        if (message == MESSAGE_FAILED)
            return false;
        if (message == awaited && (message == MESSAGE_ACK || !take_aside(connection, request)))
            return true;
        if (message == MESSAGE_NAK)
            send_packet(connection, request);
        tries += message == MESSAGE_NAK || message == MESSAGE_DAMAGED;
    }
    return error_set(error, ERROR_INVALID, "%s: packets keep arriving damaged: is it a GDB server?",
                     connection->name);
}

const char *gdb_request(struct gdb_connection *connection, const char *request)
{
    if (connection->error || !exchange(connection, request, MESSAGE_PACKET, &connection->error))
        return "";
    return connection->reply->str;
}

void gdb_tell(struct gdb_connection *connection, const char *request)
{
    if (!connection->error) {
        exchange(connection, request, MESSAGE_ACK, &connection->error);
        return;
    }
    link_write(connection->fd, "+", 1); /* For a reply that comes late. */
    send_packet(connection, request);
}

void gdb_interrupt(struct gdb_connection *connection)
{
    link_write(connection->fd, "\x03", 1);
}
