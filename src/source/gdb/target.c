#include "source/gdb/target.h"

#include "base/error.h"
#include "os/link.h"
#include "os/process.h"
#include "source/gdb/protocol.h"

#include <inttypes.h>

enum {
    /* Of characters. The default is for a server that states none. */
    DEFAULT_PACKET_SIZE = 256,
    MIN_PACKET_SIZE = 20,
    MAX_PACKET_SIZE = 16384,
    PACKET_OVERHEAD = 4,

    HALT_TRIES = 50,
    HALT_INTERVAL_US = 20000,

    /* Later ones halt a running target without a word. */
    LAST_QEMU_THAT_TELLS = 7,
};

/* In a stop reply, by GDB's numbers. */
enum stop_signal {
    STOP_NOT_HALTED = 0,
    STOP_INTERRUPT = 2,
    STOP_TRAP = 5,
};

enum run_state {
    RUN_STATE_UNKNOWN,
    RUN_STATE_RUNNING,
    RUN_STATE_HALTED,
};

struct gdb_target {
    struct gdb_connection connection;
    struct report *report;
    enum run_state leave;
    size_t read_limit;
    bool has_non_stop;
    bool is_server; /* It has answered as one. */
};

/* What the server prints for one of its own commands. It is borrowed until the next request. */
static const char *ask_monitor(struct gdb_connection *connection, const char *command)
{
    g_autoptr(GString) request = g_string_new("qRcmd,");
    for (const char *at = command; *at; at++)
        g_string_append_printf(request, "%02x", *at);
    const char *reply = gdb_request(connection, request->str);
    bool is_done =
        g_str_equal(reply, "OK") || (*reply && gdb_decode_hex(reply, connection->console));
    return is_done ? g_strstrip(connection->console->str) : "?";
}

/* Our connection has made a running machine "paused". Other halts keep their cause after that. */
static enum run_state find_state_of_qemu(struct gdb_connection *connection)
{
    if (strstr(ask_monitor(connection, "info status"), "paused ("))
        return RUN_STATE_HALTED;
    guint64 version = g_ascii_strtoull(ask_monitor(connection, "info version"), NULL, 10);
    return version > 0 && version <= LAST_QEMU_THAT_TELLS ? RUN_STATE_HALTED : RUN_STATE_UNKNOWN;
}

/* Its halt for a new connection looks like the user's own, but can be configured away. */
static enum run_state find_state_of_openocd(struct gdb_connection *connection, int signal)
{
    return signal == STOP_TRAP ||
                   !*ask_monitor(connection, "[target current] cget -event gdb-attach")
               ? RUN_STATE_HALTED
               : RUN_STATE_UNKNOWN;
}

/*
 * Most servers halt the target as we connect, and the protocol has no way to ask what it did
 * before. Some give every halt as a trap, so a signal means something only from a known server.
 */
static enum run_state find_state(struct gdb_connection *connection, int signal)
{
    if (signal == STOP_NOT_HALTED || connection->unasked_stop == STOP_INTERRUPT)
        return RUN_STATE_RUNNING;
    if (g_str_has_prefix(gdb_request(connection, "qqemu.sstepbits"), "ENABLE="))
        return find_state_of_qemu(connection);
    if (strstr(ask_monitor(connection, "version"), "Open On-Chip Debugger"))
        return find_state_of_openocd(connection, signal);
    return RUN_STATE_UNKNOWN;
}

static void read_features(struct gdb_target *target)
{
    g_auto(GStrv) features = g_strsplit(gdb_request(&target->connection, "qSupported"), ";", 0);
    guint64 size = DEFAULT_PACKET_SIZE;
    for (char **feature = features; *feature; feature++)
        if (g_str_has_prefix(*feature, "PacketSize="))
            size = g_ascii_strtoull(strchr(*feature, '=') + 1, NULL, 16);
    /* Whole words, which a probe reads fastest. */
    target->read_limit = (CLAMP(size, MIN_PACKET_SIZE, MAX_PACKET_SIZE) - PACKET_OVERHEAD) / 16 * 8;
    target->has_non_stop = g_strv_contains((const char *const *)features, "QNonStop+");
}

static bool check_connection(const struct gdb_connection *connection, GError **error)
{
    return !connection->error || error_set(error, ERROR_SYSTEM, "%s", connection->error->message);
}

/* OpenOCD does not announce a halt that follows no request to continue, so we ask. */
static int halt(struct gdb_connection *connection)
{
    gdb_interrupt(connection);
    int signal = STOP_NOT_HALTED;
    for (int tries = 0; tries < HALT_TRIES && signal == STOP_NOT_HALTED; tries++) {
        g_usleep(tries > 0 ? HALT_INTERVAL_US : 0);
        signal = gdb_stop_signal(gdb_request(connection, "?"));
    }
    return signal;
}

static bool attach(struct gdb_target *target, GError **error)
{
    struct gdb_connection *connection = &target->connection;
    read_features(target);
    target->is_server = !connection->error;
    int signal = gdb_stop_signal(gdb_request(connection, "?"));
    if (target->leave == RUN_STATE_UNKNOWN)
        target->leave = find_state(connection, signal);
    if (signal == STOP_NOT_HALTED)
        signal = halt(connection);
    if (!check_connection(connection, error))
        return false;
    if (signal == GDB_NO_STOP || signal == STOP_NOT_HALTED)
        return error_set(error, ERROR_SYSTEM, "%s: the server %s", connection->name,
                         signal == GDB_NO_STOP ? "has no target" : "cannot halt the target");
    return true;
}

/*
 * Detaching would not do: OpenOCD then leaves the target halted, and J-Link may not know how. But
 * after a plain `c`, pyOCD waits for a halt and never notices that we have gone.
 */
static bool resume(struct gdb_target *target)
{
    struct gdb_connection *connection = &target->connection;
    if (target->has_non_stop && g_str_equal(gdb_request(connection, "QNonStop:1"), "OK") &&
        g_str_equal(gdb_request(connection, "vCont;c"), "OK")) {
        gdb_request(connection, "D");
        return true;
    }
    gdb_tell(connection, "c");
    return !connection->error;
}

static bool parse_url(const char *url, enum run_state *leave, GError **error)
{
    const char *query = strchr(url, '?');
    *leave = g_strcmp0(query, "?leave=running") == 0  ? RUN_STATE_RUNNING
             : g_strcmp0(query, "?leave=halted") == 0 ? RUN_STATE_HALTED
                                                      : RUN_STATE_UNKNOWN;
    int port = 0;
    g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, NULL, &port, NULL);
    if (port <= 0 || (query && *leave == RUN_STATE_UNKNOWN))
        return error_set(error, ERROR_USAGE,
                         "%s: expected gdb://HOST:PORT, which ?leave=running or ?leave=halted may "
                         "follow",
                         url);
    return true;
}

struct gdb_target *gdb_target_create(const char *url, const struct source_options *options,
                                     struct report *report, GError **error)
{
    enum run_state leave;
    if (!parse_url(url, &leave, error))
        return NULL;
    int fd = link_connect(url, options->connect_timeout_s, options->stop, report, error);
    if (fd < 0)
        return NULL;
    process_defer_interrupts(true);
    AUTO(gdb_target) target = g_new(struct gdb_target, 1);
    *target = (struct gdb_target){.report = report, .leave = leave};
    gdb_connection_init(&target->connection, fd, url);
    return attach(target, error) ? g_steal_pointer(&target) : NULL;
}

void gdb_target_destroy(struct gdb_target *target)
{
    const char *url = target->connection.name;
    bool is_as_wanted = target->leave == RUN_STATE_HALTED || resume(target);
    gdb_connection_deinit(&target->connection);
    if (!is_as_wanted && target->is_server)
        report_add(target->report, REPORT_WARNING, "%s: the target may still be halted", url);
    else if (target->leave == RUN_STATE_UNKNOWN && target->is_server)
        report_add(target->report, REPORT_WARNING,
                   "%s: the server does not tell whether the target was running, and now it runs; "
                   "add ?leave=running or ?leave=halted to choose",
                   url);
    g_free(target);
    process_defer_interrupts(false);
}

bool gdb_target_read(struct gdb_target *target, uint64_t address, uint8_t *bytes, size_t size,
                     GError **error)
{
    struct gdb_connection *connection = &target->connection;
    g_autoptr(GString) part = g_string_new(NULL);
    /* A reply may be shorter than was asked for. */
    for (size_t done = 0; done < size; done += part->len) {
        if (process_has_deferred_interrupt())
            return error_set(error, ERROR_SYSTEM, "%s: interrupted", connection->name);
        size_t wanted = MIN(size - done, target->read_limit);
        g_autofree char *request = g_strdup_printf("m%" PRIx64 ",%zx", address + done, wanted);
        gdb_decode_hex(gdb_request(connection, request), g_string_truncate(part, 0));
        if (!check_connection(connection, error))
            return false;
        if (part->len == 0 || part->len > wanted)
            return error_set(error, ERROR_INVALID,
                             "%s: the server cannot read the memory at 0x%" PRIx64,
                             connection->name, address + done);
        memcpy(bytes + done, part->str, part->len);
    }
    return true;
}
