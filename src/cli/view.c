#include "base/error.h"
#include "cli/commands.h"
#include "cli/viewing.h"
#include "output/view/server.h"

#include <stdio.h>

#define STOP_POLL_US 50000

struct view_flags {
    int port;
    gboolean keeps_browser_shut;
};

static bool parse(char **argv, struct view_flags *flags, struct viewing *viewing, GError **error)
{
    const GOptionEntry entries[] = {
        {"port", 0, 0, G_OPTION_ARG_INT, &flags->port, "Listen on this port, not on any free one",
         "PORT"},
        {"no-open", 0, 0, G_OPTION_ARG_NONE, &flags->keeps_browser_shut,
         "Only print the address, and start no browser", NULL},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    viewing_add_options(viewing, group);
    if (!cli_parse(argv, "INPUT...",
                   "Shows a timeline and the timing figures in the browser, until Ctrl-C.",
                   "Examples:\n"
                   "  contrail view capture.bin -e app.elf\n"
                   "  contrail view tcp://target --save capture.bin\n"
                   "  contrail view trace/ --no-open --port 8000",
                   group, &viewing->analysing.reading.inputs, error))
        return false;
    return (flags->port >= 0 && flags->port <= UINT16_MAX) ||
           error_set(error, ERROR_USAGE, "--port is from 1 to 65535, not %d", flags->port);
}

static void announce(const struct server *server, const struct view_flags *flags)
{
    struct report terminal = cli_report(true);
    puts(server_url(server));
    fflush(stdout);
    bool has_opened = !flags->keeps_browser_shut && process_start_browser(server_url(server));
    report_add(&terminal, REPORT_SUMMARY, "%s that address in a browser. Ctrl-C stops.",
               has_opened ? "Opening" : "Open");
}

/* The server answers while this waits for input. What has arrived outlasts a broken link. */
static bool follow(struct viewing *viewing, struct server *server, GError **error)
{
    struct reader *reader = viewing->analysing.reading.reader;
    struct view *view = &viewing->view;
    uint64_t event_count = UINT64_MAX;
    enum read_status status;
    while ((status = tracker_advance(viewing->analysing.tracker, reader, error)) == READ_IDLE) {
        if (event_log_count(view->log) != event_count)
            view->grown_at_us = g_get_monotonic_time();
        event_count = event_log_count(view->log);
        view->held_records = reader_held_records(reader);
        server_release(server);
        bool has_waited = reader_wait(reader, error);
        server_hold(server);
        if (!has_waited)
            return false;
    }
    return status == READ_END && viewing_run(viewing, error);
}

static void serve_until_stopped(struct server *server, const volatile sig_atomic_t *stop)
{
    server_release(server);
    while (!*stop)
        g_usleep(STOP_POLL_US);
    server_hold(server);
}

static enum exit_status view_live(struct viewing *viewing, struct server *server)
{
    g_autoptr(GError) error = NULL;
    enum exit_status status = STATUS_DONE;
    if (!follow(viewing, server, &error)) {
        status = cli_fail(error);
        viewing_add_note(viewing, REPORT_DAMAGE, error->message);
        viewing->view.is_live = false;
        figures_settle(viewing->view.figures);
        if (event_log_count(viewing->view.log) == 0)
            return status;
    }
    /* A capture cannot be repeated, so the first Ctrl-C ends only the input. */
    const volatile sig_atomic_t *stop = viewing->analysing.reading.reader_options.source.stop;
    if (!stop || *stop == 0 || *stop == SIGINT) {
        stop = process_catch_interrupt();
        struct report terminal = cli_report(true);
        report_add(&terminal, REPORT_SUMMARY, "The input has ended. The page stays until Ctrl-C.");
        serve_until_stopped(server, stop);
    }
    return error ? status : cli_conclude(&viewing->report);
}

/* The page shows the progress, so the terminal need not. */
static void show_nothing(G_GNUC_UNUSED const struct progress *progress)
{
}

static void hide_nothing(void)
{
}

struct loading {
    struct server *server;
    const struct view_flags *flags;
    bool is_announced;
};

static void announce_once(struct loading *loading)
{
    if (!loading->is_announced)
        announce(loading->server, loading->flags);
    loading->is_announced = true;
}

static void let_server_answer(void *context)
{
    struct loading *loading = context;
    announce_once(loading);
    server_release(loading->server);
    server_hold(loading->server);
}

static enum exit_status view_file(struct viewing *viewing, struct loading *loading)
{
    g_autoptr(GError) error = NULL;
    viewing->view.loading = viewing->analysing.reading.progress;
    event_log_watch(viewing->view.log, let_server_answer, loading);
    if (!viewing_run(viewing, &error))
        return cli_fail(error);
    viewing->view.loading = NULL;
    const volatile sig_atomic_t *stop = process_catch_interrupt();
    announce_once(loading);
    serve_until_stopped(loading->server, stop);
    return cli_conclude(&viewing->report);
}

enum exit_status command_view(char **argv)
{
    g_autoptr(GError) error = NULL;
    struct view_flags flags = {0};
    struct progress progress = {.show = show_nothing, .hide = hide_nothing};
    AUTO_VIEWING viewing = {.analysing.reading.progress = &progress};
    if (!parse(argv, &flags, &viewing, &error))
        return cli_fail(error);
    AUTO(server) server = server_create(&viewing.view, (uint16_t)flags.port, &error);
    if (!server || !viewing_open(&viewing, &error))
        return cli_fail(error);
    if (viewing.view.is_live) {
        announce(server, &flags);
        return view_live(&viewing, server);
    }
    return view_file(&viewing, &(struct loading){server, &flags, false});
}
